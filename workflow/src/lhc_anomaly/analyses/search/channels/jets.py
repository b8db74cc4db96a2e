"""Each jet as ranks that give away neither its pT nor the event's pile-up.

A cut on raw shapes would prefer some pT, and so could shape a peak in mJJ. The dependence that
is taken out is too smooth to hold one.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lhc_anomaly.analyses.search.channels.grid import ScanGrid
from lhc_anomaly.analyses.search.channels.selections import cache_weakly
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.settings import JETS
from lhc_anomaly.learn.pairs.decorrelation import Decorrelation
from lhc_anomaly.learn.pairs.hints import ANY_MASS, BANDS
from lhc_anomaly.learn.pairs.jumps import RankingBetweenJumps, find_jump
from lhc_anomaly.learn.pairs.ranking import (
    MASS_LEVELS,
    SLICE_EDGES,
    Jets,
    Ranking,
    get_partner_indices,
    split_jets_by_mass,
)
from lhc_anomaly.runtime.arrays import Array, group_indices

PT_SCALE, MASS_SCALE, VERTEX_SCALE = 1500, 500, 20  # they only keep the covariates small


def _order_by_jet_mass(events: Events, values: Array | None) -> Array:
    """Order a value of both jets as `Jets` does."""
    assert events.jet_masses is not None and values is not None
    is_swapped = events.jet_masses[:, :1] > events.jet_masses[:, 1:]
    return np.where(is_swapped, values[:, ::-1], values).ravel()


def _group_by_pile_up(events: Events, edges: Array) -> list[Array]:
    if not len(edges):
        return [np.arange(len(events))]
    assert events.vertices is not None
    return group_indices(np.searchsorted(edges, events.vertices), len(edges) + 1)


@dataclass(frozen=True)
class JetRanking:
    """Masses are ranked among all jets, and shapes among those of that mass, less their trends."""

    class_edges: Array  # in the number of vertices; each class is ranked by itself
    rankings: list[Ranking]
    jumps: dict[int, RankingBetweenJumps]  # by shape
    decorrelation: Decorrelation | None = None

    @classmethod
    def fit(cls, events: Events) -> Self:
        """Read the quantiles and the trends, and look for jumps in pT until none is left."""
        edges = np.empty(0)
        if events.vertices is not None:
            count = np.clip(len(events) // JETS.events_per_class, 1, JETS.pile_up_classes)
            edges = np.unique(np.quantile(events.vertices, np.arange(1, count) / count))
        rankings = [Ranking.fit(events.features[rows]) for rows in _group_by_pile_up(events, edges)]
        step = cls(edges, rankings, {})
        pt, values = (
            _order_by_jet_mass(events, events.pt),
            split_jets_by_mass(events.features)[:, 1:],
        )
        order = np.argsort(pt, kind="stable")
        for rounds_left in range(JETS.most_jumps, -1, -1):
            jets, covariates = step._ranks(events)
            trends = Decorrelation.fit(jets.shapes, covariates, jets.by_slice)
            rest, new = trends.transform(jets.shapes, covariates, jets.by_slice)[order], {}
            for k in range(rest.shape[1] if rounds_left else 0):
                if (place := find_jump(pt[order], rest[:, k])) is not None:
                    places = np.union1d(step.jumps[k].places if k in step.jumps else [], [place])
                    new[k] = RankingBetweenJumps.fit(places, values[:, [k]], jets, pt)
            if not new:
                break
            step = replace(step, jumps=step.jumps | new)
        return replace(step, decorrelation=trends)

    def _covariates(self, events: Events) -> Array:
        raw_pt = _order_by_jet_mass(events, events.pt).clip(min=1)
        pt = np.log(raw_pt / PT_SCALE)
        mass = np.log(_order_by_jet_mass(events, events.jet_masses).clip(min=1) / MASS_SCALE)
        mjj = np.log(events.mass.clip(min=1) / (2 * PT_SCALE)).repeat(2)
        balance = np.tanh(5 * (pt - pt[get_partner_indices(np.arange(len(pt)))]))
        terms = [np.ones_like(pt), mjj, pt, pt**2, mass, mass**2, mass * pt, balance, balance**2]
        for place in np.unique([at for jump in self.jumps.values() for at in jump.places]):
            terms += [raw_pt > place, np.log(raw_pt / place).clip(min=0)]
        if len(self.class_edges) and events.vertices is not None:
            vertices = events.vertices.repeat(2)
            terms += [vertices / VERTEX_SCALE, *(vertices > edge for edge in self.class_edges)]
        return np.stack(terms, axis=1, dtype=np.float32)

    def _ranks(self, events: Events) -> tuple[Jets, Array]:
        ties = np.random.default_rng(len(events))
        if len(self.rankings) == 1:
            jets = self.rankings[0].transform(events.features, ties=ties)
        else:
            mass, shapes = np.split(np.empty_like(split_jets_by_mass(events.features)), [1], axis=1)
            jets = Jets(mass[:, 0].copy(), shapes.copy(), np.ones(len(mass), np.float32))
            classes = _group_by_pile_up(events, self.class_edges)
            for rows, ranking in zip(classes, self.rankings, strict=True):
                own = ranking.transform(events.features[rows], ties=ties)
                both = np.c_[2 * rows, 2 * rows + 1].ravel()
                jets.mass[both], jets.shapes[both] = own.mass, own.shapes
        for k, jump in self.jumps.items():
            values, pt = (
                split_jets_by_mass(events.features)[:, [k + 1]],
                _order_by_jet_mass(events, events.pt),
            )
            jets.shapes[:, k] = jump.transform(values, jets, pt, ties)
        return jets, self._covariates(events)

    def transform(self, events: Events) -> Jets:
        """Rank the jets of any events."""
        assert self.decorrelation
        jets, covariates = self._ranks(events)
        jets.shapes[:] = self.decorrelation.transform(jets.shapes, covariates, jets.by_slice)
        return jets


@dataclass(frozen=True, eq=False)
class RankedJets:
    """Jets ranked among those of the searched events in one range of mJJ."""

    span: tuple[float, float]
    ranking: JetRanking
    names: tuple[str, ...]  # of the mass, and then of the shapes

    @classmethod
    def fit(cls, data: Events, bins: Array) -> Self:
        span = bins[0, 0], bins[-1, 1]
        ranking = JetRanking.fit(data.take(data.between(*span)).thinned(JETS.ranked_events))
        names = [name.removeprefix("jet1_") for name in data.names[: len(data.names) // 2]]
        return cls(span, ranking, tuple(names))

    @cache_weakly
    def of(self, events: Events) -> tuple[int, Jets]:
        """Return the position of the first event in the range, and the jets from there on."""
        inside = events.between(*self.span)
        return inside.start, self.ranking.transform(self._shapes_of(events).take(inside))

    def _shapes_of(self, events: Events) -> Events:
        return events

    @property
    def mass_quantiles(self) -> Array:
        """The jet masses at `MASS_LEVELS`."""
        return np.mean([ranking.masses for ranking in self.ranking.rankings], axis=0)

    def band_masses(self, band: int) -> Array:
        """Return the lowest and the highest jet mass of a band."""
        return np.interp(SLICE_EDGES[BANDS[band] + [0, 1]], MASS_LEVELS, self.mass_quantiles)

    def band_name(self, band: int) -> str:
        """Put a band of mass in words."""
        if band == ANY_MASS:
            return "a jet with any mass"
        low, high = self.band_masses(band)
        digits = 0 if high >= 20 else 2
        return f"a jet with {self.names[0]} from {low:.{digits}f} to {high:.{digits}f}"

    def threshold(self, band: int, other: int | None = None) -> float:
        """Give the size of the turn-on that heavy jets have at the low end of the range."""
        one, two = (abs(self.band_masses(k)[0]) for k in (band, band if other is None else other))
        return float(JETS.threshold_amplitude * min(one * two / self.span[0] ** 2, 0.25))


@cache_weakly
def rank_jets(scope: ScanGrid, data: Events) -> RankedJets:
    """Rank over the whole range of the fit."""
    return RankedJets.fit(data, scope.bins)


def mark_jets_in_band(jets: Jets, band: int) -> Array:
    """Mark the lighter and the heavier jets in a band of mass, as `(2, events)`."""
    low, high = BANDS[band]
    return ((jets.slices >= low) & (jets.slices <= high)).reshape(-1, 2).T
