"""The steps from files to features on the first events alone, to find faults before a long run.

A preview refuses only what the whole files would be refused for. So it does not mind if no event
is selected, and it doubts a unit only where most of the events do.
"""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import fastjet
import numpy as np
import pyarrow as pa

from lhc_anomaly.dijet.blocks import MEASUREMENTS, WHOLE_JETS, Block, list_block_tables
from lhc_anomaly.dijet.features import build_feature_table
from lhc_anomaly.dijet.measurements import wrap_builtin_measurement, write_measurement
from lhc_anomaly.dijet.selection import Selection, generate_selected_events
from lhc_anomaly.dijet.units import require_gev
from lhc_anomaly.readers.source import Source
from lhc_anomaly.runtime.imports import Code
from lhc_anomaly.samples import NO_BRANCH, Sample, merge_cut_flows
from lhc_anomaly.tables import write_table

SECONDS = 3  # after which only each sample's first file is opened
MOST_EVENTS, FEWEST_FOR_UNITS = 5000, 20  # of a file

FirstEvents = tuple[pa.Table, Counter[str]]  # those that are selected, and the cut flow


@dataclass
class Preview:
    """Remembers the files that it has opened, since many feature sets ask for the same ones."""

    energy_gev: float
    embedding: Mapping[str, Any] = field(default_factory=dict)
    _opened: dict[str, FirstEvents] = field(default_factory=dict)
    _start: float = field(default_factory=time.monotonic)

    def has_time(self) -> bool:
        return time.monotonic() - self._start < SECONDS

    def _first_events(self, source: Source, selection: Selection) -> FirstEvents:
        if (key := repr((source, selection))) not in self._opened:
            fastjet._swig.ClusterSequence.set_fastjet_banner_stream(None)
            flow: Counter[str] = Counter()
            self._opened[key] = (
                next(generate_selected_events(source, selection, flow))[:MOST_EVENTS],
                flow,
            )
        return self._opened[key]

    def _require_gev(self, name: str, source: Source, selection: Selection) -> None:
        """A wrong unit may be the very reason why nothing is selected."""
        table, _ = self._first_events(source, selection)
        if not len(table):
            no_cuts = Selection(selection.radius, trigger_gev=0, variable=selection.variable)
            table, _ = self._first_events(source, no_cuts)
        events = table.select([k for k in table.column_names if "particles" not in k]).to_pandas()
        if selection.variable not in events:
            return
        events = events[events[selection.variable] > 0]
        if len(events) >= FEWEST_FOR_UNITS:
            mass, jets = events[selection.variable].to_numpy(), ["jet1_mass", "jet2_mass"]
            jet_masses = events[jets].to_numpy() if set(jets) <= set(events) else None
            weight = np.ones(len(mass))
            require_gev(name, selection.variable, mass, weight, jet_masses, self.energy_gev, 0.5)

    def _features(
        self, name: str, parts: Sequence[FirstEvents], files: Sequence[str], blocks: Sequence[Block]
    ) -> Sample:
        has_constituents = any(len(own) and "particles1_pt" in own.column_names for own, _ in parts)
        stored = (
            [] if has_constituents else [k for k in list_block_tables(blocks) if k in MEASUREMENTS]
        )
        known = [b for b in blocks if b.table in ("jets", *stored) and b != WHOLE_JETS]
        known = [block for block in known if not block.modes]
        with TemporaryDirectory() as folder:
            tables = {
                table: [Path(folder, f"{table}{part}") for part in range(len(parts))]
                for table in ("jets", *stored)
            }
            for at, (events, flow) in enumerate(parts):
                notes = {"file": files[at], "cut_flow": flow, "generated": 0}
                write_table(jets := tables["jets"][at], events, notes)
                for table in stored:
                    options = self.embedding if table == "embedding" else {}
                    measure = wrap_builtin_measurement(
                        Code.of(MEASUREMENTS[table]).load(), table, **options
                    )
                    write_measurement(jets, tables[table][at], measure, table == "shapes")
            sample = build_feature_table(name, tables, known)
        if known != list(blocks):  # some are missing, so the others say nothing about the set
            sample.features.clear()
        return sample

    def sample(
        self, name: str, sources: Sequence[Source], selection: Selection, blocks: Sequence[Block]
    ) -> Sample | None:
        """Return the first selected events, if there are any, with the features that are stored."""
        parts: list[FirstEvents] = []
        for source in sources:
            if parts and not self.has_time():
                break
            parts.append(self._first_events(source, selection))
            self._require_gev(name, source, selection)
        if len(parts) < len(sources):  # a later file may have a trigger that these lack
            parts = [
                (events, Counter({k: n for k, n in flow.items() if not k.startswith(NO_BRANCH)}))
                for events, flow in parts
            ]
        files = [str(source.path) for source in sources]
        merge_cut_flows(name, {file: flow for file, (_, flow) in zip(files, parts, strict=False)})
        if not any(len(events) for events, _ in parts):
            return None
        return self._features(name, parts, files, blocks)
