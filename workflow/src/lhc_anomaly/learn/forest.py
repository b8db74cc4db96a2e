"""The isolation forest at full depth: every event in every tree, and no tree stored."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from lhc_anomaly.learn.matrices import validate_matrices
from lhc_anomaly.runtime.arrays import Array, require_positive
from lhc_anomaly.runtime.jit import compile_kernel
from lhc_anomaly.runtime.logs import log_progress
from lhc_anomaly.runtime.seeds import derive_seed

TREES_PER_TASK = 25
TRUNK_ENDS_AT_ONE_IN = 256
U = np.uint64  # unsigned indices spare Numba its checks for negative ones


def compute_average_depth(n: ArrayLike) -> Array:
    """Return c(n) = 2 H(n - 1) - 2 (n - 1) / n, with the exact harmonic number H.

    >>> round(float(compute_average_depth(40550)), 5)
    20.37504
    """
    n = np.asarray(n)
    harmonic = np.r_[0, np.cumsum(1 / np.arange(1, n.max(initial=1)))]
    return 2 * harmonic[n - 1] - 2 * (n - 1) / n


@compile_kernel
def _draw_split(state: np.uint64, features: int) -> tuple[np.uint64, np.uint64, float]:
    """Advance the SplitMix64 generator. Returns its state, a feature, and a share of its range."""
    state += U(0x9E3779B97F4A7C15)
    bits = (state ^ state >> U(30)) * U(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> U(27)) * U(0x94D049BB133111EB)
    bits ^= bits >> U(31)
    return state, (bits >> U(32)) * U(features) >> U(32), (bits & U(0xFFFFFFFF)) * 2.0**-32


@compile_kernel
def _compute_threshold(low: float, high: float, share: float) -> float:
    """Rows up to the cut go left. A cut that is not below `high` splits nothing: draw again."""
    return max(low, low * (1 - share) + high * share)


@compile_kernel
def _split_trunk(
    order: Array, ordered: Array, state: np.uint64, rows: Array, nodes: Array
) -> tuple[np.uint64, int]:
    """Split the root, and on down the trunk, and list the nodes that come off it.

    Near the root most cuts shave a few rows off a tail. With the rows in order of each feature,
    such a cut costs as much as it removes, instead of a pass over the whole node.
    """
    features, count = order.shape
    in_trunk = np.ones(count, np.uint8)
    first, last = np.zeros(features, np.int64), np.full(features, count - 1)
    removed = depth = 0
    while count - removed > max(2, count // TRUNK_ENDS_AT_ONE_IN):
        state, feature, share = _draw_split(state, features)
        by_value, values = order[feature], ordered[feature]
        while not in_trunk[by_value[first[feature]]]:
            first[feature] += 1
        while not in_trunk[by_value[last[feature]]]:
            last[feature] -= 1
        cut = _compute_threshold(values[first[feature]], values[last[feature]], share)
        if cut >= values[last[feature]]:
            continue
        split = np.searchsorted(values, cut, side="right")
        if split - first[feature] <= last[feature] - split:
            shaved, first[feature] = by_value[first[feature] : split], split
        else:
            shaved, last[feature] = by_value[split : last[feature] + 1], split - 1
        start, target = removed, rows[(depth + 1) % 2]
        for row in shaved:
            target[U(removed)] = row
            removed += in_trunk[row]
            in_trunk[row] = 0
        nodes[depth, 0], nodes[depth, 1], nodes[depth, 2] = start, removed, depth + 1
        depth += 1
    nodes[depth, 0], nodes[depth, 1], nodes[depth, 2] = removed, count, depth
    for row in range(count):
        if in_trunk[row]:
            rows[depth % 2, removed] = row
            removed += 1
    return state, depth + 1


@compile_kernel
def _sum_training_depths(columns: Array, order: Array, ordered: Array, seeds: Array) -> Array:
    """Grow one tree for each seed on distinct rows, and add up each row's depth.

    A node is (start, stop, depth), and its rows are `rows[depth % 2, start:stop]`.
    """
    features, count = columns.shape
    sums, values = np.zeros(count, np.int64), np.empty(count, columns.dtype)
    rows, nodes = np.empty((2, count), np.uint32), np.empty((count + 1, 3), np.uint64)
    one = U(1)
    for seed in seeds:
        state, waiting = _split_trunk(order, ordered, seed, rows, nodes)
        while waiting:
            waiting -= 1
            start, stop, depth = nodes[waiting, 0], nodes[waiting, 1], nodes[waiting, 2]
            while stop - start > U(2):
                source, target = depth & one, one - (depth & one)
                state, feature, share = _draw_split(state, features)
                low = high = columns[feature, rows[source, start]]
                for at in range(start, stop):
                    values[at] = value = columns[feature, rows[source, at]]
                    low, high = min(low, value), max(high, value)
                cut = _compute_threshold(low, high, share)
                if cut >= high:
                    continue
                left, right = start, stop - one
                for at in range(start, stop):
                    row, goes_left = rows[source, at], U(values[at] <= cut)
                    rows[target, left] = rows[target, right] = row
                    left += goes_left
                    right -= one - goes_left
                depth += one
                nodes[waiting, 0], nodes[waiting, 1], nodes[waiting, 2] = left, stop, depth
                waiting += 1
                stop = left
            pair = stop - start - one  # two distinct rows part at the next cut, wherever it falls
            sums[rows[depth & one, start]] += depth + pair
            sums[rows[depth & one, stop - one]] += (depth + one) * pair
    return sums


@compile_kernel
def _partition_rows(rows: Array, start: int, stop: int, values: Array, cut: float) -> int:
    """Move the rows with values up to the cut to the front, and return where the others begin."""
    middle = np.int64(start)
    for at in range(start, stop):
        row = rows[at]
        rows[at], rows[middle] = rows[middle], row
        middle += values[row] <= cut
    return int(middle)


@compile_kernel
def _store_node(node: Array, fields: tuple[int, ...]) -> None:
    for at in range(len(fields)):
        node[at] = fields[at]


@compile_kernel
def _sum_test_depths(columns: Array, leaf_depth: Array, visitors: Array, seeds: Array) -> Array:
    """Grow one tree for each seed as far as it has visitors, and add up the visitors' depths."""
    features, count = columns.shape
    sums, nodes = np.zeros(visitors.shape[1]), np.empty((count + 1, 5), np.int64)
    states = np.empty(count + 1, np.uint64)
    for seed in seeds:
        rows, guests = np.arange(count), np.arange(len(sums))
        _store_node(nodes[0], (0, count, 0, len(sums), 0))
        states[0], waiting = seed, 1
        while waiting:
            waiting -= 1
            start, stop, first, last, depth = nodes[waiting]
            state = states[waiting]
            while stop - start > 1 and last > first:
                state, feature, share = _draw_split(state, features)
                values = columns[feature]
                low = high = values[rows[start]]
                for at in range(start, stop):
                    low, high = min(low, values[rows[at]]), max(high, values[rows[at]])
                cut = _compute_threshold(low, high, share)
                if cut < high:
                    middle = _partition_rows(rows, start, stop, values, cut)
                    between = _partition_rows(guests, first, last, visitors[feature], cut)
                    depth += 1
                    _store_node(nodes[waiting], (middle, stop, between, last, depth))
                    states[waiting] = (state ^ state >> U(29)) * U(0xD1342543DE82EF95)
                    waiting, stop, last = waiting + 1, middle, between
            for at in range(first, last):
                sums[guests[at]] += depth + leaf_depth[rows[start]]
    return sums


class Forest:
    """The seeded trees of one sample. Tree t is the same however many are grown, and by whom."""

    def __init__(self, x: ArrayLike, seed: int = 0) -> None:
        matrix = validate_matrices(x=x)[0] + 0.0  # makes -0.0 equal 0.0 bit by bit
        as_bytes = (
            np.ascontiguousarray(matrix).view(f"V{matrix.itemsize * matrix.shape[1]}").ravel()
        )
        _, first, self._distinct_row, copies = np.unique(as_bytes, True, True, True)
        self._varies = varies = (matrix != matrix[:1]).any(axis=0)
        columns = np.ascontiguousarray(matrix[first][:, varies].T)
        order = np.argsort(columns, axis=1).astype(np.uint32)
        self._sample = columns, order, np.take_along_axis(columns, order, axis=1)
        self._leaf_depth = compute_average_depth(copies)  # copies of a row share a leaf
        self._seed = seed

    def _mean(self, grow: Callable[[Array], Array], trees: range, threads: int) -> Array:
        seeds = np.array([derive_seed(self._seed, "tree", tree) for tree in trees], np.uint64)
        tasks = np.split(seeds, range(TREES_PER_TASK, len(seeds), TREES_PER_TASK))
        with ThreadPoolExecutor(threads) as pool:
            return np.asarray(sum(log_progress(pool.map(grow, tasks), "forest", len(tasks)))) / len(
                trees
            )

    def path_lengths(self, trees: range, threads: int = 1) -> Array:
        """Return each row's mean path length in the given trees."""
        depths = self._mean(partial(_sum_training_depths, *self._sample), trees, threads)
        return (depths + self._leaf_depth)[self._distinct_row]

    def visitors_path_lengths(self, visitors: Array, trees: range, threads: int = 1) -> Array:
        """Return the mean path lengths of rows that follow the cuts, but have no say in them.

        Each node draws from a stream of its own, so a visitor's path depends on no other visitor.
        """
        columns = np.ascontiguousarray(visitors[:, self._varies].T)
        grow = partial(_sum_test_depths, self._sample[0], self._leaf_depth, columns)
        return self._mean(grow, trees, threads)


def isolation_scores(
    x: ArrayLike, trees: int = 2000, seed: int = 0, threads: int = 1, test: ArrayLike | None = None
) -> Array:
    """Return the anomaly score 2^(-L / c(N)) of each row, where L is its mean path length.

    This is the isolation forest of Liu, Ting and Zhou (2008), with all N rows in every tree and no
    limit on the depth. Higher is more unusual, and rows that are all alike score 0.5.

    Args:
        x: The `(events, features)` that the forest is grown on.
        trees: Its size.
        seed: Decides the trees.
        threads: Changes the time, and never the result.
        test: Other events to score, instead of those of `x`.

    >>> x = [[0.0], [0.1], [0.2], [0.3], [9.0]]
    >>> int(isolation_scores(x, 100).argmax())
    4
    >>> int(isolation_scores(x, 100, test=[[20.0], [0.15]]).argmax())
    0
    """
    require_positive(trees=trees, threads=threads)
    sample, *others = validate_matrices(x=x) if test is None else validate_matrices(x=x, test=test)
    if len(sample) < 2:
        return np.full(len((others or [sample])[0]), 0.5)
    forest = Forest(sample, seed)
    if others:
        lengths = forest.visitors_path_lengths(others[0], range(trees), threads)
    else:
        lengths = forest.path_lengths(range(trees), threads)
    return 2 ** (-lengths / compute_average_depth(len(sample)))
