"""The bins of mass that a search counts its events in."""

from dataclasses import replace

import numpy as np

from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.bump_hunt.fit_range import FitRange
from lhc_anomaly.stats.bump_hunt.rivals import PEAK
from lhc_anomaly.stats.bump_hunt.scan import NotTested
from lhc_anomaly.stats.settings import FIT
from lhc_anomaly.stats.shapes import Resolution, build_bins, compute_log_centres

MIN_MASS_GEV, MAX_MASS_FRACTION = 0.1, 0.99  # the latter of the collision energy
MIN_BINS = 20  # in a narrow window
WIDTHS_PER_RANGE = 6  # a resonance that is broader than this allows has no sidebands
BEYOND_LAST_EVENT = 4  # widths of a resonance, over which empty bins are fitted too
DENSE = 10  # events in a spectrum's last bin, which show that it was cut off


def _align_edges_to_rounding(edges: Array, mass: Array) -> Array:
    """Move edges halfway between rounded values, lest bins hold uneven numbers of them."""
    at = np.searchsorted(mass, edges).clip(2, len(mass) - 2)
    below, above = mass[at - 1], mass[at]
    is_rounded = (mass[at - 2] == below) & (mass[at + 1] == above)
    is_rounded &= (below < edges) & (edges <= above)
    return np.unique(np.where(is_rounded, (below + above) / 2, edges))


def _is_cut_off(mass: Array, step: float) -> bool:
    """Tell an end where the events are as dense as before from a tail or a last cluster."""
    bounds = np.searchsorted(mass, mass[-1] * np.exp([-2 * step, -step, 1]))
    # Of the span of the last 100 events, a tail leaves half to the last 10, and a cut a tenth.
    gaps = np.diff(np.log(mass[-100:]))
    is_even = gaps[-10:].sum() < 0.22 * gaps.sum() and gaps.max() < 0.25 * gaps.sum()
    return bool(is_even or np.diff(bounds).min() > DENSE)


def _build_event_bins(mass: Array, resolution: Resolution, highest: float) -> Array:
    span = np.log(mass[-1] / mass[0])
    step = min(resolution.step, span / MIN_BINS)
    if _is_cut_off(mass, step):
        edges = np.geomspace(mass[0] * (1 + 1e-9), mass[-1], round(span / step) + 1)
    else:
        end = min(mass[-1] * np.exp(BEYOND_LAST_EVENT * resolution.unit), highest)
        edges = resolution.grid(mass[0], end)
    return build_bins(_align_edges_to_rounding(edges, mass))


def _merge_histogram_bins(bins: Array, counts: Array, resolution: Resolution) -> Array:
    """Drop the empty ends and any partly filled bin beside them, and join needlessly fine bins."""
    first, last = np.flatnonzero(counts)[[0, -1]]
    if last + 1 < len(bins) and counts[max(last - 1, 0)] > DENSE:
        stop = last
    else:
        end = bins[last, 1] * np.exp(BEYOND_LAST_EVENT * resolution.unit)
        stop = np.searchsorted(bins[:, 0], end)
    if len(bins := bins[first + (first > 0) : stop]) < 2:
        return bins
    step = min(resolution.step, np.log(bins[-1, 1] / bins[0, 0]) / MIN_BINS)
    cell, is_fine = compute_log_centres(bins) // step, np.diff(np.log(bins))[:, 0] < step / 2
    joined = (cell[1:] == cell[:-1]) & is_fine[1:] & np.isclose(bins[1:, 0], bins[:-1, 1], 1e-6)
    return np.column_stack([bins[np.r_[True, ~joined], 0], bins[np.r_[~joined, True], 1]])


def choose_binning(data: Events, method: SearchConfig) -> tuple[Array, Resolution]:
    """Return the bins within the user's range, and the widths of resonance that fit into it."""
    low, high = method.range_gev
    low = max(low or 0, MIN_MASS_GEV)
    high = min(high or np.inf, MAX_MASS_FRACTION * method.collision_energy_gev)
    resolution = Resolution(method.widths)
    if data.bins is None:
        mass = data.mass[data.between(low, high)]
        if (events := len(mass)) >= FIT.fewest_events:
            is_one_value = mass[0] == mass[-1]
            bins = np.empty((0, 2)) if is_one_value else _build_event_bins(mass, resolution, high)
    else:
        bins = data.bins[(data.bins[:, 0] >= low) & (data.bins[:, 1] <= high)]
        if (events := (counts := data.histogram(bins)).sum()) >= FIT.fewest_events:
            bins = _merge_histogram_bins(bins, counts, resolution)
    if events < FIT.fewest_events:
        raise NotTested("events", span=[low, high], events=int(events))
    if len(bins) < 2:
        raise NotTested("range", span=None, events=int(events))
    span = np.log(bins[-1, 1] / bins[0, 0])
    broader = [width for width in method.widths[1:] if WIDTHS_PER_RANGE * width <= span]
    return bins, Resolution((resolution.unit, *broader))


def restore_peak_bins(fit_range: FitRange) -> FitRange:
    """Take the bins of all peaks back into a fit. Those of steps, dips and turn-ons stay out."""
    return replace(fit_range, structures=tuple(s for s in fit_range.structures if s.kind != PEAK))
