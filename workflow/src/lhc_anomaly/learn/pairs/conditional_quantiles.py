"""Normal scores of a feature given the mass, from quantile regression."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import linprog
from scipy.special import ndtr, ndtri

from lhc_anomaly.runtime.arrays import Array, group_indices

LINEAR_RANGE = 0.1  # of the typical |value|, below which the transformed scale is linear
# Noise rounds off a sharp bound, at which a slight misfit of a curve would change the efficiency a
# lot. It is this fraction of the spread at one mass, and at least the relative `MIN_SMEARING`.
SMEARING, MIN_SMEARING = 0.25, 0.005
STRATUM_COUNT = 24  # intervals of mass, in which the rows are thinned separately
MAX_TAIL_ROWS, MAX_BULK_ROWS = 1000, 300  # in one stratum


def fit_quantile_curve(values: Array, basis: Array, weights: Array, level: float) -> Array:
    """Minimise the weighted pinball loss, as its dual linear program (Koenker, 2005, Sec. 6.2).

    Args:
        values: `(rows,)`.
        basis: `(rows, terms)`.
        weights: `(rows,)`.
        level: The fraction of the values that lies below the curve.

    Returns:
        The curve's coefficients, as `(terms,)`.
    """
    bounds = np.outer(weights, [level - 1, level])
    zeros, options = np.zeros(basis.shape[1]), {"presolve": False}
    solution = linprog(-values, A_eq=basis.T, b_eq=zeros, bounds=bounds, options=options)
    return -solution.eqlin.marginals


def _sample_rows(basis: Array, is_tail: Array, is_used: Array) -> tuple[Array, Array]:
    """Thin the rows where they are many, and return those that are left with their weights."""
    stratum = ((basis[:, 1] + 1) * STRATUM_COUNT / 2).astype(int).clip(0, STRATUM_COUNT - 1)
    rows, weights = [], []
    for index, members in enumerate(group_indices(2 * stratum + is_tail, 2 * STRATUM_COUNT)):
        group = members[is_used[members]]
        stride = 1 + len(group) // (MAX_TAIL_ROWS if index % 2 else MAX_BULK_ROWS)
        rows.append(sampled := group[stride // 2 :: stride])
        weights.append(np.full(len(sampled), len(group) / max(len(sampled), 1)))
    return np.concatenate(rows), np.concatenate(weights)


def _measure_rounding(values: Array) -> Array:
    """Return some quantiles of the values, and the distance to the nearest other value at each."""
    distinct = np.unique(values)
    gaps = np.pad(np.diff(distinct), 1, "edge") if len(distinct) > 1 else np.ones(2)
    knots = np.unique(np.quantile(values, ndtr(np.linspace(-4, 4, 41)), method="lower"))
    steps = np.minimum(gaps[:-1], gaps[1:])[np.searchsorted(distinct, knots)]
    return np.array([knots, steps])


def _rescale_values(values: Array, rounding: Array, scale: float, smearing: float) -> Array:
    """Add noise: a curve that crosses a rounded value or a sharp bound steps in efficiency."""
    rng = np.random.default_rng(len(values))
    dithered = values + rng.uniform(-0.5, 0.5, len(values)) * np.interp(values, *rounding)
    return np.arcsinh(dithered / scale) + rng.normal(0, smearing, len(values))


@dataclass(frozen=True)
class ConditionalQuantiles:
    """The upper tail of sign x feature, as curves against the mass.

    The curves describe asinh(value / scale), in which a power of the mass is a straight line.
    """

    column: int  # among the events' features
    scale: float  # with the sign
    rounding: Array  # (2, knots): values, and their rounding steps
    smearing: float  # the standard deviation of the noise on the rescaled values
    levels: Array  # rising
    coefficients: Array  # (levels, terms)

    @classmethod
    def fit(
        cls,
        features: Array,
        column: int,
        sign: int,
        basis: Array,
        levels: Array,
        find_peak: Callable[[Array, float], slice | None] = lambda *_: None,
    ) -> Self:
        """Fit each level on rows that are dense beyond the previous one.

        Args:
            features: `(rows, features)`.
            column: Of the feature.
            sign: 1 for its upper tail, and -1 for its lower one.
            basis: Legendre polynomials of the mass, as `(rows, terms)`.
            levels: The rising fractions of the rows that lie below each curve.
            find_peak: Given the rows beyond a curve and their expected fraction, returns the rows
                of a significant peak. A signal would drag the curves up, so those are left out.
        """
        values = features[:, column].astype(float)
        scale = sign * LINEAR_RANGE * float(np.median(abs(values)) or abs(values).mean() or 1)
        rounding = _measure_rounding(values)
        unsmeared = _rescale_values(values, rounding, scale, 0)
        spread = np.std(unsmeared - basis @ np.linalg.lstsq(basis, unsmeared)[0])
        smearing = max(SMEARING * float(spread), MIN_SMEARING)
        residuals = _rescale_values(values, rounding, scale, smearing)
        is_tail, is_used = np.ones((2, len(values)), bool)

        def fit_step(level: float) -> Array:
            rows, weights = _sample_rows(basis, is_tail, is_used)
            return fit_quantile_curve(residuals[rows], basis[rows], weights, level)

        steps = []  # from one curve to the next; the solver starts at a step of 0
        for level in levels:
            step = fit_step(level)
            if is_used.all() and (peak := find_peak(residuals > basis @ step, 1 - level)):
                is_used[peak] = False
                step = fit_step(level)
            steps.append(step)
            residuals -= basis @ step
            is_tail = residuals > 0
        return cls(column, scale, rounding, smearing, levels, np.cumsum(steps, axis=0))

    def transform(self, features: Array, basis: Array) -> Array:
        """Interpolate linearly between the curves' normal scores, and extrapolate a little."""
        values = _rescale_values(features[:, self.column], self.rounding, self.scale, self.smearing)
        curves, scores = np.sort(basis @ self.coefficients.T), ndtri(self.levels)
        index = (values[:, None] > curves[:, 1:-1]).sum(axis=1)
        low, high = (curves[np.arange(len(values)), index + k] for k in (0, 1))
        result = scores[index] + np.diff(scores)[index] * (values - low) / (high - low + 1e-12)
        return result.clip(scores[0] - 1, scores[-1] + 1).astype(np.float32)
