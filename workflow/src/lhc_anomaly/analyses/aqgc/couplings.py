"""Eq. 3: the vertex that each dimension-8 operator feeds, taking one operator at a time."""

import math

import pandas as pd

SIN2, COS2 = 0.231, 1 - 0.231  # of the weak mixing angle
COT = math.sqrt(COS2 / SIN2)
VEV_TEV = 0.246
HIGGS_FACTOR = 4 * math.pi / 137 * VEV_TEV**2 / 8  # e^2 v^2 / 8

# alpha = factor * f / Lambda^4, with f / Lambda^4 in TeV^-4.
OPERATORS = {
    "M0": ("V0", HIGGS_FACTOR),
    "M1": ("V1", -HIGGS_FACTOR),
    "M2": ("V0", HIGGS_FACTOR * 2 * COT**2),
    "M3": ("V1", -HIGGS_FACTOR * 2 * COT**2),
    "M4": ("V0", HIGGS_FACTOR * COT),
    "M5": ("V1", HIGGS_FACTOR * 2 * COT),
    "M7": ("V1", HIGGS_FACTOR / 2),
    "T0": ("V2", SIN2),
    "T1": ("V4", SIN2),
    "T2": ("V3", SIN2),
    "T5": ("V2", COS2),
    "T6": ("V4", COS2),
    "T7": ("V3", COS2),
}
FACTORS = pd.DataFrame(
    [(name, *entry) for name, entry in OPERATORS.items()], columns=["operator", "vertex", "factor"]
)


def compute_vertex_constraints(measured: pd.DataFrame) -> pd.DataFrame:
    """Table 1: turn intervals `f_low`, `f_high` on operators into intervals on alpha."""
    table = measured.merge(FACTORS)
    ends = table[["f_low", "f_high"]].mul(table.factor, axis=0)
    table = table.assign(alpha_low=ends.min(axis=1), alpha_high=ends.max(axis=1))
    return table[["vertex", "alpha_low", "alpha_high", "operator", "f_low", "f_high"]]


def compute_operator_limits(limits: pd.DataFrame) -> pd.DataFrame:
    """Turn limits on |alpha| into limits on |f| / Lambda^4, in TeV^-4."""
    table = FACTORS.merge(limits)
    names = {name: name.replace("alpha", "f") for name in table if name.startswith("alpha_")}
    for alpha, f in names.items():
        table[f] = table[alpha] / table.factor.abs()
    return table[["operator", "vertex", "method", "selection", *names.values()]]
