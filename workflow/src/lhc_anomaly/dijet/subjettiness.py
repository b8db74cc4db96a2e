"""N-subjettiness with one-pass kT axes: tau_N = sum_i pT_i min_k dR_ik^beta, unnormalised.

One kT clustering history seeds the axes for every N and beta. The stopping rule is that of
FastJet's `OnePass_KT_Axes`, so that the two agree.
"""

import numpy as np

from lhc_anomaly.dijet.constituents import Constituents
from lhc_anomaly.dijet.reclustering import KT, Trees, recluster_jets
from lhc_anomaly.runtime.arrays import Array, divide_or_zero
from lhc_anomaly.runtime.jit import compile_kernel

BETAS = (0.5, 1.0, 2.0)
ACCURACY = 1e-4
MAX_STEPS = 1000


@compile_kernel
def _assign_particles_to_axes(
    y: Array, phi: Array, axes: Array, n: int, gap: Array, owner: Array
) -> None:
    """Find each particle's nearest axis and its squared distance to it."""
    for i in range(len(y)):
        gap[i] = np.inf
    for k in range(n):
        axis_y, axis_phi = axes[0, k], axes[1, k]
        for i in range(len(y)):
            distance = (y[i] - axis_y) ** 2 + (phi[i] - axis_phi) ** 2
            old_gap, old_owner = gap[i], owner[i]
            owner[i] = np.uint64(k) if distance < old_gap else old_owner
            gap[i] = min(distance, old_gap)


@compile_kernel
def _minimise_tau(pt: Array, y: Array, phi: Array, seeds: Array, n: int, beta: float) -> float:
    """Move the axes downhill from their seeds, by reweighted means, and measure."""
    axes, sums = seeds.copy(), np.empty((n, 3))
    gap, owner = np.empty(len(pt)), np.zeros(len(pt), np.uint64)
    for _ in range(MAX_STEPS):
        _assign_particles_to_axes(y, phi, axes, n, gap, owner)
        if beta == 2:
            for i in range(len(pt)):
                gap[i] = pt[i]
        elif beta == 1:
            for i in range(len(pt)):
                gap[i] = pt[i] / np.sqrt(gap[i] + ACCURACY**2)
        else:
            for i in range(len(pt)):
                distance = np.sqrt(gap[i] + ACCURACY**2)
                gap[i] = pt[i] / (distance * np.sqrt(distance))
        sums[:] = 0
        for i in range(len(pt)):
            k, weight = owner[i], gap[i]
            sums[k, 0] += weight
            sums[k, 1] += weight * y[i]
            sums[k, 2] += weight * phi[i]
        moved = 0.0
        for k in range(n):
            if sums[k, 0] > 0:
                new_y, new_phi = sums[k, 1] / sums[k, 0], sums[k, 2] / sums[k, 0]
                moved += np.sqrt((new_y - axes[0, k]) ** 2 + (new_phi - axes[1, k]) ** 2)
                axes[0, k], axes[1, k] = new_y, new_phi
        if moved <= ACCURACY * n:
            break
    _assign_particles_to_axes(y, phi, axes, n, gap, owner)
    tau = 0.0
    for i in range(len(pt)):
        distance = np.sqrt(gap[i])
        tau += pt[i] * (gap[i] if beta == 2 else distance if beta == 1 else np.sqrt(distance))
    return tau


@compile_kernel
def _compute_taus(trees: Trees, offsets: Array, most: int, betas: Array) -> Array:
    taus = np.zeros((len(offsets) - 1, len(betas), most))
    subjets, seeds = np.empty(most + 1, np.int64), np.empty((2, most))
    for jet in range(len(taus)):
        first, particles = 2 * offsets[jet], offsets[jet + 1] - offsets[jet]
        span = slice(first, first + particles)
        subjets[0] = 2 * particles - 2
        for n in range(1, min(most + 1, particles)):
            for k in range(n):
                seeds[0, k], seeds[1, k] = (
                    trees.y[first + subjets[k]],
                    trees.phi[first + subjets[k]],
                )
            for b in range(len(betas)):
                taus[jet, b, n - 1] = _minimise_tau(
                    trees.pt[span], trees.y[span], trees.phi[span], seeds, n, betas[b]
                )
            last = subjets[:n].argmax()  # undo the latest merge
            subjets[last], subjets[n] = trees.children[first + subjets[last]]
    return taus


def compute_subjettiness(jets: Constituents, most: int, betas: tuple[float, ...] = BETAS) -> Array:
    """Return tau_1 to tau_most as `(jets, betas, most)`. Up to N particles give tau_N = 0."""
    if not set(betas) <= set(BETAS):
        raise ValueError(f"beta must be one of {BETAS}")
    if not len(jets):
        return np.empty((0, len(betas), most))
    return _compute_taus(recluster_jets(jets, KT), jets.offsets, most, np.array(betas, float))


def compute_ratio_columns(jets: Constituents) -> dict[str, Array]:
    """Return tau21 and tau32 at beta = 1. A ratio is 0 where its denominator is."""
    taus = compute_subjettiness(jets, 3, (1.0,))[:, 0]
    ratios = divide_or_zero(taus[:, 1:], taus[:, :2])
    return {"tau21": ratios[:, 0], "tau32": ratios[:, 1]}


def compute_tau_columns(jets: Constituents) -> dict[str, Array]:
    """Return tau_1 to tau_9 at each beta."""
    taus = compute_subjettiness(jets, 9)
    return {
        f"tau{n + 1}_beta{beta:g}": taus[:, b, n] for b, beta in enumerate(BETAS) for n in range(9)
    }
