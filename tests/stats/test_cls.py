import numpy as np
import pyhf
import pytest
from scipy.optimize import brentq
from scipy.stats import nbinom, poisson

from lhc_anomaly.stats.infer.toys import CountingModel, Counts


def experiment(signal, background, error=0.0, rate_error=0.0):
    signal, background = np.atleast_1d(signal) * 1.0, np.atleast_1d(background) * 1.0
    variance = (np.maximum(error, 1e-6) * background) ** 2
    return CountingModel(
        Counts(signal, 0 * signal), {"b": Counts(background, variance)}, rate_error
    )


FALLING = experiment([0.5, 0.3, 0.15, 0.05], [0.6, 2.5, 10, 40], 0.15, 0.2)


def test_limit_without_background_is_three_events():
    assert experiment(1, 1e-3).expected_limits() == pytest.approx([-np.log(0.05)] * 5, rel=0.02)


@pytest.mark.parametrize("seen", [0, 3, 9, 400])
def test_one_bin_agrees_with_the_exact_poisson_gamma_limit(seen):
    null, counts = nbinom(4, 4 / (4 + 3)), np.arange(seen + 1)  # 3 expected, from 4 simulated

    def cls(signal):
        return poisson.pmf(counts, signal) @ null.cdf(counts[::-1]) / null.cdf(seen)

    model = experiment(1, 3, 0.5)
    exact = brentq(lambda signal: cls(signal) - 0.05, 1, 900)
    assert model.limits(np.array([[seen]]))[0] == pytest.approx(exact, rel=0.04)
    assert model.p_value(np.array([seen]), 5) == pytest.approx(null.sf(seen - 1), 0.03, 2e-6)


def test_large_counts_agree_with_pyhf_on_the_exported_workspace():
    model, seen = experiment([5, 3, 1], [60, 250, 1000], 0.05, 0.2), np.array([75, 270, 1100])
    workspace = pyhf.Workspace(model.workspace("s", seen))
    theirs = workspace.model()
    observed, expected = pyhf.infer.intervals.upper_limits.upper_limit(
        workspace.data(theirs), theirs, np.linspace(0.5, 12, 24)
    )
    assert model.limits(seen[None])[0] == pytest.approx(observed, rel=0.08)
    assert model.expected_limits()[1:4] == pytest.approx(np.array(expected[1:4]), rel=0.08)


def test_pseudo_data_fall_in_the_bands_and_a_true_signal_is_rarely_excluded():
    rng, expected = np.random.default_rng(5), FALLING.expected_limits()
    means = FALLING.background.events * rng.lognormal(0, np.log(1.2), (2000, 1))
    limits = FALLING.limits(rng.poisson(means))
    assert np.mean((limits >= expected[1]) & (limits <= expected[3])) == pytest.approx(0.68, 0.08)
    assert np.mean((limits >= expected[0]) & (limits <= expected[4])) > 0.93
    for strength in (3, 8, 50):
        counts = rng.poisson(means + strength * FALLING.signal.events)
        assert np.mean(FALLING.limits(counts) < strength) < 0.06


def test_errors_weaken_a_limit_and_a_deep_deficit_does_not_break_it():
    assert FALLING.with_exact_background().mean_limit() < FALLING.mean_limit()
    model = experiment(1, 100)
    assert 3 < model.limits(np.array([[0]]))[0] < model.expected_limits()[0]
    assert np.isinf(experiment(0, 1).expected_limits()).all()
