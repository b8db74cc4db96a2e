"""Four-momenta, as arrays with E, px, py and pz along their first axis."""

from typing import Any

import numpy as np

from lhc_anomaly.runtime.arrays import Array, divide_or_zero

COMPONENTS = ("E", "px", "py", "pz")


def compute_four_momentum(pt: Array, eta: Array, phi: Array, mass: Array | None = None) -> Array:
    """Convert from collider coordinates.

    >>> pt, eta, phi, mass = np.array([[3.0], [0.0], [0.0], [4.0]])
    >>> compute_four_momentum(pt, eta, phi, mass).ravel().tolist()
    [5.0, 3.0, 0.0, 0.0]
    """
    momentum = pt * np.cosh(eta)
    energy = momentum if mass is None else np.hypot(momentum, mass)
    return np.array([energy, pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta)])


def compute_invariant_mass(vector: Array) -> Array:
    """Return the mass, or 0 where rounding makes its square negative."""
    energy, px, py, pz = vector
    return np.sqrt(np.maximum(energy**2 - px**2 - py**2 - pz**2, 0))


def compute_pt_eta_phi(px: Array, py: Array, pz: Array) -> dict[str, Array]:
    """Return `pt`, `eta` and `phi`."""
    pt = np.hypot(px, py)
    return {"pt": pt, "eta": np.arcsinh(divide_or_zero(pz, pt)), "phi": np.arctan2(py, px)}


def wrap_phi(phi: Any) -> Any:
    """Bring angles into [-pi, pi], leaving those already there untouched."""
    return phi - 2 * np.pi * np.rint(phi / (2 * np.pi))
