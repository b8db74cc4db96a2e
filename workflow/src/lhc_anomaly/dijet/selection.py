"""From an event file to the table of selected dijet events, with its cut flow."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import awkward as ak
import numpy as np
import pyarrow as pa

from lhc_anomaly.dijet.pairing import Dijets, build_dijets
from lhc_anomaly.dijet.spectra import build_histogram_rows, build_spectrum_events
from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.event_quality import apply_quality_cuts
from lhc_anomaly.readers.events import (
    IS_MISSING,
    KINEMATICS,
    Batch,
    Generated,
    require_finite_pt,
    validate_particle_lists,
)
from lhc_anomaly.readers.files import read_event_batches
from lhc_anomaly.readers.histograms import find_bins, require_bin_names
from lhc_anomaly.readers.names import JETS, describe_alternatives, find_columns, find_vertex_column
from lhc_anomaly.readers.source import Source, attach_path_to_errors
from lhc_anomaly.runtime.arrays import Array, require_finite_float32
from lhc_anomaly.samples import NO_BRANCH, apply_cuts
from lhc_anomaly.tables import BACKGROUND, UNLABELLED, Columns

Limits = tuple[float | None, float | None]
HUGE = 1e38  # stands for an infinite value, which a cut can judge


@dataclass(frozen=True)
class Selection:
    """Which events are kept, and which of their two leading jets is jet 1."""

    radius: float = 1.0
    trigger_gev: float = 1200.0
    mjj_gev: tuple[float, float] | None = None
    order: str = "mass"  # jet 1 is the lighter; with "pt", the leading
    max_eta: float | None = None
    delta_eta: Limits | None = None
    cuts: Mapping[str, Limits] = field(default_factory=dict)
    variable: str = "mjj"  # any other mass gets no jet trigger, and leaves the jets' order alone
    triggers: Sequence[str] = ()  # of which any must have fired
    id: str | None = None  # CMS's working point, which both jets must pass
    control_cuts: Mapping[str, Limits] = field(default_factory=dict)  # of a blinded run

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that it asks of a file, beyond the jets' momenta."""
        return *self.cuts, *self.control_cuts, *self.triggers, *([f"{self.id}_id"] * bool(self.id))

    @property
    def is_dijet(self) -> bool:
        """Whether the mass is that of the two jets."""
        return self.variable == "mjj"


def _mark_swapped_jets(columns: Columns, selection: Selection) -> Array:
    """Mark the events whose jets must change places."""
    order = selection.order
    if not selection.is_dijet or any(jet + order not in columns for jet in JETS):
        return np.zeros(len(columns["entry"]), bool)
    first, second = (columns[jet + order] for jet in JETS)
    return first > second if order == "mass" else first < second


def _swap_jet_columns(columns: Columns, swapped: Array) -> Columns:
    partner = {a + name[5:]: b + name[5:] for name in columns for a, b in (JETS, JETS[::-1])}
    return {
        name: np.where(swapped, columns[partner[name]], values)
        if partner.get(name) in columns
        else values
        for name, values in columns.items()
    }


def _generate_cuts(
    columns: Columns,
    selection: Selection,
    alive: Array,
    absent: Collection[str],
    source: Source,
) -> Iterator[tuple[str, Array]]:
    """Yield each step's name in the cut flow, and the events that pass it."""

    def within(name: str, limits: Limits) -> Array:
        if not (names := find_columns(name, columns)):
            raise InputError(
                f"no column {name!r} to cut on; {describe_alternatives(name, columns)}"
            )
        low, high = (
            end if limit is None else limit
            for limit, end in zip(limits, (-np.inf, np.inf), strict=True)
        )
        for key in names:
            rows = alive & (columns.get(key + IS_MISSING, 0) == 0)  # a missing value fails the cut
            require_finite_float32(
                key, columns[key][rows].clip(-HUGE, HUGE), columns["entry"][rows]
            )
        return np.all([(columns[key] >= low) & (columns[key] <= high) for key in names], axis=0)

    # The region comes first, so that a blinded run counts nothing in its signal region.
    for name, limits in selection.control_cuts.items():
        yield "outside_control_region", within(name, limits)
    if selection.delta_eta:
        yield "outside_delta_eta", within("delta_eta", selection.delta_eta)
    yield from apply_quality_cuts(columns, source, absent)
    if selection.triggers:
        fired = [within(name, (1, None)) for name in selection.triggers]
        yield "failed_triggers", np.any(fired, axis=0)
        yield from ((NO_BRANCH + name, alive) for name in selection.triggers if name in absent)
    if selection.id:
        if not find_columns(name := f"{selection.id}_id", columns):
            raise InputError(f"jets.id needs NanoAOD's jets, or a table with both jets' {name}")
        yield "failed_jet_id", within(name, (1, None))
    if selection.is_dijet:
        pts = [columns[f"{jet}pt"] for jet in JETS if f"{jet}pt" in columns]
        yield "below_trigger", np.max(pts, axis=0) > selection.trigger_gev if pts else alive
    if selection.max_eta:
        yield "outside_eta", within("eta", (-selection.max_eta, selection.max_eta))
    for name, limits in selection.cuts.items():
        yield f"{NO_BRANCH if name in absent else 'failed_'}{name}", within(name, limits)
    if selection.is_dijet:
        low, high = selection.mjj_gev or (-np.inf, np.inf)
        mjj = columns["mjj"].clip(-HUGE, HUGE)
        yield "outside_mjj_range", (mjj > low) & (mjj < high)


def _require_finite(columns: Columns, selection: Selection, kept: Array) -> None:
    """Refuse an infinite value that the selection used, in an event that no cut dropped."""
    entries = columns["entry"][kept]
    used = [selection.variable, *selection.cuts, *(["pt"] if selection.is_dijet else [])]
    for name in [key for each in used for key in find_columns(each, columns)]:
        require_finite_float32(name, columns[name][kept], entries)


def _convert_histogram(
    bins: Columns, start: int, selection: Selection, flow: Counter[str], source: Source
) -> pa.Table:
    """Pass a histogram on. Its cut flow counts the events in its bins."""
    if selection.mjj_gev:
        raise InputError("is a histogram, but the dijet benchmark needs events")
    is_cut = selection.columns or selection.max_eta or selection.delta_eta
    if is_cut or source.golden_json or source.triggers:
        raise InputError(
            "is a histogram, which can be neither cut nor blinded. Leave the cuts under `jets`, "
            "golden_json, triggers and search.blind unset"
        )
    if source.ignore_weights:
        raise InputError("is a histogram, whose weights cannot be undone: unset ignore_weights")
    require_bin_names(source.columns)
    rows = build_histogram_rows(bins, start)
    total = float(rows["events"].sum())
    flow.update(dict.fromkeys(("events", "selected"), int(total) if total.is_integer() else total))
    return pa.table(rows)


def _build_candidates(batch: Batch, selection: Selection) -> Dijets:
    if selection.is_dijet:
        return build_dijets(batch, selection.radius)
    return build_spectrum_events(selection.variable, batch)


def _apply_selection(
    batch: Batch, selection: Selection, flow: Counter[str], source: Source
) -> pa.Table:
    dijets = _build_candidates(batch, selection)
    entry = batch.start + np.flatnonzero(dijets.jet_counts == 2)
    columns: Columns = {"entry": entry, "label": np.full(len(entry), UNLABELLED, np.int8)}
    columns |= {"weight": np.ones(len(entry))} | dijets.columns | {"entry": entry}
    if all(f"{jet}eta" in columns for jet in JETS):
        columns["delta_eta"] = abs(columns["jet1_eta"] - columns["jet2_eta"])
    if vertices := find_vertex_column(columns):
        columns["n_vertices"] = columns[vertices]
    swapped = _mark_swapped_jets(columns, selection)
    columns = _swap_jet_columns(columns, swapped)

    no_jets, one_jet, _ = np.bincount(dijets.jet_counts, minlength=3).tolist()
    flow["events"] += batch.size
    if selection.is_dijet:
        flow.update(no_jets=no_jets, one_jet=one_jet)
    alive = np.ones(len(entry), bool)
    apply_cuts(_generate_cuts(columns, selection, alive, batch.absent, source), alive, flow)
    if batch.constituents is not None:  # NanoAOD 15 stores none beyond the tracker
        passes = ak.to_numpy(ak.all(ak.num(dijets.constituents, axis=2) > 0, axis=1))
        apply_cuts([("no_constituents", passes)], alive, flow)
    kept = np.flatnonzero(alive)
    _require_finite(columns, selection, kept)
    flow["selected"] += len(kept)

    table = {name: values[kept] for name, values in columns.items()}
    if dijets.constituents is not None:
        for number, slot in enumerate((swapped[kept], ~swapped[kept]), start=1):
            members = ak.flatten(dijets.constituents)[2 * kept + slot]
            require_finite_pt(members, entry[kept])
            table |= {
                f"particles{number}_{k}": convert_to_float32_lists(members[k]) for k in KINEMATICS
            }
    return pa.table(table)


def convert_to_float32_lists(lists: ak.Array) -> pa.Array:
    """Convert lists of numbers to an Arrow column of single precision."""
    offsets = np.r_[0, np.cumsum(ak.to_numpy(ak.num(lists)))].astype(np.int32)
    return pa.ListArray.from_arrays(offsets, ak.to_numpy(ak.flatten(lists)).astype(np.float32))


def generate_selected_events(
    source: Source, selection: Selection, flow: Counter[str], made: list[Generated] | None = None
) -> Iterator[pa.Table]:
    """Yield the selected events batch by batch, at least one table, and count all in `flow`.

    `made` collects the events that were generated for those that are not labelled as background.
    """
    wanted = *source.wanted, *selection.columns
    source = replace(source, wanted=wanted, variable=selection.variable)
    for batch in read_event_batches(source):
        if not batch.size:
            continue
        with attach_path_to_errors(source.path):
            is_table = batch.jets is None and batch.particles is None
            if is_table and (bins := find_bins(batch.columns, batch.start)):
                table = _convert_histogram(bins, batch.start, selection, flow, source)
                events = weight = float(table["events"].to_numpy().sum())
            else:
                table = _apply_selection(batch, selection, flow, source)
                labels = batch.columns.get("label", np.full(batch.size, UNLABELLED))
                weights = batch.columns.get("weight", np.ones(batch.size))[labels != BACKGROUND]
                events, weight = len(weights), float(weights.sum())
        if made is not None:
            made.append(Generated(batch.generated * events, batch.generated * weight))
        yield table
    if "events" not in flow:
        nothing = Batch(0, 0, particles=validate_particle_lists([], ""))
        plain = replace(selection, cuts={}, control_cuts={}, triggers=(), id=None, variable="mjj")
        yield _apply_selection(nothing, plain, flow, Source(source.path))
