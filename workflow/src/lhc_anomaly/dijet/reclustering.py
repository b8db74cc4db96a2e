"""Each jet's constituents clustered again, as a tree of merges."""

from typing import NamedTuple

import numpy as np

from lhc_anomaly.dijet.constituents import Constituents
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.jit import compile_kernel

KT, CAMBRIDGE_AACHEN = 1, 0  # the power of pT squared in each algorithm's distance
COLLINEAR = 1e-24  # a squared distance that only rounding keeps from 0
MANY = 200  # subjets, from which searching anew after each collinear merge would be slow


class Trees(NamedTuple):
    """A jet of n particles has 2n - 1 nodes: its particles, and then its merges in order.

    They start at twice the jet's offset, and `children` count from there.
    """

    pt: Array
    y: Array
    phi: Array  # from the jet's direction
    mass: Array
    children: Array


@compile_kernel
def _argmin(distances: Array, count: int) -> int:
    """Floats that are not negative sort as their bits do, and integer minima take no branches."""
    bits = distances.view(np.int64)
    lowest, first = bits[0], count
    for i in range(count):
        lowest = min(lowest, bits[i])
    for i in range(count):
        first = min(first, i if bits[i] == lowest else count)
    return first


@compile_kernel
def _find_nearest_neighbour(
    at: int, count: int, y: Array, phi: Array, scratch: Array
) -> tuple[int, float]:
    own_y, own_phi = y[at], phi[at]
    for other in range(count):
        scratch[other] = (y[other] - own_y) ** 2 + (phi[other] - own_phi) ** 2
    scratch[at] = np.inf
    nearest = _argmin(scratch, count)
    return nearest, scratch[nearest]


@compile_kernel
def _build_tree(
    pt: Array, eta: Array, azimuth: Array, power: int, nodes: Array, children: Array
) -> None:
    """Fill in one jet's nodes. The arrays below hold the subjets that are left, in any order."""
    count = len(pt)
    subjets, scratch = np.empty((8, count)), np.empty(count)
    px, py, plus, minus = subjets[0], subjets[1], subjets[2], subjets[3]
    y, phi, scale, gap = subjets[4], subjets[5], subjets[6], subjets[7]
    neighbour, node = np.empty(count, np.int64), np.empty(count, np.int64)
    for i in range(count):
        px[i], py[i] = pt[i] * np.cos(azimuth[i]), pt[i] * np.sin(azimuth[i])
        plus[i], minus[i] = pt[i] * np.exp(eta[i]), pt[i] * np.exp(-eta[i])
        y[i], phi[i], scale[i], node[i] = eta[i], azimuth[i], (pt[i] * pt[i]) ** power, i
    for i in range(count):
        nodes[0, i], nodes[1, i], nodes[2, i] = pt[i], y[i], phi[i]
        neighbour[i], gap[i] = _find_nearest_neighbour(i, count, y, phi, scratch)
    for new in range(count, 2 * count - 1):
        for i in range(count):
            scratch[i] = scale[i] * gap[i]
        first = _argmin(scratch, count)
        keep, drop = min(first, neighbour[first]), max(first, neighbour[first])
        children[new, 0], children[new, 1], node[keep] = node[keep], node[drop], new
        for component in range(4):
            subjets[component, keep] += subjets[component, drop]
        pt2 = px[keep] ** 2 + py[keep] ** 2
        y[keep] = 0.5 * np.log(plus[keep] / minus[keep])
        phi[keep], scale[keep] = np.arctan2(py[keep], px[keep]), pt2**power
        nodes[0, new], nodes[1, new], nodes[2, new] = np.sqrt(pt2), y[keep], phi[keep]
        nodes[3, new] = np.sqrt(max(plus[keep] * minus[keep] - pt2, 0))
        count -= 1
        for row in range(len(subjets)):
            subjets[row, drop] = subjets[row, count]
        neighbour[drop], node[drop] = neighbour[count], node[count]
        for i in range(count):
            distance = (y[i] - y[keep]) ** 2 + (phi[i] - phi[keep]) ** 2
            bereft = neighbour[i] == keep or neighbour[i] == drop
            if bereft and i != keep and distance < COLLINEAR and count > MANY:  # none is nearer
                neighbour[i], gap[i] = keep, distance
            elif bereft or i == keep:
                neighbour[i], gap[i] = _find_nearest_neighbour(i, count, y, phi, scratch)
            elif distance < gap[i]:
                neighbour[i], gap[i] = keep, distance
            elif neighbour[i] == count:
                neighbour[i] = drop


@compile_kernel
def _build_trees(
    pt: Array, eta: Array, phi: Array, offsets: Array, power: int
) -> tuple[Array, Array]:
    nodes, children = np.zeros((4, 2 * len(pt))), np.zeros((2 * len(pt), 2), np.int32)
    for jet in range(len(offsets) - 1):
        span, first = slice(offsets[jet], offsets[jet + 1]), 2 * offsets[jet]
        _build_tree(pt[span], eta[span], phi[span], power, nodes[:, first:], children[first:])
    return nodes, children


def recluster_jets(jets: Constituents, power: int) -> Trees:
    """Merge the closest two subjets of each jet until one is left."""
    (pt, y, phi, mass), children = _build_trees(
        jets.pt, jets.eta, jets.unwrapped_phi, jets.offsets, power
    )
    return Trees(pt, y, phi, mass, children)
