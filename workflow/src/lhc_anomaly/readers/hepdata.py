"""HEPData's CSV download: `#:` lines, and a block of rows for each dependent variable."""

import csv
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.events import Batch
from lhc_anomaly.readers.histograms import convert_hepdata_columns
from lhc_anomaly.readers.names import format_names
from lhc_anomaly.readers.source import Source
from lhc_anomaly.runtime.files import PathLike, open_text
from lhc_anomaly.tables import Columns


def recognises_file(path: PathLike) -> bool:
    """Look for the first line of metadata."""
    with open_text(path) as file:
        return file.read(2) == "#:"


def _read_blocks(path: Path) -> dict[str, Columns]:
    """Name each block after its dependent variable, with its number if several have that name."""
    with open_text(path) as file:
        rows = list(csv.reader("" if line.startswith("#") else line for line in file))
    blocks: dict[str, Columns] = {}
    for header, *body in (list(group) for is_filled, group in groupby(rows, any) if is_filled):
        if not any(name.endswith(" LOW") for name in header):
            raise InputError(
                f"is a HEPData table without LOW and HIGH edges: {format_names(header)}"
            )
        if damaged := [index for index, row in enumerate(body) if len(row) != len(header)]:
            raise InputError(f"entry {damaged[0]} does not have the header's {len(header)} values")
        name = header[max(k for k, key in enumerate(header) if not key.endswith((" +", " -")))]
        columns = np.array(body, object).reshape(-1, len(header)).T
        blocks[f"{name} {len(blocks) + 1}" if name in blocks else name] = dict(
            zip(header, columns, strict=True)
        )
    return blocks


def read_batches(source: Source) -> Iterator[Batch]:
    """Read the only dependent variable, or the one that `columns` names as `events`."""
    if unused := source.columns.keys() - {"events"}:
        raise InputError(f"is a HEPData table, in which columns.{min(unused)} cannot be mapped")
    blocks = _read_blocks(Path(source.path))
    name = source.columns.get("events", next(iter(blocks)) if len(blocks) == 1 else None)
    if name not in blocks:
        raise InputError(
            f"has the dependent variables [{format_names(map(repr, blocks))}]. "
            "Name the observed one with columns: {events: NAME}"
        )
    columns = convert_hepdata_columns(blocks[name])
    yield Batch(0, len(columns["events"]), columns)
