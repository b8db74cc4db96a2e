"""Callers' samples as matrices of finite numbers, with named columns matched by name."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.arrays import Array, parse_finite_numbers


def _convert_to_table(name: str, values: Any) -> pd.DataFrame | Array:
    """Return a frame if the columns have names, and else an array."""
    try:
        if hasattr(values, "layout"):  # awkward
            import awkward as ak

            named = {field: ak.to_numpy(values[field]) for field in values.fields}
            values = named or ak.to_numpy(values)
        if np.ma.isMaskedArray(values):
            return np.ma.filled(values.astype(float), np.nan)
        if hasattr(values, "to_pandas"):
            return values.to_pandas()
        if isinstance(values, pd.DataFrame | Mapping) or (values := np.asarray(values)).dtype.names:
            return pd.DataFrame(values)
        return np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must have the same number of features for every event") from None


def _convert_to_matrix(name: str, table: pd.DataFrame | Array) -> Array:
    if table.ndim != 2 or table.shape[1] == 0:
        raise InputError(f"{name} must have the shape (events, features), not {table.shape}")
    matrix = np.asarray(table)
    if matrix.dtype in (np.float32, np.float64) and np.isfinite(matrix).all():
        return matrix
    names = getattr(table, "columns", range(table.shape[1]))
    return np.column_stack(
        [
            parse_finite_numbers(column, lambda row, key=key: f"{name}, row {row}, column {key}")  # type: ignore[misc]
            for key, column in zip(names, matrix.T, strict=True)
        ]
    )


def get_feature_names(values: Any) -> list[Any] | None:
    """Return the names of a sample's columns, if it has any."""
    return (
        list(table.columns)
        if isinstance(table := _convert_to_table("x", values), pd.DataFrame)
        else None
    )


def validate_matrices(names: list[Any] | None = None, /, **samples: Any) -> list[Array]:
    """Check `(events, features)` samples. Named columns follow `names`, or the first's."""
    found = {}
    for name, values in samples.items():
        if isinstance(table := _convert_to_table(name, values), pd.DataFrame):
            own = list(table.columns)
            if own != (names := names or own):
                if set(own) != set(names) or len(set(own)) < len(own):
                    raise InputError(f"{name} has the columns {own}, but should have {names}")
                table = table[names]
        found[name] = _convert_to_matrix(name, table)
    if len({matrix.shape[1] for matrix in found.values()}) > 1:
        widths = ", ".join(f"{name} has {matrix.shape[1]}" for name, matrix in found.items())
        raise InputError(f"the samples must have the same features, but {widths}")
    return list(found.values())
