"""What follows from the 18 attributes: the cuts of Eqs 5 to 7, and two sets of invariants."""

from collections.abc import Mapping

import numpy as np

from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.tables import COMPONENTS

S_MAX = 13000.0**2
Attributes = Mapping[str, Array]


def _get_four_vector(events: Attributes, name: str) -> Array:
    return np.array([events[f"{name}_{part}"] for part in COMPONENTS], np.float64)


def _compute_minkowski_product(a: Array, b: Array) -> Array:
    return a[0] * b[0] - (a[1:] * b[1:]).sum(axis=0)


def _compute_cosine(a: Array, b: Array) -> Array:
    return (a * b).sum(axis=0) / (np.linalg.norm(a, axis=0) * np.linalg.norm(b, axis=0))


def compute_cut_variables(events: Attributes) -> dict[str, Array]:
    """Return the six variables that are cut on, in GeV. Undefined ones are NaN and fail."""
    jet1, jet2 = _get_four_vector(events, "jet1"), _get_four_vector(events, "jet2")
    plus, minus = _get_four_vector(events, "lepton_plus"), _get_four_vector(events, "lepton_minus")
    met = np.array([events["met_x"], events["met_y"]], np.float64)
    pair = plus[1:3] + minus[1:3]
    recoil2 = ((pair + met) ** 2).sum(axis=0)
    scalar_sum = np.hypot(*plus[1:3]) + np.hypot(*minus[1:3]) + np.hypot(*met)
    with np.errstate(divide="ignore", invalid="ignore"):
        # The neutrinos are taken to follow their leptons, with momenta u and v times theirs.
        kappa = plus[2] * minus[1] - plus[1] * minus[2]
        u = (met[1] * minus[1] - met[0] * minus[2]) / kappa
        v = -(met[1] * plus[1] - met[0] * plus[2]) / kappa
        energy = (1 + abs(u)) * plus[0] + (1 + abs(v)) * minus[0]
        pz = (1 + u) * plus[3] + (1 + v) * minus[3]
        return {
            "mjj": np.sqrt(2 * _compute_minkowski_product(jet1, jet2).clip(min=0)),
            "delta_y": abs(np.arctanh(jet1[3] / jet1[0]) - np.arctanh(jet2[3] / jet2[0])),
            "cos_phi_lm": _compute_cosine(pair, met),
            "cos_theta_ll": _compute_cosine(plus[1:], minus[1:]),
            "s_hat": np.fmin(abs(energy**2 - pz**2 - recoil2), S_MAX),  # the cap if kappa is 0
            "m_o1": np.sqrt((scalar_sum**2 - recoil2).clip(min=0)),
        }


def passes_cuts(events: Attributes) -> Array:
    """Apply Eq. 5."""
    x = compute_cut_variables(events)
    jets = (x["mjj"] > 150) & (x["delta_y"] > 1.2)
    angles = (abs(x["cos_phi_lm"]) > 0.3) & (x["cos_theta_ll"] < 0)
    return jets & angles & (x["s_hat"] > 1.5e6) & (x["m_o1"] > 600)


def compute_invariants(events: Attributes) -> Array:
    """Return Mjj, the jets' gap in rapidity, Mll, both leptons' pT and MET, as `(events, 6)`."""
    x, plus, minus = (
        compute_cut_variables(events),
        _get_four_vector(events, "lepton_plus"),
        _get_four_vector(events, "lepton_minus"),
    )
    mll = np.sqrt(2 * _compute_minkowski_product(plus, minus).clip(min=0))
    gap = np.nan_to_num(x["delta_y"], posinf=0)
    met = np.hypot(events["met_x"], events["met_y"])
    return np.column_stack([x["mjj"], gap, mll, np.hypot(*plus[1:3]), np.hypot(*minus[1:3]), met])


def compute_two_attributes(events: Attributes) -> Array:
    """Return |MET| and the product of the leptons' four-momenta, as `(events, 2)`."""
    product = _compute_minkowski_product(
        _get_four_vector(events, "lepton_plus"), _get_four_vector(events, "lepton_minus")
    )
    return np.column_stack([np.hypot(events["met_x"], events["met_y"]), product])
