"""A quick look at every tag and mass at once, which picks the tests that get a full fit."""

from typing import NamedTuple

import numpy as np

from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.background import Background
from lhc_anomaly.stats.fit.newton import fit_newton

AIMED_SIGMAS = 4  # each bin's weight is the best one for a signal of this significance
TINY = 1e-12


def _convert_to_float32(weights: Array) -> Array:
    """Drop numbers too small for single precision, which would slow a product down many times."""
    return (weights * (abs(weights) > 1e-20)).astype(np.float32)


class ScreeningResult(NamedTuple):
    """For each tag and each of some signal shapes, a weighted sum of the tag's events."""

    excess: Array  # (tags, shapes): of the sum, over its expectation
    weights: Array  # (tags, shapes, bins)
    expected: Array  # (tags, bins)
    mean: Array  # (tags, shapes): of the Poisson count that is as skewed as the sum
    step: Array  # (tags, shapes): what one event of that count adds to the sum

    def _significance(self, excess: Array) -> Array:
        """Take excesses as `(tags, shapes, k)`."""
        mean, step = (x[..., None].astype(excess.dtype) for x in (self.mean, self.step))
        relative = (excess / (mean * step)).clip(min=-1 + 1e-6)
        # Its series is more precise where the count is large.
        exact = (1 + relative) * np.log1p(relative) - relative
        half = np.where(abs(relative) < 0.03, relative**2 * (1 / 2 - relative / 6), exact)
        return np.sign(excess) * np.sqrt(2 * mean * half)

    @property
    def z(self) -> Array:
        """The significance of each test, as `(tags, shapes)`."""
        return self._significance(self.excess[..., None])[..., 0]

    def variance(self, bin_variances: Array) -> Array:
        """Return the variance of each test's sum, as `(tags, shapes)`."""
        return (self.weights**2 @ bin_variances[..., None])[..., 0]

    def toy_z(self, noise: Array, bin_variances: Array) -> Array:
        """Turn Gaussian noise, as `(tags, bins, toys)`, into Z as `(tags, shapes, toys)`."""
        norm = np.sqrt(self.variance(bin_variances))[..., None]
        return _convert_to_float32(self.weights / (norm + 1e-30)) @ noise

    def counted_z(self, counts: Array) -> Array:
        """Turn toys' counts, as `(tags, bins, toys)`, into Z as `(tags, shapes, toys)`."""
        excess = counts - self.expected[..., None].astype(np.float32)
        return self._significance(_convert_to_float32(self.weights) @ excess)


def screen_spectra(counts: Array, model: Background, shapes: Array) -> ScreeningResult:
    """Weigh each bin's excess by ln(1 + s / b), less what the background could absorb.

    The sum has a variance V and a third cumulant K. A Poisson count of mean V^3 / K^2 has the
    same skewness, and its likelihood ratio (Cowan et al., arXiv:1007.1727, Eq. 97) gives Z.
    """
    expected = fit_newton(counts, model).expected
    b = expected[:, None, :] + TINY
    under_peak = expected @ (shapes / (shapes.max(axis=1, keepdims=True) + TINY)).T
    signal = AIMED_SIGMAS * np.sqrt(under_peak + 1)[..., None] * shapes
    weights = np.log1p(signal / b) * (model.template > 0)
    absorbed = (weights * b) @ model.design @ np.linalg.inv(model.hessian(expected))
    excess = (weights @ (counts - expected)[..., None])[..., 0]
    weights -= absorbed @ model.design.T
    squares = weights * weights
    variance = (squares @ b.mT)[..., 0] + absorbed**2 @ model.precision + TINY
    step = ((squares * weights @ b.mT)[..., 0] / variance).clip(min=1e-4 * np.sqrt(variance))
    return ScreeningResult(excess, weights, expected, variance / step**2, step)
