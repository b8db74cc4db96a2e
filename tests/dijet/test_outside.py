"""What outside methods are given, and what they must hand back."""

import re

import awkward as ak
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from helpers import ROOT, bundled, default_config, lhco_rows, select, write_hdf5
from lhc_anomaly.analyses.benchmark import plots, templates
from lhc_anomaly.analyses.benchmark.claims import collect_improvement_values
from lhc_anomaly.analyses.benchmark.curves import (
    OUTSIDE,
    Curve,
    build_curve_record,
    describe_curves,
)
from lhc_anomaly.analyses.benchmark.exchange import read_matched_scores
from lhc_anomaly.analyses.benchmark.splitting import split_sidebands
from lhc_anomaly.analyses.benchmark.tasks import Task, generate_tasks, score_task
from lhc_anomaly.config import load_config
from lhc_anomaly.config.patterns import list_level_files
from lhc_anomaly.dijet.blocks import expand_feature_set
from lhc_anomaly.dijet.origins import read_sample
from lhc_anomaly.errors import InputError
from lhc_anomaly.learn.ensemble import Ensemble
from lhc_anomaly.report.style import look
from lhc_anomaly.tables import write_table

PARTICLES = expand_feature_set("particles", {})


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """Selected events as a frame, and as a table in two parts."""
    folder = tmp_path_factory.mktemp("jets")
    frame, flow = select(write_hdf5(folder / "a.h5", lhco_rows(bundled("qcd", 200))))
    for name, rows in (("0", frame[:70]), ("1", frame[70:])):
        write_table(folder / name, rows, {"file": "a.h5", "cut_flow": flow, "generated": 0})
    return frame, {"jets": [folder / "0", folder / "1"]}


@pytest.fixture(scope="module")
def particle_tasks(events):
    sets = {"a1": np.arange(0, 100, 2), "a2": np.arange(1, 100, 2), "b1": np.arange(100, 120)}
    sets |= {"b2": np.array([120]), "injected0": np.array([130, 140])}
    return list(
        generate_tasks({"s": events[1]}, dict.fromkeys(sets, "s"), sets, PARTICLES, [None, None])
    )


def test_each_ensemble_gets_its_own_events_with_their_particles(events, particle_tasks):
    first, second = particle_tasks
    rows = events[0].iloc[[*range(1, 100, 2), 130, 140]]
    assert first.data.particles.pt[:, 1].tolist() == [pt.tolist() for pt in rows.particles2_pt]
    assert first.data.mass[:, 0].tolist() == pytest.approx(rows.jet1_mass.tolist())
    assert [len(part) for part in second] == [50, 50, 21]


def test_the_documented_classifier_of_particles_runs(particle_tasks):
    namespace, page = {}, (ROOT / "docs/outside-methods.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], namespace)
    scores = score_task(Ensemble(namespace["counting"](), 1), particle_tasks[0], seed=0)
    assert scores.shape == (21,) and np.ptp(scores) > 0
    with pytest.raises(InputError, match="LogisticRegression was given an awkward array of jets"):
        score_task(Ensemble(LogisticRegression(), 1), particle_tasks[0], seed=0)


def test_a_flat_classifier_can_pick_columns_by_name():
    reference = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"])
    by_name = make_pipeline(make_column_transformer(("passthrough", ["b"])), LogisticRegression())
    scores = score_task(Ensemble(by_name, 1), Task(reference, reference + 1, reference), seed=0)
    assert (scores.argsort() == reference.b.argsort()).all()


def test_templates_of_particles_come_from_a_sample_or_a_function(events, particle_tasks):
    (frame, tables), like = events, particle_tasks[0].data
    (template,) = templates.from_sample(read_sample("s", tables["jets"]), tables, PARTICLES, [None])
    jets, weight = template.checked(like)
    assert sorted(ak.num(jets.particles[:, 0])) == sorted(frame.particles1_pt.map(len))
    assert len(weight) == len(frame)

    def heaviest(sidebands, mjj, seed):
        return sidebands.nlargest(len(mjj), "mjj")

    rows, mjj = [[("s", np.arange(60, 90))]], [np.ones(5)]
    (made,) = templates.from_function(heaviest, {"s": tables}, rows, mjj, PARTICLES, [None], [0])
    expected = frame[60:90].nlargest(5, "mjj").particles2_eta
    assert made.checked(like)[0].particles.eta[:, 1].tolist() == [list(own) for own in expected]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"a": [1, 2], "B": [1, 2]}, "mine: has no column 'b'; the nearest is 'B'"),
        ({"a": [1, 2], "b": [1, np.nan]}, "mine, row 1, column b: nan is not a finite"),
        ({"a": [1, 2], "b": [1, 2], "weight": [1, -1]}, "mine, row 1: weights must be above 0"),
        ({"a": [], "b": []}, "mine: has 0 events"),
        (np.ones((5, 2)), "mine: must be a data frame, not ndarray"),
    ],
)
def test_bad_templates(table, message):
    with pytest.raises(InputError, match=message):
        templates.Template(table, "mine").checked(pd.DataFrame(columns=["a", "b"]))


def test_sidebands_hold_the_same_share_as_a2_and_the_signals_tails():
    label = np.repeat([0, 0, 1, 1], [1000, 4000, 200, 100])
    mjj = np.repeat([3500, 3000, 3500, 3800], [1000, 4000, 200, 100])
    source, counts = {"a2": "s", "b2": "s"}, {"a2": 500, "injected": 20, "ensembles": 2}

    def draw(region):
        return split_sidebands({"s": {"label": label, "mjj": mjj}}, source, counts, region, 0)

    ((_, background), (_, signal)), (_, (_, other)) = draw((3300, 3700))
    assert (len(background), len(signal)) == (2000, 10) and set(signal) != set(other)
    assert set(mjj[background]) == {3000} and set(mjj[signal]) == {3800}
    with pytest.raises(InputError, match="no sidebands"):
        draw((2000, 3700))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\ufeffscore; event_id\r\n2; s/0/2\r\n1; s/0/1\r\n", None),
        ("event_id,score\ns/0/1,1\n", "1 are missing, such as s/0/2"),
        ("event_id,score\ns/0/1,1\ns/0/2,1\ns/0/3,1\n", "1 are in neither set, such as s/0/3"),
        ("event_id,score\ns/0/1,1\ns/0/2,1\ns/0/2,1\n", "scores the event s/0/2 twice"),
        ("event_id,score\ns/0/1,1\ns/0/2,\n", "row 1, score: nan is not a finite number"),
        ("event,score\n1,1\n2,1\n", "has no column 'event_id'"),
        ("", "cannot be read"),
    ],
)
def test_scores_are_matched_by_event_or_refused(tmp_path, text, message):
    (path := tmp_path / "mine.csv").write_text(text, "utf-8")
    wanted = pd.Series(["s/0/1", "s/0/2"])
    if message is None:
        assert read_matched_scores(str(path), wanted).tolist() == [1, 2]
    else:
        with pytest.raises(InputError, match=rf"mine\.csv.*{message}"):
            read_matched_scores(str(path), wanted)


def test_files_are_found_level_by_level(tmp_path):
    for name in ("1_0", "1_1", "2_1"):
        (tmp_path / f"[{name}]").touch()
    pattern = f"{tmp_path}/[{{sb}}_{{ensemble}}]"
    assert [len(list_level_files(pattern, "rnd1", sb, 3)) for sb in ("1", "3")] == [2, 0]
    with pytest.raises(InputError, match=r"2_0\]: no such file"):
        list_level_files(pattern, "rnd1", "2", 3)
    with pytest.raises(InputError, match=r"1_0\]x: no such file"):
        list_level_files(pattern + "x", "rnd1", "1", 3)


@pytest.mark.parametrize(
    ("dijet", "message"),
    [
        ({"scores": {"a": {"file": "{level}.csv"}}}, "{level} is none of"),
        ({"scores": {"ot5": {"file": "a.csv"}}}, "two curves are named 'ot5'"),
        ({"templates": {"a": {"features": "ot5"}}}, "exactly one of file, sample and function"),
        ({"templates": {"a": {"features": "ot5", "sample": "extra"}}}, "also gives the real"),
        ({"templates": {"a": {"features": "ot5", "sample": "x"}}}, "no sample 'x'"),
        ({"extra_curves": ["particles@net"]}, "unknown classifier 'net'"),
    ],
)
def test_impossible_settings(dijet, message):
    with pytest.raises(InputError, match=message):
        load_config(default_config(dijet=dijet))


def test_claims_name_classifiers_and_leave_templates_out():
    rows = [("ot5", "bdt", "", 20), ("ot5", "bdt", "mine", 3), ("particles", "network", "", 2)]
    table = pd.DataFrame(rows, columns=["features", "classifier", "template", "max_si"])
    key = "si rnd1 1 ot5 particles@network"
    values = collect_improvement_values(
        [key], table.assign(signal="rnd1", sb_percent=1.0, ensemble=0)
    )
    assert values[key]["value"] == 10


def test_the_header_and_the_legend_describe_every_curve_and_cover_none():
    curves = [
        Curve("baseline", "baseline", "bdt"),
        Curve("recommended@pretrained", "recommended", "pretrained", prior=True),
        Curve("particles@network", "particles", "network"),
        Curve("_mine", "_mine", OUTSIDE),
    ]
    notes = {"a1": 1, "a2": 2, "b1": 3, "b2": 4, "sb_percent": 1, "ensembles": 3, "members": 1}
    notes["curves"] = [build_curve_record(curve, notes) for curve in curves]
    notes["method"] = describe_curves(notes["curves"], notes)
    assert notes["method"].splitlines() == [
        "3 × 1 BDTs; 3 fits of pretrained; 3 fits of network; 3 runs of _mine, scored elsewhere; "
        "A1 1, A2 2, B1 3, B2 4",
        "Our own small networks, not the authors': network",
        "With a prior from labelled simulation: recommended@pretrained",
    ]
    columns = [f"{k}{end}" for k in ("eps_s", "si", "rejection") for end in ("", "_low", "_high")]
    table = pd.DataFrame(curves * 2).assign(**dict.fromkeys(columns, np.repeat([0.1, 0.9], 4)))
    with look():
        figure = Figure(layout="constrained")
        plots.draw_curves(figure, table, notes)
        figure.draw_without_rendering()
    (legend,) = figure.legends
    labels = [text.get_text() for text in legend.get_texts()]
    assert labels[1] == "recommended@pretrained (prior)" and labels[3] == "_mine"
    assert not any(legend.get_window_extent().overlaps(panel.bbox) for panel in figure.axes)
