"""Bins of mass, and the shape of a resonance in them.

Bins are `(bins, 2)` arrays of their low and high edges, and need not touch.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtr

from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.settings import FIT


def build_bins(edges: Array) -> Array:
    """Pair up consecutive edges."""
    return np.column_stack([edges[:-1], edges[1:]])


def compute_log_centres(bins: Array) -> Array:
    """Return the middle of each bin in ln(mass)."""
    return np.log(bins).mean(axis=1)


@dataclass(frozen=True)
class Resolution:
    """The relative widths of the resonances that are looked for, from narrow to broad."""

    widths: tuple[float, ...]

    @property
    def unit(self) -> float:
        """The narrowest width, which all lengths in ln(mass) follow."""
        return self.widths[0]

    @property
    def step(self) -> float:
        """The distance between bins, and between tested masses, in ln(mass)."""
        return FIT.step * self.unit

    @property
    def weights(self) -> Array:
        """Each width's share of the trials. Narrow resonances fit into a range more often."""
        inverse = 1 / np.array(self.widths)
        return inverse / inverse.sum()

    def grid(self, low: float, high: float) -> Array:
        """Return the masses from `low` to `high` in steps that lie alike for any data."""
        first, last = np.log([low, high]) / self.step
        return np.exp(self.step * np.arange(np.ceil(first - 1e-6), last + 1e-6))

    def resonance(
        self,
        bins: Array,
        mass: Array | float,
        width: Array | float,
        tail_share: Array | float = FIT.tail_share,
        wing_share: Array | float = 0,
    ) -> Array:
        """Give each bin's share of a Gaussian in ln(mass), part of which has a low tail.

        The tail is the Gaussian convolved with an exponential. A `wing_share` follows a
        Breit-Wigner instead. The arguments broadcast, and the bins become the last axis.
        """
        forms = mass, width, tail_share, wing_share
        peak, sigma, share, wings = (np.asarray(x)[..., None, None] for x in forms)
        z, rate = np.log(bins / peak) / sigma, sigma / (FIT.tail_length * self.unit)
        below = ndtr(z) + share * np.exp(rate * z + rate**2 / 2 + log_ndtr(-z - rate))
        below = (1 - wings) * below + wings * np.arctan(z) / np.pi
        return (below[..., 1] - below[..., 0]).clip(min=0)
