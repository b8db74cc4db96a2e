"""Fixed tags: a jet in a band of mass, with at most one cut on its shape."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lhc_anomaly.analyses.search.channels.grid import ScanGrid
from lhc_anomaly.analyses.search.channels.jets import RankedJets, mark_jets_in_band, rank_jets
from lhc_anomaly.analyses.search.channels.selections import (
    Selection,
    SelectionGroup,
    SelectionResult,
)
from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.settings import JETS
from lhc_anomaly.learn.pairs.hints import ANY_MASS, BANDS
from lhc_anomaly.runtime.arrays import Array

MAX_JETS = 50_000  # for principal components
BLOCK = 8192  # events at a time, which stay in the cache


def accepts_events(data: Events, method: SearchConfig) -> bool:
    return data.per_jet and not method.learner


@dataclass(frozen=True)
class Band(Selection):
    """Either jet lies in a band of mass."""

    ranked: RankedJets
    band: int

    def select(self, events: Events) -> SelectionResult:
        first, jets = self.ranked.of(events)
        rows = first + np.flatnonzero(np.logical_or(*mark_jets_in_band(jets, self.band)))
        return SelectionResult(rows, np.zeros((1, len(rows)), np.int8))


@dataclass(frozen=True)
class ShapeCuts(Selection):
    """Either jet, or both, lie in a band of mass and far along a direction in their shapes."""

    ranked: RankedJets
    band: int
    directions: Array  # (tags, shapes)
    both: bool

    def select(self, events: Events) -> SelectionResult:
        first, jets = self.ranked.of(events)
        inside, cuts = mark_jets_in_band(jets, self.band), np.array(JETS.cuts, np.float32)
        rows, blocks = np.flatnonzero(np.logical_or(*inside)), []
        for block in np.split(rows, range(BLOCK, len(rows), BLOCK)):
            one, other = (
                np.where(inside[k, block], self.directions @ jets.shapes[2 * block + k].T, -np.inf)
                for k in (0, 1)
            )
            if self.both:
                value = np.minimum(one, other) + JETS.both_looser
            else:
                value = np.maximum(one, other)
            blocks.append((value <= cuts[:, None, None]).sum(axis=0, dtype=np.int8))
        return SelectionResult(first + rows, np.hstack(blocks))

    def looser(self, events: Events, bins: Array) -> Array:
        return events.histogram(bins, Band(self.ranked, self.band).select(events).rows)


def _build_directions(shapes: Array, names: tuple[str, ...]) -> tuple[Array, list[str]]:
    """Return both senses of each shape and of their leading combinations, with a variance of 1."""
    some = shapes[:: 1 + 2 * (len(shapes) // (2 * MAX_JETS))].astype(float)
    covariance = some.T @ some / max(len(some), 1) + 1e-3 * np.eye(len(names))
    variance, vectors = np.linalg.eigh(covariance)
    count = JETS.principal_components if len(names) > 1 else 0
    combined, words = (vectors / np.sqrt(variance)).T[::-1][:count], list(names)
    for vector in combined:
        first, *others = np.argsort(-abs(vector))[:3]
        vector *= np.sign(vector[first])
        signs = "".join(f" {'+' if vector[k] > 0 else '-'} {names[k]}" for k in others)
        words.append(f"({names[first]}{signs})")
    directions = np.r_[np.eye(len(names)), combined].astype(np.float32)
    return np.r_[-directions, directions], [f"{s} {w}" for s in ("low", "high") for w in words]


def build_shape_cuts(
    data: Events, scope: ScanGrid, band: int, both: bool = False
) -> SelectionGroup:
    """Cut on each shape of the jets in a band."""
    ranked = rank_jets(scope, data)
    _, jets = ranked.of(data)
    directions, cuts = _build_directions(
        jets.shapes[mark_jets_in_band(jets, band).T.ravel()], ranked.names[1:]
    )
    start = "both jets with" if both else f"{ranked.band_name(band)} and"
    weight = JETS.both_jets_weight if both else JETS.any_mass_weight if band == ANY_MASS else 1
    return SelectionGroup(
        channel="two_jets" if both else "one_jet",
        names=[f"{start} {cut}" for cut in cuts],
        selection=ShapeCuts(ranked, band, directions, both),
        bins=scope.bins,
        masses=scope.masses,
        resolution=scope.resolution,
        weight=weight / len(cuts),
        shares=np.full(len(JETS.cuts), 1 / len(JETS.cuts)),
        gp_amplitude=JETS.cut_amplitude * (2 if both else 1),
        threshold_amplitude=JETS.cut_threshold_share * ranked.threshold(band),
    )


def generate_groups(data: Events, scope: ScanGrid) -> Iterator[SelectionGroup]:
    """Yield each band, and the cuts in it."""
    ranked = rank_jets(scope, data)
    for band in range(len(BANDS)):
        if band != ANY_MASS:
            yield SelectionGroup(
                channel="one_jet",
                names=[ranked.band_name(band)],
                selection=Band(ranked, band),
                bins=scope.bins,
                masses=scope.masses,
                resolution=scope.resolution,
                weight=JETS.band_weight,
                gp_amplitude=JETS.band_amplitude,
                threshold_amplitude=ranked.threshold(band),
            )
        if len(ranked.names) > 1:
            yield build_shape_cuts(data, scope, band)
