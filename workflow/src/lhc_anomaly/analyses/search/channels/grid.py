"""The bins and the masses in which the channels look."""

from dataclasses import dataclass

import numpy as np

from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.shapes import Resolution


@dataclass(frozen=True, eq=False)
class ScanGrid:
    """Where the channels look."""

    all_bins: Array
    start: int  # the first bin that is fitted
    masses: Array
    resolution: Resolution
    method: SearchConfig
    peak_ranges: tuple[tuple[float, float], ...] = ()  # of the peaks that all events show

    @property
    def bins(self) -> Array:
        return self.all_bins[self.start :]

    def mark_continuum(self, events: Events) -> Array:
        """Mark those of the events in the range of `bins` that lie outside all peaks."""
        mass = events.mass[events.between(self.bins[0, 0], self.bins[-1, 1])]
        low, high = np.reshape(self.peak_ranges, (-1, 2)).T[..., None]
        return ((mass < low) | (mass > high)).all(axis=0)
