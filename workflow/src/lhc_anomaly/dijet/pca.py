"""Unstandardised principal components of the embedding, from moments that can be added up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import isqrt
from typing import Self

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.files import PathLike
from lhc_anomaly.tables import (
    read_column_names,
    read_matrix_blocks,
    read_row_count,
    read_table,
    write_table,
)


def list_basis_components(dimensions: int) -> dict[str, slice]:
    """Give the components of each basis. Modes come in this order, as vectors over both jets."""
    half = dimensions // 2
    return {"joint": slice(0, dimensions), "jet1": slice(0, half), "jet2": slice(half, dimensions)}


def accumulate_moments(paths: Sequence[PathLike], selections: Sequence[Array]) -> Array:
    """Return the sum of (1, x)(1, x)^T over each of several sorted selections of rows."""
    size = 1 + len(read_column_names(max(paths, key=read_row_count)))
    totals = np.zeros((len(selections), size, size))
    start = 0
    with threadpool_limits(1, "blas"):
        for block in read_matrix_blocks(paths):
            for total, rows in zip(totals, selections, strict=True):
                first, last = np.searchsorted(rows, (start, start + len(block)))
                padded = np.ones((size, last - first))
                padded[1:] = block.T[:, rows[first:last] - start]
                total += padded @ padded.T
            start += len(block)
    return totals


def write_moments(path: PathLike, total: Array) -> None:
    """Store summed moments, row after row, in one column."""
    write_table(path, {"sum": total.ravel()})


def read_moments(path: PathLike) -> Array:
    """Read what `write_moments` stored."""
    total = read_table(path)["sum"].to_numpy()
    return total.reshape(isqrt(len(total)), -1)


@dataclass(frozen=True)
class Modes:
    """The principal components of every basis, each in falling variance."""

    basis: Array
    variance: Array
    centre: Array  # of the events, along each mode
    vector: Array

    @classmethod
    def fit(cls, total: Array) -> Self:
        """Diagonalise the covariance behind summed moments."""
        count, mean = total[0, 0], total[0, 1:] / total[0, 0]
        covariance = (total[1:, 1:] - count * np.outer(mean, mean)) / (count - 1)
        names, variances, vectors = [], [], []
        for name, span in list_basis_components(len(mean)).items():
            with threadpool_limits(1, "blas"):
                values, columns = np.linalg.eigh(covariance[span, span])
            rows = np.zeros((len(values), len(mean)))
            rows[:, span] = columns.T[::-1]
            rows *= np.sign(rows[np.arange(len(rows)), np.abs(rows).argmax(axis=1)])[:, None]
            names += [name] * len(rows)
            variances.append(values[::-1].clip(min=0))
            vectors.append(rows)
        vector = np.concatenate(vectors)
        centre = (vector * mean).sum(axis=1)
        return cls(np.array(names), np.concatenate(variances), centre, vector.astype(np.float32))

    def leading(self, count: int, per_jet: bool) -> Array:
        """Return the positions of the first joint modes, or of each jet's first modes."""
        names = ("jet1", "jet2") if per_jet else ("joint",)
        return np.concatenate([np.flatnonzero(self.basis == name)[:count] for name in names])

    def table(self, ensemble: int) -> pa.Table:
        """Lay the modes out one to a row."""
        return pa.table(
            {
                "ensemble": np.full(len(self.basis), ensemble),
                "basis": self.basis,
                "variance": self.variance,
                "centre": self.centre,
                "vector": pa.FixedSizeListArray.from_arrays(
                    self.vector.ravel(), len(self.vector.T)
                ),
            }
        )


def read_modes(path: PathLike) -> list[Modes]:
    """Read each ensemble's modes."""
    table = read_table(path)
    ensemble = table["ensemble"].to_numpy()
    columns = [table[name].to_numpy() for name in ("basis", "variance", "centre")]
    columns.append(table["vector"].combine_chunks().flatten().to_numpy().reshape(len(table), -1))
    return [Modes(*(column[ensemble == k] for column in columns)) for k in np.unique(ensemble)]


def project_onto_modes(
    paths: Iterable[PathLike], choices: Sequence[tuple[Modes, Array]]
) -> list[Array]:
    """Return every event's coordinates along each choice of modes, in one pass over the table."""
    axes = [(m.vector[at], m.centre[at, None].astype(np.float32)) for m, at in choices]
    parts = [[np.empty((len(vectors), 0), np.float32)] for vectors, _ in axes]
    with threadpool_limits(1, "blas"):
        for block in read_matrix_blocks(paths):
            for part, (vectors, centre) in zip(parts, axes, strict=True):
                part.append(vectors @ block.T - centre)
    return [np.concatenate(parts.pop(0), axis=1) for _ in axes]
