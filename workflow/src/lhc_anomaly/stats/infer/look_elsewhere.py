"""The look-elsewhere effect: what it costs to have made many tests.

The tests are combined by a weighted Bonferroni correction: test i has a weight w_i, the weights
add up to 1, and the statistic is the smallest p_i / w_i. That is a valid p-value, but too large
where tests overlap. Toys with the tests' correlations turn it into an exact one.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from lhc_anomaly.runtime.arrays import Array

MIN_TOYS = 40  # beyond a value, for its p-value to be read from plain toys
LEVELS = np.log([1e-1, 1e-2, 1e-3, 1e-5, 1e-8, 1e-16])  # at which the tail is sampled
BOUND_REACHED = np.log(1e-9)  # where p meets the bound, if no tail is sampled
BLOCK = 1 << 20  # tests times toys


def compute_log_p(z: Array | float) -> Array:
    """Return the logarithm of the one-sided p-value."""
    return log_ndtr(-z)


def compute_significance(log_p_value: Array | float) -> Array:
    """Undo `compute_log_p`."""
    return -ndtri_exp(log_p_value)


def _sample_tail(
    z: Array, log_weights: Array, levels: Array, rng: np.random.Generator
) -> Iterator[float]:
    """Yield ln p at each level of the statistic, from toys that are all made to reach it.

    In each toy one test, drawn by its weight, is moved beyond its threshold, and the others follow
    by their correlation with it. If S tests then lie beyond, p is Bonferroni's bound times the
    mean of 1 / S (Owen, Maximov and Chertkov, arXiv:1710.06965).
    """
    toys, weights = z.shape[1], np.exp(log_weights)
    picked = rng.choice(len(z), toys, p=weights / weights.sum())
    norms = np.linalg.norm(z, axis=1, keepdims=True) + np.float32(1e-30)
    forced = compute_significance(levels[:, None] + log_weights[picked] + np.log(rng.random(toys)))
    shifts = (forced - z[picked, np.arange(toys)]).astype(np.float32)
    directions, beyond = (z[picked] / norms[picked]).T, np.zeros(shifts.shape)
    distinct, group = np.unique(log_weights, return_inverse=True)
    thresholds = (compute_significance(levels[:, None] + distinct) - 1e-4).astype(np.float32)
    for start in range(0, len(z), size := 1 + BLOCK // toys):
        rows = slice(start, start + size)
        correlation = z[rows] / norms[rows] @ directions
        for count, shift, threshold in zip(beyond, shifts, thresholds, strict=True):
            count += (z[rows] + correlation * shift > threshold[group[rows], None]).sum(axis=0)
    yield from levels + np.log((1 / beyond.clip(min=1)).mean(axis=1))


class TrialsFactor(NamedTuple):
    """The p-value against Bonferroni's bound on it, both as logarithms."""

    bounds: Array
    p_values: Array

    @classmethod
    def of(cls, toys: Array) -> Self:
        """Read it from the statistic in plain toys."""
        bounds = np.sort(toys, axis=None)[MIN_TOYS - 1 :]
        return cls(bounds, np.log(np.arange(MIN_TOYS, toys.size + 1) / (toys.size + 1)))

    def with_tail(
        self, needed: float, z: Array, log_weights: Array, rng: np.random.Generator
    ) -> Self:
        """Sample the tail beyond the plain toys, only as far as a result needs.

        Args:
            needed: The lowest statistic that a p-value is wanted for.
            z: Some Gaussian toys' significances, as `(tests, toys)`.
            log_weights: The tests' weights.
            rng: Picks the tests that are moved into the tail.
        """
        lower = LEVELS[self.bounds[0] - 1 > LEVELS]
        if needed >= self.bounds[0] or not len(lower):
            return self
        levels = lower[: np.count_nonzero(lower > needed) + 1]
        tail = np.fromiter(_sample_tail(z.astype(np.float32), log_weights, levels, rng), float)
        p_values = np.maximum.accumulate(np.r_[tail[::-1], self.p_values])
        return type(self)(np.r_[levels[::-1], self.bounds], p_values)

    def __call__(self, bound: Array | float) -> Array:
        """Return ln p. Far beyond the toys, it becomes the bound itself."""
        far = min(2 * self.bounds[0], BOUND_REACHED)
        inside = np.interp(bound, np.r_[far, self.bounds], np.r_[far, self.p_values])
        return np.where(bound < far, bound, inside)
