"""Where to look first: excesses in pairs of mass bands, with at most one shape cut on each jet."""

from typing import NamedTuple

import numpy as np

from lhc_anomaly.learn.pairs.ranking import SLICES, Jets
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.jit import compile_kernel
from lhc_anomaly.stats.counting import compute_counting_significance

# The first and last slice of each band: all neighbouring pairs, and any mass at all.
BANDS = np.array([*((k, k + 1) for k in range(SLICES - 1)), (0, SLICES - 1)])
ANY_MASS = len(BANDS) - 1
NEAR = 2  # bands apart, within which hints mostly share their events
CUTS = (0.43, 1.22)  # in standard deviations: they keep a third and a ninth of the jets
# The two jets of a background event are taken as independent with the weight of this many
# reference events, that is to 14%. Where more pass the cuts, their own count takes over.
INDEPENDENCE_PRIOR_EVENTS = 50
UNLINKED_PRIOR_EVENTS = 1500  # the same for jets whose linear dependence has been taken out


class SeedCandidate(NamedTuple):
    """An excess, with a band and a cut for the lighter jet and for the heavier one."""

    bands: tuple[int, int]
    directions: Array  # over the shapes: towards the cut, or 0 without one
    share: float  # of the data


@compile_kernel
def _count_pairs(slices: Array, passes: Array, weight: Array) -> Array:
    """Count events by the slice of each jet, and then by the cut that each jet passes."""
    cuts = passes.shape[1]
    counts = np.zeros((SLICES, SLICES, cuts, cuts), np.float32)
    for light in range(0, len(slices), 2):
        cell, heavy = counts[slices[light], slices[light + 1]], passes[light + 1] * weight[light]
        for first in np.flatnonzero(passes[light]):
            for second in range(cuts):
                cell[first, second] += heavy[second]
    return counts


def _predict_independent_counts(counts: Array) -> Array:
    """Predict the counts from each jet's own efficiencies."""
    passing = counts[:, :, :, 0].sum(axis=1) + counts[:, :, 0, :].sum(axis=0)
    efficiency = passing / passing[:, :1].clip(1e-30)
    return counts[:, :, :1, :1] * efficiency[:, None, :, None] * efficiency[None, :, None, :]


def _sum_over_bands(counts: Array) -> Array:
    """Add up the slices of each band, for one jet and then for the other."""
    for _ in range(2):
        counts = np.r_[counts[:-1] + counts[1:], counts.sum(axis=0, keepdims=True)].swapaxes(0, 1)
    return counts


def _build_cuts(shapes: int) -> tuple[Array, Array]:
    """Return the direction and the threshold of each cut. The first keeps every jet."""
    axes = np.eye(shapes, dtype=np.float32)
    sides = [side * axes for _ in CUTS for side in (-1, 1)]
    thresholds = np.r_[-1, np.repeat(CUTS, 2 * shapes)].astype(np.float32)
    return np.concatenate([np.zeros((1, shapes), np.float32), *sides]), thresholds


def _count_passing_pairs(jets: Jets) -> Array:
    directions, thresholds = _build_cuts(jets.shapes.shape[1])
    return _count_pairs(jets.slices, jets.shapes @ directions.T > thresholds, jets.weight)


def _rank_candidates(
    data: Jets, observed: Array, expected: Array, known_from: Array, most: int, neighbours: int
) -> list[SeedCandidate]:
    """Return the most significant cuts of each pair of bands, for the `most` significant pairs."""
    directions, _ = _build_cuts(data.shapes.shape[1])
    z, above = np.zeros_like(expected), (expected > 0) & (observed > expected + np.sqrt(expected))
    error = expected[above] / np.sqrt(known_from[above])
    z[above] = compute_counting_significance(observed[above], expected[above], error)
    best, hints = z.max(axis=(2, 3)), list[SeedCandidate]()
    nearby = np.zeros(best.shape, int)  # hints so far
    for cell in np.argsort(-best, axis=None, kind="stable")[: np.count_nonzero(best)]:
        bands = divmod(int(cell), len(BANDS))
        if len(hints) == most:
            break
        if nearby[bands] > neighbours:
            continue
        nearby[tuple(slice(max(band - NEAR, 0), band + NEAR + 1) for band in bands)] += 1
        cuts = divmod(int(z[bands].argmax()), len(directions))
        excess = observed[bands][cuts] - expected[bands][cuts]
        hints.append(SeedCandidate(bands, directions[list(cuts)], excess / data.weight[::2].sum()))
    return hints


def find_seed_candidates(reference: Jets, data: Jets, most: int) -> list[SeedCandidate]:
    """Find excesses over a reference."""
    in_reference = _count_passing_pairs(reference)
    counted, predicted = (
        _sum_over_bands(in_reference),
        _sum_over_bands(_predict_independent_counts(in_reference)),
    )
    uncut = counted[:, :, :1, :1]
    trust = INDEPENDENCE_PRIOR_EVENTS * uncut / (INDEPENDENCE_PRIOR_EVENTS + uncut)
    scale = np.float32(data.weight.sum() / reference.weight.sum())
    expected = scale * predicted * (trust + counted) / (trust + predicted).clip(1e-30)
    return _rank_candidates(
        data,
        _sum_over_bands(_count_passing_pairs(data)),
        expected,
        trust + counted,
        most,
        neighbours=most,
    )


def find_correlated_pairs(data: Jets, most: int) -> list[SeedCandidate]:
    """Find excesses over what the data's own single jets predict, with a peak in both masses."""
    counts = _count_passing_pairs(data)
    observed, expected = (
        _sum_over_bands(counts),
        _sum_over_bands(_predict_independent_counts(counts)),
    )
    observed[ANY_MASS] = observed[:, ANY_MASS] = 0
    known_from = np.broadcast_to(np.float32(UNLINKED_PRIOR_EVENTS), expected.shape)
    return _rank_candidates(data, observed, expected, known_from, most, neighbours=1)
