"""The tag of one candidate pair of jets, and the ranges of mJJ in which candidates are found."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from lhc_anomaly.analyses.search.channels.grid import ScanGrid
from lhc_anomaly.analyses.search.channels.jets import RankedJets
from lhc_anomaly.analyses.search.channels.selections import (
    Selection,
    SelectionGroup,
    SelectionResult,
    cache_weakly,
)
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.settings import JETS, PAIRS
from lhc_anomaly.learn.pairs.mixture import PairOdds
from lhc_anomaly.learn.pairs.partner_regression import PartnerRegression
from lhc_anomaly.learn.pairs.ranking import Jets
from lhc_anomaly.learn.pretrained.hypotheses import PairHypothesis
from lhc_anomaly.runtime.arrays import Array, divide_or_zero
from lhc_anomaly.stats.background import build_tagged_background
from lhc_anomaly.stats.fit.newton import fit_newton
from lhc_anomaly.stats.shapes import Resolution

LOWEST_QUANTILE = 0.02  # of mJJ, below which the pairs' fit never reaches


@dataclass(frozen=True, eq=False)
class IndependentJets:
    """Ranked jets, less what their partners predict of them."""

    ranked: RankedJets
    regression: PartnerRegression

    @classmethod
    def fit(cls, ranked: RankedJets, data: Events) -> Self:
        return cls(ranked, PartnerRegression.fit(ranked.of(data)[1]))

    @cache_weakly
    def of(self, events: Events) -> tuple[int, Jets]:
        first, jets = self.ranked.of(events)
        return first, self.regression.transform(jets)


@dataclass(frozen=True)
class LearnedPair(Selection):
    """Cuts on the odds of being one candidate signal."""

    jets: IndependentJets
    candidate: PairOdds | PairHypothesis
    cuts: Array
    resolution: Resolution

    def select(self, events: Events) -> SelectionResult:
        first, jets = self.jets.of(events)
        odds = self.candidate.odds(jets)
        rows = np.flatnonzero(odds > self.cuts[-1])
        category = (odds[rows, None] <= self.cuts).sum(axis=1, dtype=np.int8)
        return SelectionResult(first + rows, category[None])

    def template(self, events: Events, bins: Array) -> Array:
        """Predict the pairs from all events, and from each jet's own, smoothed efficiency."""
        first, jets = self.jets.of(events)
        inside, everything = events.between(bins[0, 0], bins[-1, 1]), events.histogram(bins)
        jets = jets.since(inside.start - first)
        at = np.searchsorted(bins[:, 0], events.mass[inside], side="right") - 1
        # Each event counts by its chance of being background, lest a signal shape its own.
        weight = events.weight[inside] / (1 + self.candidate.odds(jets))
        template = everything.copy()
        each = zip(self.candidate.bands, self.candidate.single_jets(jets), strict=True)
        for band, (rows, tilt) in each:
            own = tilt * weight[rows]
            counts = np.bincount(at[rows], own, len(bins)).clip(min=0)
            counts *= own.sum() / (own @ own + 1e-300)
            amplitudes = JETS.band_amplitude, self.jets.ranked.threshold(band)
            model = build_tagged_background(bins, everything, self.resolution, *amplitudes)
            template *= divide_or_zero(fit_newton(counts, model).expected[0], everything)
        return template


def generate_training_ranges(data: Events, scope: ScanGrid) -> Iterator[tuple[Array, Array]]:
    """Yield the bins of each range to learn in, and the masses that are tested with it.

    A wider range has more sidebands for the fit, but hides the signal among more pairs.
    """
    unit, masses = scope.resolution.unit, scope.masses
    lowest = scope.bins[0, 0] * np.exp(-PAIRS.reach * unit - 1e-6)
    lowest = min(max(lowest, np.quantile(data.mass, LOWEST_QUANTILE)), scope.bins[0, 0])
    bins = scope.all_bins[scope.all_bins[:, 0] >= lowest]
    above = np.searchsorted(data.mass, bins[-1, 1]) - np.searchsorted(data.mass, bins[:, 0])
    sizes = above[0] / PAIRS.range_step ** np.arange(20)
    sizes = sizes[(sizes >= PAIRS.fewest_in_range) | (sizes == above[0])]
    starts = np.searchsorted(-above, -sizes).clip(max=len(bins) - 1)
    window = PAIRS.window * unit
    near = np.searchsorted(data.mass, np.outer(masses, np.exp([-window, window])))
    wide_enough = above[starts] >= PAIRS.least_range * np.diff(near)
    wide_enough &= bins[starts, 0] <= masses[:, None] * np.exp(-2 * window)
    chosen = starts[(wide_enough.sum(axis=1) - 1).clip(min=0)]
    for start in np.unique(chosen):
        yield bins[start:], masses[chosen == start]


def _choose_categories(odds: Array, fitted_events: float) -> tuple[Array, Array]:
    """Return the cuts on the odds, and the share of the fitted signal between each two."""
    ordered = np.r_[-np.sort(-odds[odds > 0]), 0]
    events = max(fitted_events, PAIRS.fewest_events)
    ends = np.multiply(PAIRS.category_ends, events).astype(int)
    ends = np.unique(ends.clip(1, len(ordered) - 1))
    signal = np.diff(np.r_[0, np.cumsum(ordered / (1 + ordered))][np.r_[0, ends]])
    return ordered[ends], signal / signal.sum()


def build_pair_group(
    data: Events,
    independent: IndependentJets,
    candidate: PairOdds | PairHypothesis,
    fitted_events: float,
    bins: Array,
    masses: Array,
    resolution: Resolution,
) -> SelectionGroup:
    """Make one candidate's tag."""
    assert data.jet_masses is not None
    first, jets = independent.of(data)
    inside = data.between(bins[0, 0], bins[-1, 1])
    odds = candidate.odds(jets.since(inside.start - first))
    cuts, shares = _choose_categories(odds, fitted_events)
    tightest = inside.start + np.flatnonzero(odds >= cuts[0])
    lighter, heavier = np.median(np.sort(data.jet_masses[tightest], axis=1), axis=0)
    return SelectionGroup(
        channel="two_jets",
        names=[f"jets of about {lighter:.0f} and {heavier:.0f} GeV with learned shapes"],
        selection=LearnedPair(independent, candidate, cuts, resolution),
        bins=bins,
        masses=masses,
        resolution=resolution,
        shares=shares,
        gp_amplitude=JETS.pair_amplitude,
        threshold_amplitude=independent.ranked.threshold(*candidate.bands),
        is_learned=True,
    )
