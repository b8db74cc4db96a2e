"""Features as one byte each, in bins that hold equal numbers of training events."""

import numpy as np

from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.jit import compile_kernel

BINS = 255
EDGE_SAMPLE = 200_000  # events that the edges are read from


def _compute_column_edges(values: Array) -> Array:
    """Return `BINS` rising edges, half-way between neighbouring values and padded with infinity."""
    ordered = np.sort(values[:: -(-len(values) // EDGE_SAMPLE)]).astype(np.float64)
    steps = np.flatnonzero(ordered[1:] > ordered[:-1])
    if len(steps) >= BINS:
        wanted = np.arange(1, BINS) * len(ordered) // BINS
        steps = np.unique(steps[np.searchsorted(steps, wanted).clip(max=len(steps) - 1)])
    edges = np.full(BINS, np.inf)
    edges[: len(steps)] = ordered[steps] / 2 + ordered[steps + 1] / 2
    return edges


@compile_kernel
def _count_edges_below(values: Array, edges: Array, bins: Array) -> None:
    for i in range(len(values)):
        at, value = np.uint64(0), values[i]
        for power in range(7, -1, -1):  # a binary search without branches
            step = np.uint64(1 << power)
            at += step * np.uint64(edges[at + step - np.uint64(1)] < value)
        bins[i] = at


def compute_bin_edges(x: Array) -> Array:
    """Return the edges of each feature of `(events, features)`."""
    return np.array([_compute_column_edges(values) for values in x.T])


def bin_features(x: Array, edges: Array) -> Array:
    """Return the bins as `(features, events)`."""
    bins = np.empty(x.shape[::-1], np.uint8)
    for values, own_edges, own_bins in zip(x.T, edges, bins, strict=True):
        _count_edges_below(np.ascontiguousarray(values), own_edges, own_bins)
    return bins
