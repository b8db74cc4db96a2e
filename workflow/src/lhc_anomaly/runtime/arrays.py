"""The array type, and small steps that many modules share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lhc_anomaly.errors import InputError

Array = NDArray[Any]


def require_positive(**counts: int) -> None:
    """Refuse a count below one."""
    for name, count in counts.items():
        if count < 1:
            raise InputError(f"{name} must be at least 1, not {count}")


def require_equal_weights(weights: Array, owner: str, method: str) -> None:
    """Refuse event weights that a method would have to ignore."""
    if len(weights) and weights.min() != weights.max():
        raise InputError(
            f"{owner} has event weights from {weights.min():g} to {weights.max():g}, "
            f"which {method} cannot use. If they mean nothing, set ignore_weights: true for it"
        )


def divide_or_zero(numerator: Array, denominator: Array) -> Array:
    """Divide, with 0 where the denominator is 0."""
    return np.divide(numerator, denominator, np.zeros(numerator.shape), where=denominator != 0)


def convert_to_float(values: Any) -> Array:
    """Return a column in double precision, with NaN for text and for missing values."""
    column = np.asarray(values)
    if column.dtype.kind in "biuf":
        return column.astype(np.float64, copy=False)
    import pandas as pd

    numbers = pd.to_numeric(pd.Series(column.astype(object)), "coerce")
    return numbers.to_numpy(np.float64, na_value=np.nan)


def parse_finite_numbers(values: Any, place: Callable[[int], str]) -> Array:
    """Return a column in double precision, or name the `place` of its first bad row."""
    numbers = convert_to_float(values)
    if not (finite := np.isfinite(numbers)).all():
        row = int(finite.argmin())
        shown = repr(str(value)[:40]) if isinstance(value := values[row], str) else value
        raise InputError(f"{place(row)}: {shown} is not a finite number")
    return numbers


def require_finite_float32(name: str, values: Array, entries: Array) -> Array:
    """Return a stored column, unless one of its events has no number in single precision."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32, copy=False)
    if not (finite := np.isfinite(single)).all():
        row = finite.argmin()
        cause = "is empty, NaN or text" if np.isnan(single[row]) else "is infinite"
        raise InputError(f"column {name}, entry {entries[row]} (rows count from 0): {cause}")
    return values


def group_indices(keys: Array, count: int) -> list[Array]:
    """List the positions of each key from 0 to `count` - 1."""
    return np.split(
        np.argsort(keys, kind="stable"), np.cumsum(np.bincount(keys, minlength=count))[:-1]
    )
