"""The recommended features: a jet's groomed mass, and shapes that do not depend on its scale."""

from typing import Any

import numpy as np
import pandas as pd

from lhc_anomaly.dijet.constituents import Constituents
from lhc_anomaly.dijet.reclustering import CAMBRIDGE_AACHEN, Trees, recluster_jets
from lhc_anomaly.dijet.subjettiness import compute_subjettiness
from lhc_anomaly.runtime.arrays import Array, divide_or_zero
from lhc_anomaly.runtime.jit import compile_kernel

Z_CUT = 0.05
COUNTING_POWER = 0.125  # of a particle's share of the pT: at 0, every particle would count 1


@compile_kernel
def _apply_soft_drop(trees: Trees, offsets: Array, counted: Array) -> Array:
    """Shed the softer branch until a splitting shares more than `Z_CUT` of the pT (beta = 0).

    Return each jet's mass before and after, that share, and the sum of `counted` over what is kept.
    """
    results = np.zeros((4, len(offsets) - 1))
    for jet in range(len(offsets) - 1):
        first, particles = 2 * offsets[jet], offsets[jet + 1] - offsets[jet]
        pt, mass, children = trees.pt[first:], trees.mass[first:], trees.children[first:]
        sums = np.empty(2 * particles - 1)
        for node in range(particles):
            sums[node] = counted[offsets[jet] + node]
        for node in range(particles, len(sums)):
            sums[node] = sums[children[node, 0]] + sums[children[node, 1]]
        node, share = len(sums) - 1, 0.0
        while node >= particles:
            one, other = children[node, 0], children[node, 1]
            softer = min(pt[one], pt[other]) / (pt[one] + pt[other])
            if softer > Z_CUT:
                share = softer
                break
            node = one if pt[one] > pt[other] else other
        results[0, jet], results[1, jet] = mass[len(sums) - 1], mass[node]
        results[2, jet], results[3, jet] = share, sums[node]
    return results


def compute_shape_columns(jets: Constituents) -> dict[str, Array]:
    """Return the groomed mass first, and then the shapes."""
    starts, counted = jets.offsets[:-1], jets.share**COUNTING_POWER
    mass, groomed_mass, share, groomed_count = (
        _apply_soft_drop(recluster_jets(jets, CAMBRIDGE_AACHEN), jets.offsets, counted)
        if len(jets)
        else np.empty((4, 0))
    )
    taus = compute_subjettiness(jets, 4, (1.0,))[:, 0].T / np.add.reduceat(jets.pt, starts)
    return {
        "groomed_mass": groomed_mass,
        "mass_dropped": divide_or_zero(mass - groomed_mass, mass),
        "splitting_share": share,
        "soft_count": np.add.reduceat(counted, starts),
        "groomed_soft_count": groomed_count,
        "pt_dispersion": np.add.reduceat(jets.share**2, starts),
        **{f"tau{n + 1}_over_pt": taus[n] for n in (1, 2, 3)},
        **{f"tau{n + 1}_over_tau{n}": divide_or_zero(taus[n], taus[n - 1]) for n in (1, 2, 3)},
    }


def recommended_features(jets: Any) -> pd.DataFrame:
    """Return the groomed mass and the 11 shapes of the `recommended` set, one row for each jet.

    The mass is that after soft drop with z_cut = 0.05 and beta = 0 (Larkoski, Marzani, Soyez and
    Thaler, 2014). docs/recommended.md defines the shapes.

    Args:
        jets: An awkward array of jets, each a list of `pt`, `eta` and `phi`.

    >>> jet = [{"pt": 500, "eta": 0.08, "phi": 0}, {"pt": 500, "eta": -0.08, "phi": 0}]
    >>> round(recommended_features([jet]).groomed_mass[0])
    80
    """
    return pd.DataFrame(compute_shape_columns(Constituents.from_awkward(jets)))
