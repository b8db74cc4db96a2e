"""Where a sample's selected events came from, and what became of the others."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.files import PathLike
from lhc_anomaly.samples import BINS, Sample, merge_cut_flows
from lhc_anomaly.tables import (
    BACKGROUND,
    Columns,
    read_column_names,
    read_columns,
    read_notes,
    read_row_count,
)

LISTS = re.compile("particles[12]_")


def _list_flat_columns(parts: Sequence[PathLike]) -> list[str]:
    """List the columns without lists that all the parts have."""
    names = [read_column_names(path) for path in parts]
    return [n for n in names[0] if all(n in other for other in names) and not LISTS.match(n)]


def _require_one_kind(name: str, parts: Sequence[PathLike]) -> None:
    files = {set(BINS) <= set(read_column_names(path)): read_notes(path)["file"] for path in parts}
    if len(files) > 1:
        raise InputError(
            f"sample {name!r} mixes a histogram ({files[True]}) with events ({files[False]}). "
            "Give it files of one kind"
        )


def _count_generated_events(notes: Sequence[Mapping[str, Any]], columns: Columns) -> float:
    """Count the generated events such that selected over generated is the weighted acceptance."""
    weights = columns["weight"][columns["label"] != BACKGROUND]
    counted = [own for own in notes if own["generated"]]
    if counted and all("generated_weight" in own for own in counted) and weights.sum() > 0:
        return sum(own["generated_weight"] for own in counted) / float(weights.mean(dtype=float))
    return sum(own["generated"] for own in counted)


def read_sample(name: str, jets: Sequence[PathLike]) -> Sample:
    """Read all flat columns of a sample's `jets/` tables. It must have selected events."""
    flows: dict[str, Counter[str]] = {}
    parts, all_notes = [], [read_notes(path) for path in jets]
    for path, notes in zip(jets, all_notes, strict=True):
        flows.setdefault(notes["file"], Counter()).update(notes["cut_flow"])
        if read_row_count(path):
            parts.append((path, len(flows) - 1))
    sample = Sample(name, {}, merge_cut_flows(name, flows))
    sample.require_events()
    _require_one_kind(name, [path for path, _ in parts])
    sample.columns["file"] = np.concatenate(
        [np.full(read_row_count(p), k, np.int32) for p, k in parts]
    )
    for column in _list_flat_columns([path for path, _ in parts]):
        if column != "file":
            values = [read_columns(path, [column])[column] for path, _ in parts]
            sample.columns[column] = np.concatenate(values)
    return replace(sample, generated=_count_generated_events(all_notes, sample.columns))


def read_samples(inputs: Mapping[str, Sequence[PathLike]]) -> dict[str, Sample]:
    """Read each sample among inputs that are named `<sample>/jets`."""
    jets = {
        key.split("/")[0]: list(parts) for key, parts in inputs.items() if key.endswith("/jets")
    }
    return {name: read_sample(name, parts) for name, parts in jets.items()}
