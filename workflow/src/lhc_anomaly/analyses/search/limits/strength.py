"""The size of a signal, in units of its background's fluctuation."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.settings import LIMITS
from lhc_anomaly.stats.shapes import Resolution, build_bins

BINS_PER_WIDTH, SMOOTHING = 12, 8  # the latter in bins


class Strength(NamedTuple):
    """Where a signal peaks, and how many of its events make S / sqrt(B) = 1 there."""

    peak: float
    events: float

    @classmethod
    def of(cls, signal: Events, background: Events, method: SearchConfig) -> Self:
        """Find the peak."""
        middle, unit = np.median(signal.mass), method.widths[0]
        bins = build_bins(np.arange(middle / 2, 2 * middle, middle * unit / BINS_PER_WIDTH))
        peak = bins[gaussian_filter1d(signal.histogram(bins), SMOOTHING).argmax()].mean()
        reach = LIMITS.dijet_window_gev / 2 if method.is_dijet else LIMITS.window * unit * peak
        window = np.array([[peak - reach, peak + reach]])
        share = signal.histogram(window)[0] / signal.weight.sum()
        return cls(float(peak), float(np.sqrt(max(background.histogram(window)[0], 1)) / share))

    def near(self, method: SearchConfig) -> SearchConfig:
        """Test only the masses around the peak, and leave the toys to the full scan."""
        ends = self.peak * np.exp(LIMITS.near * method.widths[0] * np.array([-1, 1]))
        return replace(method, centres_gev=Resolution(method.widths).grid(*ends).tolist(), toys=0)
