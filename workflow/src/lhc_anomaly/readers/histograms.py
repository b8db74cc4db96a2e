"""Recognises a table whose rows are bins, and gives its columns our names."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.events import parse_finite_column
from lhc_anomaly.readers.names import find_column_name, format_names
from lhc_anomaly.samples import BINS
from lhc_anomaly.tables import Columns

COUNT_NAMES = ("events", "counts", "count", "entries")
VARIANCE_NAMES, ERROR_NAMES = ("variance", "variances", "sumw2"), ("error", "errors")
MAPPED_NAMES = {*BINS, "variance", "error", "histogram", "tree"}  # that `columns` may have
GEV_PER_UNIT = {"kev": 1e-6, "mev": 1e-3, "gev": 1, "tev": 1e3}


def _find_column(candidates: Iterable[str], names: Iterable[str]) -> str | None:
    return next(filter(None, (find_column_name(name, names) for name in candidates)), None)


def _compute_edges(name: str, centres: np.ndarray) -> Columns:
    steps = np.diff(np.unique(centres))
    if len(steps) + 1 != max(len(centres), 2) or not np.allclose(steps, steps.mean(), 0.01):
        raise InputError(
            f"has counts, but its column {name!r} holds no evenly spaced bin centres. "
            "Give each bin's edges in the columns low and high"
        )
    return {"low": centres - steps.mean() / 2, "high": centres + steps.mean() / 2}


def convert_hepdata_columns(table: Columns) -> Columns:
    """Give a HEPData table our names, and its edges in GeV. Return any other table as it is.

    Its columns are the axis, `<axis> LOW`, `<axis> HIGH`, the values, and pairs of errors.
    """
    axes = [name[:-4] for name in table if name.endswith(" LOW") and f"{name[:-4]} HIGH" in table]
    if not axes:
        return table
    others = [name for name in table if not name.startswith(axes[0])]
    values = [name for name in others if not name.endswith((" +", " -"))]
    if len(axes) > 1 or len(values) != 1:
        raise InputError(f"a histogram needs one axis and its values; found {format_names(table)}")
    unit = re.search(r"\[\W*(.*?)\W*(/c.*)?\]$", axes[0], re.IGNORECASE)
    if unit and unit[1].lower() not in GEV_PER_UNIT:
        raise InputError(f"the axis {axes[0]!r} has no unit of mass; expected MeV, GeV or TeV")
    is_filled = np.asarray(table[values[0]], str) != "-"
    columns = {"events": parse_finite_column(values[0], table[values[0]][is_filled], 0)}
    for edge in ("low", "high"):
        name = f"{axes[0]} {edge.upper()}"
        columns[edge] = parse_finite_column(name, table[name][is_filled], 0)
        columns[edge] = columns[edge] * (GEV_PER_UNIT[unit[1].lower()] if unit else 1)
    # Of an asymmetric Poisson interval, the lower error is the one close to sqrt(events).
    if errors := [name for name in others if re.fullmatch(r"(?i)(.*stat.*|error) -", name)]:
        text = np.asarray(table[errors[0]][is_filled], str)
        error = parse_finite_column(errors[0], np.strings.rstrip(text, "%"), 0)
        columns["error"] = error * np.where(
            np.strings.endswith(text, "%"), columns["events"] / 100, 1
        )
    return columns | ({"has_unit": np.ones(is_filled.sum())} if unit else {})


def find_bins(table: Columns, start: int = 0) -> Columns | None:
    """Return `low`, `high`, `events` and `variance` if the rows are bins, and else None.

    Bins have edges, or else the table has nothing but counts, their errors and one more column,
    which holds the centres. Without errors, the variance is that of a plain count.
    """

    def read(name: str) -> np.ndarray:
        return parse_finite_column(name, table[name], start)

    if not (counts := _find_column(COUNT_NAMES, table)):
        return None
    variance, error = _find_column(VARIANCE_NAMES, table), _find_column(ERROR_NAMES, table)
    others = [name for name in table if name not in (counts, variance, error)]
    if (low := find_column_name("low", table)) and (high := find_column_name("high", table)):
        bins = {"low": read(low), "high": read(high)}
    elif len(others) == 1 and len(table[counts]):
        bins = _compute_edges(others[0], read(others[0]))
    else:
        return None
    bins["events"] = read(counts)
    bins["variance"] = read(variance) if variance else read(error) ** 2 if error else read(counts)
    return bins | ({"has_unit": read("has_unit")} if "has_unit" in table else {})


def require_bin_names(columns: Mapping[str, str]) -> None:
    """Refuse a mapping of a column that a histogram does not have."""
    if unused := columns.keys() - MAPPED_NAMES:
        raise InputError(f"is a histogram, which has no column {min(unused)!r} to map")
