"""Simulated dijet events, reduced to the rounded constituents of their two leading jets.

Every simulated sample is rounded alike, or a classifier would learn the rounding.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import awkward as ak
import numpy as np
import pyarrow as pa

from lhc_anomaly.dijet.selection import convert_to_float32_lists
from lhc_anomaly.readers.events import KINEMATICS
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.files import PathLike
from lhc_anomaly.tables import write_table

PT_STEPS_PER_DOUBLING = 32
ETA_STEP = 1 / 400
PHI_STEP = 2 * np.pi / 2500


def quantise_particles(particles: ak.Array) -> ak.Array:
    """Round pT to steps of 2% and angles to 0.0025, and sort each list in falling pT."""
    particles = ak.values_astype(particles, np.float64)
    steps = np.rint(np.log2(particles.pt) * PT_STEPS_PER_DOUBLING)
    columns = {
        "pt": 2.0 ** (steps / PT_STEPS_PER_DOUBLING),
        "eta": np.rint(particles.eta / ETA_STEP) * ETA_STEP,
        "phi": np.rint(particles.phi / PHI_STEP) * PHI_STEP,
    }
    return ak.zip(columns)[ak.argsort(steps, ascending=False)]


def join_jet_particles(tables: Iterable[pa.Table]) -> ak.Array:
    """Join the constituents of both jets of selected events."""
    events = ak.from_arrow(pa.concat_tables(tables))
    jets = [
        ak.zip({name: ak.drop_none(events[f"particles{jet}_{name}"]) for name in KINEMATICS})
        for jet in (1, 2)
    ]
    return ak.concatenate(jets, axis=1)


def write_events(
    path: PathLike, particles: ak.Array, label: int, notes: Mapping[str, Any], **more: Array
) -> None:
    """Write rounded events in the Parquet layout that `read_particles` takes."""
    particles = quantise_particles(particles)
    columns = {name: convert_to_float32_lists(particles[name]) for name in KINEMATICS}
    table = pa.table(columns | {"label": np.full(len(particles), label, np.int8)} | more)
    write_table(path, table, notes, use_dictionary=True, compression_level=15)
