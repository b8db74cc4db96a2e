"""Fixed tags on features of the whole event: cuts on each, and on sums and differences of them.

No cut is chosen by where its events lie in mass, so the fit in mass is a fair test.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product
from math import comb

import numpy as np

from lhc_anomaly.analyses.search.channels.event_scores import EventScores
from lhc_anomaly.analyses.search.channels.grid import ScanGrid
from lhc_anomaly.analyses.search.channels.mass_dependence import has_deficit
from lhc_anomaly.analyses.search.channels.selections import (
    Selection,
    SelectionGroup,
    SelectionResult,
)
from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.settings import FEATURES, SCULPTING
from lhc_anomaly.runtime.arrays import Array

DIRECTIONS_PER_GROUP = 8  # directions in a family, which keeps its screening small


def accepts_events(data: Events, method: SearchConfig) -> bool:
    return not data.per_jet and not method.learner


@dataclass(frozen=True)
class FeatureCuts(Selection):
    """The scores lie beyond a cut along a direction. Each cut is a tag of its own."""

    scores: EventScores
    directions: Array  # (directions, columns of the scores)
    cuts: Array  # (directions, shares)

    def select(self, events: Events) -> SelectionResult:
        first, scores = self.scores.of(events)
        values = self.directions @ scores.T
        rows = np.flatnonzero((values > self.cuts.min(axis=1, keepdims=True)).any(axis=0))
        fails = values[:, None, rows] <= self.cuts[..., None]
        return SelectionResult(first + rows, fails.reshape(self.cuts.size, len(rows)).view(np.int8))


def _build_signed_sums(features: int, terms: int) -> Array:
    directions = []
    for chosen, signs in product(
        combinations(range(features), terms), product((1, -1), repeat=terms)
    ):
        directions.append(np.bincount(chosen, signs, features))
    return np.array(directions)


def _generate_directions(scores: Array, kinematic_tails: Array) -> Iterator[Array]:
    """Yield groups of directions: single features, sums of two and so on while there are few.

    Where not all sums can be tried, the principal components stand in for the others. No direction
    has two kinematic tails, since together they may determine the mass.
    """
    features, total = scores.shape[1], 0
    for terms in range(1, features + 1):
        total += comb(features, terms) * 2**terms
        if terms > 1 and total > FEATURES.most_directions:
            if len(columns := np.flatnonzero(~kinematic_tails.any(axis=0))) > 1:
                vectors = np.linalg.eigh(np.cov(scores[:, columns].T))[1].T
                components = vectors[-FEATURES.most_directions // 8 :] @ np.eye(features)[columns]
                yield np.r_[components, -components]
            return
        sums = _build_signed_sums(features, terms)
        tail_counts = _mark_used_tails(sums, kinematic_tails).sum(axis=1)
        yield from (sums[tail_counts == count] for count in (0, 1))


def _mark_used_tails(directions: Array, kinematic_tails: Array) -> Array:
    """Mark which of the kinematic tails each direction points to, as `(directions, tails)`."""
    return np.stack([directions > 0, directions < 0], axis=1)[:, kinematic_tails]


def _map_to_columns(directions: Array, kinematic_tails: Array) -> Array:
    """Move each direction's kinematic tail to the column of that tail's quantile curves."""
    is_kinematic = np.where(directions > 0, *kinematic_tails)
    columns = [np.where(is_kinematic, 0, directions), _mark_used_tails(directions, kinematic_tails)]
    return np.hstack(columns, dtype=np.float32)


def _describe_direction(direction: Array, names: tuple[str, ...]) -> str:
    leading = np.argsort(-abs(direction), kind="stable")[: min(np.count_nonzero(direction), 4)]
    return " and ".join(f"{'high' if direction[k] > 0 else 'low'} {names[k]}" for k in leading)


def fit_scores(data: Events, scope: ScanGrid) -> tuple[EventScores, Array]:
    """Return the features' scores over the whole range, and their kinematic tails."""
    span = np.log(scope.bins[-1, 1] / scope.bins[0, 0]) / scope.resolution.widths[-1]
    terms = int(np.clip(int(span / FEATURES.length_per_term), 2, FEATURES.most_terms))
    ranked = EventScores.fit(data, scope.bins, terms)
    return ranked, ranked.find_kinematic_tails(data, scope)


def list_unused_tails(names: tuple[str, ...], tag_families: list[SelectionGroup]) -> list[str]:
    """Name the tails, such as "high ht", on which this channel has no cut."""
    tags = [name for own in tag_families if own.channel == "features" for name in own.names]
    used = {name.partition("% with ")[2] for name in tags}
    tails = [f"{side} {name}" for name in names for side in ("high", "low")]
    return [tail for tail in tails if tail not in used]


def generate_groups(data: Events, scope: ScanGrid) -> Iterator[SelectionGroup]:
    """Yield the cuts that do not sculpt. Each group of directions shares its trials."""
    ranked, kinematic_tails = fit_scores(data, scope)
    plain_scores, is_continuum = ranked.of(data)[1], scope.mark_continuum(data)
    loosest, *tighter = FEATURES.shares
    shares = [loosest, *(s for s in tighter if s * len(plain_scores) >= FEATURES.fewest_events)]
    levels = np.array([0.1, 0.5, *np.subtract(1, shares)])
    ranked = ranked.with_curves(data, scope, kinematic_tails, levels)
    scores = ranked.of(data)[1]
    continuum, rejected = scores[is_continuum], np.empty((0, len(data.names)))
    for group in _generate_directions(plain_scores, kinematic_tails):
        vectors = _map_to_columns(group, kinematic_tails)
        # A further term dilutes a rejected sum's dependence on the mass, but does not remove it.
        has_rejected_part = np.isclose(group @ rejected.T, abs(rejected).sum(axis=1)).any(axis=1)
        is_flat = ~(has_rejected_part | has_deficit(continuum, vectors))
        rejected = np.r_[rejected, group[~is_flat]]
        weight = SCULPTING.weight if _mark_used_tails(group, kinematic_tails).any() else 1
        group, vectors = group[is_flat], vectors[is_flat]
        for start in range(0, len(group), DIRECTIONS_PER_GROUP):
            directions = vectors[start : start + DIRECTIONS_PER_GROUP]
            cuts = np.quantile(directions @ scores.T, np.subtract(1, shares), axis=1).T
            words = [
                _describe_direction(own, data.names)
                for own in group[start : start + DIRECTIONS_PER_GROUP]
            ]
            yield SelectionGroup(
                channel="features",
                names=[f"the {100 * s:g}% with {w}" for w, s in product(words, shares)],
                selection=FeatureCuts(ranked, directions, cuts),
                bins=scope.bins,
                masses=scope.masses,
                resolution=scope.resolution,
                weight=weight / len(group),
                gp_amplitude=FEATURES.amplitude,
                is_sparse=True,
            )
