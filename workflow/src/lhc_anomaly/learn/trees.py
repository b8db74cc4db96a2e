"""LightGBM's trees, applied to binned events many at a time.

LightGBM grows a tree by splitting one leaf after another. Replaying those splits on whole columns
of bytes needs no branches, and is several times faster than walking each event down the tree.
"""

import re
from typing import NamedTuple, Self

import numpy as np

from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.jit import compile_kernel

BLOCK = 8192  # events whose leaves stay in the first-level cache
FIELD = re.compile(r"^(split_feature|threshold|left_child|leaf_value)=(.*)$", re.MULTILINE)


class Tree(NamedTuple):
    """Split s moves the events of leaf `source[s]` that lie above `threshold[s]` to leaf s + 1."""

    feature: Array
    threshold: Array
    source: Array
    value: Array

    @classmethod
    def parse(cls, model: str) -> Self:
        """Read a LightGBM model text that holds one tree, trained on bin numbers."""
        fields = {name: text.split() for name, text in FIELD.findall(model)}
        source = [int(child) for child in fields["left_child"]]
        for split in reversed(range(len(source))):  # a leaf keeps its number when it goes left
            source[split] = ~source[split] if source[split] < 0 else source[source[split]]
        return cls(
            np.array(fields["split_feature"], np.int64),
            np.array(fields["threshold"], float).astype(np.uint8),
            np.array(source, np.uint8),
            np.array(fields["leaf_value"], float),
        )

    def leaves(self, bins: Array) -> Array:
        """Return the leaf of each event in `bins`, which is `(features, events)`."""
        return _find_leaves(bins, self.feature, self.threshold, self.source)

    def add_to(self, scores: Array, bins: Array) -> None:
        """Add each event's leaf value to its score."""
        _add_leaf_values(scores, self.value.astype(scores.dtype), self.leaves(bins))


@compile_kernel
def _find_leaves(bins: Array, feature: Array, threshold: Array, source: Array) -> Array:
    leaves = np.zeros(bins.shape[1], np.uint8)
    for start in range(0, len(leaves), BLOCK):
        block = leaves[start : start + BLOCK]
        for split in range(len(feature)):
            column = bins[feature[split], start : start + BLOCK]
            old, new, above = source[split], np.uint8(split + 1), threshold[split]
            for i in range(len(block)):
                moves = (block[i] == old) & (column[i] > above)
                block[i] = max(block[i], np.uint8(new * moves))
    return leaves


@compile_kernel
def _add_leaf_values(scores: Array, values: Array, leaves: Array) -> None:
    for i in range(len(scores)):
        scores[i] += values[leaves[i]]
