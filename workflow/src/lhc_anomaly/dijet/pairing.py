"""From a batch of any format to one row for each event with two jets, the leading jet first."""

from typing import NamedTuple

import awkward as ak
import numpy as np

from lhc_anomaly.dijet.clustering import cluster_leading_jets
from lhc_anomaly.errors import InputError
from lhc_anomaly.kinematics import (
    COMPONENTS,
    compute_four_momentum,
    compute_invariant_mass,
    compute_pt_eta_phi,
)
from lhc_anomaly.readers.events import KINEMATICS, Batch, parse_unbounded_column
from lhc_anomaly.readers.names import JETS, describe_alternatives
from lhc_anomaly.runtime.arrays import Array, convert_to_float
from lhc_anomaly.tables import IDENTIFIERS, Columns


class Dijets(NamedTuple):
    """The events of a batch that have two jets."""

    jet_counts: Array  # of every event in the batch, up to 2
    columns: Columns
    constituents: ak.Array | None  # for each event, two lists


def convert_stored_column(name: str, values: Array) -> Array:
    """Keep a column as numbers. Anything else in it becomes NaN, and is refused if it is used."""
    if name in IDENTIFIERS:
        whole = (
            values if values.dtype.kind in "iu" else np.nan_to_num(convert_to_float(values), nan=-1)
        )
        return whole.astype(np.int64)
    return values if name == "label" or values.dtype == np.float32 else convert_to_float(values)


def _compute_pair_mass(total: Array) -> Array:
    """An infinite jet gives an infinite mass, which a cut may yet drop."""
    return np.where(np.isfinite(total).all(axis=0), compute_invariant_mass(total), np.inf)


def _add_derived_columns(columns: Columns, start: int) -> Columns:
    """Derive what a table leaves out but implies: directions, mJJ and ratios of taus."""

    def checked(jet: str, *names: str) -> list[Array]:
        return [parse_unbounded_column(jet + name, columns[jet + name], start) for name in names]

    def has(*names: str) -> bool:
        return all(jet + name in columns for jet in JETS for name in names)

    if has("px", "py", "pz") and not has(*KINEMATICS):
        for jet in JETS:
            columns |= {
                jet + k: v for k, v in compute_pt_eta_phi(*checked(jet, "px", "py", "pz")).items()
            }
    if "mjj" not in columns:
        if not has(*KINEMATICS, "mass"):
            raise InputError(
                "has neither particles (lists of pt, eta and phi) nor the column mjj, nor both "
                f"jets' momenta and masses; {describe_alternatives('mjj', columns)}. "
                "Map its names with `columns`, or name another mass in search.variable"
            )
        first, second = (compute_four_momentum(*checked(jet, *KINEMATICS, "mass")) for jet in JETS)
        columns["mjj"] = _compute_pair_mass(first + second)
    columns["mjj"] = parse_unbounded_column("mjj", columns["mjj"], start)
    for name in (f"{jet}pt" for jet in JETS if f"{jet}pt" in columns):  # for the trigger
        parse_unbounded_column(name, columns[name], start)
    for n in (2, 3):
        if has(f"tau{n}", f"tau{n - 1}") and not has(ratio := f"tau{n}{n - 1}"):
            for jet in JETS:
                above, below = (convert_to_float(columns[f"{jet}tau{k}"]) for k in (n, n - 1))
                with np.errstate(divide="ignore", invalid="ignore"):
                    columns[jet + ratio] = np.where((above == 0) & (below == 0), 0, above / below)
    return columns


def _build_dijets_from_columns(batch: Batch) -> Dijets:
    columns, counts = dict(batch.columns), np.full(batch.size, 2)
    if batch.jet_counts is not None:  # the other events' values are not looked at
        counts = batch.jet_counts
        columns = {k: np.where(counts == 2, v, np.ones_like(v)) for k, v in columns.items()}
    rows = slice(None) if batch.jet_counts is None else counts == 2
    table = _add_derived_columns(columns, batch.start)
    return Dijets(counts, {k: convert_stored_column(k, v[rows]) for k, v in table.items()}, None)


@np.errstate(invalid="ignore")
def build_dijets(batch: Batch, radius: float) -> Dijets:
    """Cluster particles, or take a file's own jets, or a table's columns."""
    jets, constituents = batch.jets, batch.constituents
    if batch.particles is not None:
        jets, constituents = cluster_leading_jets(batch.particles, radius)
    if jets is None:
        return _build_dijets_from_columns(batch)

    counts = np.minimum(ak.to_numpy(ak.num(jets)), 2)
    rows = np.flatnonzero(counts == 2)
    values = {
        name: convert_to_float(ak.to_numpy(ak.flatten(jets[name][rows][:, :2]))).reshape(-1, 2)
        for name in jets.fields
    }
    if batch.particles is not None:
        vectors = np.array([values[name] for name in COMPONENTS])
        values = compute_pt_eta_phi(*vectors[1:]) | {"mass": compute_invariant_mass(vectors)}
    else:
        vectors = compute_four_momentum(*(values[name] for name in (*KINEMATICS, "mass")))
    columns = {
        name: convert_stored_column(name, column[rows]) for name, column in batch.columns.items()
    }
    columns["mjj"] = _compute_pair_mass(vectors.sum(axis=2))
    columns |= {jet + k: v[:, at] for at, jet in enumerate(JETS) for k, v in values.items()}
    members = None if constituents is None else constituents[rows][:, :2]
    return Dijets(counts, _add_derived_columns(columns, batch.start), members)
