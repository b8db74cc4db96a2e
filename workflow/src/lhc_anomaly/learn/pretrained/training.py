"""Trains the taggers on a library of jets whose kinds are known."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import lightgbm as lgb
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import ndtri
from sklearn.metrics import roc_auc_score

from lhc_anomaly.errors import InputError
from lhc_anomaly.learn.averaging import Training
from lhc_anomaly.learn.bdt import FIXED, build_binned_dataset
from lhc_anomaly.learn.binning import bin_features, compute_bin_edges
from lhc_anomaly.learn.pretrained.taggers import MASS_EDGES, Tagger, Taggers, add_derived_features
from lhc_anomaly.learn.trees import Tree
from lhc_anomaly.runtime.arrays import Array, divide_or_zero
from lhc_anomaly.samples import Sample

TREES = 100
BOOSTING = {"num_leaves": 31, "learning_rate": 0.12, "min_data_in_leaf": 100, "lambda_l2": 20}
PT_EDGES = np.geomspace(200, 5000, 22)  # GeV
HELD_OUT = 8  # one event in so many measures the separation
FEWEST_JETS = 1000  # of a kind, at masses and pT that the background has too


class LibraryJets(NamedTuple):
    """Both jets of each of some events."""

    features: Array
    pt: Array

    @classmethod
    def of(cls, samples: Sequence[Sample], features: Sequence[str]) -> Self:
        """Join feature tables."""

        def both_jets(name: str) -> Array:
            for sample in samples:
                if f"jet1_{name}" not in sample.columns:
                    raise InputError(f"sample {sample.name!r} lacks the column jet1_{name}")
            pairs = [np.c_[s.columns[f"jet1_{name}"], s.columns[f"jet2_{name}"]] for s in samples]
            return np.concatenate(pairs).ravel()

        columns = np.column_stack([both_jets(name) for name in features])
        return cls(add_derived_features(columns, features), both_jets("pt"))

    def cells(self, by_mass: bool) -> Array:
        """Number the cells of pT and mass."""
        mass = np.searchsorted(MASS_EDGES, self.features[:, 0]) * by_mass
        return mass * (len(PT_EDGES) + 1) + np.searchsorted(PT_EDGES, self.pt)


def _compute_matching_weights(background: Array, signal: Array) -> tuple[Array, Array]:
    """Give both kinds the same weight in each cell: the harmonic mean of their counts."""
    size = max(background.max(), signal.max()) + 1
    counts = np.bincount(background, minlength=size), np.bincount(signal, minlength=size)
    common = divide_or_zero(2 * counts[0] * counts[1], counts[0] + counts[1])
    return divide_or_zero(common, counts[0])[background], divide_or_zero(common, counts[1])[signal]


def _compute_mass_ratio(background: LibraryJets, signal: LibraryJets) -> Array:
    weights = _compute_matching_weights(background.cells(False), signal.cells(False))
    qcd, own = (
        np.histogram(jets.features[:, 0].clip(*MASS_EDGES[[0, -1]]), MASS_EDGES, weights=weight)[0]
        for jets, weight in zip((background, signal), weights, strict=True)
    )
    return (gaussian_filter1d(own, 0.5) / gaussian_filter1d(qcd + 10, 0.5)).round(4)


def _train_tagger(
    name: str, background: LibraryJets, signal: LibraryJets, edges: Array, any_mass: bool
) -> Tagger:
    weights = _compute_matching_weights(background.cells(True), signal.cells(True))
    if (count := weights[1].sum()) < FEWEST_JETS:
        raise InputError(
            f"the library has about {count:.0f} jets of the kind {name!r} with a mass and pT like "
            f"the background's, and a tagger needs {FEWEST_JETS:,}"
        )
    x, weight = np.r_[background.features, signal.features], np.concatenate(weights)
    label = np.arange(len(x)) >= len(background.pt)
    is_held_out = (
        np.r_[np.arange(len(background.pt)), np.arange(len(signal.pt))] // 2 % HELD_OUT == 0
    )
    rows, others = (np.flatnonzero(own & (weight > 0)) for own in (~is_held_out, is_held_out))
    parameters = FIXED | BOOSTING | {"objective": "binary", "boost_from_average": False}
    training = Training(x[rows], label[rows], weight[rows])
    dataset = build_binned_dataset(training, bin_features(training.x, edges), parameters)
    booster = lgb.train(parameters, dataset, TREES, keep_training_booster=True)
    trees = [Tree.parse(booster.model_to_string(1, k)) for k in range(booster.num_trees())]
    trees = [tree._replace(value=tree.value.round(4)) for tree in trees]
    logits, bins = np.zeros(len(others)), bin_features(x[others], edges)
    for tree in trees:
        tree.add_to(logits, bins)
    auc = roc_auc_score(label[others], logits, sample_weight=weight[others])
    separation = round(float(np.sqrt(2) * ndtri(min(auc, 0.999))), 2)
    return Tagger(
        name, trees, separation, None if any_mass else _compute_mass_ratio(background, signal)
    )


def train_taggers(
    background: Sequence[Sample], any_mass: Mapping[str, Sample], own_mass: Mapping[str, Sample]
) -> tuple[Taggers, dict[str, Any]]:
    """Train one tagger for each kind of jet, on tables of the recommended features.

    Each sees QCD with the same distribution of mass and pT, so it learns shapes alone.

    Args:
        background: QCD.
        any_mass: The sample of each kind that may have any mass.
        own_mass: The same for kinds whose mass is part of them, such as tops.

    Returns:
        The taggers, and a record of their training.
    """
    first = background[0].features
    features = tuple(name.removeprefix("jet1_") for name in first if name.startswith("jet1_"))
    qcd, taggers, kinds = LibraryJets.of(background, features), [], {}
    edges = compute_bin_edges(qcd.features).astype(np.float32).astype(float)
    for name, sample in {**any_mass, **own_mass}.items():
        jets = LibraryJets.of([sample], features)
        taggers.append(tagger := _train_tagger(name, qcd, jets, edges, name in any_mass))
        kinds[name] = {"jets": len(jets.pt), "separation": tagger.separation}
    training = {"lightgbm": lgb.__version__, "trees": TREES, **BOOSTING}
    record = {"training": training, "background_jets": len(qcd.pt), "kinds": kinds}
    return Taggers(features, edges, taggers), record
