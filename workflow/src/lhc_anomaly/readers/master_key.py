"""The truth labels of an LHC Olympics black box, one a line."""

from pathlib import Path

import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.events import Batch
from lhc_anomaly.readers.source import attach_path_to_errors
from lhc_anomaly.runtime.arrays import Array, parse_finite_numbers
from lhc_anomaly.runtime.files import PathLike


def read_master_key(path: PathLike) -> Array:
    """Read the labels, past blank lines and `#` comments. Black box 3's 1 and 2 are both signal."""
    with attach_path_to_errors(path):
        lines = enumerate(Path(path).read_text("utf-8-sig").splitlines(), start=1)
        texts = {number: text for number, line in lines if (text := line.split("#")[0].strip())}
        labels = parse_finite_numbers(list(texts.values()), lambda row: f"line {list(texts)[row]}")
        if (wrong := (labels < 0) | (labels != np.rint(labels))).any():
            number = list(texts)[wrong.argmax()]
            raise InputError(f"line {number}: {texts[number]!r} is not a label (0, 1, 2, ...)")
        return (labels > 0).astype(np.int8)


def apply_master_key(batch: Batch, labels: Array) -> None:
    """Label a batch."""
    if batch.entries != len(labels):
        raise InputError(f"has {batch.entries:,} events, but its master key {len(labels):,}")
    batch.columns["label"] = labels[batch.start : batch.start + batch.size]
