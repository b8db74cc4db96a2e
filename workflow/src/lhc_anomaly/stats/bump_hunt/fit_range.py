"""Where a spectrum is smooth: where its fit starts, and what has to be left out of it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.background import build_smooth_functions
from lhc_anomaly.stats.bump_hunt.rivals import (
    PEAK,
    STEPS,
    TURN_ON,
    Explanation,
    HypothesisComparison,
    compare_hypotheses,
)
from lhc_anomaly.stats.settings import FIT, RIVALS
from lhc_anomaly.stats.shapes import Resolution, compute_log_centres
from lhc_anomaly.stats.spectrum import Spectrum

MAX_STRUCTURES = 8
EARLY = 12  # widths of a resonance, from the start of a fit


class Structure(NamedTuple):
    """Something that is not smooth, and the masses that it reaches over."""

    kind: str  # a peak, a turn-on, a step or a dip
    mass: float
    low: float
    high: float
    gain: float  # in -2 ln L
    like_a_peak: float | None = None  # the mass of a resonance that would fit as well


@dataclass(frozen=True, eq=False)
class FitRange:
    """A histogram, less the bins of its structures."""

    bins: Array
    counts: Array
    resolution: Resolution
    energy: float
    structures: tuple[Structure, ...] = ()

    @cached_property
    def used(self) -> Array:
        """Marks the bins that are fitted."""
        centres, used = np.exp(compute_log_centres(self.bins)), np.ones(len(self.bins), bool)
        for structure in self.structures:
            used &= (centres < structure.low) | (centres > structure.high)
        return used

    @cached_property
    def spectra(self) -> list[Spectrum]:
        """The used bins with each smooth function. There is none if too little is left."""
        bins, counts = self.bins[self.used], self.counts[self.used]
        if np.count_nonzero(counts) < FIT.fewest_bins:
            return []
        breaks = [structure.mass for structure in self.structures if structure.kind in STEPS]
        functions = build_smooth_functions(bins, counts, self.resolution, self.energy, breaks)
        return [Spectrum(bins, counts, function) for function in functions]

    @property
    def best(self) -> Spectrum:
        """The spectrum with the function that fits best without a signal."""
        return min(self.spectra, key=lambda spectrum: spectrum.null_value)

    def keeping(self, structure: Structure) -> Self:
        """Take one structure's bins back in."""
        return replace(self, structures=tuple(s for s in self.structures if s != structure))

    def testable(self, masses: Array) -> Array:
        """Mark the masses with a sideband on either side, and enough events at or above them."""
        unit, (low, high) = self.resolution.unit, self.bins.T
        below = masses * np.exp(1e-6 - FIT.sideband_below * unit)
        above = masses * np.exp(FIT.sideband_above * unit)
        good = (below >= low[0]) & (above <= high[-1]) & (masses >= high[1]) & (masses <= low[-1])
        for own in self.structures:
            if own.kind != PEAK:
                good &= (above <= own.low) | (below >= own.high)
        beyond = (high > masses[:, None] * np.exp(-unit)) @ self.counts
        return good & (beyond >= FIT.fewest_in_cluster)


def find_first_maximum(bins: Array, counts: Array) -> int | None:
    """Find the first bin after which the spectrum clearly falls. A peak may lie higher."""
    sums, widths = (
        np.convolve(x, np.ones(3), "same") for x in (counts, np.diff(np.log(bins))[:, 0])
    )
    density, variance = sums / widths, sums / widths**2
    top = 0
    for at in range(len(bins)):
        if density[at] > density[top]:
            top = at
        elif density[top] - density[at] > 4 * np.sqrt(variance[top] + variance[at]):
            return top
    return None


def falls_like_a_peak(bins: Array, counts: Array, top: int, resolution: Resolution) -> bool:
    """Tell a peak from the maximum that a turn-on makes of a falling spectrum.

    Past a turn-on, ln(counts) only gets steeper. Past a peak, it flattens out again.
    """
    u = compute_log_centres(bins) - compute_log_centres(bins)[top]
    height = np.log((counts + 0.5) / np.diff(np.log(bins))[:, 0])
    variance = 1 / (counts + 0.5) + 0.01**2

    def slope(first: int, last: int) -> tuple[float, float]:
        length = u[last] - u[first]
        return (height[last] - height[first]) / length, (variance[[first, last]].sum() / length**2)

    half_width = u[top + np.argmax(height[top:] < height[top] - np.log(2))]
    for width in (*resolution.widths, max(0.8 * half_width, resolution.unit)):
        flank, foot = np.searchsorted(u, [0.7 * width, 2.5 * width]) - [1, 0]
        later = np.flatnonzero((u > 4.5 * width) & (u < 9 * width) & (counts >= 5))
        if chords := [slope(foot, end) for end in later[later > foot]]:
            (near, near_variance), (far, far_variance) = slope(flank, foot), min(chords)
            if far - near > 3 * np.sqrt(near_variance + far_variance):
                return True
    return False


def _reach(found: Explanation, unit: float) -> tuple[float, float]:
    """Give the masses between which a structure changes the counts enough to be seen."""
    bins, change = found.spectrum.bins, found.change
    if found.kind in STEPS:
        change = np.minimum(abs(change - change[0]), abs(change - change[-1]))
    visible = abs(change) * np.sqrt(np.maximum(found.expected, found.spectrum.expected)) > 0.5
    low, high = found.mass * np.exp([-unit / 2, unit / 2])
    if found.kind == PEAK:
        low, high = found.mass * np.exp([-2 * found.width, 2 * found.width])
        visible &= abs(compute_log_centres(bins) - np.log(found.mass)) < 6 * found.width
    if found.kind == TURN_ON:
        return 0, bins[visible, 1].max(initial=bins[0, 1])
    return bins[visible, 0].min(initial=low), bins[visible, 1].max(initial=high)


def _likeliest_distortion(fits: HypothesisComparison, unit: float) -> Explanation:
    """Prefer a turn-on where it fits nearly as well, and more so for a slow, early change."""
    turn_on, best = fits.rivals[0], fits.rival
    is_early = np.log(best.mass / best.spectrum.bins[0, 0]) < EARLY * unit and best.width >= unit
    gain = fits.null_value - best.value
    tie = max(FIT.parameter_penalty, (1 - RIVALS.least_explained) * gain)
    if is_early:
        tie = max(tie, min(gain / 2, RIVALS.turn_on_gain))
    return turn_on if turn_on.value < best.value + tie else best


def _next_structure(current: FitRange, masses: Array) -> Structure | None:
    fits = compare_hypotheses(current.spectra, current.resolution, masses)
    peak_gain = fits.null_value - fits.peak.value
    found = _likeliest_distortion(fits, current.resolution.unit)
    least_gain = RIVALS.turn_on_gain if found.kind == TURN_ON else RIVALS.distortion_gain
    like_a_peak = None
    if peak_gain > RIVALS.peak_gain:
        if fits.lead > RIVALS.least_lead:
            found = fits.peak
        elif fits.lead > -FIT.parameter_penalty:
            like_a_peak = fits.peak.mass
    elif fits.null_value - found.value < least_gain:
        return None
    low, high = _reach(found, current.resolution.unit)
    gain = fits.null_value - found.value
    return Structure(found.kind, found.mass, low, high, gain, like_a_peak)


def _joined(known: tuple[Structure, ...], new: Structure, unit: float) -> tuple[Structure, ...]:
    """Add a structure, unless it is only the outskirts of a larger one."""
    for own in known:
        touches = np.log(max(new.low, own.low, 1e-9) / min(new.high, own.high)) < 2 * unit
        if touches and own.kind == PEAK and new.gain < (1 - RIVALS.least_explained) * own.gain:
            wider = own._replace(low=own.low * np.exp(-unit), high=own.high * np.exp(unit))
        elif touches and PEAK not in (own.kind, new.kind):
            wider = own._replace(low=min(own.low, new.low), high=max(own.high, new.high))
        else:
            continue
        return tuple(wider if other is own else other for other in known)
    return (*known, new)


def find_structures(current: FitRange) -> FitRange:
    """Name the largest structure and leave its bins out, until the rest is smooth."""
    masses = current.resolution.grid(current.bins[0, 0], current.bins[-1, 1])
    for _ in range(MAX_STRUCTURES):
        if not current.spectra or not (found := _next_structure(current, masses)):
            break
        joined = _joined(current.structures, found, current.resolution.unit)
        if joined == current.structures:
            break
        current = replace(current, structures=joined)
    return current
