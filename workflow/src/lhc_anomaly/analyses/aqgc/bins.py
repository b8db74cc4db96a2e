"""Bins of a score, chosen on the tuning pool's background alone, and the events in them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from lhc_anomaly.analyses.aqgc.columns import DATA
from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.infer.toys import CountingModel, Counts

BINS = 5
TOP_BIN_EVENTS, GROWTH = 0.5, 4  # of the background; each bin holds this much more than the last
FEWEST_SIMULATED = 40  # effective events in a bin
# No event may move an edge with more than this times the median weight of those that score alike.
MOST_WEIGHT, NEIGHBOURS = 10, 101
PASSES_CUTS = 0.5
MOST_MISMATCH = 2  # between the data and the background, below the bins


def compute_bin_edges(score: Array, weight: Array) -> Array:
    """Return the bins' lower edges, falling. A bin widens until its background is well known."""
    order = np.argsort(score, kind="stable")
    most = MOST_WEIGHT * median_filter(abs(weight[order]), NEIGHBOURS, mode="reflect")
    score, weight = score[order], weight[order].clip(-most, most)
    values, position = np.unique(-score, return_inverse=True)
    sums, squares = (np.bincount(position, w) for w in (weight, weight**2))
    edges, start, wanted = list[float](), 0, TOP_BIN_EVENTS
    while len(edges) < BINS:
        events, variance = np.cumsum(sums[start:]), np.cumsum(squares[start:])
        enough = np.flatnonzero((events >= wanted) & (events**2 >= FEWEST_SIMULATED * variance))
        if len(enough) == 0:
            break
        edges.append(-values[start + enough[0]])
        start, wanted = start + enough[0] + 1, GROWTH * events[enough[0]]
    return np.array(edges or [-np.inf])


class Binned(NamedTuple):
    """Scored events with their `bin`, from 0 at the top, and their expected count `events`."""

    table: pd.DataFrame
    edges: Array
    backgrounds: Sequence[str]
    luminosity: float
    is_adjustable: bool  # whether more simulation would move the edges

    @classmethod
    def of(
        cls, selection: str, scored: pd.DataFrame, backgrounds: Sequence[str], luminosity: float
    ) -> Self:
        """Choose the bins. Events below all of them get the bin after the last."""
        table = scored.assign(events=scored.weight_fb * luminosity)
        tuning = table[(table.pool == "tuning") & table.process.isin(backgrounds)]
        edges = np.array([PASSES_CUTS])
        if is_adjustable := selection != "cuts":
            edges = compute_bin_edges(tuning.score.to_numpy(), tuning.events.to_numpy())
        table = table[table.pool != "tuning"]
        table = table.assign(bin=np.searchsorted(-edges, -table.score))
        return cls(table, edges, backgrounds, luminosity, is_adjustable)

    def _counts(self, events: pd.DataFrame) -> Counts:
        bins = len(self.edges)
        sums = (np.bincount(events.bin, events.events**k, bins)[:bins] for k in (1, 2))
        return Counts(*(values.astype(float).clip(min=0) for values in sums))

    def events_of(self, process: str) -> pd.DataFrame:
        """Return the rows of one process."""
        return self.table[self.table.process == process]

    def experiment(
        self, signal: str, rate_error: float, seed: int, cutoff_gev: float = np.inf
    ) -> CountingModel:
        """Count the evaluation pool, without the signal above a generated WW mass.

        A bin that the simulation leaves empty gets the weight of the highest-scoring event.
        """
        backgrounds = {name: self._counts(self.events_of(name)) for name in self.backgrounds}
        simulated = self.table[self.table.process.isin(self.backgrounds) & (self.table.events > 0)]
        top = simulated.iloc[simulated.score.argmax()]
        empty = sum(counts.events for counts in backgrounds.values()) == 0
        backgrounds[top.process].events[empty] = top.events
        backgrounds[top.process].variance[empty] += top.events**2
        events = self.events_of(signal)
        kept = events[~(events.ww_mass > cutoff_gev)]
        return CountingModel(self._counts(kept), backgrounds, rate_error, seed)

    def observed(self) -> Array | None:
        """Count the data, if there are any. Refuse data that the backgrounds do not describe."""
        if (data := self.events_of(DATA)).empty:
            return None
        *counts, seen = np.bincount(data.bin, minlength=len(self.edges) + 1)
        below = self.table[self.table.bin == len(self.edges)]
        expected = below.events[below.process.isin(self.backgrounds)].sum()
        far = not expected / MOST_MISMATCH <= seen <= expected * MOST_MISMATCH
        if far and abs(seen - expected) > 5 * np.sqrt(max(seen, expected)):
            raise InputError(
                f"the data have {seen:,} ordinary events, but the backgrounds predict "
                f"{expected:,.0f}. Check aqgc.luminosity_fb, aqgc.backgrounds and cross_section_fb"
            )
        return np.array(counts)
