"""Tests whether a score depends on the mass in a way that no resonance can imitate.

A cut on such a score would sculpt the spectrum. The tests look only for masses with too few events
beyond a loose cut, since a signal adds events and removes none.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.special import kl_div

from lhc_anomaly.analyses.search.settings import SCULPTING
from lhc_anomaly.runtime.arrays import Array


def _has_depleted_interval(passes: Array, min_fraction: float) -> Array:
    """Mark the columns in which significantly fewer than `min_fraction` of some interval pass."""
    ends = np.geomspace(1 / 512, 1 / 16, 6)  # finer where the spectrum is sparse
    edges = np.unique((np.r_[np.linspace(0, 1, 17), ends, 1 - ends] * len(passes)).astype(int))
    start, stop = np.triu_indices(len(edges), 1)
    counts = np.add.reduceat(passes, edges[:-1], dtype=int)
    cumulative = np.pad(counts, ((1, 0), (0, 0))).cumsum(axis=0)
    observed = cumulative[stop] - cumulative[start]
    expected = min_fraction * (edges[stop] - edges[start])[:, None]
    z = np.sqrt(2 * kl_div(observed, expected).clip(min=0) / (1 - min_fraction))
    return ((observed < expected) & (z > SCULPTING.deficit_z)).any(axis=0)


def has_deficit(scores: Array, directions: Array | None = None) -> Array:
    """Mark the columns whose upper tail is depleted in any interval of mass.

    Of N events, a signal that all events together do not show has under about 5 sqrt(N). It can
    lower the background's fraction beyond a quantile by 5 / sqrt(N), which is allowed for.

    Args:
        scores: `(rows, columns)`, in rising mass.
        directions: `(directions, columns)`, to test the scores along these instead.

    Returns:
        A boolean for each column.
    """
    scores = scores[:: 1 + len(scores) // SCULPTING.max_tested_rows]
    scores = scores if directions is None else (directions @ scores.T).T
    row_count, is_depleted = len(scores), np.zeros(scores.shape[1], bool)
    if row_count < SCULPTING.min_tested_rows:
        return is_depleted
    for fraction, tolerance in SCULPTING.tolerances:
        min_fraction = (fraction - SCULPTING.hidden_signal / np.sqrt(row_count)) / tolerance
        if min_fraction > 0:
            passes = scores > np.quantile(scores, 1 - fraction, axis=0)
            is_depleted |= _has_depleted_interval(passes, min_fraction)
    return is_depleted


def find_excess_window(
    passes: Array, mass: Array, widths: Sequence[float], fraction: float
) -> tuple[slice, float]:
    """Find the window of a resonance in which the most rows pass, beyond the expected `fraction`.

    Returns:
        Its rows, and the local significance of their excess.
    """
    centres = np.arange(np.log(mass[0]), np.log(mass[-1]) + min(widths) / 2, min(widths) / 2)
    edges = np.add.outer(np.outer(SCULPTING.window, widths), centres).reshape(2, -1)
    (start, stop), rows = np.searchsorted(mass, np.exp(edges)), np.flatnonzero(passes)
    observed = np.searchsorted(rows, stop) - np.searchsorted(rows, start)
    expected = fraction * (stop - start)
    z = np.sqrt(2 * kl_div(observed, expected).clip(min=0)) * (observed > expected)
    return slice(start[z.argmax()], stop[z.argmax()]), float(z.max())


def has_uneven_tail(scores: Array, mass: Array, width: float, fractions: Sequence[float]) -> Array:
    """Mark the columns whose tight cuts are depleted somewhere, even without their largest peak.

    A signal may fill a tight cut, so the window in which most events are in excess is left out.

    Args:
        scores: `(rows, columns)`.
        mass: `(rows,)`, rising.
        width: The relative width of the broadest resonance.
        fractions: Of the rows, that pass each cut.
    """
    is_uneven = np.zeros(scores.shape[1], bool)
    if len(scores) < SCULPTING.min_tested_rows:
        return is_uneven
    for column, fraction in product(range(scores.shape[1]), fractions):
        passes = scores[:, column] > np.quantile(scores[:, column], 1 - fraction)
        window, _ = find_excess_window(passes, mass, [width], fraction)
        if len(rest := np.delete(passes, window)):
            min_fraction = rest.mean() / SCULPTING.tail_tolerance
            is_uneven[column] |= _has_depleted_interval(rest[:, None], min_fraction)[0]
    return is_uneven


def follows_mass(scores: Array) -> Array:
    """Mark the columns of normal scores, in rising mass, whose mean or spread follows it."""
    is_marked = np.zeros(scores.shape[1], bool)
    if len(scores) >= SCULPTING.min_tested_rows:
        rank = np.linspace(-1, 1, len(scores)) * np.sqrt(3)
        for values, limit in zip((scores, abs(scores)), SCULPTING.max_correlations, strict=True):
            is_marked |= abs(rank @ values) / len(rank) > limit * values.std(axis=0) + 1e-6
    return is_marked
