"""Limits in femtobarns, their uncertainties, and the cross section for a discovery."""

import json
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pyhf
import pytest

from lhc_anomaly import search
from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.excess import measurement as excess
from lhc_anomaly.analyses.search.inputs.frames import convert_to_sample
from lhc_anomaly.analyses.search.inputs.samples import SearchInputs
from lhc_anomaly.analyses.search.limits import table
from lhc_anomaly.analyses.search.limits.injection_scan import InjectionScan
from lhc_anomaly.analyses.search.limits.ranking import rank_uncertainties
from lhc_anomaly.analyses.search.limits.regions import SCALES
from lhc_anomaly.analyses.search.limits.variations import read_variations
from lhc_anomaly.analyses.search.limits.workspace import build_workspace
from lhc_anomaly.errors import InputError
from lhc_anomaly.stats.fit.failed_fits import InvalidFit
from lhc_anomaly.stats.infer.envelope import approximate_envelope

NONE = dict.fromkeys(("luminosity", "efficiency", "jet_energy_scale", "jet_mass_scale"), 0.0)
USUAL = dict(luminosity=0.02, efficiency=0.05, jet_energy_scale=0.01, jet_mass_scale=0.02)
OPTIONS = dict(variable="m", resolution=[0.01])
EDGES = np.arange(100, 200.1, 0.5)
FLAT = np.full(len(EDGES) - 1, 500)  # 1,000 events a GeV
PEAK = np.random.default_rng(0).normal(150, 1.5, 20_000)


def setup_of(counts=FLAT, **more):
    samples = {"data": (counts, EDGES), "signal": PEAK, **more}
    samples = {role: convert_to_sample(data, role, "m", None) for role, data in samples.items()}
    samples["signal"] = replace(samples["signal"], generated=4 * len(samples["signal"]))
    return SearchInputs.from_samples(samples, **OPTIONS)


@cache
def toys():
    return search((FLAT, EDGES), toys=100, **OPTIONS).tables["calibration"]


def limits_of(setup):
    return table.compute_limits(setup, toys(), 20, 1, NONE).table.iloc[0]


def test_a_limit_and_a_discovery_in_fb_against_counts_by_hand():
    row = limits_of(setup_of())
    # A matched filter on a flat background b has the variance 2 sqrt(pi) sigma b. The fit of the
    # background widens that a little. A quarter of the signal is accepted, in 20 / fb.
    by_hand = 1.96 * np.sqrt(2 * np.sqrt(np.pi) * 1.5 * 1000) / (0.25 * 20)
    assert row.acceptance == 0.25 and by_hand < row.expected_fb < 1.12 * by_hand
    assert row.observed_fb == pytest.approx(row.expected_fb, rel=0.03)
    share = np.histogram(PEAK, EDGES)[0] / len(PEAK)
    counts = FLAT + np.rint(row.discovery_fb * 0.25 * 20 * share)
    assert search((counts, EDGES), **OPTIONS).excess.global_z[0] == pytest.approx(5, abs=0.4)


def test_an_invalid_fit_gives_no_limit(monkeypatch):
    def fail(*_):
        raise InvalidFit

    monkeypatch.setattr(InjectionScan, "calculator", fail)
    row = limits_of(setup_of())
    assert pd.isna(row.expected_fb) and pd.isna(row.observed_fb) and "Minuit" in row.tag


def test_a_failed_export_is_reported_and_leaves_the_systematics(monkeypatch):
    def fail(*_):
        raise InvalidFit

    monkeypatch.setattr(table, "approximate_envelope", fail)
    limits = table.compute_limits(setup_of(), toys(), 20, 1, USUAL)
    assert "there is no pyhf workspace" in limits.table.failed_fits[0]
    assert limits.systematics.effect_on_limit.notna().sum() == 5


def test_a_failed_measurement_is_in_the_answer(monkeypatch):
    def fail(*_):
        raise InvalidFit

    monkeypatch.setattr(excess, "fit_minuit", fail)
    result = search((FLAT + np.histogram(PEAK[:1000], EDGES)[0], EDGES), toys=100, **OPTIONS)
    assert re.search(
        "fit of the peak near 15.* GeV failed, so it has no measured mass", result.text
    )


def test_a_dip_that_the_calibration_sample_shows_too_excludes_no_more():
    dip = np.rint(FLAT - 200 * np.histogram(PEAK, EDGES)[0] / len(PEAK))

    def observed(setup):
        scan = InjectionScan(setup, 1, None)
        return scan.calculator(scan.inclusive(), NONE).observed()

    plain = observed(setup_of())
    assert observed(setup_of(dip)) < 0.5 * plain
    assert observed(setup_of(dip, calibration_sample=(50 * dip, EDGES))) == pytest.approx(
        plain, 0.1
    )


def calculator_of(setup, variations=None):
    scan = InjectionScan(setup, 1, None)
    return scan.calculator(scan.inclusive(), NONE, variations)


def test_the_best_fit_is_the_signal_that_is_there():
    counts = np.rint(FLAT + 1000 * np.histogram(PEAK, EDGES)[0] / len(PEAK))
    fit = calculator_of(setup_of(counts)).best_fit()
    assert fit.size == pytest.approx(1000, rel=0.02) and fit.z > 5
    # The variance of a matched filter, plus the signal's own.
    by_hand = np.sqrt(2 * np.sqrt(np.pi) * 1.5 * 1000 + 1000)
    assert (fit.high - fit.low) / 2 == pytest.approx(by_hand, rel=0.15)


def test_negative_weights_take_away_what_positive_ones_add():
    stray = np.random.default_rng(1).normal(156, 1.5, 4000)
    weight = 0.3 * np.r_[np.ones(len(PEAK) + 4000), -np.ones(4000)]
    frame = pd.DataFrame({"m": np.r_[PEAK, stray, stray + 1e-3], "weight": weight})
    weighted = setup_of(signal=frame)
    assert weighted.signal.effective == round(20_000**2 / 28_000)
    drawn = weighted.signal.draw(5000, np.random.default_rng(0), "")
    assert (drawn.weight == 1).all() and drawn.mass.mean() == pytest.approx(150, abs=0.1)
    ours, plain = (calculator_of(own).expected() for own in (weighted, setup_of()))
    assert ours == pytest.approx(plain, rel=0.03)
    with pytest.raises(InputError, match="add up to -6000"):
        setup_of(signal=frame.assign(weight=-weight))


def test_systematics_of_every_kind_are_ranked():
    frame = pd.DataFrame({"m": PEAK, "weight": 2.0})
    setup, signal = setup_of(signal=frame), convert_to_sample(frame, "s", "m", None)
    signal.columns.update(up=np.full(len(PEAK), 2.4), down=np.full(len(PEAK), 1.6))
    signal.columns.update(factor=np.full(len(PEAK), 1.03))
    samples = {
        "fewer": replace(convert_to_sample(PEAK, "fewer", "m", None), generated=len(PEAK) / 0.225)
    }
    kinds = dict(a={"factors": ["factor"]}, b={"weights": ["up", "down"]}, c={"samples": ["fewer"]})
    variations = read_variations(setup, signal, kinds, samples)
    limit = (calculator := calculator_of(setup, variations)).expected()
    ranked = rank_uncertainties(calculator, limit, NONE, [*SCALES, *variations]).set_index(
        "uncertainty"
    )
    assert ranked.index.tolist() == ["b", "c", "a", "sample_size"]
    assert ranked.yield_up[:3].tolist() == pytest.approx([0.2, -0.1, 0.03])
    assert ranked.yield_down[:3].tolist() == pytest.approx([-0.2, 0.1, -0.03])
    without = calculator_of(setup, {k: variations[k] for k in "ac"}).expected()
    assert ranked.effect_on_limit["b"] == pytest.approx(limit / without - 1, abs=0.01)
    with pytest.raises(
        InputError, match="no column 'upp' for its systematics; the nearest is 'up'"
    ):
        read_variations(setup, signal, {"a": {"weights": ["upp"]}}, {})


@pytest.fixture(scope="module")
def learned(qcd, signal):
    scan = InjectionScan(
        SearchInputs(None, qcd, SearchConfig(taggers=None), signal=signal), 1, None
    )
    return scan, scan.best(80)


def test_a_learned_tag_beats_all_events(learned):
    scan, best = learned
    assert best.family.is_learned
    assert 0 < max(best.events, best.injected) < scan.inclusive().events / 4


def test_each_uncertainty_weakens_the_limit(learned):
    scan, tag = learned

    def ratio(choice, **errors):
        with_them, without = (scan.calculator(choice, NONE | e).expected(2) for e in (errors, {}))
        return with_them / without

    assert ratio(tag, luminosity=0.3) == ratio(tag, efficiency=0.3) > 1.2
    assert ratio(tag, jet_mass_scale=0.1) > 1.2  # either way, jets leave the tag's masses
    assert ratio(scan.inclusive(), jet_energy_scale=0.04) > 1.1


@pytest.mark.parametrize("is_tagged", [True, False])
def test_pyhf_finds_our_limits_within_3_per_cent(learned, is_tagged):
    scan, tag = learned
    calculator = scan.calculator(tag if is_tagged else scan.inclusive(), USUAL)
    assert len(tag.family.shares) > 1 if is_tagged else len(calculator.spectra) > 1
    limit = calculator.limit()
    sizes = limit.expected[2], max(limit.observed, *limit.expected)
    spectrum = approximate_envelope(calculator, limit)
    written = build_workspace(spectrum, calculator.signal, SCALES, 30, sizes, is_blind=False)
    theirs = pyhf.Workspace(json.loads(json.dumps(written)))
    model = theirs.model()
    for kind, events in enumerate((limit.observed, limit.expected[2])):
        below, above = (
            pyhf.infer.hypotest(k * events / 30, theirs.data(model), model, return_expected=True)
            for k in (0.97, 1.03)
        )
        assert below[kind] > 0.05 > above[kind]
