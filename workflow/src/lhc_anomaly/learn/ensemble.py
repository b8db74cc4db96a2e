"""Weak supervision: an ensemble of any classifier learns to tell data from a reference."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from lhc_anomaly.errors import InputError
from lhc_anomaly.learn.averaging import Averaged
from lhc_anomaly.learn.copies import EstimatorEnsemble, list_seed_parameters
from lhc_anomaly.runtime.arrays import Array, require_positive
from lhc_anomaly.runtime.imports import Code


def _concatenate_samples(reference: Any, data: Any) -> Any:
    """Put two arrays, data frames or awkward arrays one after the other."""
    if isinstance(reference, pd.DataFrame):
        return pd.concat([reference, data], ignore_index=True)
    return np.concatenate([reference, data])


class Ensemble(NamedTuple):
    """So many members of one classifier."""

    classifier: Any
    members: int
    threads: int = 1

    def fit(self, reference: Any, data: Any, seed: int, weight: Array | None = None) -> Any:
        """Train with the same total weight for both classes. `weight` is the reference's."""
        require_positive(members=self.members, threads=self.threads)
        if min(len(reference), len(data)) < 2:
            raise InputError("reference and data need at least 2 events each")
        settings = {"members": self.members, "random_state": seed, "n_jobs": self.threads}
        if isinstance(self.classifier, Averaged):
            model = clone(self.classifier).set_params(**settings)
        else:
            alike = not list_seed_parameters(self.classifier)
            model = EstimatorEnsemble(
                self.classifier, **settings | ({"members": 1} if alike else {})
            )
        classes = np.ones(len(reference)) if weight is None else weight, np.ones(len(data))
        weights = np.concatenate([weights / weights.sum() for weights in classes])
        label = np.repeat([0, 1], (len(reference), len(data)))
        return model.fit(_concatenate_samples(reference, data), label, weights * len(weights) / 2)


def build_classifier(code: Code, options: dict[str, Any]) -> Any:
    """Make the estimator that a configuration names."""
    make = code.load()
    try:
        return validate_classifier(make(**options))
    except TypeError as error:
        raise InputError(f"cannot make {code.name} with the options {options}: {error}") from None


def validate_classifier(classifier: Any) -> Any:
    """Refuse what is no estimator, before any training."""
    scores = hasattr(classifier, "predict_proba") or hasattr(classifier, "decision_function")
    if isinstance(classifier, type) or not (scores and hasattr(classifier, "fit")):
        raise InputError(
            f"{classifier!r} is no classifier: it must be an object with the method fit, and "
            "predict_proba or decision_function"
        )
    return classifier
