"""Ensembles as scikit-learn classifiers: the mean probability of independently trained members."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_X_y
from sklearn.utils.multiclass import check_classification_targets
from threadpoolctl import threadpool_limits

from lhc_anomaly.errors import InputError
from lhc_anomaly.learn.estimator_input import (
    as_input_error,
    is_particles,
    validate_prediction_input,
    validate_training_input,
)
from lhc_anomaly.runtime.arrays import Array, convert_to_float, require_positive
from lhc_anomaly.runtime.logs import log_progress
from lhc_anomaly.runtime.seeds import derive_seed

Trainer = Callable[[np.random.Generator], Any]  # makes one member from a random stream
PLAIN_LOGIT = 8.0  # a probability of 0.9997


@dataclass(frozen=True)
class Training:
    """Events of the classes 0 and 1."""

    x: Array  # or an awkward array of jets, for an estimator that `takes_particles`
    label: Array
    weight: Array

    @classmethod
    def of(cls, estimator: Any, x: ArrayLike, y: ArrayLike, weight: ArrayLike | None) -> Self:
        """Check the arguments of `fit`, and note on the estimator what scikit-learn expects."""
        matrix = validate_training_input(estimator, x)
        with as_input_error():
            rows = np.zeros((len(matrix), 1)) if is_particles(matrix) else matrix
            y = check_X_y(rows, y, ensure_all_finite=False, estimator=estimator)[1]
            check_classification_targets(y)
        estimator.classes_, label, counts = np.unique(y, return_inverse=True, return_counts=True)
        if len(counts) > 2:
            raise InputError("Only binary classification is supported: reference and data")
        if len(counts) < 2 or counts.min() < 2:
            found = "one class" if len(counts) < 2 else "a class of 1"
            raise InputError(f"reference and data need at least 2 events each, but y has {found}")
        weights = np.ones(len(label)) if weight is None else convert_to_float(weight)
        if weights.shape != label.shape or not np.isfinite(weights).all():
            raise InputError("sample_weight must hold one finite number for each event")
        if not (np.bincount(label, weights) > 0).all():
            raise InputError("the sample_weight of each class must add up to more than zero")
        return cls(matrix, label.astype(np.float32), weights.astype(np.float32))

    def halves(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """Draw half of each class for training and leave the rest for validation."""
        chosen = np.empty(len(self.label), bool)
        for own in (self.label == 0, self.label == 1):
            keys = rng.random(np.count_nonzero(own))
            chosen[own] = keys < np.partition(keys, len(keys) // 2)[len(keys) // 2]
        return np.flatnonzero(chosen).astype(np.int32), np.flatnonzero(~chosen).astype(np.int32)


def stack_class_probabilities(probability: Array) -> Array:
    """Lay the probability of class 1 out as `predict_proba` does."""
    return np.column_stack([1 - probability, probability])


def compress_logits(logits: Array) -> Array:
    """Draw far logits together, in double precision, so that their probabilities keep their order.

    >>> compress_logits(np.float32([-2, 20, 1e30])).round(1).tolist()
    [-2.0, 9.3, 12.2]
    """
    size = abs(logits.astype(np.float64))
    excess = (size - PLAIN_LOGIT).clip(min=0)
    return np.copysign(np.minimum(size, PLAIN_LOGIT) + np.log1p(np.log1p(excess)), logits)


class TwoClasses(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier of a reference, class 0, and data, class 1."""

    classes_: Array
    columns_: list[Any] | None  # the names of those that it was fitted on

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class ByOdds(TwoClasses):
    """Models class 1 as class 0 plus a small signal, and scores events by their odds."""

    def _odds(self, events: Array) -> Array:
        raise NotImplementedError

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the probability of each class. It is a half where the odds are 0."""
        odds = self._odds(validate_prediction_input(self, X))
        return stack_class_probabilities(0.5 + np.tanh(compress_logits(np.log1p(odds)) / 2) / 2)

    def predict(self, X: ArrayLike) -> Array:
        """Call an event signal where its odds are above 1."""
        is_signal = self.predict_proba(X)[:, 1] > 2 / 3
        return self.classes_[is_signal.astype(int)]


@dataclass(repr=False, eq=False, kw_only=True)
class Averaged(TwoClasses):
    """Trains each member on one thread and from its own seed, and averages them in order."""

    members: int = 1
    random_state: int = 0
    n_jobs: int = 1

    def _trainer(self, training: Training) -> Trainer:
        """Do the work that all members share."""
        raise NotImplementedError

    def _encode(self, x: Array) -> Array:
        """Prepare events for all members."""
        return x

    def _logits(self, member: Any, encoded: Array) -> Array:
        raise NotImplementedError

    def _map(self, function: Callable[[Any], Any], items: list[Any]) -> Iterator[Any]:
        with threadpool_limits(1), ThreadPoolExecutor(self.n_jobs) as pool:
            yield from log_progress(pool.map(function, items), "members", len(items))

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train the members on two classes."""
        require_positive(members=self.members, threads=self.n_jobs)
        train = self._trainer(Training.of(self, X, y, sample_weight))
        seeds = [derive_seed(self.random_state, "member", k) for k in range(self.members)]
        self.members_ = list(self._map(train, [np.random.default_rng(seed) for seed in seeds]))
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the members' mean probability of each class."""
        matrix = validate_prediction_input(self, X)
        encoded, total = self._encode(matrix), np.zeros(len(matrix))
        if len(matrix):
            for logits in self._map(lambda member: self._logits(member, encoded), self.members_):
                total += np.tanh(logits / 2)
        if lost := np.isnan(total).sum():
            raise InputError(f"the classifier scored {lost:,} of {len(total):,} events as NaN")
        return stack_class_probabilities(0.5 + total / (2 * len(self.members_)))

    def predict(self, X: ArrayLike) -> Array:
        """Return the likelier class."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]
