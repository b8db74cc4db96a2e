import awkward as ak
import numpy as np
import pandas as pd
import pytest
import uproot
from hypothesis import given
from hypothesis import strategies as st

from helpers import ROOT, default_config
from lhc_anomaly.analyses.aqgc.bins import Binned, compute_bin_edges
from lhc_anomaly.analyses.aqgc.limits import Limit
from lhc_anomaly.analyses.aqgc.pools import (
    combine_cross_sections,
    make_pools,
    make_weighted_pools,
    read_weighted,
)
from lhc_anomaly.analyses.aqgc.recommended import compute_rarity
from lhc_anomaly.analyses.aqgc.selections import mix_backgrounds, score_events
from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.delphes import Entries
from lhc_anomaly.readers.source import Source
from lhc_anomaly.report.scorecard import read_claims, scorecard
from lhc_anomaly.tables import ATTRIBUTES, write_table

BUNDLED = ROOT / "resources/aqgc"


def toy_limit(simulated, data=None, luminosity=100):
    """10 fb of background that falls as exp(-score), and 0.1 fb of signal at a score of 6."""
    rng = np.random.default_rng(0)
    pools = ["tuning", "evaluation"]
    background = dict(process="b", pool=pools * simulated, weight_fb=10 / simulated)
    signal = dict(process="s", pool=pools * 500, weight_fb=0.1 / 500, ww_mass=np.arange(1000.0))
    parts = [
        pd.DataFrame(background).assign(score=rng.exponential(size=2 * simulated)),
        pd.DataFrame(signal).assign(score=rng.normal(6, 1.5, 1000)),
        *([] if data is None else [pd.DataFrame(dict(process="data", pool="", score=data))]),
    ]
    return Limit(Binned.of("forest", pd.concat(parts), ["b"], luminosity), "s", 2.0, 0.2, 0)


@given(st.integers(0, 999), st.integers(1, 3000), st.integers(0, 3))
def test_every_bin_holds_enough_simulated_events(seed, count, digits):
    rng = np.random.default_rng(seed)
    score, weight = rng.random(count).round(digits), rng.uniform(0.01, 0.1, count)
    edges = compute_bin_edges(score, weight)
    for high, low in zip([np.inf, *edges], edges, strict=False):
        inside = weight[(score >= low) & (score < high)]
        assert low == -np.inf or inside.sum() ** 2 >= 39.999 * (inside**2).sum()


def test_one_heavy_event_does_not_swallow_the_top_bins():
    score, weight = np.arange(9999.0), np.r_[np.full(9998, 0.01), 30]
    assert compute_bin_edges(score, weight)[0] > 9900


def test_the_result_says_when_the_simulation_is_too_small():
    ample, scarce = toy_limit(200_000).summary(), toy_limit(1000).summary()
    assert scarce["limited_by_simulation"] and not ample["limited_by_simulation"]
    assert ample["alpha_limit"] < scarce["alpha_limit"]
    assert ample["alpha_limit"] == pytest.approx(2 * np.sqrt(ample["cross_section_limit_fb"] / 0.1))
    assert ample["simulated_luminosity_fb"] == pytest.approx(200_000 / 10)


def test_data_give_an_observed_limit_and_a_p_value():
    rng = np.random.default_rng(1)
    null = rng.exponential(size=1000)
    quiet, loud = (
        toy_limit(50_000, np.r_[null, rng.normal(6, 1.5, count)]).summary() for count in (0, 1000)
    )
    assert quiet["p_value"] > 0.01 and loud["p_value"] < 1e-5
    assert quiet["alpha_limit_low2"] <= quiet["alpha_observed"] <= quiet["alpha_limit_high2"]
    assert 20 < loud["alpha_observed"] < 23  # 1000 events are a coupling of 20
    with pytest.raises(InputError, match=r"backgrounds predict .* aqgc.luminosity_fb"):
        toy_limit(50_000, null, luminosity=3000).summary()


def test_a_cutoff_takes_its_share_of_the_signal_away():
    table = toy_limit(50_000).against_cutoff([2000, 249.5, 0])
    assert table.share_above.tolist() == pytest.approx([1, 0.75, 0])
    assert table.alpha_limit[1] == pytest.approx(2 * table.alpha_limit[2], rel=0.1)
    assert np.isinf(table.alpha_limit[0])


def test_weights_give_the_cross_section_and_are_undone_for_mixtures(tmp_path):
    x = np.arange(20_000.0)
    events = dict.fromkeys(ATTRIBUTES, x) | {"weight": np.where(x < 10_000, 4.0, 1.0)}
    chunk = dict(events=30_000, selected=20_000, total_weight=100_000, cross_section_fb=8.0)
    notes = combine_cross_sections("mine", events, [chunk], None, 1)
    assert notes["selected_fb"] == pytest.approx(4)
    plain = pd.DataFrame(make_pools("mine", events, 10**6, 0))
    assert (plain.met_x < 10_000).mean() == pytest.approx(0.8, abs=0.02)
    write_table(tmp_path / "a", make_weighted_pools("mine", events, 0), notes)
    weighted = read_weighted(tmp_path / "a")
    assert weighted.groupby("pool").weight_fb.sum().tolist() == pytest.approx([4, 4], rel=0.02)
    assert len(plain.merge(weighted, on=["pool", "met_x"])) == len(plain)  # in the same pools


def test_the_bundled_events_stay_under_20_mb():
    assert sum(path.stat().st_size for path in BUNDLED.rglob("*.*")) < 20e6


@pytest.mark.parametrize("selection", ["forest", "recommended"])
def test_unsupervised_scores_do_not_depend_on_the_signal(selection):
    mixture = mix_backgrounds([read_weighted(BUNDLED / "V1.parquet")])
    shared, *signals = (
        read_weighted(BUNDLED / f"weighted/{p}.parquet") for p in ("ew", "V0", "V3")
    )
    one, other = (score_events(selection, mixture, shared, [s], 20, 0) for s in signals)
    assert one.score[: len(shared)].equals(other.score[: len(shared)])


def test_rarity_is_minus_the_log_of_the_tails_weights():
    rng = np.random.default_rng(0)
    known = rng.uniform(0, 20, (50_000, 2))  # weighted to fall as exp(-x - y)
    values = np.array([[0.5, 1], [12, 3], [9, 15]])
    found = compute_rarity(values, known, np.exp(-known.sum(axis=1)))
    assert found == pytest.approx(values.sum(axis=1), abs=0.4)


def test_the_ww_mass_is_that_of_the_first_pair_of_bosons(tmp_path):
    leaves = dict(PID=[[2, 24, -24, 24], [24]], E=[[9.0, 500, 300, 7], [1.0]])
    leaves |= dict(Px=[[0.0, 400, -100, 7], [0.0]], Py=[[0.0] * 4, [0.0]], Pz=[[0.0] * 4, [0.0]])
    with uproot.recreate(tmp_path / "a.root") as file:
        branches = {f"Particle.{name}": ak.Array(values) for name, values in leaves.items()}
        file.mktree("Delphes", {name: array.type.content for name, array in branches.items()})
        file["Delphes"].extend(branches)
    with uproot.open(tmp_path / "a.root") as file:
        mass = Entries(file["Delphes"], Source(""), 0, 2).ww_mass()
    assert mass[0] == pytest.approx(np.sqrt(800**2 - 300**2)) and np.isnan(mass[1])


def test_the_scorecard_judges_only_at_the_papers_settings():
    claims = read_claims(ROOT / "resources/paper_claims.yaml")["aqgc"]
    values = {"limit V0": {"value": 0.0058}, "cuts V0": {"value": 0.69}}

    def verdicts(**changes):
        card = scorecard(claims, values, "", default_config(aqgc=changes)["aqgc"])
        return card.verdict[card.value.notna()].tolist()

    assert verdicts() == verdicts(alpha={"V3": 1}) == ["agrees", "agrees"]
    assert verdicts(luminosity_fb=3000) == ["agrees", "not compared: other luminosity_fb"]
    assert verdicts(alpha={"V0": 1}) == ["not compared: other alpha"] * 2
