"""Applies a block's function, ours or the user's, to both jets of selected events."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import awkward as ak
import numpy as np
import pandas as pd

from lhc_anomaly.dijet.constituents import Constituents
from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.names import JETS, describe_alternatives, find_column_name, format_names
from lhc_anomaly.runtime.arrays import convert_to_float
from lhc_anomaly.runtime.files import PathLike
from lhc_anomaly.runtime.logs import log_progress
from lhc_anomaly.samples import BOOKKEEPING
from lhc_anomaly.tables import Columns, open_table_writer, read_batches, read_notes

Measure = Callable[[Any, int], Columns]  # of a table of selected events, and a jet's number
NO_JETS = "has no jets to measure: neither particles nor columns that start with jet1_ and jet2_"


def has_jets(names: Iterable[str]) -> bool:
    """Tell whether any column of a table of selected events is a jet's."""
    return any(name.startswith(JETS) for name in names)


def _get_stored_columns(table: Any, jet: int) -> Columns:
    prefix = f"jet{jet}_"
    names = [name for name in table.column_names if name.startswith(prefix)]
    return {name.removeprefix(prefix): table[name].to_numpy() for name in names}


def wrap_builtin_measurement(
    function: Callable[..., Columns], block: str = "", **options: Any
) -> Measure:
    """Measure on constituents. A file without them may store the columns instead.

    It must store all of them, but for the `block` of ratios, which features name one by one.
    Their names are those of the result for no jets, for which ours compile no kernel.
    """

    def measure(table: Any, jet: int) -> Columns:
        if f"particles{jet}_pt" in table.column_names:
            return function(Constituents.from_table(table, jet), **options)
        names, stored = (
            function(Constituents.from_awkward([]), **options),
            _get_stored_columns(table, jet),
        )
        _require_columns(table, jet, list(names), optional=block == "ratios")
        return {
            name: stored[theirs] for name in names if (theirs := find_column_name(name, stored))
        }

    return measure


def _require_columns(table: Any, jet: int, names: list[str], optional: bool) -> None:
    """Refuse a table that lacks a block's column, and name the nearest one that is not in use."""
    wanted = [f"jet{jet}_{name}" for name in names]
    missing = [name for name in wanted if not find_column_name(name, table.column_names)]
    if not missing or (optional and missing != wanted):
        return
    used = {f"jet{k}_{name}" for k in (1, 2) for name in names}
    others = [name for name in table.column_names if name not in (*used, *BOOKKEEPING)]
    raise InputError(
        f"has neither constituents nor the column {format_names(missing, 3)}; "
        f"{describe_alternatives(missing[0], others)}. Map its names with `columns`, "
        "or choose features from its own columns, such as [mass, tau21]. "
        "`search.features: none` needs only the mass"
    )


def _name_result_columns(result: Any, block: str) -> dict[str, Any]:
    if isinstance(result, Mapping | pd.DataFrame):
        return {str(name): result[name] for name in result}
    result = ak.Array(result)
    if result.fields:
        return {name: result[name] for name in result.fields}
    if result.ndim == 2 and len(widths := np.unique(ak.to_numpy(ak.num(result)))) == 1:
        return {f"{block}{k + 1}": result[:, k] for k in range(widths[0])}
    return {block: result}


def wrap_user_measurement(function: Callable[[ak.Array], Any], block: str) -> Measure:
    """Call a user's function on lists of constituents, or on records of a jet's stored columns."""

    def measure(table: Any, jet: int) -> Columns:
        if f"particles{jet}_pt" in table.column_names:
            jets = Constituents.from_table(table, jet).to_awkward()
        else:
            jets = ak.Array(_get_stored_columns(table, jet))
        columns = {}
        for name, values in _name_result_columns(function(jets), block).items():
            column = ak.Array([values] if np.isscalar(values) else values)
            if column.ndim != 1 or len(column) != len(table):
                raise InputError(
                    f"block {block!r} must give one number for each of {len(table)} jets, but its "
                    f"column {name!r} is {column.type}"
                )
            columns[name] = convert_to_float(ak.to_numpy(ak.fill_none(column, np.nan)))
        return columns

    return measure


def measure_both_jets(table: Any, measure: Measure) -> Columns:
    """Apply a measure to jet 1 and to jet 2 of each event. No events give no columns."""
    if not has_jets(table.column_names):
        raise InputError(NO_JETS)
    return {
        f"jet{jet}_{name}": values.astype(np.float32)
        for jet in ((1, 2) if len(table) else ())
        for name, values in measure(table, jet).items()
    }


def write_measurement(
    jets: PathLike, path: PathLike, measure: Measure, may_lack_jets: bool
) -> None:
    """Measure one part of a sample's selected events."""
    # Floats hardly compress, and the embedding is read again for every training job.
    with open_table_writer(path, compression="none", write_statistics=False) as append:
        for table in log_progress(read_batches([jets]), str(path)):
            try:
                skipped = may_lack_jets and not has_jets(table.column_names)
                append({} if skipped else measure_both_jets(table, measure))
            except InputError as error:
                raise InputError(f"{read_notes(jets)['file']}: {error}") from None
