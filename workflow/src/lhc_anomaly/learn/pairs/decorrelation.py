"""Takes the dependence on other variables out of normal scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lhc_anomaly.runtime.arrays import Array

RIDGE = 0.05  # holds the trends of few rows at 0
LEAST_SPREAD = 0.1
Groups = Sequence[Array | slice]
EVERYTHING = (slice(None),)


def _fit_ridge_coefficients(x: Array, y: Array) -> Array:
    return np.linalg.solve(x.T @ x + RIDGE * np.eye(x.shape[1]), x.T @ y)


@dataclass(frozen=True)
class Decorrelation:
    """Turns a score y into (y - x . a) / exp(x . b), with its own a and b in each group of rows.

    The covariates x start with a column of ones. They are few and smooth, so that the trend
    cannot follow a resonance.
    """

    means: Array  # a, as (groups, covariates, scores)
    log_spreads: Array  # b, for the first few covariates

    @classmethod
    def fit(
        cls, scores: Array, covariates: Array, groups: Groups = EVERYTHING, spread_terms: int = 1
    ) -> Self:
        """Regress by least squares. The spread depends on the first `spread_terms` covariates."""
        means, log_spreads = [], []
        for rows in groups:
            x = covariates[rows].astype(float)
            means.append(_fit_ridge_coefficients(x, scores[rows]))
            rest, x = scores[rows] - x @ means[-1], x[:, :spread_terms]
            trend = _fit_ridge_coefficients(x, np.log(abs(rest) + LEAST_SPREAD))
            trend[0] = 0
            variance = (((rest / np.exp(x @ trend)) ** 2).sum(axis=0) + 1) / (len(rest) + 1)
            trend[0] = np.log(np.sqrt(variance).clip(min=LEAST_SPREAD))
            log_spreads.append(trend)
        return cls(np.array(means, np.float32), np.array(log_spreads, np.float32))

    def transform(self, scores: Array, covariates: Array, groups: Groups = EVERYTHING) -> Array:
        """Return scores with a mean of 0 and a spread of 1 at any value of the covariates."""
        result = np.empty(scores.shape, np.float32)
        for rows, mean, log_spread in zip(groups, self.means, self.log_spreads, strict=True):
            x = covariates[rows]
            result[rows] = (scores[rows] - x @ mean) / np.exp(x[:, : len(log_spread)] @ log_spread)
        return result
