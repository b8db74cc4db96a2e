"""Medians and central 68% intervals over repeated runs."""

from collections.abc import Sequence

import pandas as pd
from numpy.typing import ArrayLike

QUANTILES = {"": 0.5, "_low": 0.16, "_high": 0.84}


def compute_bands(runs: pd.DataFrame, keys: Sequence[str], values: Sequence[str]) -> pd.DataFrame:
    """Give each value's median, with `<value>_low` and `<value>_high`, for each set of keys."""
    groups = runs.groupby(list(keys), sort=False)[list(values)]
    parts = [groups.quantile(level).add_suffix(suffix) for suffix, level in QUANTILES.items()]
    return pd.concat([*parts, groups.size().rename("runs")], axis=1).reset_index()


def compute_band(name: str, values: ArrayLike) -> dict[str, float]:
    """Give the median of some values as `name`, with `<name>_low` and `<name>_high`."""
    row = compute_bands(pd.DataFrame({"all": 0, name: values}), ["all"], [name]).iloc[0]
    return {name + end: float(row[name + end]) for end in QUANTILES}
