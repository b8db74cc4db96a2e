"""An ensemble of any scikit-learn estimator, with weights and seeds passed on."""

from dataclasses import dataclass
from inspect import signature
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from lhc_anomaly.learn.averaging import Averaged, Trainer, Training, compress_logits
from lhc_anomaly.runtime.arrays import Array

SATURATED_LOGIT = 12  # beyond it, a probability in single precision has few digits left


def list_seed_parameters(estimator: Any) -> list[str]:
    """Name the seeds of an estimator and of those inside it."""
    names = estimator.get_params() if hasattr(estimator, "get_params") else ()
    return [name for name in names if name.rpartition("__")[2] == "random_state"]


def _find_weight_parameter(estimator: Any) -> str | None:
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return f"{step}__{inner}" if (inner := _find_weight_parameter(last)) else None
    return "sample_weight" if "sample_weight" in signature(estimator.fit).parameters else None


def _sample_by_weight(weight: Array, rng: np.random.Generator) -> Array:
    """Mark each event with a chance in proportion to its weight."""
    return rng.random(len(weight)) * weight.max() < weight


def _is_detector(estimator: Any) -> bool:
    """Tell whether it describes one class, and scores usual events higher than unusual ones."""
    kind = get_tags(estimator).estimator_type if isinstance(estimator, BaseEstimator) else None
    return kind in ("outlier_detector", "density_estimator")


def _predict_margins(member: Any, x: Any) -> Array:
    """Return a logit, or a score like it, which is higher for the events that look like data."""
    if _is_detector(member):
        return -(getattr(member, "decision_function", None) or member.score_samples)(x)
    if not hasattr(member, "predict_proba"):
        return member.decision_function(x)
    logits = logit(np.asarray(member.predict_proba(x), float)[:, 1])
    if (far := abs(logits) > SATURATED_LOGIT).any() and hasattr(member, "decision_function"):
        size = np.maximum(abs(member.decision_function(x[far])), SATURATED_LOGIT)
        logits[far] = np.copysign(size, logits[far])
    return logits


@dataclass(repr=False, eq=False)
class EstimatorEnsemble(Averaged):
    """Each copy trains on all events. One that takes no weights gets events drawn by them.

    An outlier detector is fitted on class 0 alone, and its outliers score as class 1. Named columns
    reach the estimator as a data frame, and particles as the awkward array that they came in.
    """

    takes_particles: ClassVar[bool] = True
    estimator: Any = None

    def _encode(self, x: Array) -> Any:
        return pd.DataFrame(x, columns=self.columns_, copy=False) if self.columns_ else x

    def _trainer(self, training: Training) -> Trainer:
        used = training.label == 0 if _is_detector(self.estimator) else slice(None)
        x = self._encode(training.x[used])
        y, weight = training.label[used].astype(int), training.weight[used]

        def train(rng: np.random.Generator) -> Any:
            member = clone(self.estimator, safe=False)
            for name in list_seed_parameters(member):
                member.set_params(**{name: int(rng.integers(2**31))})
            if parameter := _find_weight_parameter(member):
                member.fit(x, y, **{parameter: weight})
            else:
                rows = _sample_by_weight(weight, rng)
                member.fit(x[rows], y[rows])
            return member

        return train

    def _logits(self, member: Any, encoded: Array) -> Array:
        return compress_logits(np.asarray(_predict_margins(member, encoded)))
