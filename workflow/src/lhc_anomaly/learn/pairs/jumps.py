"""Shapes that change abruptly at some pT, as where a tagger's range ends and a sentinel begins."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lhc_anomaly.learn.pairs.ranking import SLICES, Jets, NormalScores
from lhc_anomaly.runtime.arrays import Array, group_indices

WINDOWS = (25, 200, 1600)  # jets on either side of a jump
SIGNIFICANT = 7  # standard deviations; chance gives up to 5 among a million jets


def find_jump(pt: Array, scores: Array) -> float | None:
    """Find the pT at which the mean or the spread of scores changes most abruptly, if any.

    Args:
        pt: In rising order.
        scores: Of the same jets, less their smooth trend.
    """
    moments = np.array([scores, abs(scores)], float)
    sums = np.cumsum(moments / (moments.std(axis=1, keepdims=True) + 1e-9), axis=1)
    for size in (size for size in WINDOWS if 4 * size < len(pt)):
        change = abs(sums[:, 2 * size :] - 2 * sums[:, size:-size] + sums[:, : -2 * size]).max(0)
        change *= np.diff(pt)[size:][: len(change)] > 0  # rounded values leave no place between
        if change.max() > SIGNIFICANT * np.sqrt(2 * size):
            return float(pt[size + change.argmax() :][:2].mean())
    return None


def _group_by_cell(places: Array, jets: Jets, pt: Array) -> list[Array]:
    return group_indices(
        SLICES * np.searchsorted(places, pt) + jets.slices, SLICES * (len(places) + 1)
    )


@dataclass(frozen=True)
class RankingBetweenJumps:
    """Ranks one shape among the jets of the same mass, and between the same two jumps."""

    places: Array  # of the jumps, in rising pT
    cells: list[NormalScores]

    @classmethod
    def fit(cls, places: Array, values: Array, jets: Jets, pt: Array) -> Self:
        """Read the quantiles of a column of values, as `(jets, 1)`."""
        return cls(
            places, [NormalScores.fit(values[rows]) for rows in _group_by_cell(places, jets, pt)]
        )

    def transform(self, values: Array, jets: Jets, pt: Array, ties: np.random.Generator) -> Array:
        """Return normal scores. A sentinel becomes pure noise."""
        scores = np.empty(len(values), np.float32)
        for rows, cell in zip(_group_by_cell(self.places, jets, pt), self.cells, strict=True):
            scores[rows] = cell.transform(values[rows], ties)[:, 0]
        return scores
