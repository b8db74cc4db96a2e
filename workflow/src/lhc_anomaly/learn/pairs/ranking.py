"""Each jet as ranks among the reference's jets: its mass among all, its shapes at that mass."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from lhc_anomaly.runtime.arrays import Array, group_indices
from lhc_anomaly.runtime.jit import compile_kernel

# Slices of the mass rank. Heavy jets are rare, so their slices hold fewer to be as narrow in mass.
SLICE_EDGES = 1 - np.linspace(1, 0, 41) ** 1.5
SLICES = len(SLICE_EDGES) - 1
MASS_LEVELS = 1 - np.linspace(1, 0, 401) ** 1.5
SHAPE_SCORES = np.linspace(-2.8, 2.8, 29)


@dataclass(frozen=True)
class Jets:
    """Jets 2k and 2k + 1 are the lighter and the heavier one of event k."""

    mass: Array  # uniform from 0 to 1 in the reference
    shapes: Array  # (jets, shapes), standard normal in the reference at any mass
    weight: Array
    in_reach: dict[int, Array] = field(default_factory=dict)  # of each band, once found
    _later: dict[int, Jets] = field(default_factory=dict, init=False)

    @cached_property
    def slices(self) -> Array:
        """The mass slice of each jet."""
        return np.searchsorted(SLICE_EDGES[1:-1], self.mass).astype(np.int8)

    @cached_property
    def cells(self) -> Array:
        """The interval of `MASS_LEVELS` that each jet lies in."""
        return np.searchsorted(MASS_LEVELS[1:-1], self.mass).astype(np.int16)

    @property
    def by_slice(self) -> list[Array]:
        """The jets of each slice."""
        return group_indices(self.slices, SLICES)

    def since(self, event: int) -> Jets:
        """Leave out the events before this one."""
        rows = slice(2 * event, None)
        if event and event not in self._later:
            self._later[event] = Jets(self.mass[rows], self.shapes[rows], self.weight[rows])
        return self._later[event] if event else self


def get_partner_indices(rows: Array) -> Array:
    """Return the position of each jet's partner: 0 and 1 swap, as do 2 and 3, and so on."""
    return rows ^ 1


def split_jets_by_mass(events: Array) -> Array:
    """Turn `(events, features of both jets)` into `(jets, features)`."""
    pairs = events.reshape(len(events), 2, events.shape[1] // 2)
    swapped = pairs[:, 0, 0] > pairs[:, 1, 0]
    return np.where(swapped[:, None, None], pairs[:, ::-1], pairs).reshape(-1, pairs.shape[2])


def _get_quantiles(ordered: Array, levels: Array) -> Array:
    return ordered[(levels * (len(ordered) - 1)).round().astype(int)]


@compile_kernel
def _interpolate_scores(values: Array, knots: Array, scores: Array) -> Array:
    """Do `np.interp` for each shape of some jets, counting knots instead of searching them."""
    last, shapes = knots.shape[1] - 1, np.empty(values.shape, np.float32)
    for row in range(len(values)):
        for k in range(len(knots)):
            value, at = np.float64(values[row, k]), 0
            for knot in range(1, last + 1):
                at += knots[k, knot] <= value
            shapes[row, k] = scores[at]
            if at < last and value > knots[k, 0]:
                slope = (scores[at + 1] - scores[at]) / (knots[k, at + 1] - knots[k, at])
                shapes[row, k] = slope * (value - knots[k, at]) + scores[at]
    return shapes


@dataclass(frozen=True)
class NormalScores:
    """Maps each column through its quantiles onto a standard normal distribution."""

    knots: Array  # (columns, scores)
    scores: Array

    @classmethod
    def fit(cls, values: Array, scores: Array = SHAPE_SCORES) -> Self:
        """Read the quantiles that go with some evenly spaced scores."""
        ordered = np.sort(values, axis=0) if len(values) else np.zeros((1, values.shape[1]))
        return cls(
            np.ascontiguousarray(_get_quantiles(ordered, ndtr(scores)).T, np.float64), scores
        )

    def transform(self, values: Array, ties: np.random.Generator | None = None) -> Array:
        """Score rows of values. `ties` deals out the ranks that a common value spans."""
        result = _interpolate_scores(np.ascontiguousarray(values), self.knots, self.scores)
        half_step = (self.scores[1] - self.scores[0]) / 2
        for column, knots, scores in zip(values.T, self.knots, result.T, strict=True):
            for value in np.unique(knots[1:][knots[1:] == knots[:-1]]) if ties else ():
                spanned, tied = self.scores[knots == value], column == value
                low, high = ndtr([spanned[0] - half_step, spanned[-1] + half_step])
                scores[tied] = ndtri(ties.uniform(low, high, np.count_nonzero(tied)))  # type: ignore[union-attr]
        return result


@dataclass(frozen=True)
class Ranking:
    """The quantiles of the reference's jets."""

    masses: Array
    shapes: list[NormalScores]  # in each slice

    @classmethod
    def fit(cls, events: Array) -> Self:
        """Pool both jets of the reference's events."""
        jets = split_jets_by_mass(events)
        jets = jets[np.argsort(jets[:, 0], kind="stable")]
        starts, stops = np.floor(SLICE_EDGES[:-1] * len(jets)), np.ceil(SLICE_EDGES[1:] * len(jets))
        shapes = [
            NormalScores.fit(jets[int(start) : int(stop), 1:])
            for start, stop in zip(starts, stops, strict=True)
        ]
        return cls(_get_quantiles(jets[:, 0], MASS_LEVELS), shapes)

    def transform(
        self, events: Array, weight: Array | None = None, ties: np.random.Generator | None = None
    ) -> Jets:
        """Rank the jets of any events. Equal values get equal ranks, unless `ties` deals them."""
        jets = split_jets_by_mass(events)
        mass = np.interp(jets[:, 0], self.masses, MASS_LEVELS).astype(np.float32)
        # So scaled, a sum of weights has the variance of a count.
        weight = (
            np.ones(len(events)) if weight is None else weight * weight.sum() / (weight @ weight)
        )
        ranked = Jets(
            mass, np.empty_like(jets[:, 1:], np.float32), weight.repeat(2).astype(np.float32)
        )
        for rows, scores in zip(ranked.by_slice, self.shapes, strict=True):
            ranked.shapes[rows] = scores.transform(jets[rows, 1:], ties)
        return ranked
