"""Parquet files with one row an event: particles, objects, or a table of features."""

import json
from collections.abc import Iterator, Sequence

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.event_quality import PASSES_FILTERS
from lhc_anomaly.readers.events import (
    BATCH_EVENTS,
    BATCH_ROWS,
    KINEMATICS,
    Batch,
    assemble_events,
    build_checked_lists,
    flatten_lists,
    require_event_columns,
)
from lhc_anomaly.readers.names import format_names, map_column_names
from lhc_anomaly.readers.source import Source
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.tables import IDENTIFIERS, NOTES_KEY

OBJECTS = ("jets", "leptons", "met")


def _require_columns(records: ak.Array, names: Sequence[str], prefix: str = "") -> None:
    if missing := [prefix + name for name in names if name not in records.fields]:
        raise InputError(
            f"missing column {', '.join(missing)}; found {format_names(records.fields)}"
        )


def _read_lists(records: ak.Array, names: Sequence[str], start: int, prefix: str = "") -> ak.Array:
    _require_columns(records, names, prefix)
    if flat := [prefix + name for name in names if records[name].ndim != 2]:
        raise InputError(f"column {', '.join(flat)} must hold a list for each event")
    return build_checked_lists(*flatten_lists({name: records[name] for name in names}), start)


def _read_column(records: ak.Array, name: str) -> Array:
    if records[name].ndim != 1:
        raise InputError(f"column {name} must hold one number for each event")
    return ak.to_numpy(ak.fill_none(ak.values_astype(records[name], np.float64), np.nan))


def _read_generated_per_event(file: pq.ParquetFile) -> float:
    """Our simulated samples keep only triggered events, and note how many were generated."""
    notes = json.loads((file.metadata.metadata or {}).get(NOTES_KEY.encode(), "{}"))
    return notes["events"] / notes["selected"] if notes.get("selected") else 1


def read_batches(source: Source) -> Iterator[Batch]:
    """Stream a share of the file's row groups."""
    with pq.ParquetFile(source.path) as file:
        schema, generated = file.schema_arrow, _read_generated_per_event(file)
        names = map_column_names(schema.names, source.columns)
        types = {ours: schema.field(theirs).type for ours, theirs in names.items()}
        kinds = {ours: getattr(kind, "storage_type", kind) for ours, kind in types.items()}
        nested = [ours for ours, kind in kinds.items() if pa.types.is_nested(kind)]
        is_table = source.variable != "mjj" or ("mjj" in names and "pt" not in nested)
        lists = [] if is_table else nested
        sizes = [file.metadata.row_group(i).num_rows for i in range(file.num_row_groups)]
        for group, _ in source.ranges(len(sizes), 1):
            start, size = sum(sizes[:group]), BATCH_EVENTS if lists else BATCH_ROWS
            for rows in file.iter_batches(size, [group], use_threads=False):
                batch = Batch(start, len(rows), generated=generated)
                for ours in (name for name in names if name not in nested):
                    column = rows[names[ours]]
                    batch.columns[ours] = getattr(column, "storage", column).to_numpy(False)
                if lists:
                    events = ak.from_arrow(rows)
                    if lists == [""]:  # how awkward stores lists of records
                        events = events[""] if events.fields == [""] else events
                    else:
                        events = ak.Array({ours: events[names[ours]] for ours in lists})
                    batch.particles = _read_lists(events, KINEMATICS, start)
                yield batch
                start += len(rows)


def read_objects(source: Source) -> ak.Array:
    """Read events in the layout that `read_objects` returns."""
    with pq.ParquetFile(source.path) as file:
        is_preview = source.most and file.metadata.num_rows
        events = ak.from_arrow(next(file.iter_batches(source.most)) if is_preview else file.read())
    require_event_columns(others := source.split_columns(OBJECTS)[1])
    _require_columns(events, [*map(source.collection, OBJECTS), *others.values()])
    jets, leptons, met = (events[source.collection(name)] for name in OBJECTS)
    _require_columns(met, ("pt", "phi"), "met.")
    names = {k: k for k in ("weight", *IDENTIFIERS, PASSES_FILTERS, *source.triggers)} | others
    columns = {
        ours: ak.to_numpy(events[theirs]) if ours in IDENTIFIERS else _read_column(events, theirs)
        for ours, theirs in names.items()
        if theirs in events.fields
    }
    return assemble_events(
        _read_lists(jets, (*KINEMATICS, "mass", "btag"), 0, "jets."),
        _read_lists(leptons, (*KINEMATICS, "charge", "flavour"), 0, "leptons."),
        _read_column(met, "pt"),
        _read_column(met, "phi"),
        **{"weight": np.ones(len(events))} | columns,
    )
