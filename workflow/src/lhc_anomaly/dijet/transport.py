"""Exact optimal transport from the uniform 10 x 10 grid to a jet, by the network simplex method.

Minimising sum r_ij |g_i - x_j|^2 is maximising sum r_ij g_i . x_j, whatever the grid's size.
Positions and masses are integers, so no step needs a tolerance, and the masses are perturbed so
that no pivot is degenerate: the method always ends, at an optimum.

A basis is a spanning tree over the grid points (nodes 0 to 99) and the particles (100 onwards).
Each node stores its parent, the flow on the edge to it, and its subtree's grid points as bits.
"""

import numpy as np

from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.jit import compile_kernel

SIDE = 10
POINTS = SIDE * SIDE
ROOT = 55  # near the centre, which keeps the tree shallow
POSITION_STEP = 2.0**-36
INDEX_BITS = 7  # a cost's lowest bits name its grid point, so a minimum names its place
UNIT = 1 << INDEX_BITS  # of mass; more than all the perturbations together
POINT_UNITS = 1 << 45
SUPPLY = POINT_UNITS * UNIT + 1
HALF = 52  # grid points in the first of a subtree's two words
PRICED_TOGETHER = 4  # particles searched for each pivot


@compile_kernel
def _compute_demands(weight: Array) -> Array:
    units = np.maximum((weight * (POINTS * POINT_UNITS)).astype(np.int64), 1)
    heaviest = np.argmax(units)
    units[heaviest] += POINTS * POINT_UNITS - units.sum()
    demand = units * UNIT
    demand[heaviest] += POINTS
    return demand


@compile_kernel
def _build_initial_plan(x: Array, y: Array, demand: Array) -> Array:
    """Fill the grid's rows in order of y and each row in order of x, as (point, particle, flow)."""
    by_x = np.argsort(x, kind="mergesort")
    by_y = by_x[np.argsort(y[by_x], kind="mergesort")]
    by_x = by_y[np.argsort(x[by_y], kind="mergesort")]  # so the input's order breaks no tie
    edges = np.empty((len(x) + POINTS - 1, 3), np.int64)
    left, share = demand.copy(), np.zeros_like(demand)
    count = next_particle = 0
    for row in range(SIDE):
        room = SIDE * SUPPLY
        while room:
            particle = by_y[next_particle]
            share[particle] = min(room, left[particle])
            room -= share[particle]
            left[particle] -= share[particle]
            next_particle += left[particle] == 0
        point, room = row, SUPPLY
        for particle in by_x:
            while share[particle]:
                flow = min(room, share[particle])
                edges[count, 0], edges[count, 1], edges[count, 2] = point, POINTS + particle, flow
                count += 1
                share[particle] -= flow
                room -= flow
                if room == 0:
                    point, room = point + SIDE, SUPPLY
    return edges


@compile_kernel
def _build_spanning_tree(edges: Array, cost: Array) -> tuple[Array, Array, Array, Array]:
    """Root the tree by plucking leaves. Returns parents, flows, subtrees and grid potentials."""
    nodes = len(edges) + 1
    degree, parent, flow = np.zeros((3, nodes), np.int64)
    for edge in range(len(edges)):
        for end in range(2):
            node = edges[edge, end]
            degree[node] += 1
            parent[node] ^= edges[edge, 1 - end]  # once one edge is left, these are its values
            flow[node] ^= edges[edge, 2]
    below = np.zeros((nodes, 2), np.int64)
    for point in range(POINTS):
        below[point, point // HALF] = 1 << point % HALF
    order, plucked = np.empty(nodes - 1, np.int64), 0
    for node in range(nodes):
        while degree[node] == 1 and node != ROOT:
            up = parent[node]
            order[plucked] = node
            plucked += 1
            degree[node] = 0
            degree[up] -= 1
            parent[up] ^= node
            flow[up] ^= flow[node]
            below[up, 0] |= below[node, 0]
            below[up, 1] |= below[node, 1]
            node = up
    potential = np.zeros(POINTS, np.int64)
    for node in order[::-1]:
        if node < POINTS:
            particle, up = parent[node] - POINTS, parent[parent[node]]
            step = (cost[particle, node] - node) - (cost[particle, up] - up)
            potential[node] = potential[up] + step
    return parent, flow, below, potential


@compile_kernel
def _run_network_simplex(
    cost: Array, parent: Array, flow: Array, below: Array, potential: Array
) -> None:
    """Pivot until no edge has a negative reduced cost."""
    particles = len(cost)
    cursor = 0
    while True:
        gain = point = target = 0
        for tried in range(1, particles + 1):
            cursor = cursor + 1 if cursor + 1 < particles else 0
            lowest = cost[cursor, 0] - potential[0]
            for i in range(POINTS):
                lowest = min(lowest, cost[cursor, i] - potential[i])
            up = parent[POINTS + cursor]
            reduced = (lowest & -UNIT) - (cost[cursor, up] - up - potential[up])
            if reduced < gain:
                gain, point, target = reduced, lowest & UNIT - 1, POINTS + cursor
            if gain and tried >= PRICED_TOGETHER:
                break
        if not gain:
            return

        # The new edge closes a cycle. Of its edges that lose flow, the emptiest leaves.
        word, bit = point // HALF, point % HALF
        moved, leaving, apex = 2 * SUPPLY, 0, target
        while not below[apex, word] >> bit & 1:
            if apex >= POINTS and flow[apex] < moved:
                moved, leaving = flow[apex], apex
            apex = parent[apex]
        node = point
        while node != apex:
            if node < POINTS and flow[node] < moved:
                moved, leaving = flow[node], node
            node = parent[node]

        # The subtree under the leaving edge is hung from the new edge instead.
        inner, outer = (point, target) if leaving < POINTS else (target, point)
        low, high = below[leaving, 0], below[leaving, 1]
        change, node = -moved, outer
        while node != apex:
            flow[node] += change
            below[node, 0] ^= low
            below[node, 1] ^= high
            change, node = -change, parent[node]
        change, node, up, carried, lost_low, lost_high = -moved, inner, outer, moved, 0, 0
        while up != leaving:
            following = parent[node]
            parent[node] = up
            flow[node], carried = carried, flow[node] + change
            below[node, 0], lost_low = low ^ lost_low, below[node, 0]
            below[node, 1], lost_high = high ^ lost_high, below[node, 1]
            change, up, node = -change, node, following
        while node != apex:
            flow[node] += change
            below[node, 0] ^= low
            below[node, 1] ^= high
            change, node = -change, parent[node]

        shift = gain if leaving < POINTS else -gain
        for i in range(HALF):
            potential[i] += shift & -(low >> i & 1)
        for i in range(POINTS - HALF):
            potential[HALF + i] += shift & -(high >> i & 1)


@compile_kernel
def compute_barycentres(weight: Array, x: Array, y: Array, offsets: Array) -> Array:
    """Return, for each jet and grid point, the mean (x, y) that the optimal plan sends it to.

    Jet k holds the particles from `offsets[k]` to `offsets[k + 1]`, whose weights add up to 1.
    Grid point 10 a + b is the a-th along x and the b-th along y.
    """
    result = np.zeros((len(offsets) - 1, POINTS, 2))
    for jet in range(len(result)):
        span = slice(offsets[jet], offsets[jet + 1])
        xs = np.rint(x[span] / POSITION_STEP).astype(np.int64)
        ys = np.rint(y[span] / POSITION_STEP).astype(np.int64)
        cost = np.empty((len(xs), POINTS), np.int64)
        for j in range(len(xs)):
            for a in range(SIDE):
                for b in range(SIDE):
                    cost[j, SIDE * a + b] = -(a * xs[j] + b * ys[j]) * UNIT + SIDE * a + b
        parent, flow, below, potential = _build_spanning_tree(
            _build_initial_plan(xs, ys, _compute_demands(weight[span])), cost
        )
        _run_network_simplex(cost, parent, flow, below, potential)
        for node in range(len(parent)):
            if node != ROOT:
                point, particle = min(node, parent[node]), max(node, parent[node]) - POINTS
                share = flow[node] / SUPPLY * POSITION_STEP
                result[jet, point, 0] += share * xs[particle]
                result[jet, point, 1] += share * ys[particle]
    return result
