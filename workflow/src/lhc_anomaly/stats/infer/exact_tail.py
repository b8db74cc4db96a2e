"""The p-value of a peak of few events, from toys instead of Wilks's theorem."""

import numpy as np
from scipy.special import logsumexp, xlogy

from lhc_anomaly.runtime.arrays import Array, divide_or_zero
from lhc_anomaly.stats.fit.newton import Fits, Term, fit_newton
from lhc_anomaly.stats.spectrum import Spectrum

SIZES = np.array([0.5, 0.7, 0.85, 1])


def estimate_background_under_peak(shape: Array, fitted: Fits) -> float:
    """Give the background beneath a fitted peak, in the bins that carry its significance."""
    background, expected = fitted.background[0], fitted.expected[0]
    gain = (xlogy(expected, expected / (background + 1e-30)) - expected + background) * (shape > 0)
    return float((gain @ background) * gain.sum() / (gain @ gain + 1e-30))


def compute_exact_log_p(
    spectrum: Spectrum, shape: Array, toys: int, rng: np.random.Generator
) -> float:
    """Return ln P(q0 >= the data's), for Poisson counts about the background's fit.

    Each toy is fitted like the data, with and without the signal, and the centres of the priors
    fluctuate as measurements would. Toys are drawn with `SIZES` times the fitted signal, so that
    many reach the data's q0, and are weighted back by their likelihood ratio. This is importance
    sampling (Owen, Monte Carlo theory, methods and examples, chapter 9).
    """
    model, null = spectrum.model, spectrum.null
    best = fit_newton(spectrum.counts, model, term := Term("signal", shape[None]), null.theta)
    means = null.expected + SIZES[:, None] * (best.expected - null.expected)
    thetas = null.theta + SIZES[:, None] * (best.theta - null.theta)
    source = np.arange(toys) % len(SIZES)
    counts = rng.poisson(means[source]).astype(float)
    width = divide_or_zero(np.ones(len(model.precision)), np.sqrt(model.precision))
    centres = thetas[source] + width * rng.standard_normal((toys, len(width)))

    def log_likelihood(mean: Array, theta: Array) -> Array:
        pulls = (centres - theta) ** 2 @ model.precision / 2
        return (xlogy(counts, mean) - mean).sum(axis=1) - pulls

    drawn = logsumexp(list(map(log_likelihood, means, thetas, strict=True)), axis=0) - np.log(
        len(SIZES)
    )
    without = fit_newton(counts, model, None, null.theta, centres)
    q0 = without.value - fit_newton(counts, model, term, best.theta, centres).value
    beyond = q0 >= null.value - best.value
    weights = (log_likelihood(null.expected, null.theta) - drawn)[beyond]
    return float(logsumexp(weights) - np.log(toys)) if beyond.any() else np.nan
