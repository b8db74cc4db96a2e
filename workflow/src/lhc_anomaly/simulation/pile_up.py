"""Soft collisions laid over simulated events, as they remain after charged-hadron subtraction."""

import awkward as ak
import numpy as np

from lhc_anomaly.runtime.arrays import Array

# The luminosity falls during a fill, so the mean number of collisions itself varies by a third.
RELATIVE_SPREAD = 1 / 3
VERTEX_EFFICIENCY = 0.7  # for a soft collision to be reconstructed


def add_pile_up(
    events: ak.Array, soft_collisions: ak.Array, mean: float, rng: np.random.Generator
) -> tuple[ak.Array, Array]:
    """Add a random number of soft collisions to each event, each turned by a random angle.

    Returns the events' particles, and their numbers of reconstructed vertices.
    """
    shape = RELATIVE_SPREAD**-2
    collisions = rng.poisson(rng.gamma(shape, mean / shape, len(events)))
    drawn = soft_collisions[rng.integers(len(soft_collisions), size=collisions.sum())]
    drawn["phi"] = (drawn.phi + rng.uniform(0, 2 * np.pi, len(drawn))) % (2 * np.pi) - np.pi
    added = ak.flatten(ak.unflatten(drawn, collisions), axis=2)
    vertices = 1 + rng.binomial(collisions, VERTEX_EFFICIENCY)
    return ak.concatenate([events, added], axis=1), vertices
