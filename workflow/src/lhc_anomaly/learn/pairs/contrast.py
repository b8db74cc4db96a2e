"""Signals that overlap much background: one unusual jet, or two without a peak in mass.

There the slight dependence between an event's two jets would pass for a signal, and whole
reference events are plentiful. So these are fitted against events, not against single jets.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from lhc_anomaly.learn.pairs.hints import ANY_MASS, SeedCandidate
from lhc_anomaly.learn.pairs.mixture import (
    INITIAL_TILT_SIGMAS,
    PEAK,
    SHAPE_WIDTH,
    SQUARE_WIDTH,
    Pairs,
)
from lhc_anomaly.learn.pairs.ranking import Jets
from lhc_anomaly.runtime.arrays import Array

# The events that may be signal, and their terms f, scaled so that theta's prior has a width of 1.
Describe = Callable[[Jets], tuple[Array, Array]]
FIT = {"maxiter": 40, "ftol": 1e-4}
FIRST_SHARE = 0.003  # of the data
RIDGE = 0.1  # on the covariance of the terms, for the direction to start in


def _build_symmetric_terms(jets: Jets) -> tuple[Array, Array]:
    x = np.column_stack([12**0.5 * (jets.mass - 0.5), jets.shapes])
    terms = np.hstack([SHAPE_WIDTH * x, SQUARE_WIDTH * x**2])
    return np.arange(len(x) // 2), terms[::2] + terms[1::2]


def _build_band_terms(band: int, jets: Jets) -> tuple[Array, Array]:
    pairs = Pairs.of(jets, (band, ANY_MASS))
    return pairs.event, np.hstack(pairs.terms)


@dataclass(frozen=True)
class Contrast:
    """The odds of being signal are exp(level + theta . f)."""

    describe: Describe
    level: float
    theta: Array

    @classmethod
    def of_both_jets(cls, reference: Jets, data: Jets) -> tuple[Self, float]:
        """Fit one tilt for both jets, starting along the data's mean shift from the reference."""
        known, seen = (_build_symmetric_terms(jets)[1] for jets in (reference, data))
        shift = seen.mean(axis=0, dtype=float) - np.average(known, 0, reference.weight[::2])
        theta = np.linalg.solve(np.cov(known.T) + RIDGE * np.eye(len(shift)), shift)
        theta *= INITIAL_TILT_SIGMAS / ((known @ theta).std() or 1)
        return cls._fit(_build_symmetric_terms, reference, data, FIRST_SHARE, theta, 0 * theta)

    @classmethod
    def of_one_jet(cls, hint: SeedCandidate, reference: Jets, data: Jets) -> tuple[Self, float]:
        """Fit a jet with a peak in the hint's band, beside one of any mass."""
        order = np.argsort(hint.bands)
        leans, peaks = INITIAL_TILT_SIGMAS * hint.directions[order], [PEAK, (0, 0)]
        theta, centre = (np.hstack([peaks, k * leans, 0 * leans]).ravel() for k in (1, 0))
        describe = partial(_build_band_terms, min(hint.bands))
        return cls._fit(describe, reference, data, hint.share, theta, centre)

    @classmethod
    def _fit(
        cls,
        describe: Describe,
        reference: Jets,
        data: Jets,
        share: float,
        theta: Array,
        centre: Array,
    ) -> tuple[Self, float]:
        """Climb the posterior of each event's being in the data; give its log above no signal."""
        (rows, known), (_, seen) = describe(reference), describe(data)
        terms, weight = (
            np.r_[known, seen],
            np.r_[reference.weight[2 * rows], np.ones(len(seen), np.float32)],
        )
        data_share = np.float32(data.weight.sum() / (data.weight.sum() + reference.weight.sum()))

        def loss(parameters: Array) -> tuple[float, Array]:
            single, pulls = parameters.astype(np.float32), parameters[1:] - centre
            odds = np.exp((terms @ single[1:] + single[0]).clip(max=30))
            in_data, in_both = odds[len(known) :], data_share * odds
            gain = np.log1p(in_data).sum(dtype=float) - (weight * np.log1p(in_both)).sum(
                dtype=float
            )
            slopes = -weight * in_both / (1 + in_both)
            slopes[len(known) :] += in_data / (1 + in_data)
            return pulls @ pulls / 2 - gain, -np.r_[slopes.sum(dtype=float), slopes @ terms - pulls]

        level = np.log(share * len(reference.mass) / 2) - logsumexp(np.r_[0, known @ theta])
        result = minimize(loss, np.r_[level, theta], jac=True, method="L-BFGS-B", options=FIT)
        return cls(describe, result.x[0], result.x[1:].astype(np.float32)), -result.fun

    def odds(self, jets: Jets) -> Array:
        """Return each event's odds of being signal."""
        rows, terms = self.describe(jets)
        exponents = (terms @ self.theta).astype(float) + self.level
        return np.bincount(rows, np.exp(exponents.clip(max=50)), len(jets.mass) // 2)
