"""The linearised 2-Wasserstein embedding of a jet, on the paper's grid or on any reference."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lhc_anomaly.dijet.constituents import Constituents
from lhc_anomaly.dijet.reference import Reference
from lhc_anomaly.dijet.transport import compute_barycentres
from lhc_anomaly.runtime.arrays import Array


def aligned(jets: Constituents) -> tuple[Array, Array]:
    """Centre each jet, turn its principal axis along y, and make both third moments positive."""

    def mean(values: Array) -> Array:
        return jets.total(jets.share * values)

    eta, phi = (values - mean(values) for values in (jets.eta, jets.unwrapped_phi))
    angle = 0.5 * np.arctan2(2 * mean(eta * phi), mean(eta * eta - phi * phi))
    cos, sin = np.cos(angle), np.sin(angle)
    x, y = phi * cos - eta * sin, eta * cos + phi * sin
    return np.where(mean(x * x * x) < 0, -x, x), np.where(mean(y * y * y) < 0, -y, y)


def embed(jets: Constituents, reference: Reference) -> Array:
    """Return each jet's embedding: by our own solver on the paper's grid, and else by POT."""
    if not len(jets):
        return np.empty((0, 2 * len(reference.points)))
    solver = compute_barycentres if reference.is_papers_grid else reference.barycentres
    centres = solver(jets.share, *aligned(jets), jets.offsets)
    return (centres / reference.scale[:, None]).reshape(len(centres), 2 * len(reference.points))


def embed_jets(
    jets: Any, points: ArrayLike | None = None, weights: ArrayLike | None = None
) -> Array:
    """Embed jets as LinW2_i = sum_j r_ij x_j / sqrt(R_i).

    r is the optimal plan from the reference, with weights R_i, to the aligned particles x_j. This
    is Eq. 2 of *Optimal Transport Event Representation for Anomaly Detection*.

    Args:
        jets: An awkward array of jets, each a list of `pt`, `eta` and `phi`.
        points: The reference's `(x, y)` pairs, with y along the jet's principal axis. By default
            the 10 x 10 grid, whose point i is number i // 10 along x and number i % 10 along y.
        weights: The reference's weights, equal by default.

    Returns:
        One row for each jet. Columns 2i and 2i + 1 are x and y for point i.

    >>> embed_jets([[{"pt": 2, "eta": 0, "phi": 0}, {"pt": 1, "eta": 0.3, "phi": 0}]]).shape
    (1, 200)
    """
    return embed(Constituents.from_awkward(jets), Reference.of(points=points, weights=weights))


def compute_embedding_columns(jets: Constituents, **reference: Any) -> dict[str, Array]:
    """Name the components `x0`, `y0`, `x1` and so on."""
    embedded = embed(jets, Reference.of(**reference))
    return {f"{'xy'[i % 2]}{i // 2}": values for i, values in enumerate(embedded.T)}


def compute_cost_gaps(jets: Constituents, embedded: Array, reference: Reference) -> Array:
    """Compare the transport cost that an embedding implies with POT's optimum, relatively.

    Costs are compared, since a plan need not be unique.
    """
    x, y = aligned(jets)
    spread = np.add.reduceat(jets.share * (x * x + y * y), jets.offsets[:-1])
    ours = embedded.reshape(len(embedded), -1, 2) * reference.scale[:, None]
    theirs = reference.barycentres(jets.share, x, y, jets.offsets)
    our_cost, optimum = (
        spread + (reference.points * (reference.points - 2 * centres)).sum(2) @ reference.weights
        for centres in (ours, theirs)
    )
    return abs(our_cost - optimum) / optimum
