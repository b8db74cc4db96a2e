import numpy as np
import pandas as pd
import pytest

from helpers import ROOT
from lhc_anomaly.analyses.aqgc.mixture import Mixture
from lhc_anomaly.analyses.aqgc.paper_limit import find_paper_limit, scan_coupling
from lhc_anomaly.analyses.aqgc.pools import make_pools
from lhc_anomaly.analyses.aqgc.runs import Scores
from lhc_anomaly.analyses.aqgc.s_hat import tabulate_s_hat
from lhc_anomaly.tables import ATTRIBUTES, read_frame, read_notes

BUNDLED = ROOT / "resources" / "aqgc"


def toy_run(background, signal, draws=1, counts=(0, 5, 10)):
    """Every draw holds the same background events, and signal events of its own."""
    rows = [
        (draw, count, process, row, score, score > 0.65)
        for draw in range(draws)
        for count in counts
        for process, row, score in [("sm", *entry) for entry in enumerate(background)]
        + [("signal", 10 * draw + k, signal) for k in range(count)]
    ]
    scores = pd.DataFrame(
        rows, columns=["draw", "signal_events", "process", "row", "score", "cuts"]
    )
    notes = dict(counts={"signal": 10}, signal_counts=list(counts), event_fb=0.01, alpha=2.0)
    notes |= dict(draws=draws, shared_background=1.0)
    return Scores(scores.assign(is_signal=scores.process == "signal"), notes)


@pytest.mark.parametrize(
    ("process", "size"),
    [("sm", 37_390), ("ttbar", 52_500), *((f"V{k}", 1000) for k in range(5))],
)
def test_bundled_pools_have_the_papers_size_and_share_no_event(process, size):
    table = read_frame(BUNDLED / f"{process}.parquet")
    assert table.pool.value_counts().to_dict() == {"tuning": size, "evaluation": size}
    assert not table.duplicated(list(ATTRIBUTES)).any()


def test_new_pools_are_disjoint():
    pools = make_pools("sm", dict.fromkeys(ATTRIBUTES, np.arange(101)), 60, seed=0)
    assert len(set(pools["met_x"])) == 100 and (pools["pool"] == "tuning").sum() == 50


@pytest.mark.parametrize("vertex", ["V0", "V1"])
def test_mixtures_keep_the_ratio_of_cross_sections(vertex):
    paths = {
        name: BUNDLED / f"{file}.parquet"
        for name, file in dict(sm="sm", ttbar="ttbar", signal=vertex).items()
    }
    mixture = Mixture.read(paths, "tuning", 50, seed=0)
    assert (mixture.counts["signal"] == 50) == (vertex == "V0")  # V1 is scaled down
    for name, path in paths.items():
        assert mixture.counts[name] * mixture.event_fb == pytest.approx(
            read_notes(path)["selected_fb"], rel=1e-4
        )
    less, more, other = (mixture.draw(*args, stride=20)[1] for args in ((0, 5), (0, 20), (1, 20)))
    assert np.array_equal(less, more[: len(less)])
    assert not {*map(bytes, more[-20:])} & {*map(bytes, other[-20:])}


def test_the_threshold_comes_from_the_tuning_pool():
    tuning, evaluation = toy_run([0.55] * 30, 0.8), toy_run([0.6] * 30, 0.8)
    forest, cuts = tabulate_s_hat(tuning, evaluation, evaluation).itertuples()
    assert (forest.threshold, forest.threshold_paper) == (0.55, 0.6)
    assert forest.s_hat == pytest.approx(0.1 / np.sqrt(0.4))
    assert forest.s_hat_paper == cuts.s_hat == pytest.approx(np.sqrt(0.1))


def test_the_papers_limit_is_the_first_grid_point_above_2_sigma():
    run = toy_run([0.75], 0.8)
    scan = scan_coupling(run, 0.7, luminosity=100)
    assert scan.significance.tolist() == pytest.approx([0, 5 / np.sqrt(6), 10 / np.sqrt(11)])
    assert find_paper_limit(scan)["alpha_limit"] == pytest.approx(2 * np.sqrt(0.5))
    assert np.isnan(find_paper_limit(scan_coupling(run, 0.7, luminosity=1))["alpha_limit"])
