"""The channel of pre-trained tags, on the bundled generated events."""

from dataclasses import replace

import numpy as np

from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.scan.runner import run_scan
from lhc_anomaly.analyses.search.scan.significance import compute_p_values
from lhc_anomaly.analyses.search.verdicts import sort_by_significance

ALONE = SearchConfig(centres_gev=[3400, 3470, 3540], toys=100, channels=["pretrained"])
RNG = np.random.default_rng


def best(events, method=ALONE):
    return sort_by_significance(compute_p_values(run_scan(events, method))).iloc[0]


def test_a_signal_too_small_to_learn_from_is_found_and_named(qcd, signal):
    events = qcd.injected(signal.draw(70, RNG(0), ""))
    found = best(events)
    assert found.channel == "pretrained" and found.global_z > 4.5
    assert "two-prong jet of 4" in found.tag or "two-prong jet of 51" in found.tag
    assert best(events, replace(ALONE, taggers=None)).channel == "inclusive"


def test_taggers_that_do_not_fit_the_data_make_no_peak(qcd):
    wrong = qcd.features * np.tile(np.r_[1, RNG(0).uniform(0.6, 1.5, 11)], 2).astype(np.float32)
    wrong[:, [3, 15]] *= (qcd.pt / 1400) ** 2
    assert best(replace(qcd, features=wrong), replace(ALONE, centres_gev=None)).global_z < 3


def test_paired_jets_with_a_smooth_spectrum_are_no_excess(qcd, signal):
    """So are the standard model's top pairs."""
    smooth = qcd.take(RNG(0).random(len(qcd)) < 0.02 * (3000 / qcd.mass) ** 2)
    jets = signal.take(RNG(1).permutation(len(signal))[: len(smooth)])
    events = qcd.injected(replace(smooth, features=jets.features, jet_masses=jets.jet_masses))
    assert best(events, replace(ALONE, centres_gev=None)).global_z < 3
