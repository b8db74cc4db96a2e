"""Boosted decision trees: LightGBM on features that are binned once for a whole ensemble."""

from dataclasses import dataclass
from typing import Any

import lightgbm as lgb
import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.learn.averaging import Averaged, Trainer, Training
from lhc_anomaly.learn.binning import BINS, bin_features, compute_bin_edges
from lhc_anomaly.learn.trees import Tree
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.jit import compile_kernel

FIXED = {
    "objective": "none",  # `Half.slopes` gives the log-loss's, several times faster
    "metric": "none",
    "max_bin": BINS,
    "min_data_in_bin": 1,
    "feature_pre_filter": False,
    "enable_bundle": False,
    "is_enable_sparse": False,
    "use_missing": False,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbosity": -1,
}
MAX_LEAVES = 255  # since each event's leaf is stored in one byte
# Gradients in a few levels save time where histograms are most of the work. One heavy weight would
# set the size of those levels for all events.
QUANTISED_FEATURES, QUANTISED_WEIGHT_RATIO = 100, 4


@compile_kernel
def _update_odds(odds: Array, factors: Array, leaves: Array, rows: Array, label: Array) -> None:
    for i in range(len(rows)):
        odds[i] *= factors[label[i], leaves[np.uint32(rows[i])]]


@compile_kernel
def _compute_gradients(
    odds: Array, label: Array, weight: Array, gradient: Array, hessian: Array
) -> None:
    for i in range(len(odds)):
        wrong = odds[i] / (1 + odds[i])
        gradient[i] = (1 - 2.0 * label[i]) * wrong * weight[i]
        hessian[i] = wrong * (1 - wrong) * weight[i]


class LogLossState:
    """The weighted log-loss of some events, tree by tree. Balanced classes start at even odds."""

    def __init__(self, training: Training, rows: Array, precision: type) -> None:
        self._rows = rows
        self._label, self._weight = training.label[rows].astype(np.uint8), training.weight[rows]
        self._odds: Array = np.ones(len(rows), precision)  # against each event's own class

    def add(self, tree: Tree, leaves: Array) -> None:
        """Add a tree, given the leaf of each of the training events."""
        factors = np.exp([tree.value, -tree.value]).astype(self._odds.dtype)
        _update_odds(self._odds, factors, leaves, self._rows, self._label)

    def loss(self) -> float:
        """Return the loss."""
        return float((np.log(self._odds + 1) * self._weight).sum(dtype=np.float64))

    def slopes(self, *_: object) -> tuple[Array, Array]:
        """Return its first and second derivative by each event's logit."""
        gradient, hessian = np.empty((2, len(self._rows)), np.float32)
        _compute_gradients(self._odds, self._label, self._weight, gradient, hessian)
        return gradient, hessian


def build_binned_dataset(
    training: Training, bins: Array, parameters: dict[str, Any]
) -> lgb.Dataset:
    """Hand the bins to LightGBM. It learns from a ramp that each bin number is a bin."""
    ramp = np.repeat(np.arange(BINS, dtype=np.float32)[:, None], len(bins), axis=1)
    layout = lgb.Dataset(ramp, params=parameters)
    return lgb.Dataset(
        bins.T.astype(np.float32), training.label, layout, training.weight, params=parameters
    ).construct()


def _subset_dataset(dataset: lgb.Dataset, rows: Array) -> lgb.Dataset:
    subset = dataset.subset([])
    subset.used_indices = rows  # type: ignore[assignment]  # subset() would sort them in Python
    return subset


@dataclass(repr=False, eq=False)
class Bdt(Averaged):
    """Boosted trees. Each member trains on a random half, and stops on the other half's log-loss.

    Args:
        leaves: Leaves in a tree, at most 255.
        learning_rate: Shrinkage of each tree.
        min_leaf_events: Fewest events in a leaf.
        max_rounds: Most trees in a member.
        patience: Rounds without a better loss before a member stops.
    """

    leaves: int = 31
    learning_rate: float = 0.1
    min_leaf_events: int = 20
    max_rounds: int = 200
    patience: int = 10

    def _trainer(self, training: Training) -> Trainer:
        if not 2 <= self.leaves <= MAX_LEAVES:
            raise InputError(f"leaves must be from 2 to {MAX_LEAVES}, not {self.leaves}")
        is_even = training.weight.max() < QUANTISED_WEIGHT_RATIO * training.weight.min()
        parameters = FIXED | {
            "use_quantized_grad": bool(training.x.shape[1] >= QUANTISED_FEATURES and is_even),
            "num_leaves": self.leaves,
            "learning_rate": self.learning_rate,
            "min_data_in_leaf": self.min_leaf_events,
        }
        self.edges_ = compute_bin_edges(training.x)
        bins = self._encode(training.x)
        dataset = build_binned_dataset(training, bins, parameters)

        def train(rng: np.random.Generator) -> list[Tree]:
            rows, other_rows = training.halves(rng)
            booster = lgb.Booster(parameters, _subset_dataset(dataset, rows))
            own, held_out = (
                LogLossState(training, rows, np.float64),
                LogLossState(training, other_rows, np.float32),
            )
            trees: list[Tree] = []
            best, lowest = 0, np.inf
            while len(trees) < min(self.max_rounds, best + self.patience):
                if booster.update(fobj=own.slopes):  # no split is left to make
                    break
                trees.append(tree := Tree.parse(booster.model_to_string(1, len(trees))))
                leaves = tree.leaves(bins)
                own.add(tree, leaves)
                held_out.add(tree, leaves)
                if (loss := held_out.loss()) < lowest:
                    best, lowest = len(trees), loss
            return trees[:best]

        return train

    def _encode(self, x: Array) -> Array:
        return bin_features(x, self.edges_)

    def _logits(self, member: list[Tree], encoded: Array) -> Array:
        logits = np.zeros(encoded.shape[1], np.float32)
        for tree in member:
            tree.add_to(logits, encoded)
        return logits
