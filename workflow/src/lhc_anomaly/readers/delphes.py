"""Delphes ROOT files. Only named leaves are read: whole branches trip uproot on `fBits`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import awkward as ak
import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.events import (
    BATCH_EVENTS,
    Batch,
    assemble_events,
    build_checked_lists,
    check_counts,
    flatten_lists,
    require_event_columns,
)
from lhc_anomaly.readers.names import ELEMENT, describe_alternatives, format_names
from lhc_anomaly.readers.root import open_root_file
from lhc_anomaly.readers.source import Source
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.files import PathLike
from lhc_anomaly.tables import Columns

LEPTONS = {"Electron": 11, "Muon": 13}
TOWERS = ("EFlowPhoton", "EFlowNeutralHadron")
COLLECTIONS = ("EFlowTrack", *TOWERS, "Jet", *LEPTONS, "MissingET", "Event", "Particle")
W_BOSON = 24


def recognises_file(path: PathLike) -> bool:
    """Look for the tree."""
    with open_root_file(path) as file:
        return "Delphes" in file


def _require_collections(tree: Any, source: Source, collections: Iterable[str]) -> None:
    leaves = tree.keys(full_paths=False)
    present = dict.fromkeys(leaf.partition(".")[0] for leaf in leaves if "." in leaf)
    required = [
        *map(source.collection, collections),
        *source.split_columns(COLLECTIONS)[0].values(),
    ]
    if missing := [name for name in dict.fromkeys(required) if name not in present]:
        raise InputError(
            f"missing branch {', '.join(missing)}; found {format_names(present)}. "
            "Give other names under `columns`, such as {Jet: KTjet}"
        )


@dataclass(frozen=True)
class Entries:
    """A range of the tree, whose collections go by Delphes' usual names."""

    tree: Any
    source: Source
    start: int
    stop: int

    def has(self, collection: str, leaf: str) -> bool:
        return f"{self.source.collection(collection)}.{leaf}" in self.tree

    def leaf(self, collection: str, leaf: str) -> ak.Array:
        name = f"{self.source.collection(collection)}.{leaf}"
        if name not in self.tree:
            raise InputError(f"missing branch {name}")
        return self.tree[name].array(entry_start=self.start, entry_stop=self.stop)

    def lists(self, collection: str, **leaves: str) -> ak.Array:
        if (size := f"{self.source.collection(collection)}_size") in self.tree:
            sizes = self.tree[size].array(entry_start=self.start, entry_stop=self.stop)
            check_counts(ak.to_numpy(sizes), self.start)
        leaves = {"pt": "PT", "eta": "Eta", "phi": "Phi"} | leaves
        lists = {name: self.leaf(collection, leaf) for name, leaf in leaves.items()}
        return build_checked_lists(*flatten_lists(lists), self.start)

    def first(self, collection: str, leaf: str, default: float) -> Array:
        return ak.to_numpy(ak.fill_none(ak.firsts(self.leaf(collection, leaf)), default))

    def read_event_columns(self, branches: Mapping[str, str]) -> Columns:
        """Read the weight, and `branches` such as `Event.Scale` or `Weight.Weight[3]`."""
        nominal = self.first("Event", "Weight", 1.0) if self.has("Event", "Weight") else None
        columns = {"weight": np.ones(self.stop - self.start) if nominal is None else nominal}
        for ours, theirs in branches.items():
            name, index = match.groups() if (match := ELEMENT.fullmatch(theirs)) else (theirs, None)
            if "." not in name or name not in self.tree:
                leaves = [k for k in self.tree.keys(full_paths=False) if "." in k]
                raise InputError(
                    f"no branch {name} to read as {ours}; {describe_alternatives(name, leaves)}"
                )
            values = self.tree[name].array(entry_start=self.start, entry_stop=self.stop)
            if index is None and ak.any(ak.num(values) > 1):
                raise InputError(f'the branch {name} holds a list. Name one element: "{name}[0]"')
            element = ak.pad_none(values, int(index or 0) + 1)[:, int(index or 0)]
            columns[ours] = ak.to_numpy(ak.fill_none(element, np.nan))
        return columns

    def ww_mass(self) -> Array:
        """Return the mass of the first generated W+ and W-, or NaN for an event without them."""
        code, total = self.leaf("Particle", "PID"), []
        for leaf in ("E", "Px", "Py", "Pz"):
            values = ak.values_astype(self.leaf("Particle", leaf), np.float64)
            pair = ak.firsts(values[code == W_BOSON]) + ak.firsts(values[code == -W_BOSON])
            total.append(ak.to_numpy(ak.fill_none(pair, np.nan)))
        return np.sqrt(total[0] ** 2 - np.square(total[1:]).sum(axis=0))

    def tracks(self) -> ak.Array:
        """Leave out those that Delphes marked as pile-up."""
        if not self.has("EFlowTrack", "IsRecoPU"):
            return self.lists("EFlowTrack")
        tracks = self.lists("EFlowTrack", pile_up="IsRecoPU")
        return ak.without_field(tracks[tracks.pile_up == 0], "pile_up")

    def towers(self) -> ak.Array:
        return ak.concatenate([self.lists(name, pt="ET") for name in TOWERS], axis=1)


def read_neutral_particles(source: Source) -> ak.Array:
    """Read the particle-flow objects that have no track."""
    with open_root_file(source.path) as file:
        return Entries(file["Delphes"], source, 0, file["Delphes"].num_entries).towers()


def read_batches(source: Source) -> Iterator[Batch]:
    """Stream the particle-flow objects."""
    with open_root_file(source.path) as file:
        if (tree := file["Delphes"]).num_entries:
            _require_collections(tree, source, ("EFlowTrack", *TOWERS))
        branches = {k: k for k in source.wanted if "." in k} | source.split_columns(COLLECTIONS)[1]
        for start, stop in source.ranges(tree.num_entries, BATCH_EVENTS):
            entries = Entries(tree, source, start, stop)
            particles = ak.to_packed(ak.concatenate([entries.tracks(), entries.towers()], axis=1))
            check_counts(ak.to_numpy(ak.num(particles)), start)
            yield Batch(start, stop - start, entries.read_event_columns(branches), particles)


def read_objects(source: Source) -> ak.Array:
    """Read jets, leptons and MET. Tau-tagged jets are dropped, as `root2lhco` drops them."""
    with open_root_file(source.path) as file:
        _require_collections(tree := file["Delphes"], source, ("Jet", *LEPTONS, "MissingET"))
        require_event_columns(branches := source.split_columns(COLLECTIONS)[1])
        entries = Entries(tree, source, 0, source.stop(tree.num_entries))
        jets = entries.lists("Jet", mass="Mass", btag="BTag", tau="TauTag")
        leptons = [
            ak.with_field(entries.lists(name, charge="Charge"), float(code), "flavour")
            for name, code in LEPTONS.items()
        ]
        has_mass = "ww_mass" in source.wanted and entries.has("Particle", "PID")
        return assemble_events(
            ak.without_field(jets[jets.tau == 0], "tau"),
            ak.concatenate(leptons, axis=1),
            entries.first("MissingET", "MET", 0.0),
            entries.first("MissingET", "Phi", 0.0),
            **entries.read_event_columns(branches),
            **({"ww_mass": entries.ww_mass()} if has_mass else {}),
        )
