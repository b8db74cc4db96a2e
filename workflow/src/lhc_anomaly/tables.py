"""The Parquet tables between stages, with notes (counts, cross sections) in their metadata."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.files import PathLike, write_atomically

if TYPE_CHECKING:
    import pandas as pd

Columns = dict[str, Array]
NOTES_KEY = "lhc_anomaly"
BLOCK_ROWS = 8192
BACKGROUND, SIGNAL, UNLABELLED = 0, 1, -1  # in a `label` column
IDENTIFIERS = ("run", "luminosity_block", "event")  # kept where a file has them
# The aQGC paper's 18 attributes of an event with two leptons.
OBJECTS, COMPONENTS = ("jet1", "jet2", "lepton_minus", "lepton_plus"), ("e", "px", "py", "pz")
ATTRIBUTES = ("met_x", "met_y", *(f"{name}_{part}" for name in OBJECTS for part in COMPONENTS))


@contextmanager
def open_table_writer(
    path: PathLike, notes: Mapping[str, Any] | None = None, **options: Any
) -> Iterator[Callable[[Any], None]]:
    """Yield a function that appends rows. Call it at least once; `notes` is read at the end."""
    with write_atomically(path) as scratch, scratch.open("wb") as file:
        writer = None

        def append(rows: Any) -> None:
            nonlocal writer
            table = pa.table(rows)
            if writer is None:
                defaults = {"compression": "zstd", "use_dictionary": False, "store_schema": False}
                writer = pq.ParquetWriter(file, table.schema, **(defaults | options))
            writer.write_table(table)

        try:
            yield append
            assert writer is not None
            writer.add_key_value_metadata({NOTES_KEY: json.dumps(notes or {})})
        finally:
            if writer is not None:
                writer.close()


def write_table(
    path: PathLike, rows: Any, notes: Mapping[str, Any] | None = None, **options: Any
) -> None:
    """Write a dict of columns, an Arrow table or a data frame (without its index)."""
    if hasattr(rows, "index"):
        rows = pa.Table.from_pandas(rows, preserve_index=False)
    with open_table_writer(path, notes, **options) as append:
        append(rows)


def read_notes(path: PathLike) -> dict[str, Any]:
    """Return the notes that were written with a table."""
    return json.loads(pq.read_metadata(path).metadata[NOTES_KEY.encode()])


def read_table(paths: PathLike | Sequence[PathLike], columns: Sequence[str] | None = None) -> Any:
    """Read one table, or its parts in order, as an Arrow table."""
    parts = paths if isinstance(paths, list | tuple) else [paths]
    return pa.concat_tables(pq.ParquetFile(path).read(columns, use_threads=False) for path in parts)


def read_columns(
    paths: PathLike | Sequence[PathLike], columns: Sequence[str] | None = None
) -> Columns:
    """Read flat columns as NumPy arrays."""
    table = read_table(paths, columns)
    return {name: table[name].to_numpy() for name in table.column_names}


def read_frame(paths: PathLike | Sequence[PathLike]) -> pd.DataFrame:
    """Read one table, or its parts in order, as a data frame."""
    return read_table(paths).to_pandas()


def read_batches(paths: Iterable[PathLike], columns: Sequence[str] | None = None) -> Iterator[Any]:
    """Yield each part as Arrow tables of up to `BLOCK_ROWS` rows; an empty part gives one."""
    for path in paths:
        with pq.ParquetFile(path, pre_buffer=False) as file:
            if file.metadata.num_rows == 0:
                yield file.read()
            for batch in file.iter_batches(BLOCK_ROWS, columns=columns, use_threads=False):
                yield pa.Table.from_batches([batch])


def read_matrix_blocks(paths: Iterable[PathLike]) -> Iterator[Array]:
    """Yield a table of float32 columns in blocks whose edges ignore how it was split in parts."""
    block, filled = None, 0
    for table in read_batches(paths):
        columns = [column.to_numpy() for column in table.columns]
        start = 0
        while start < len(table):
            if block is None:
                block, filled = np.empty((len(columns), BLOCK_ROWS), np.float32), 0
            count = min(BLOCK_ROWS - filled, len(table) - start)
            for target, column in zip(block, columns, strict=True):
                target[filled : filled + count] = column[start : start + count]
            start, filled = start + count, filled + count
            if filled == BLOCK_ROWS:
                yield block.T
                block = None
    if block is not None:
        yield block[:, :filled].T


def read_column_names(path: PathLike) -> list[str]:
    """Return the columns' names without reading them."""
    return pq.read_schema(path).names


def read_row_count(path: PathLike) -> int:
    """Return the number of rows without reading them."""
    return pq.read_metadata(path).num_rows
