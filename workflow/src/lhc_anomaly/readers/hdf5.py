"""A pandas frame in HDF5: the LHC Olympics' padded particles, or a table of features.

It is read with h5py, since pandas no longer opens the public files.
"""

import pickletools
import re
from collections.abc import Iterator
from typing import NamedTuple

import h5py
import hdf5plugin  # noqa: F401  (registers the blosc filter)
import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.events import (
    BATCH_EVENTS,
    BATCH_ROWS,
    KINEMATICS,
    Batch,
    build_checked_lists,
)
from lhc_anomaly.readers.names import map_column_names
from lhc_anomaly.readers.source import Source
from lhc_anomaly.runtime.arrays import Array

PARTICLE_COLUMNS = 3 * 700
JET_FEATURES = 14  # follow the particles in the public file of extra QCD, and are not read


class Block(NamedTuple):
    """Columns that pandas stored together. Those that it numbered have no name."""

    data: h5py.Dataset
    field: str | None
    names: list[str | None]

    def read(self, start: int, stop: int) -> Array:
        if self.data.dtype.kind == "O":  # pickled, and so not opened
            return np.full((stop - start, len(self.names)), "text")
        values = (self.data.fields(self.field) if self.field else self.data)[start:stop]
        values = values.reshape(stop - start, -1)
        return np.strings.decode(values, errors="replace") if values.dtype.kind == "S" else values


def _parse_pickled_names(pickled: bytes, width: int) -> list[str | None]:
    """Read a pickled list of names without running the pickle."""
    steps = pickletools.genops(pickled)
    names = [str(value) for step, value, _ in steps if re.search("UNICODE|STRING", step.name)]
    return list(names) if len(names) == width else [None] * width


def _list_blocks(file: h5py.File) -> list[Block]:
    frames: list[h5py.Group] = []
    file.visititems(
        lambda name, item: (
            frames.append(item.parent) if re.search(r"/(block0_values|table)$", name) else None
        )
    )
    frames = [frame for frame in frames if "/meta/" not in frame.name]  # pandas' categories
    if len(frames) != 1:
        raise InputError(f"expected one pandas frame, found {len(frames)} among {list(file)}")
    frame, blocks = frames[0], []
    if "table" in frame:
        table = frame["table"]
        for field in table.dtype.names[1:]:  # after the index
            width = int(np.prod(table.dtype[field].shape))
            blocks.append(
                Block(table, field, _parse_pickled_names(table.attrs[f"{field}_kind"], width))
            )
        return blocks
    for key, data in frame.items():
        if key.endswith("_values") and "shape" not in data.attrs:  # pandas' mark of an empty frame
            items = frame.get(key.replace("_values", "_items"))
            if items is not None and items.dtype.kind == "S":
                names = [name.decode() for name in items[:]]
            else:
                names = [None] * (data.shape[-1] if data.ndim == 2 else len(items))
            blocks.append(Block(data, None, names))
    return blocks


def _detect_layout(names: list[str | None]) -> tuple[list[int], dict[str, int]]:
    """Return the positions of the particles' columns, and of the others by name."""
    place = {name: at for at, name in enumerate(names) if name}
    slots = next(k for k in range(len(names) + 1) if f"pt{k}" not in place)
    if slots > 2 and all(f"{name}{k}" in place for k in range(slots) for name in KINEMATICS):
        particles = [place.pop(f"{name}{k}") for k in range(slots) for name in KINEMATICS]
        return particles, {"label" if name == "signal" else name: at for name, at in place.items()}
    tail = names[PARTICLE_COLUMNS:]
    if len(names) < PARTICLE_COLUMNS and place:
        return [], place
    if len(names) >= PARTICLE_COLUMNS:
        particles = list(range(PARTICLE_COLUMNS))
        if len(tail) == JET_FEATURES:
            return particles, {}
        if len(tail) == 1 or (tail and tail[0] in (None, str(PARTICLE_COLUMNS), "signal")):
            tail[0] = "label"
        if all(tail):
            return particles, {str(name): PARTICLE_COLUMNS + at for at, name in enumerate(tail)}
    raise InputError(
        f"the frame has {len(names)} columns; expected {PARTICLE_COLUMNS} (700 x pT, eta, phi) and "
        "perhaps a label, or columns with names"
    )


def read_batches(source: Source) -> Iterator[Batch]:
    """Stream particles or a table."""
    with h5py.File(source.path, "r", locking=False) as file:
        if not (blocks := sorted(_list_blocks(file), key=lambda block: -len(block.names))):
            return
        particles, others = _detect_layout([name for block in blocks for name in block.names])
        names = map_column_names(others, source.columns)
        entries = max(len(block.data) for block in blocks)
        for start, stop in source.ranges(entries, BATCH_EVENTS if particles else BATCH_ROWS):
            values = [block.read(start, stop) for block in blocks]
            columns = [column for block in values for column in block.T]
            flat = {ours: columns[others[theirs]].copy() for ours, theirs in names.items()}
            batch = Batch(start, stop - start, flat, entries=entries)
            if particles:
                if particles == list(range(len(particles))) and len(particles) <= len(values[0].T):
                    slots = values[0][:, : len(particles)]
                else:
                    slots = np.column_stack([columns[at] for at in particles])
                slots = slots.reshape(stop - start, -1, 3)
                filled = slots[:, :, 0] != 0
                lists = dict(zip(KINEMATICS, slots[filled].T.copy(), strict=True))
                batch.particles = build_checked_lists(lists, filled.sum(axis=1), start)
            yield batch
