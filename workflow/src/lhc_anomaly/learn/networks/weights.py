"""A network's weights as a table, with one row for each array."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.files import PathLike
from lhc_anomaly.runtime.root import workflow_root
from lhc_anomaly.tables import read_table, write_table


def find_bundled_weights() -> Path:
    """Find the shipped encoder."""
    return workflow_root() / "resources/networks/jet_encoder.parquet"


def write_weights(path: PathLike, weights: Mapping[str, Array], notes: Mapping[str, Any]) -> None:
    """Store named arrays."""
    columns = {
        "name": list(weights),
        "shape": [values.shape for values in weights.values()],
        "values": [values.ravel() for values in weights.values()],
    }
    write_table(path, columns, notes)


def read_weights(path: PathLike, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, Array]:
    """Read what `write_weights` stored, if it has these shapes."""
    try:
        rows = read_table(path, ["name", "shape", "values"]).to_pylist()
        weights = {
            row["name"]: np.array(row["values"], np.float32).reshape(row["shape"]) for row in rows
        }
    except pa.ArrowInvalid, KeyError:
        weights = {}
    if {name: values.shape for name, values in weights.items()} != shapes:
        raise InputError(
            f"{path}: does not hold the weights of this version's jet encoder. "
            "The target `jet_encoder` makes them"
        )
    return weights
