"""A sample's selected events, each with the file and the entry that it came from."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.arrays import Array, require_equal_weights
from lhc_anomaly.runtime.files import PathLike
from lhc_anomaly.tables import (
    BACKGROUND,
    IDENTIFIERS,
    Columns,
    read_columns,
    read_notes,
    write_table,
)

BOOKKEEPING = ("file", "entry", "label", "weight", "ww_mass", *IDENTIFIERS)
NO_BRANCH = "no_branch_"  # in a cut flow: the file lacks this trigger, so it did not fire
BINS = ("low", "high", "events")  # a table with these columns is a histogram


def apply_cuts(steps: Iterable[tuple[str, Array]], is_selected: Array, flow: Counter[str]) -> None:
    """Clear `is_selected` in place, and count each event in `flow` at the first step it fails."""
    for step, passes in steps:
        flow[step] += int((is_selected & ~passes).sum())
        is_selected &= passes


def merge_cut_flows(name: str, flows: Mapping[str, Counter[str]]) -> list[dict[str, Any]]:
    """Give every file the same steps. A trigger must be in at least one of them."""
    read = [flow for flow in flows.values() if flow["events"]]
    steps = dict.fromkeys(step for flow in (*read, *flows.values()) for step in flow)
    for step in steps:
        if step.startswith(NO_BRANCH) and all(step in flow for flow in read):
            raise InputError(
                f"no file of sample {name!r} ({next(iter(flows))}) has the trigger "
                f"{step.removeprefix(NO_BRANCH)}, which a setting names"
            )
    order = sorted(steps, key=lambda step: step == "selected")
    return [{"file": file} | {step: flow[step] for step in order} for file, flow in flows.items()]


@dataclass(frozen=True)
class Sample:
    """The column `file` is a position in `cut_flow`, which has one line for each file."""

    name: str
    columns: Columns
    cut_flow: list[dict[str, Any]]
    generated: float = 0  # events not labelled as background, or their weight, before any selection
    features: list[str] = field(default_factory=list)  # the columns that an analysis learns from

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """Read what `write` stored."""
        notes = read_notes(path)
        columns = read_columns(path)
        return cls(
            notes["sample"], columns, *(notes[k] for k in ("cut_flow", "generated", "features"))
        )

    def write(self, path: PathLike) -> None:
        """Store the events as one table."""
        notes = {"sample": self.name, "cut_flow": self.cut_flow, "features": self.features}
        write_table(path, self.columns, notes | {"generated": self.generated}, compression="none")

    def __len__(self) -> int:
        return len(self.columns["entry"])

    @property
    def is_histogram(self) -> bool:
        """Whether the rows are bins and not events."""
        return all(name in self.columns for name in BINS)

    @property
    def acceptance(self) -> float:
        """The selected share of the generated weight. `generated` is in mean selected weights."""
        selected = self.columns["events"].sum() if self.is_histogram else len(self)
        return float(selected / self.generated)

    def skimmed_from(self, events: int | None, weight: float | None) -> Self:
        """Take the user's word for what was generated: a number of events, or their weight."""
        weights = self.without(BACKGROUND).columns["weight"]
        if events and len(np.unique(weights)) > 1:
            raise InputError(
                f"sample {self.name!r} is weighted, so generated_events does not give its "
                "acceptance. Give the sum of all generated weights as generated_weight"
            )
        if weight and weights.sum() > 0:
            return replace(self, generated=weight / weights.mean(dtype=float))
        return replace(self, generated=events or self.generated)

    def take(self, rows: Array) -> Self:
        """Keep some events."""
        return replace(self, columns={name: values[rows] for name, values in self.columns.items()})

    def drop_rows(self, is_dropped: Array, step: str) -> Self:
        """Leave out the marked events, and count them under `step` in each file's cut flow."""
        counts = np.bincount(self.columns["file"][is_dropped], minlength=len(self.cut_flow))
        cut_flow = [
            {name: count for name, count in flow.items() if name != "selected"}
            | {step: dropped, "selected": flow["selected"] - dropped}
            for flow, dropped in zip(self.cut_flow, counts.tolist(), strict=True)
        ]
        return replace(self.take(~is_dropped), cut_flow=cut_flow)

    def without(self, label: int) -> Self:
        """Leave out the events with a truth label."""
        return self.take(self.columns["label"] != label)

    def place(self, row: int) -> str:
        """Say where an event came from."""
        file = self.cut_flow[self.columns["file"][row]]["file"]
        return f"entry {self.columns['entry'][row]} of {file} (sample {self.name!r})"

    def origins(self, rows: Array | slice) -> pd.DataFrame:
        """List events by file name and entry, and by their own numbers if the files have any."""
        files = np.array([flow["file"] for flow in self.cut_flow], object)
        names = [name for name in ("entry", *IDENTIFIERS) if name in self.columns]
        numbers = {name: self.columns[name][rows] for name in names}
        return pd.DataFrame({"file": files[self.columns["file"][rows]], **numbers})

    def require_events(self) -> None:
        """Refuse a sample from which nothing was selected, and say where its events went."""
        total: Counter[str] = Counter()
        for flow in self.cut_flow:
            total.update({step: count for step, count in flow.items() if step != "file"})
        if total["selected"]:
            return
        files = ", ".join(flow["file"] for flow in self.cut_flow[:3])
        if not (events := total.pop("events", 0)):
            raise InputError(f"sample {self.name!r} has no events: there are none in {files}")
        lost = ", ".join(f"{step} {count:,}" for step, count in total.items() if count)
        raise InputError(
            f"no events of sample {self.name!r} ({files}) are selected. Of {events:,}: {lost}. "
            "See the settings under `jets`; momenta must be in GeV"
        )

    def require_equal_weights(self, method: str) -> None:
        """Refuse event weights that a method would have to ignore."""
        require_equal_weights(self.columns["weight"], f"sample {self.name!r}", method)
