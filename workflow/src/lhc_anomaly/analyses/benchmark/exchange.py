"""The benchmark's events as plain tables for other programs, and their scores read back."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from lhc_anomaly.analyses.benchmark.tasks import Events, Rows
from lhc_anomaly.dijet.particles import convert_jets_to_table
from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.names import describe_alternatives
from lhc_anomaly.runtime.arrays import Array, parse_finite_numbers
from lhc_anomaly.samples import Sample


def list_event_identifiers(samples: Mapping[str, Sample], rows: Rows) -> pd.DataFrame:
    """List a set's events by `event_id`, with where each came from, and its mJJ.

    An identifier is the sample's name, the file's position in it and the entry, so it depends on
    neither the chunking nor the folder.
    """
    frames = []
    for name, at in rows:
        columns, frame = samples[name].columns, samples[name].origins(at).convert_dtypes()
        places = zip(columns["file"][at], columns["entry"][at], strict=True)
        frame.insert(0, "event_id", [f"{name}/{file}/{entry}" for file, entry in places])
        frames += [frame.assign(mjj=columns["mjj"][at])] if len(at) else []
    return pd.concat(frames, ignore_index=True)


def build_export_table(about: pd.DataFrame, events: Events, seed: int) -> Any:
    """Put columns about the events before their features, in an Arrow table.

    The rows are shuffled, or injected signal would come last.
    """
    is_flat = isinstance(events, pd.DataFrame)
    features = (
        pa.Table.from_pandas(events, preserve_index=False)
        if is_flat
        else convert_jets_to_table(events)
    )
    columns = {name: pa.array(about[name]) for name in about}
    columns |= dict(zip(features.column_names, features.columns, strict=True))
    return pa.table(columns).take(np.random.default_rng(seed).permutation(len(about)))


def read_plain(path: str) -> pd.DataFrame:
    """Read a user's Parquet or CSV table, with text left as it is."""
    try:
        if Path(path).suffix.lower() in (".parquet", ".pq"):
            frame = pd.read_parquet(path)
            return frame.reset_index(drop=frame.index.name in (None, *frame.columns))
        options: dict[str, Any] = {"encoding": "utf-8-sig", "skipinitialspace": True}
        separator = max(",;\t", key=lambda s: pd.read_csv(path, sep=s, nrows=0, **options).shape[1])
        return pd.read_csv(path, sep=separator, **options)
    except ValueError as error:
        raise InputError(f"{path}: cannot be read as Parquet or CSV: {error}".strip()) from None


def require_columns(frame: pd.DataFrame, names: list[str], place: str) -> None:
    """Name the first column that a user's table lacks."""
    if missing := [name for name in names if name not in frame]:
        found = describe_alternatives(missing[0], map(str, frame.columns))
        raise InputError(f"{place}: has no column {missing[0]!r}; {found}")


def read_matched_scores(path: str, wanted: pd.Series) -> Array:
    """Read the `score` of each wanted `event_id`. The file must hold these events and no others."""
    frame = read_plain(path)
    require_columns(frame, ["event_id", "score"], path)
    scores = parse_finite_numbers(
        frame["score"].to_numpy(), lambda row: f"{path}, row {row}, score"
    )
    theirs = pd.Index(frame["event_id"].astype(str).str.strip())
    if theirs.has_duplicates:
        raise InputError(f"{path}: scores the event {theirs[theirs.duplicated()][0]} twice")
    rows = theirs.get_indexer(wanted)
    faults = {
        "are missing": wanted.to_numpy()[rows < 0],
        "are in neither set": np.delete(theirs.to_numpy(), rows[rows >= 0]),
    }
    if found := [f"{len(v):,} {fault}, such as {v[0]}" for fault, v in faults.items() if len(v)]:
        raise InputError(
            f"{path}: its events are not those of B1 and B2: {'; '.join(found)}. Score b1.parquet "
            "and b2.parquet as exported with this signal, seed and sizes"
        )
    return scores[rows]
