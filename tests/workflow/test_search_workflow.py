"""The search as users run it: its inputs change, overlap, or must stay blind."""

import json
import os
import re
import shutil
import tarfile

import numpy as np
import pandas as pd
import pytest
from hepdata_validator.full_submission_validator import FullSubmissionValidator

from helpers import ROOT, Study, spectrum
from lhc_anomaly.errors import InputError
from lhc_anomaly.samples import Sample
from lhc_anomaly.tables import read_frame, read_notes

P_VALUES = "results/paper/search/p_values.parquet"
CONFIG = {
    "samples": {"mine": {"files": "in/*.parquet"}},
    "feature_sets": {"few": ["groomed_mass", "mass_dropped", "tau2_over_tau1"]},
    "search": {"sample": "mine", "features": "few", "centres_gev": [2000, 3470], "toys": 100},
}


@pytest.fixture
def study(tmp_path):
    (tmp_path / "in").mkdir()
    qcd = spectrum().query("label == 0")
    for name, start in (("in/run{1}", 0), ("in/run<b>", 10_000), ("x", 20_000), ("y", 40_000)):
        qcd[start : start + 10_000].to_parquet(tmp_path / f"{name}.parquet", index=False)
    return Study(tmp_path, CONFIG)


def test_the_answer_follows_the_files_contents(study):
    def answer():
        study.run(P_VALUES)
        return read_notes(study.folder / P_VALUES)["text"]

    assert re.match("No significant excess.*for lack of a sideband: 2000 GeV", answer())
    first, second = sorted((study.folder / "in").iterdir())
    os.utime(first)
    assert study.planned(P_VALUES, bdt={"leaves": 7}) == {}
    pool = pd.read_parquet(ROOT / "resources/search/two_prong.parquet")
    signal = pool[:300]
    pd.concat([pd.read_parquet(first), signal]).to_parquet(first, index=False)
    os.utime(first, (0, 0))
    assert answer().startswith("There is an excess above 5 sigma")
    confirm = {"tag": "results/paper/search/tag.json"}
    assert "a `study` of its own" in study.run(P_VALUES, fails=True, search=confirm)
    shutil.rmtree(study.folder / ".snakemake")  # its records are not needed to notice a change
    assert study.planned(P_VALUES) == {}
    spare = first.rename(study.folder / "spare")
    second.rename(first)
    spare.rename(second)
    assert study.planned(P_VALUES)["jets"] == 2


def test_samples_that_swap_roles_rerun_the_search(study):
    samples = {name: {"files": f"{name}.parquet"} for name in "xy"}
    roles = {"reference": "x", "calibration_sample": "y", "classifier": "bdt", "members": 1}
    study.run(P_VALUES, samples=samples, search=roles)
    swapped = roles | {"reference": "y", "calibration_sample": "x"}
    assert study.planned(P_VALUES, samples=samples, search=swapped) == {
        "search_scan": 1,
        "search_answer": 1,
    }


def test_no_event_counts_twice(study):
    overlapping = {
        "samples": {"quiet": {"files": "in/run<b>.parquet"}},
        "search": {"calibration_sample": "quiet"},
    }
    output = study.run(P_VALUES, fails=True, **overlapping)
    assert re.search(
        r"entry 0 of in/run<b>.parquet \(sample 'mine'\) is .* \(sample 'quiet'\)", output
    )
    pd.read_parquet(study.folder / "in/run{1}.parquet").to_csv(study.folder / "backup.csv")
    output = study.run(P_VALUES, fails=True, samples={"mine": {"files": ["in/*", "*.csv"]}})
    assert re.search(r"9,99\d events are repeated.* in/run\{1\}.parquet .* backup.csv", output)


def test_a_bad_value_in_a_used_column_is_named_and_others_are_not(study):
    events = spectrum()[:300].astype({"jet2_groomed_mass": object}).assign(unused=np.inf)
    events.loc[7, "jet2_groomed_mass"] = "unknown"
    events.to_csv(study.folder / "a.csv")
    output = study.run(P_VALUES, fails=True, samples={"mine": {"files": "a.csv"}})
    assert (
        "a.csv: column jet2_groomed_mass, entry 7 (rows count from 0): is empty, NaN or text"
        in output
    )


def test_a_control_cut_replaces_the_signal_regions_and_shared_events_count_once(tmp_path):
    events = spectrum()[:600].assign(run=1, luminosity_block=np.arange(600) // 100)
    events = events.assign(event=np.arange(600))
    events[:400].to_parquet(tmp_path / "a.parquet")
    events[300:].to_parquet(tmp_path / "b.parquet")
    (tmp_path / "golden.json").write_text('{"1": [[1, 5]]}')
    sample = {"files": "?.parquet", "golden_json": "golden.json", "drop_duplicates": True}
    config = {
        "samples": {"mine": sample},
        "jets": {"trigger_gev": 0, "cuts": {"jet2_mass": [200, None]}},
        "search": {"blind": True, "control_cuts": {"jet2_mass": [None, 200]}, "features": "masses"},
    }
    outliers = {"attributes": "masses", "trees": 20}
    Study(tmp_path, config).run(
        ranking := "results/paper/outliers/ranking.parquet", outliers=outliers
    )
    path = "results/paper/search/features/mine/mine/masses.parquet"
    assert read_frame(tmp_path / ranking).score.is_monotonic_decreasing
    inside = events[["jet1_mass", "jet2_mass"]].max(axis=1) <= 200
    assert (
        read_frame(tmp_path / path).event.tolist()
        == events.event[inside][lambda k: k >= 100].tolist()
    )
    flow = pd.DataFrame(read_notes(tmp_path / path)["cut_flow"])
    assert flow.duplicate.tolist() == [0, inside[300:400].sum()]
    assert flow.not_certified.sum() == inside[:100].sum()
    assert flow.outside_control_region.tolist() == [(~inside[:400]).sum(), (~inside[300:]).sum()]


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # from the validator
def test_too_narrow_a_spectrum_is_not_tested_and_still_has_its_record(study):
    output = study.run("search", jets={"cuts": {"mjj": [3300, 3700]}})
    assert output.splitlines()[-3].startswith("Not tested: the fit can run only from 33")
    assert output.endswith("Open results/paper/index.html\n")
    record = json.loads((study.results / "search/provenance.json").read_text())
    assert record["method"]["ScanSettings"]["discovery"] == 5
    assert set(record["inputs"]) == {"in/run{1}.parquet", "in/run<b>.parquet"}
    with tarfile.open(study.results / "search/hepdata.tar.gz") as archive:
        archive.extractall(study.folder / "hepdata", filter="data")
    assert FullSubmissionValidator().validate(directory=str(study.folder / "hepdata"))


def test_trials(study):
    trials = {
        "runs": 2,
        "events": 10_000,
        "signal_sample": "xy",
        "signal_events": 300,
        "signal_runs": 1,
        "bias_toys": 10,
    }
    study.run(
        "search_trials",
        search={"trials": trials},
        samples={"xy": {"files": "bundled:search/two_prong.parquet"}},
    )
    runs = read_frame(study.results / "search/trials.parquet").drop_duplicates(["injected", "run"])
    assert runs.verdict.tolist() == ["no excess", "no excess", "excess"]
    assert "The largest spurious signal is" in (study.results / "search/trials.html").read_text(
        "utf-8"
    )


def test_a_histogram_of_another_mass_gets_its_limit(tmp_path):
    rng, edges = np.random.default_rng(0), np.linspace(100, 160, 121)
    counts = np.histogram(100 + rng.exponential(40, 100_000), edges)[0]
    bins = pd.DataFrame({"low": edges[:-1], "high": edges[1:], "events": counts})
    bins.to_csv(tmp_path / "spectrum.csv", index=False)
    higgs = pd.DataFrame(
        {"m_yy": rng.normal(125, 1.8, 4000), "weight": np.tile([1, 1, 2, -1], 1000), "pdf": 1.1}
    )
    higgs.to_csv(tmp_path / "higgs.csv", index=False)
    higgs.assign(m_yy=higgs.m_yy + 1).to_csv(tmp_path / "shifted.csv", index=False)
    systematics = {"pdf": {"factors": "pdf"}, "photon_scale": {"samples": "shifted"}}
    config = {
        "samples": {
            "data": {"files": "spectrum.csv"},
            "higgs": {"files": "higgs.csv", "systematics": systematics},
            "shifted": {"files": "shifted.csv"},
        },
        "search": {"variable": "m_yy", "resolution": 0.015, "luminosity_fb": 10},
        "limits": {"signals": "higgs", "draws": 1, "theory": {"$2HDM_$": {"higgs": 90}}},
        "figures": {"header": False},
    }
    study = Study(tmp_path, config)
    output = study.run("limits")
    assert "No significant excess" in output and "$2HDM_$ is excluded for higgs." in output
    ranked = read_frame(study.results / "search/systematics.parquet").set_index("uncertainty")
    assert (
        ranked.yield_up["pdf"] == pytest.approx(0.1) and ranked.effect_on_limit["photon_scale"] > 0
    )
    limit = read_frame(study.results / "search/limits.parquet").iloc[0]
    assert limit.m_yy_gev == pytest.approx(125, abs=0.5)
    # With a known background, 1.96 sqrt(2 sqrt(pi) sigma x 1,340 / GeV) is 180 events.
    assert 18 < limit.expected_fb < 35 and 2 < limit.discovery_fb / limit.expected_fb < 6


def test_a_weighted_signals_acceptance_is_its_share_of_the_weight(tmp_path):
    events = pd.DataFrame({"m": np.arange(100.0, 110), "weight": [3, -1] * 4 + [6, 6]})
    events.to_csv(tmp_path / "s.csv", index=False)
    config = {
        "samples": {"s": {"files": "s.csv"}},
        "jets": {"cuts": {"m": [None, 107]}},
        "search": {"variable": "m", "features": "none"},
    }
    Study(tmp_path, config).run(path := "results/paper/search/features/s/s/none.parquet")
    sample = Sample.read(tmp_path / path)
    assert sample.acceptance == pytest.approx(8 / 20)
    assert sample.skimmed_from(None, 80).acceptance == pytest.approx(8 / 80)
    with pytest.raises(InputError, match="as generated_weight"):
        sample.skimmed_from(100, None)
