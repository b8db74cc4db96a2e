"""A tag is a set of events to look for a resonance in, in categories from tight to loose."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.background import Background, build_tagged_background
from lhc_anomaly.stats.shapes import Resolution


def cache_weakly[Owner, T](function: Callable[[Owner, Events], T]) -> Callable[[Owner, Events], T]:
    """Keep a result for as long as both of its arguments live."""
    known: WeakKeyDictionary[Any, WeakKeyDictionary[Events, T]] = WeakKeyDictionary()

    @wraps(function)
    def once(owner: Owner, events: Events, /) -> T:
        results = known.setdefault(owner, WeakKeyDictionary())
        if events not in results:
            results[events] = function(owner, events)
        return results[events]

    return once


class SelectionResult(NamedTuple):
    """Some events, by their rising positions, and how they fare in each tag of a family."""

    rows: Array
    category: Array  # (tags, rows): 0 is the tightest, and the number of categories means none


class Selection:
    """The cuts of a family's tags. Each kind is a frozen dataclass of numbers."""

    def select(self, events: Events) -> SelectionResult:
        """Apply them to the searched events, or to any others."""
        raise NotImplementedError

    def looser(self, events: Events, bins: Array) -> Array:
        """Count the events that the tags are a part of."""
        return events.histogram(bins)

    def template(self, events: Events, bins: Array) -> Array:
        """Predict the shape of the tags' background."""
        return self.looser(events, bins)


@dataclass(frozen=True, eq=False, kw_only=True)
class SelectionGroup:
    """Tags that are fitted alike. Their spectra run through one category after another."""

    channel: str
    names: list[str]
    selection: Selection
    bins: Array
    masses: Array
    resolution: Resolution
    weight: float = 1  # of each tag in the trials, against the channel's other tags at a mass
    shares: Array = field(default_factory=lambda: np.ones(1))  # of a signal, in each category
    gp_amplitude: float = 0
    threshold_amplitude: float = 0
    spurious_share: float = 0  # how large a bump the tagging itself may shape
    function: Background | None = None  # that the background follows, instead of a template
    is_learned: bool = False
    is_sparse: bool = False  # with so few events near a mass that toys must count them

    def bins_of(self, events: Events, rows: Array) -> Array:
        """Give the bin of each of some events, or -1."""
        at = np.full(len(rows), -1, np.int32)
        for number, (start, stop) in enumerate(np.searchsorted(events.mass[rows], self.bins)):
            at[start:stop] = number
        return at

    def counts(
        self, events: Events, passing: SelectionResult | None = None, power: int = 1
    ) -> Array:
        """Add up a power of the weights in each spectrum, as `(tags, bins)`."""
        rows, categories = passing or self.selection.select(events)
        size, at = len(self.shares) * len(self.bins), self.bins_of(events, rows)
        weight, counts = events.weight[rows] ** power * (at >= 0), np.empty((len(categories), size))
        for own, category in zip(counts, categories, strict=True):
            kept = np.flatnonzero(category < len(self.shares))
            cells = category[kept].astype(np.int32) * len(self.bins) + at[kept].clip(min=0)
            own[:] = np.bincount(cells, weight[kept], size)
        return counts

    def background(self, events: Events) -> Background:
        """Model a spectrum's background."""
        if self.function:
            return self.function
        template = self.selection.template(events, self.bins)
        amplitudes = self.gp_amplitude, self.threshold_amplitude
        model = build_tagged_background(self.bins, template, self.resolution, *amplitudes)
        model = model.repeated(len(self.shares))
        if self.spurious_share:
            bump = self.resolution.resonance(
                self.bins, np.median(self.masses), self.resolution.widths[-1]
            )
            bump = np.tile(bump / bump.max(), len(self.shares))
            return model.with_nuisance(self.spurious_share * bump)
        return model

    def shape(self, mass: Array | float, width: Array | float) -> Array:
        """Spread a resonance over a spectrum."""
        one = self.resolution.resonance(self.bins, mass, width)
        return np.concatenate([share * one for share in self.shares], axis=-1)
