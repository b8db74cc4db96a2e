"""Learned tags: kinds of jets that come in pairs more often than independent jets would.

Only the pairing of jets is learned from, over a wide range of mJJ. Where in that range the tagged
events lie has had no say, and is left for the fit to test.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from heapq import heappop, heappush
from itertools import islice

import numpy as np
from scipy.special import expit

from lhc_anomaly.analyses.search.channels import one_jet
from lhc_anomaly.analyses.search.channels.grid import ScanGrid
from lhc_anomaly.analyses.search.channels.jets import RankedJets, mark_jets_in_band, rank_jets
from lhc_anomaly.analyses.search.channels.pairs import (
    IndependentJets,
    build_pair_group,
    generate_training_ranges,
)
from lhc_anomaly.analyses.search.channels.selections import (
    Selection,
    SelectionGroup,
    SelectionResult,
)
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.settings import JETS, PAIRS
from lhc_anomaly.learn.pairs.hints import ANY_MASS, find_correlated_pairs
from lhc_anomaly.learn.pairs.mixture import Candidate, Pairs, Tilt
from lhc_anomaly.learn.pairs.ranking import Jets
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.shapes import Resolution

accepts_events = one_jet.accepts_events


@dataclass(frozen=True)
class BandPairs(Selection):
    """The lighter jet lies in one band of mass, and the heavier in that or any later one."""

    ranked: RankedJets
    band: int

    def select(self, events: Events) -> SelectionResult:
        first, jets = self.ranked.of(events)
        lighter = np.flatnonzero(mark_jets_in_band(jets, self.band)[0])
        fails = [
            ~mark_jets_in_band(jets, other)[1, lighter] for other in range(self.band, ANY_MASS)
        ]
        return SelectionResult(first + lighter, np.array(fails).view(np.int8))


def _order_by_new_evidence(found: list[tuple[Candidate, float]], jets: Jets) -> Iterator[Candidate]:
    """Yield the best few, and then those with the most evidence beyond what these explain.

    Whatever both jets share, such as pile-up, gives many alike candidates. In this order they
    count as background for the rest, and cannot crowd a signal out.
    """
    found = sorted(found, key=lambda entry: -entry[1])
    explained, sparse = np.zeros(len(jets.mass) // 2), {}

    def odds_of(at: int) -> tuple[Array, Array]:
        if at not in sparse:
            odds = found[at][0].odds(jets)
            sparse[at] = (rows := np.flatnonzero(odds)), odds[rows]
        return sparse[at]

    queue = [(-evidence, at) for at, (_, evidence) in enumerate(found)]  # sorted, and so a heap
    while queue:
        _, at = heappop(queue)
        (rows, odds), (candidate, evidence) = odds_of(at), found[at]
        evidence -= (np.log1p(odds) - np.log1p(odds / (1 + explained[rows]))).sum()
        if at >= PAIRS.unchallenged and queue and (-evidence, at) > queue[0]:
            heappush(queue, (-evidence, at))
        else:
            explained[rows] += odds
            yield candidate


def _fit_candidates(jets: Jets) -> list[Candidate]:
    """Fit one from each hint, and keep those with the most evidence."""
    events, found = len(jets.mass) // 2, []
    tilt = cache(partial(Tilt, jets, most=np.clip(events // 5, *PAIRS.normalising_jets)))
    hints = np.clip(events // PAIRS.events_per_hint, *PAIRS.hints)
    for hint in find_correlated_pairs(jets, hints):
        pairs = Pairs.of(jets, hint.bands)
        start = Candidate.from_hint(hint, (tilt(hint.bands[0]), tilt(hint.bands[1])))
        start = start.like_its_events(hint, pairs).with_local_normalisation(pairs)
        found.append(start.fitted(pairs))
    return list(islice(_order_by_new_evidence(found, jets), min(hints // 2, PAIRS.candidates)))


def build_learned_group(
    data: Events,
    independent: IndependentJets,
    candidate: Candidate,
    bins: Array,
    masses: Array,
    resolution: Resolution,
) -> SelectionGroup:
    """Make one candidate's tag."""
    events = expit(candidate.parameters[0]) * len(independent.of(data)[1].mass) / 2
    odds = candidate.without_reference()
    return build_pair_group(data, independent, odds, events, bins, masses, resolution)


def _generate_learned_groups(
    data: Events, scope: ScanGrid, bins: Array, masses: Array
) -> Iterator[SelectionGroup]:
    """Yield a family for each candidate. Those with more evidence get more of the trials."""
    independent = IndependentJets.fit(RankedJets.fit(data, bins), data)
    candidates = _fit_candidates(independent.of(data)[1])
    weights = 1 / np.arange(3, len(candidates) + 3)
    for weight, candidate in zip(weights / weights.sum(), candidates, strict=True):
        family = build_learned_group(data, independent, candidate, bins, masses, scope.resolution)
        yield replace(family, weight=weight)


def _generate_band_pairs(ranked: RankedJets, scope: ScanGrid) -> Iterator[SelectionGroup]:
    for band in range(ANY_MASS):
        heavier = map(ranked.band_name, range(band, ANY_MASS))
        yield SelectionGroup(
            channel="two_jets",
            names=[f"{ranked.band_name(band)} and {other}" for other in heavier],
            selection=BandPairs(ranked, band),
            bins=scope.bins,
            masses=scope.masses,
            resolution=scope.resolution,
            gp_amplitude=JETS.bands_amplitude,
            threshold_amplitude=ranked.threshold(band, ANY_MASS - 1),
        )


def generate_groups(data: Events, scope: ScanGrid) -> Iterator[SelectionGroup]:
    """Yield the cuts that both jets pass, and the learned pairs. Masses alone are only scanned."""
    ranked = rank_jets(scope, data)
    if len(ranked.names) == 1:
        yield from _generate_band_pairs(ranked, scope)
        return
    yield one_jet.build_shape_cuts(data, scope, ANY_MASS, both=True)
    for bins, masses in generate_training_ranges(data, scope):
        yield from _generate_learned_groups(data, scope, bins, masses)
