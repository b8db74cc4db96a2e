"""What every reader returns, and the checks and limits that all formats share."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import awkward as ak
import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.kinematics import wrap_phi
from lhc_anomaly.runtime.arrays import Array, convert_to_float, parse_finite_numbers
from lhc_anomaly.tables import IDENTIFIERS, UNLABELLED, Columns

BATCH_EVENTS = 2048
BATCH_ROWS = 131_072  # of a table without lists
MAX_PARTICLES = 20_000  # in one event
MAX_ETA = 20.0
KINEMATICS = ("pt", "eta", "phi")
IS_MISSING = "_is_missing"  # the suffix of a column that marks where a format has no value


@dataclass
class Batch:
    """Consecutive events of one file: particles to cluster, finished jets, or columns alone."""

    start: int  # the entry number of the first, from 0
    size: int
    columns: Columns = field(default_factory=dict)  # one value an event, such as `label`
    particles: ak.Array | None = None  # lists of pt, eta, phi
    jets: ak.Array | None = None  # lists of pt, eta, phi, mass and more, in falling pT
    constituents: ak.Array | None = None  # of each of those jets
    entries: int | None = None  # in the whole file, where a master key can go with it
    generated: float = 1  # events for each one that the file kept
    jet_counts: Array | None = None  # up to 2, where a table's events may have fewer
    absent: tuple[str, ...] = ()  # triggers that the file lacks, whose columns say "did not fire"


class Generated(NamedTuple):
    """The events that a file stands for, before any skim."""

    events: float
    weight: float


def check_counts(counts: Array, start: int) -> None:
    """Refuse an event with more particles than any real one."""
    if (large := np.flatnonzero(counts > MAX_PARTICLES)).size:
        raise InputError(
            f"entry {start + large[0]} has {counts[large[0]]:,} particles; "
            f"the limit is {MAX_PARTICLES:,}"
        )


def build_checked_lists(
    columns: Mapping[str, Array], counts: Array, start: int, unbounded: Collection[str] = ()
) -> ak.Array:
    """Zip flat columns into one list an event. Drops padding (pt = 0) and refuses bad values.

    The `unbounded` columns may be infinite, since a cut may yet drop their event.
    """
    check_counts(counts, start)
    values = {name: np.asarray(column, np.float64) for name, column in columns.items()}
    faults = [
        (np.isnan(column) if name in unbounded else ~np.isfinite(column), f"NaN or infinite {name}")
        for name, column in values.items()
    ]
    real = values["pt"] > 0
    faults.append((values["pt"] < 0, "a negative pt (columns must be pt, eta, phi)"))
    faults.append((real & (np.abs(values["eta"]) > MAX_ETA), f"|eta| above {MAX_ETA:g}"))
    for fault, cause in faults:
        if fault.any():
            entry = start + np.searchsorted(np.cumsum(counts), fault.argmax(), side="right")
            raise InputError(f"entry {entry} has {cause}")
    values["phi"] = wrap_phi(values["phi"])
    lists = ak.unflatten(ak.zip(values), counts)
    return lists if real.all() else ak.to_packed(lists[ak.unflatten(real, counts)])


def parse_finite_column(name: str, values: Array, start: int) -> Array:
    """Return one finite number an event."""
    return parse_finite_numbers(values, lambda row: f"column {name}, entry {start + row}")


def parse_unbounded_column(name: str, values: Array, start: int) -> Array:
    """Return one number an event, which may be infinite since a cut may yet drop the event."""
    numbers = convert_to_float(values)
    parse_finite_column(name, np.where(np.isinf(numbers), 0, values), start)
    return numbers


def require_finite_pt(particles: ak.Array, entries: Array) -> None:
    """Refuse the first of these entries that has an infinite particle."""
    if (infinite := ak.to_numpy(ak.any(np.isinf(particles.pt), axis=1))).any():
        raise InputError(
            f"entry {entries[infinite.argmax()]} has a particle of infinite pt. "
            "A cut on the jets can drop it, such as jets.cuts: {pt: [null, 6500]}"
        )


def parse_labels(values: Array, start: int) -> Array:
    """Return truth labels, which must be 0 (background), 1 (signal) or -1 (unknown)."""
    values = parse_finite_column("label", values, start)
    if not (valid := np.isin(values, (0, 1, UNLABELLED))).all():
        at = valid.argmin()
        raise InputError(f"entry {start + at} has the label {values[at]:g}; expected 0 or 1")
    return values.astype(np.int8)


def flatten_lists(lists: Mapping[str, ak.Array]) -> tuple[Columns, Array]:
    """Flatten parallel lists, and count their entries an event.

    A particle without a `pt` is absent, and becomes padding. Other missing values become NaN.
    """
    counts = [ak.to_numpy(ak.fill_none(ak.num(column), 0)) for column in lists.values()]
    if any((other != counts[0]).any() for other in counts[1:]):
        raise InputError(f"the lists {', '.join(lists)} differ in length")
    flat = {name: ak.to_numpy(ak.flatten(column)) for name, column in lists.items()}
    if text := [name for name, values in flat.items() if values.dtype.kind not in "biuf"]:
        raise InputError(f"the list {text[0]} does not hold numbers")
    if any(np.ma.is_masked(values) for values in flat.values()):
        absent = np.ma.getmaskarray(flat["pt"])
        flat = {k: np.where(absent, 0, np.ma.filled(v * 1.0, np.nan)) for k, v in flat.items()}
    return {name: np.asarray(values) for name, values in flat.items()}, counts[0]


def validate_particle_lists(lists: Any, what: str) -> ak.Array:
    """Check a caller's lists of `pt`, `eta` and `phi`, and drop padding and masked particles."""
    lists = ak.Array(lists)
    if not lists.fields and ak.count(lists, axis=None) == 0:
        return build_checked_lists(
            dict.fromkeys(KINEMATICS, np.empty(0)), np.zeros(len(lists), int), 0
        )
    if not all(name in lists.fields and lists[name].ndim == 2 for name in KINEMATICS):
        raise InputError(f"{what} must be lists of pt, eta and phi, not {lists.type}")
    columns, counts = flatten_lists({name: lists[name] for name in KINEMATICS})
    checked = build_checked_lists(columns, counts, 0)
    for name in lists.fields:
        if name not in KINEMATICS and lists[name].ndim == 2:
            kept = ak.flatten(lists[name])[columns["pt"] > 0]
            checked[name] = ak.unflatten(kept, ak.num(checked))
    return checked


def sort_by_pt(objects: ak.Array) -> ak.Array:
    """Sort each event's objects."""
    return objects[ak.argsort(objects.pt, ascending=False)]


def require_event_columns(names: Collection[str]) -> None:
    """Refuse a key of `columns` that an analysis of jets, leptons and MET would ignore."""
    if unused := set(names) - {"weight", *IDENTIFIERS}:
        raise InputError(
            f"columns.{min(unused)} has no effect on jets, leptons and MET. Their columns are "
            f"the file's collections, weight, {', '.join(IDENTIFIERS)}"
        )


def assemble_events(
    jets: ak.Array, leptons: ak.Array, met: Array, met_phi: Array, weight: Array, **more: Array
) -> ak.Array:
    """Assemble events, with jets and leptons in falling pT."""
    jets["mass"] = np.maximum(jets.mass, 0.0)  # Delphes writes -sqrt(-m^2) after rounding
    met_phi = wrap_phi(parse_finite_column("MET phi", met_phi, 0))
    return ak.Array(
        {
            "jets": sort_by_pt(jets),
            "leptons": sort_by_pt(leptons),
            "met": ak.zip({"pt": parse_finite_column("MET", met, 0), "phi": met_phi}),
            "weight": weight,
            **more,
        }
    )


def build_empty_events() -> ak.Array:
    """Return zero events."""
    nothing = np.empty(0)
    jets, leptons = (
        build_checked_lists(dict.fromkeys((*KINEMATICS, *names), nothing), np.empty(0, int), 0)
        for names in (("mass", "btag"), ("charge", "flavour"))
    )
    return assemble_events(jets, leptons, nothing, nothing, nothing)
