"""The feature set `particles`: both jets of each event, with their constituents."""

from collections.abc import Iterator, Sequence
from typing import Any

import awkward as ak
import numpy as np
import pyarrow as pa

from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.events import KINEMATICS
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.files import PathLike
from lhc_anomaly.tables import read_batches, read_column_names, read_notes, read_row_count

OF_JETS = (*KINEMATICS, "mass")
COLUMNS = (
    *(f"jet{jet}_{name}" for jet in (1, 2) for name in OF_JETS),
    *(f"particles{jet}_{name}" for jet in (1, 2) for name in KINEMATICS),
)


def convert_table_to_jets(table: Any) -> ak.Array:
    """Turn an Arrow table with `COLUMNS` into an array of the shape (events, 2).

    Each jet has `pt`, `eta`, `phi`, `mass` and `particles`, a list of `pt`, `eta` and `phi`.
    """
    in_turn = np.arange(2 * len(table)).reshape(2, -1).T.ravel()

    def both(prefix: str, name: str) -> Any:
        chunks = [chunk for jet in (1, 2) for chunk in table[f"{prefix}{jet}_{name}"].chunks]
        return pa.concat_arrays(chunks).take(in_turn)

    def single(values: Any) -> Array:
        return values.to_numpy(zero_copy_only=False).astype(np.float32, copy=False)

    lists = {name: both("particles", name) for name in KINEMATICS}
    flat = ak.zip({name: single(values.flatten()) for name, values in lists.items()})
    jets = {name: single(both("jet", name)) for name in OF_JETS}
    particles = ak.unflatten(flat, lists["pt"].value_lengths().to_numpy())
    return ak.unflatten(ak.zip(jets | {"particles": particles}, depth_limit=1), 2)


def convert_jets_to_table(jets: ak.Array) -> Any:
    """Undo `convert_table_to_jets`."""
    columns: dict[str, Any] = {}
    for number in (1, 2):
        jet = ak.to_packed(jets[:, number - 1])
        offsets = np.r_[0, np.cumsum(ak.to_numpy(ak.num(jet.particles)))].astype(np.int32)
        columns |= {f"jet{number}_{name}": ak.to_numpy(jet[name]) for name in OF_JETS}
        for name in KINEMATICS:
            flat = ak.to_numpy(ak.flatten(jet.particles[name]))
            columns[f"particles{number}_{name}"] = pa.ListArray.from_arrays(offsets, flat)
    return pa.table(columns).select(COLUMNS)


def _read_selected_batches(parts: Sequence[PathLike], rows: Array | None) -> Iterator[ak.Array]:
    start = 0
    for path in filter(read_row_count, parts):
        if not set(COLUMNS) <= set(read_column_names(path)):
            raise InputError(
                f"{read_notes(path)['file']}: has no jet constituents, which the feature set "
                "'particles' needs"
            )
        for table in read_batches([path], COLUMNS):
            stop = start + len(table)
            if rows is None:
                yield convert_table_to_jets(table)
            elif len(own := rows[(rows >= start) & (rows < stop)]):
                yield convert_table_to_jets(table.take(own - start))
            start = stop


def read_jets(*selections: tuple[Sequence[PathLike], Array | None]) -> ak.Array:
    """Gather rising rows, or all, from the `jets/` tables of one or more samples."""
    pieces = [piece for parts, rows in selections for piece in _read_selected_batches(parts, rows)]
    return ak.concatenate(pieces)
