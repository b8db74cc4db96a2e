"""From a sample's columns to the events of a search, with the checks that a search needs."""

import numpy as np

from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.inputs.events import DIJET_MASS, Events
from lhc_anomaly.analyses.search.inputs.histograms import read_histogram
from lhc_anomaly.dijet.features import order_columns_by_jet
from lhc_anomaly.dijet.units import require_gev
from lhc_anomaly.errors import InputError
from lhc_anomaly.learn.pairs.names import find_mass_feature
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.samples import Sample
from lhc_anomaly.tables import Columns

MOMENTA = ("mjj", "delta_eta", "pt", "eta", "px", "py", "pz", "E")  # mJJ can be read from them
MIN_DIJET_GEV, MAX_TEV = 450, 13


def _dither_integers(values: Array, rng: np.random.Generator) -> Array:
    """Spread whole numbers over their step, so that cuts can keep any share of the events."""
    some = values[:100_000]
    if not (some == np.rint(some)).all():
        return values
    return values + rng.uniform(-0.5, 0.5, len(values)).astype(np.float32)


def order_features(sample: Sample, variable: str, jet_mass: str | None) -> tuple[Columns, bool]:
    """Order the features, and tell whether they come jet by jet."""
    columns = {name: sample.columns[name] for name in sample.features}
    for name in columns:
        plain = name.removeprefix("jet1_").removeprefix("jet2_")
        if name == variable or (variable == DIJET_MASS and plain in MOMENTA):
            raise InputError(
                f"the feature {name} gives {'mJJ' if variable == DIJET_MASS else variable} away, "
                "so a cut on it would shape a bump. Leave it out of search.features"
            )
    if not (paired := order_columns_by_jet(columns)):
        return columns, False
    names = [name.removeprefix("jet1_") for name in paired][: len(paired) // 2]
    mass = find_mass_feature(names, jet_mass)
    names = [mass, *(name for name in names if name != mass)]
    return {f"jet{k}_{name}": paired[f"jet{k}_{name}"] for k in (1, 2) for name in names}, True


def _read_table(sample: Sample, variable: str, jet_mass: str | None, seed: int) -> Events:
    columns, per_jet = order_features(sample, variable, jet_mass)
    mass = sample.columns[variable if variable in sample.columns else DIJET_MASS]  # if inferred
    order, rng = np.argsort(mass, kind="stable"), np.random.default_rng(seed)
    features = np.empty((len(order), len(columns)), np.float32)
    for at, values in enumerate(columns.values()):
        features[:, at] = _dither_integers(values, rng)[order]
    weight = sample.columns["weight"][order].astype(float)
    weight = weight * weight.sum() / (weight @ weight) if np.ptp(weight) else np.ones(len(order))

    def both_jets(name: str) -> Array | None:
        if not all(f"jet{k}_{name}" in sample.columns for k in (1, 2)):
            return None
        return np.array([sample.columns[f"jet{k}_{name}"][order] for k in (1, 2)], np.float32).T

    pt, vertices = both_jets("pt"), sample.columns.get("n_vertices")
    if per_jet and pt is None:
        pt = np.repeat(mass[order, None] / 3, 2, axis=1).astype(np.float32)
    is_known = vertices is not None and np.isfinite(vertices).all() and np.ptp(vertices) > 0
    return Events(
        mass=mass[order].astype(float),
        weight=weight,
        row=order,
        features=features,
        names=tuple(columns),
        per_jet=per_jet,
        pt=pt,
        jet_masses=features[:, :: len(columns) // 2] if per_jet else both_jets("mass"),
        vertices=_dither_integers(vertices, rng)[order] if is_known else None,  # type: ignore[arg-type]
    )


def infer_variable(sample: Sample) -> str:
    """Name the mass of a sample for which the user has named none.

    Events have the column `mjj`. A histogram is taken as mJJ if most of it lies where dijet
    triggers work, or if it may be mJJ in TeV, which is then refused. Any other is called `m`.
    """
    if not sample.is_histogram or (events := sample.columns["events"]).sum() <= 0:
        return DIJET_MASS
    high = sample.columns["high"]
    may_be_tev = "has_unit" not in sample.columns and high[events > 0].max() < MAX_TEV
    is_heavy = events[high > MIN_DIJET_GEV].sum() > events.sum() / 2
    return DIJET_MASS if is_heavy or may_be_tev else "m"


def build_events(sample: Sample, method: SearchConfig, jet_mass: str | None, seed: int) -> Events:
    """Take a sample's mass and features, or its bins."""
    if sample.is_histogram:
        events = read_histogram(sample)
    else:
        events = _read_table(sample, method.variable, jet_mass, seed)
    masses = events.mass, events.weight, events.jet_masses
    require_gev(sample.name, method.variable, *masses, method.collision_energy_gev)
    return events
