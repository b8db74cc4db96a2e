"""The bump hunt's fits, trials factor and limits, against independent calculations."""

import numpy as np
import pyhf
import pytest
from hypothesis import given
from hypothesis import strategies as st
from iminuit import Minuit
from scipy.optimize import minimize
from scipy.stats import exponnorm, kstest, norm, poisson

from lhc_anomaly.stats.background import Background, build_tagged_background
from lhc_anomaly.stats.bump_hunt.screening import screen_spectra
from lhc_anomaly.stats.fit.failed_fits import InvalidFit
from lhc_anomaly.stats.fit.minuit import Prediction, estimate_signal_size, fit_minuit
from lhc_anomaly.stats.fit.newton import Term, fit_newton
from lhc_anomaly.stats.infer.asymptotic import Calculator, Signal
from lhc_anomaly.stats.infer.exact_tail import compute_exact_log_p
from lhc_anomaly.stats.infer.look_elsewhere import TrialsFactor
from lhc_anomaly.stats.shapes import Resolution, build_bins
from lhc_anomaly.stats.spectrum import Spectrum, fit_spectra

RESOLUTION = Resolution((0.035, 0.07))
BINS = build_bins(EDGES := RESOLUTION.grid(2800, 7000))
X = np.sqrt(BINS.prod(axis=1)) / 13000
FALLING = (1 - X) ** 9 / X**2.5 / ((1 - X) ** 9 / X**2.5).sum()
PEAK = RESOLUTION.resonance(BINS, 3600, 0.035)


def test_the_resonance_is_a_gaussian_and_a_gaussian_with_a_tail():
    u = np.log(EDGES / 3600)
    tailed = exponnorm.sf(-u, 0.08 / 0.035, scale=0.035)
    expected = np.diff(0.65 * norm.cdf(u, scale=0.035) + 0.35 * tailed)
    np.testing.assert_allclose(PEAK, expected, atol=1e-12)


@pytest.mark.parametrize(("events", "signal"), [(1000, 60), (100_000, 700)])
def test_newton_minuit_and_the_screening_agree_with_a_plain_fit(events, signal):
    counts = np.random.default_rng(0).poisson(events * FALLING + signal * PEAK).astype(float)
    terms = np.column_stack([np.log(1 - X), np.log(X), np.log(X) ** 2])

    def least(free):
        def loss(p):
            shape = np.exp(terms @ p[1:4])
            mean = events * (p[0] * shape / shape.sum() + free * p[4] * PEAK)
            return -poisson.logpmf(counts, mean).sum()

        options = {"xatol": 1e-6, "fatol": 1e-6, "maxfev": 20_000}
        start = [1, 9, -2.5, 0.01, signal / events]
        return minimize(loss, start, method="Nelder-Mead", options=options).fun

    model = Background(FALLING, np.column_stack([np.ones(len(X)), terms]), np.zeros(4))
    spectrum, z = Spectrum(BINS, counts, model), np.sqrt(2 * (least(0) - least(1)))
    newton = spectrum.fit(Term("signal", PEAK[None])).value[0]
    minuit = fit_minuit(
        spectrum, lambda x: Prediction(x[0] * PEAK), [estimate_signal_size(spectrum, PEAK)]
    ).value
    assert np.sqrt(spectrum.null_value - np.array([newton, minuit])) == pytest.approx(z, abs=0.02)
    assert screen_spectra(counts[None], model, PEAK[None]).z[0, 0] == pytest.approx(z, rel=0.15)


def test_an_invalid_minimum_is_no_result(monkeypatch):
    migrad = Minuit.migrad
    monkeypatch.setattr(Minuit, "migrad", lambda self, **_: migrad(self, ncall=1, iterate=1))
    counts = 1e5 * FALLING + 3e4 * PEAK
    spectrum = Spectrum(BINS, counts, build_tagged_background(BINS, FALLING, RESOLUTION, 0.5))
    with pytest.raises(InvalidFit):
        fit_minuit(
            spectrum, lambda x: Prediction(x[0] ** 4 * PEAK), [estimate_signal_size(spectrum, PEAK)]
        )


@pytest.mark.parametrize("events", [300, 100_000])
def test_z_and_the_goodness_of_fit_are_calibrated_without_a_signal(events):
    counts = np.random.default_rng(0).poisson(events * FALLING, (400, len(FALLING))).astype(float)
    model = build_tagged_background(BINS, FALLING, RESOLUTION, 0.01)
    assert kstest(screen_spectra(counts, model, PEAK[None]).z[:, 0], "norm").pvalue > 0.01
    fits = [spectrum.goodness().p for spectrum in fit_spectra(BINS, counts, model)]
    assert kstest(fits, "uniform").pvalue > 0.001


@given(st.integers(1, 60), st.integers(1, 5))
def test_the_trials_factor_counts_independent_tests_and_not_their_copies(independent, copies):
    rng, tests = np.random.default_rng(independent), independent * copies
    z = rng.standard_normal((independent, 2000)).repeat(copies, axis=0)
    plain = TrialsFactor.of(norm.logsf(z.max(axis=0)) + np.log(tests))
    factor = plain.with_tail(-25, z[:, :500], np.full(tests, -np.log(tests)), rng)
    local = np.array([1e-9, 1e-4, 0.5]) / independent
    exact = -np.expm1(independent * np.log1p(-local))
    assert np.exp(factor(np.log(local * tests))) == pytest.approx(exact, rel=0.15)
    assert (np.diff(factor(np.linspace(-200, 0, 400))) >= 0).all() and factor(-200) == -200


def test_the_sampled_tail_agrees_with_many_plain_toys_of_correlated_tests():
    rng, places = np.random.default_rng(0), np.arange(40)
    kernel = np.exp(-(np.subtract.outer(places, places) ** 2) / 18)
    z = kernel / np.linalg.norm(kernel, axis=1)[:, None] @ rng.standard_normal((40, 300_000))
    bounds = norm.logsf(z.max(axis=0)) + np.log(40)
    factor = TrialsFactor.of(bounds[:500]).with_tail(-9, z[:, :2000], np.full(40, -np.log(40)), rng)
    assert np.exp(factor(np.log(1e-3))) == pytest.approx(np.mean(bounds < np.log(1e-3)), rel=0.25)


def with_free_level(counts, template):
    model = Background(template, np.ones((len(counts), 1)), np.zeros(1))
    return [Spectrum(BINS[: len(counts)], counts * 1.0, model)]


def test_limits_equal_pyhfs():
    background, seen = 3000 * FALLING[:20], np.random.default_rng(1).poisson(3000 * FALLING[:20])
    rate = {"name": "rate", "type": "normsys", "data": {"hi": np.exp(0.1), "lo": np.exp(-0.1)}}
    mu, level = ({"name": name, "type": "normfactor", "data": None} for name in ("mu", "level"))
    samples = [
        {"name": "s", "data": (30 * PEAK[:20]).tolist(), "modifiers": [mu, rate]},
        {"name": "b", "data": background.tolist(), "modifiers": [level]},
    ]
    model = pyhf.Model({"channels": [{"name": "tag", "samples": samples}]}, poi_name="mu")
    data = [*seen, *model.config.auxdata]
    theirs = pyhf.infer.intervals.upper_limits.upper_limit(data, model, np.linspace(0.5, 6, 45))
    signal = Signal(30 * PEAK[:20], np.zeros(20), np.empty((0, 2, 2, 20)), 0.1)
    observed, expected = Calculator(with_free_level(seen, background), signal).limit()
    assert observed == pytest.approx(theirs[0], rel=0.02)
    assert expected[1:4] == pytest.approx(np.array(theirs[1][1:4]), rel=0.05)


def test_a_signal_that_is_in_the_template_too_is_not_excluded():
    # The tag keeps 10% of the background and 14% of the signal, so most of its peak is predicted.
    loose, size = 1e5 * FALLING + 3000 * PEAK, 3000
    spectra = with_free_level(1e4 * FALLING + 0.14 * size * PEAK, loose)
    signal = Signal(0.14 * PEAK, PEAK / loose, np.empty((0, 2, 2, len(PEAK))))
    assert Calculator(spectra, signal._replace(leak=0 * PEAK)).excludes(size)
    assert Calculator(spectra, signal).log_cls(size) > np.log(0.45)


@pytest.mark.parametrize(("due", "seen"), [(0.05, 4), (0.5, 9), (3, 17)])
def test_the_exact_tail_of_one_bin_is_poissons(due, seen):
    bins = np.array([[1.0, 2], [2, 3]])  # the second one is large, and fixes the level
    model = Background(np.array([due, 1e7]), np.ones((2, 1)), np.zeros(1))
    spectrum, rng = Spectrum(bins, np.array([seen, 1e7]), model), np.random.default_rng(0)
    found = compute_exact_log_p(spectrum, np.array([1.0, 0]), 4000, rng)
    assert poisson.logsf(seen, due) - 0.15 < found < poisson.logsf(seen - 1, due) + 0.15


def test_the_exact_tail_agrees_with_plain_toys_that_fit_a_prior_too():
    rng, peak = np.random.default_rng(0), PEAK[:30]
    model = build_tagged_background(BINS[:30], FALLING[:30], RESOLUTION, 0.5, 0)
    spectrum = Spectrum(BINS[:30], np.rint(30 * FALLING[:30] + 8 * peak), model)
    term, null = Term("signal", peak[None]), spectrum.null
    counts = rng.poisson(null.expected, (6000, 30)).astype(float)
    centres = (
        null.theta + rng.normal(size=(6000, null.theta.size)) / (model.precision + 1e-9) ** 0.5
    )
    q0 = np.subtract(*(fit_newton(counts, model, own, None, centres).value for own in (None, term)))
    plain = np.mean(q0 >= spectrum.null_value - spectrum.fit(term).value)
    assert 0.003 < plain < 0.1
    assert np.exp(compute_exact_log_p(spectrum, peak, 2000, rng)) == pytest.approx(plain, rel=0.35)
