"""Models of the background that stand in for A1. They never touch B1."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import awkward as ak
import numpy as np
import pandas as pd
import pyarrow as pa

from lhc_anomaly.analyses.benchmark.exchange import build_export_table, read_plain, require_columns
from lhc_anomaly.analyses.benchmark.tasks import Events, Rows, generate_feature_sets
from lhc_anomaly.dijet import particles
from lhc_anomaly.dijet.blocks import Block
from lhc_anomaly.dijet.constituents import Constituents
from lhc_anomaly.dijet.features import Tables
from lhc_anomaly.dijet.pca import Modes
from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.events import KINEMATICS
from lhc_anomaly.runtime.arrays import Array, parse_finite_numbers
from lhc_anomaly.samples import Sample
from lhc_anomaly.tables import SIGNAL, read_columns


class Template(NamedTuple):
    """A user's table, as it came."""

    table: Any
    place: str  # for messages

    def _numbers(self, frame: pd.DataFrame, name: str) -> Array:
        values = frame[name].to_numpy()
        return parse_finite_numbers(values, lambda row: f"{self.place}, row {row}, column {name}")

    def _jets(self, frame: pd.DataFrame) -> ak.Array:
        columns: dict[str, Any] = {}
        for jet in (1, 2):
            names = [f"jet{jet}_{name}" for name in particles.OF_JETS]
            columns |= {name: self._numbers(frame, name) for name in names}
            try:
                lists = {k: pa.array(frame[f"particles{jet}_{k}"]) for k in KINEMATICS}
                own = Constituents.from_awkward(ak.from_arrow(pa.table(lists)))
            except ValueError as error:
                raise InputError(f"{self.place}, particles{jet}: {error}") from None
            for name in KINEMATICS:
                values = pa.ListArray.from_arrays(own.offsets, getattr(own, name))
                columns[f"particles{jet}_{name}"] = values
        return particles.convert_table_to_jets(pa.table(columns))

    def checked(self, like: Events) -> tuple[Events, Array | None]:
        """Return its events with the features of `like`, and their weights if it has any."""
        frame = self.table.to_pandas() if hasattr(self.table, "to_pandas") else self.table
        if not isinstance(frame, pd.DataFrame | Mapping):
            raise InputError(f"{self.place}: must be a data frame, not {type(frame).__name__}")
        try:
            frame = pd.DataFrame(frame)
        except ValueError as error:
            raise InputError(f"{self.place}: {error}") from None
        is_flat = isinstance(like, pd.DataFrame)
        require_columns(frame, list(like if is_flat else particles.COLUMNS), self.place)
        if len(frame) < 2:
            raise InputError(f"{self.place}: has {len(frame)} events, too few to train on")
        weight = self._numbers(frame, "weight") if "weight" in frame else None
        if weight is not None and weight.min() <= 0:
            raise InputError(f"{self.place}, row {weight.argmin()}: weights must be above 0")
        if not is_flat:
            return self._jets(frame), weight
        return pd.DataFrame({k: self._numbers(frame, k) for k in like}, dtype=np.float32), weight


def from_files(paths: Sequence[str]) -> Iterator[Template]:
    """Yield each ensemble's table."""
    return (Template(read_plain(path), path) for path in paths)


def from_sample(
    sample: Sample, tables: Tables, blocks: Sequence[Block], fits: Sequence[Modes | None]
) -> Iterator[Template]:
    """Yield the selected events of a sample, but for those labelled as signal."""
    rows = np.flatnonzero(sample.columns["label"] != SIGNAL)
    about = pd.DataFrame({"weight": sample.columns["weight"][rows]})
    wanted = [{"a1": [(sample.name, rows)]}] * len(fits)
    for events in generate_feature_sets({sample.name: tables}, wanted, blocks, fits):
        yield Template(build_export_table(about, events["a1"], 0), f"sample {sample.name!r}")


def read_masses(tables: Mapping[str, Tables], rows: Rows) -> Array:
    """Read the mJJ of a set's events."""
    parts = [read_columns(tables[name]["jets"], ["mjj"])["mjj"][at] for name, at in rows]
    return np.concatenate(parts)


def from_function(
    function: Callable[[pd.DataFrame, Array, int], Any],
    tables: Mapping[str, Tables],
    sidebands: Sequence[Rows],
    data_mjj: Sequence[Array],
    blocks: Sequence[Block],
    fits: Sequence[Modes | None],
    seeds: Sequence[int],
) -> Iterator[Template]:
    """Call a user's function with each ensemble's sidebands, the masses in its A2, and a seed."""
    each = generate_feature_sets(tables, [{"sidebands": rows} for rows in sidebands], blocks, fits)
    for events, rows, mjj, seed in zip(each, sidebands, data_mjj, seeds, strict=True):
        about = pd.DataFrame({"mjj": read_masses(tables, rows)})
        frame = build_export_table(about, events["sidebands"], seed).to_pandas()
        name = getattr(function, "__name__", "the function")
        yield Template(function(frame, np.sort(mjj), seed), f"the result of {name}")
