"""A process's selected events as two disjoint pools, with the cross section they stand for."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lhc_anomaly.analyses.aqgc.columns import DATA, POOLS
from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.files import PathLike
from lhc_anomaly.runtime.logs import log
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.samples import Sample
from lhc_anomaly.tables import (
    ATTRIBUTES,
    Columns,
    read_columns,
    read_frame,
    read_notes,
    write_table,
)


def write_selected(path: PathLike, sample: Sample, cross_section_fb: float | None) -> None:
    """Store the events that pass the cut, with the cross section and the weight before it."""
    counts = {key: sum(flow[key] for flow in sample.cut_flow) for key in ("events", "selected")}
    notes = counts | {"cross_section_fb": cross_section_fb, "cut_flow": sample.cut_flow}
    names = [k for k in (*ATTRIBUTES, "weight", "ww_mass", "file", "entry") if k in sample.columns]
    columns = {name: sample.columns[name] for name in names}
    write_table(path, columns, notes | {"total_weight": sample.generated})


def read_selected(process: str, path: PathLike) -> Sample:
    """Read selected events. Those of a pool have no other origin than their row in it."""
    table = read_columns(path)
    rows = np.arange(len(table[ATTRIBUTES[0]]))
    columns = {"file": np.zeros_like(rows), "entry": rows} | table
    columns.pop("pool", None)
    return Sample(process, columns, read_notes(path).get("cut_flow", [{"file": str(path)}]))


def _get_weights(events: Columns) -> Array:
    return events.get("weight", np.ones(len(events[ATTRIBUTES[0]]))).astype(float)


def combine_cross_sections(
    process: str,
    events: Columns,
    chunks: Sequence[Mapping[str, Any]],
    alpha: float | None,
    scale: float,
) -> dict[str, Any]:
    """Join the notes of a process's chunks, and add its cross section after the cut times `scale`.

    Bundled events keep the coupling that they were made at, and are scaled to `alpha`.
    """
    sizes, selected = ([chunk[key] for chunk in chunks] for key in ("events", "selected"))
    before = np.average([chunk["cross_section_fb"] for chunk in chunks], weights=sizes)
    if alpha and (made_at := chunks[0].get("alpha")):
        before *= (alpha / made_at) ** 2
    weights, passing = _get_weights(events), sum(selected) / sum(sizes)
    total = sum(chunk.get("total_weight", chunk["events"]) for chunk in chunks)
    if min(total, weights.sum()) <= 0:
        raise InputError(f"{process}: the event weights must add up to more than 0")
    value = before * weights.mean() * sum(selected) / total * scale
    effective = sum(selected) * weights.mean() ** 2 / (weights**2).mean()
    return {
        "events": sum(sizes),
        "selected": sum(selected),
        "total_weight": total,
        "cross_section_fb": before,
        "process": process,
        "alpha": alpha,
        "selected_fb": value,
        "error_fb": value * (1 / effective - passing / sum(selected)) ** 0.5,
    }


def _assign_pools(process: str, events: Columns, seed: int) -> list[Array]:
    """Return the rows of each pool, unless they are dealt already."""
    if (count := len(events[ATTRIBUTES[0]])) < len(POOLS):
        raise InputError(f"{process}: {count} events pass the lepton and jet cut, too few to use")
    if "pool" in events:
        return [np.flatnonzero(events["pool"] == name) for name in POOLS]
    order = np.random.default_rng(derive_seed(seed, "pools", process)).permutation(count)
    return [order[0::2], order[1::2]]


def _build_pool_table(events: Columns, pools: Sequence[Array], names: Sequence[str]) -> Columns:
    rows = np.concatenate(pools)
    columns = {name: events[name][rows] for name in names if name in events}
    return {"pool": np.repeat(POOLS, [len(pool) for pool in pools])} | columns


def _resample_rows(rows: Array, weights: Array, size: int, seed: int) -> Array:
    """Draw rows in proportion to their positive weights. Heavy ones may come more than once."""
    rng, ends = np.random.default_rng(seed), np.cumsum(weights[rows].clip(min=0))
    count = min(size, len(rows))
    places = (rng.random() + rng.permutation(count)) / count * ends[-1]
    return rows[np.searchsorted(ends, places)]


def make_pools(process: str, events: Columns, size: int, seed: int) -> Columns:
    """Keep up to `size` events of equal weight in each pool."""
    pools, weights = _assign_pools(process, events, seed), _get_weights(events)
    if not np.allclose(weights, weights[0], atol=0):
        pools = [_resample_rows(rows, weights, size, derive_seed(seed, process)) for rows in pools]
    if (available := min(map(len, pools))) < size:
        tell = log.info if process == "ew" else log.warning  # mixtures take few of its events
        tell(f"{process}: each pool has {available:,} events instead of {size:,}.")
        size = available
    return _build_pool_table(events, [pool[:size] for pool in pools], ATTRIBUTES)


def make_weighted_pools(process: str, events: Columns, seed: int) -> Columns:
    """Keep all events with their weights, each in the pool that `make_pools` gives it."""
    return _build_pool_table(
        events, _assign_pools(process, events, seed), (*ATTRIBUTES, "weight", "ww_mass")
    )


def read_weighted(path: PathLike) -> pd.DataFrame:
    """Read pools with the `weight_fb` of each event. Either pool stands for the whole process."""
    events, notes = read_frame(path), read_notes(path)
    weights = events.pop("weight").astype(float) if "weight" in events else np.ones(len(events))
    share = events.groupby("pool").pool.transform("size") / len(events)
    weight_fb = weights / weights.sum() * notes["selected_fb"] / share
    return events.assign(process=notes["process"], weight_fb=weight_fb)


def write_weighted(path: PathLike, events: pd.DataFrame) -> None:
    """Store events such that `read_weighted` gives them back."""
    weight = events.weight_fb * events.groupby("pool").pool.transform("size") / len(events)
    table = events.drop(columns=["process", "weight_fb"]).assign(weight=weight)
    write_table(path, table, {"process": events.process.iloc[0], "selected_fb": weight.sum()})


def read_data(path: PathLike) -> pd.DataFrame:
    """Read the observed events, which are in neither pool."""
    return read_frame(path)[list(ATTRIBUTES)].assign(process=DATA, pool="")
