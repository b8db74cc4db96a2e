"""A feature set's columns for all selected events of one sample."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from lhc_anomaly.dijet.blocks import WHOLE_JETS, Block
from lhc_anomaly.dijet.measurements import NO_JETS, has_jets
from lhc_anomaly.dijet.origins import read_sample
from lhc_anomaly.dijet.pca import Modes, project_onto_modes
from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.events import IS_MISSING
from lhc_anomaly.readers.names import describe_alternatives, find_columns
from lhc_anomaly.runtime.arrays import Array, require_finite_float32
from lhc_anomaly.runtime.files import PathLike
from lhc_anomaly.samples import Sample
from lhc_anomaly.tables import Columns, read_column_names, read_columns, read_notes, read_row_count

# The parts of each of a sample's tables.
Tables = Mapping[str, Sequence[PathLike]]
COLUMNS_PER_PASS = 100  # of projections held at once


def select_sample_tables(inputs: Mapping[str, Sequence[PathLike]], sample: str) -> Tables:
    """Pick one sample's tables from inputs that are named `<sample>/<table>`."""
    prefix = f"{sample}/"
    return {
        key.removeprefix(prefix): list(v) for key, v in inputs.items() if key.startswith(prefix)
    }


def _filter_available_blocks(tables: Tables, blocks: Sequence[Block]) -> Sequence[Block]:
    """Drop the recommended features for a sample without jets, whose mass is searched alone."""
    names = [
        name for path in tables["jets"] if read_row_count(path) for name in read_column_names(path)
    ]
    return [] if list(blocks) == [Block("shapes")] and not has_jets(names) else blocks


def _read_part_columns(
    path: PathLike, jets: PathLike, column: str | None, allow_missing: bool
) -> Columns:
    """Read a block's columns from one part. A name stands for both jets' columns, if they exist."""
    present = [name for name in read_column_names(path) if not name.startswith("particles")]
    names = find_columns(column, present) if column else present
    try:
        if column and not names:
            raise InputError(
                f"{column!r} is neither a block nor one of its columns; "
                f"{describe_alternatives(column, present)}"
            )
        if not names:
            raise InputError(NO_JETS)
        entries = read_columns(jets, ["entry"])["entry"]
        columns = read_columns(path, names)
        for name, values in columns.items():
            marker = name + IS_MISSING
            is_marked = allow_missing and marker in present
            rows = read_columns(path, [marker])[marker] == 0 if is_marked else slice(None)
            require_finite_float32(name, values[rows], entries[rows])
        return columns
    except InputError as error:
        raise InputError(f"{read_notes(jets)['file']}: {error}") from None


def _read_block_columns(tables: Tables, block: Block, allow_missing: bool = False) -> Columns:
    if block == WHOLE_JETS:
        raise InputError("the feature set 'particles' is for the dijet benchmark alone")
    if block.column == "masses":
        first, second = (
            _read_block_columns(tables, Block("jets", k))[k] for k in ("jet1_mass", "jet2_mass")
        )
        return {"jet1_mass": first, "mass_difference": second - first}
    pairs = zip(tables[block.table], tables["jets"], strict=True)
    parts = {
        jets: _read_part_columns(path, jets, block.column, allow_missing)
        for path, jets in pairs
        if read_row_count(jets)
    }
    names = next(iter(parts.values())).keys()
    for jets, part in parts.items():
        if differing := part.keys() ^ names:
            raise InputError(
                f"{read_notes(jets)['file']}: only some of the sample's files have {min(differing)}"
            )
    return {name: np.concatenate([part[name] for part in parts.values()]) for name in names}


def generate_feature_columns(
    tables: Tables,
    blocks: Sequence[Block],
    fits: Sequence[Modes | None],
    allow_missing: bool = False,
) -> Iterator[Columns]:
    """Yield the named columns of a feature set, once for each PCA fit (or None, if unused)."""
    measured = {
        block: _read_block_columns(tables, block, allow_missing)
        for block in blocks
        if not block.modes
    }
    wanted = [block for block in blocks if block.modes]
    width = sum(block.modes * (1 + block.per_jet) for block in wanted)
    step = max(1, COLUMNS_PER_PASS // max(width, 1))
    for start in range(0, len(fits), step):
        group = fits[start : start + step]
        choices = [(f, f.leading(b.modes, b.per_jet)) for f in group if f for b in wanted]
        projections = project_onto_modes(tables["embedding"], choices) if choices else []
        for _ in group:
            columns: Columns = {}
            for block in blocks:
                if block.modes:
                    prefixes = ("jet1_", "jet2_") if block.per_jet else ("",)
                    names = [f"{jet}mode{k + 1}" for jet in prefixes for k in range(block.modes)]
                    new = dict(zip(names, projections.pop(0), strict=True))
                else:
                    new = measured[block]
                for name in new.keys() & columns.keys():
                    if not np.allclose(new[name], columns[name]):
                        raise InputError(f"two blocks give different columns named {name}")
                columns |= new
            yield columns


def build_feature_table(
    name: str, tables: Tables, blocks: Sequence[Block], fit: Modes | None = None
) -> Sample:
    """Return a sample's events with their features, beside all flat columns of its files.

    An event is dropped if its format marks one of the features as missing.
    """
    sample = read_sample(name, tables["jets"])
    features = next(
        generate_feature_columns(tables, _filter_available_blocks(tables, blocks), [fit], True)
    )
    columns = features | sample.columns  # which keep their precision
    sample = replace(sample, columns=columns, features=list(features))
    for name in (name for name in features if name + IS_MISSING in columns):
        sample = sample.drop_rows(sample.columns[name + IS_MISSING] > 0, f"missing_{name}")
    return sample


def order_columns_by_jet(columns: Columns) -> Columns | None:
    """Order the columns as all of jet 1 and then the same of jet 2, if they come in such pairs."""
    columns = dict(columns)
    if "mass_difference" in columns and "jet1_mass" in columns:
        columns["jet2_mass"] = columns["jet1_mass"] + columns.pop("mass_difference")
    names = [name.removeprefix("jet1_") for name in columns if name.startswith("jet1_")]
    ordered = [f"jet{jet}_{name}" for jet in (1, 2) for name in names]
    return {name: columns[name] for name in ordered} if set(ordered) == set(columns) else None


def stack_rows(*selections: tuple[Columns, Array]) -> pd.DataFrame:
    """Gather rows of one or more samples, in single precision."""
    names = list(selections[0][0])
    if differing := {name for columns, _ in selections for name in columns.keys() ^ set(names)}:
        raise InputError(f"only some of the samples have the feature {min(differing)}")
    matrix = np.empty((len(names), sum(len(rows) for _, rows in selections)), np.float32)
    for target, name in zip(matrix, names, strict=True):
        target[:] = np.concatenate([columns[name][rows] for columns, rows in selections])
    return pd.DataFrame(matrix.T, columns=names, copy=False)
