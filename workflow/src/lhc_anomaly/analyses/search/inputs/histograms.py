"""A sample's bins as plain counts: without their common weight, and without aliasing."""

from dataclasses import replace
from itertools import product

import numpy as np

from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.samples import BINS, Sample

MAX_SPREAD_EVENTS = 200_000  # that a signal's histogram is turned into
ROUNDING_STEPS_GEV = np.union1d(
    np.outer(10.0 ** np.arange(-4, 3), [1, 2, 2.5, 3, 4, 5, 6, 7, 8, 9]).round(9),
    2.0 ** np.arange(-6, 7),
)
MAX_VALUES_PER_BIN = 200  # on average; beyond that, aliasing is below half a per cent
# One bin changes three terms of the roughness, so a narrow peak cannot pass for aliasing.
MAX_ROUGHNESS_TERM, MIN_ROUGHNESS_GAIN = 9, 30
CURVATURE = 0.005  # of ln(density) from bin to bin, that a smooth spectrum may have


def _remove_common_weight(events: Array, variance: Array, widths: Array) -> Array | None:
    """Return the counts behind the contents, or None if the entries' weights differ.

    The contents may be counts, counts times one weight, or either of those per unit of mass.
    Tolerances allow for published errors, which are rounded and may be Poisson intervals.
    """
    is_whole = abs(events - np.rint(events)) < 1e-6 * (1 + abs(events))
    if (is_whole & ((abs(variance - events) < 0.5 + 0.1 * events) | (events == 0))).all():
        return events
    for scale in (np.ones(len(widths)), widths):
        weight = (variance * scale**2)[events > 0].sum() / (events @ scale)
        if weight <= 0:
            break
        counts = events * scale / weight
        is_whole = abs(counts - np.rint(counts)) < 0.02 + 0.002 * counts
        is_poisson = abs(variance * (scale / weight) ** 2 - counts) < 0.5 + 0.03 * counts
        if (is_whole & (is_poisson | (events == 0))).all():
            return counts
    return None


def read_histogram(sample: Sample) -> Events:
    """Check the bins, and add up equal ones, as several files have them."""
    low, high, events = (np.asarray(sample.columns[name], float) for name in BINS)
    variance = np.asarray(sample.columns.get("variance", events), float)

    def refuse(fault: Array, cause: str) -> None:
        if fault.any():
            row = int(fault.argmax())
            contents = f"{events[row]:g} events from {low[row]:g} to {high[row]:g}"
            raise InputError(f"{sample.place(row)} has {contents}: {cause}")

    refuse(~(low < high), "a bin's low edge must lie below its high edge")
    refuse(events < 0, "a bin must hold a whole number of events, and none below 0")
    if (counts := _remove_common_weight(events, variance, high - low)) is None:
        refuse(
            abs(variance - events) > 1e-6 * events,
            "its variance shows that they have unequal weights, which the search cannot fit",
        )
        refuse(events % 1 != 0, "a bin must hold a whole number of events, or have its error")
    bins, first, index = np.unique(np.c_[low, high], True, True, axis=0)
    if (overlaps := bins[1:, 0] < bins[:-1, 1] - 1e-6 * np.diff(bins)[1:, 0]).any():
        one, other = (sample.place(row) for row in first[overlaps.argmax() :][:2])
        raise InputError(f"the bins of {one} and {other} overlap")
    return Events(
        mass=bins.mean(axis=1),
        weight=np.bincount(index.ravel(), np.rint(events if counts is None else counts)),
        row=first,
        features=np.empty((len(bins), 0), np.float32),
        bins=bins,
    )


def compute_quantile_masses(bins: Array, contents: Array, count: int) -> Array:
    """Return `count` rising masses at evenly spaced quantiles of a histogram with flat bins."""
    cumulative = np.cumsum(contents)
    levels = np.c_[cumulative - contents, cumulative].ravel()
    return np.interp((np.arange(count) + 0.5) * cumulative[-1] / count, levels, bins.ravel())


def spread_over_bins(histogram: Events) -> Events:
    """Turn a signal's histogram into evenly spaced events, which can be injected one by one."""
    assert histogram.bins is not None
    count = int(min(histogram.weight.sum(), MAX_SPREAD_EVENTS))
    mass = compute_quantile_masses(histogram.bins, histogram.weight, count)
    features = np.empty((count, 0), np.float32)
    return Events(mass=mass, weight=np.ones(count), row=np.arange(count), features=features)


def _compute_roughness(bins: Array, counts: Array) -> float:
    """Return a capped chi-square of the second differences of ln(density)."""
    widths = np.diff(bins)[:, 0]
    if counts[widths <= 0].any():
        return np.inf
    # A bin that holds no possible value is empty for a reason, and is skipped.
    counts, widths, centres = counts[widths > 0] + 0.5, widths[widths > 0], bins[widths > 0].mean(1)
    if len(counts) < 3:
        return np.inf
    density, right = np.log(counts / widths), np.diff(centres)[:-1] / (centres[2:] - centres[:-2])
    residual = density[1:-1] - (1 - right) * density[:-2] - right * density[2:]
    variance = 1 / counts[1:-1] + (1 - right) ** 2 / counts[:-2] + right**2 / counts[2:]
    terms = np.minimum(residual**2 / (variance + CURVATURE**2), MAX_ROUGHNESS_TERM)
    return float(terms.sum() + len(bins) - len(counts))


def find_aliasing(histogram: Events) -> tuple[float, Array] | None:
    """Test whether the masses were rounded, so that the bins hold uneven numbers of values.

    Returns:
        The rounding step in GeV, and the bins with each edge halfway between two possible values.
    """
    bins, counts = histogram.bins, histogram.weight
    assert bins is not None
    best, result = _compute_roughness(bins, counts) - MIN_ROUGHNESS_GAIN, None
    value_counts = (bins[-1, 1] - bins[0, 0]) / ROUNDING_STEPS_GEV
    steps = ROUNDING_STEPS_GEV[
        (value_counts < MAX_VALUES_PER_BIN * len(bins)) & (value_counts > 10)
    ]
    for step, offset in product(steps[::-1], (0, 0.5)):
        indices = np.arange(bins[0, 0] // step - 1, bins[-1, 1] // step + 3)
        values = ((indices + offset) * step).round(9)
        left, right = (np.searchsorted(values, bins, side) for side in ("left", "right"))
        closed_last = np.r_[left[:-1], [[left[-1, 0], right[-1, 1]]]]  # as numpy.histogram counts
        for positions in (left, closed_last, right):
            edges = values[positions] - step / 2
            if (roughness := _compute_roughness(edges, counts)) < best:
                best, result = roughness - 1e-6, (float(step), edges)
    return result


def replace_bins(histogram: Events, bins: Array) -> Events:
    """Give a histogram other edges, and drop the bins that have no width."""
    rows = bins[:, 0] < bins[:, 1]
    return replace(histogram.take(rows), mass=bins[rows].mean(axis=1), bins=bins[rows])
