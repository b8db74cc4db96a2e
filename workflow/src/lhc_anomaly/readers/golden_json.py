"""CMS's list of certified luminosity blocks: for each run, ranges with their ends included."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.files import PathLike

BLOCKS_PER_RUN = 2**32  # so that a run and a block make one number


def _read_ranges(path: PathLike) -> list[tuple[int, int]]:
    layout = 'a golden JSON file looks like {"315257": [[1, 88], [91, 92]]}'
    try:
        runs = json.loads(Path(path).read_bytes()).items()
    except (ValueError, AttributeError) as error:
        raise InputError(f"{path}: cut off, or of another format ({error}); {layout}") from None
    ranges = []
    for run, blocks in runs:
        try:
            start = int(run) * BLOCKS_PER_RUN
            ranges += [(start + int(first), start + int(last)) for first, last in blocks]
        except ValueError, TypeError:
            raise InputError(f"{path}: run {run!r} has {str(blocks)[:60]}; {layout}") from None
    return ranges


def read_certified_ranges(paths: Sequence[PathLike]) -> Array:
    """Read the ranges of all files, as `(ranges, 2)`."""
    return np.array([own for path in paths for own in _read_ranges(path)], np.int64).reshape(-1, 2)


def is_certified(ranges: Array, run: Array, block: Array) -> Array:
    """Mark the events that lie in any range: more ranges have begun there than have ended."""
    place = run.astype(np.int64) * BLOCKS_PER_RUN + block.astype(np.int64)
    firsts, lasts = np.sort(ranges, axis=0).T
    return np.searchsorted(firsts, place, "right") > np.searchsorted(lasts, place, "left")
