"""What our estimators are given, checked as scikit-learn's conventions ask."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import check_array, check_is_fitted

from lhc_anomaly.errors import InputError
from lhc_anomaly.learn.matrices import get_feature_names, validate_matrices
from lhc_anomaly.runtime.arrays import Array


@contextmanager
def as_input_error() -> Iterator[None]:
    """Raise scikit-learn's complaints about arguments as ours."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from None


def is_particles(x: Any) -> bool:
    """Tell whether a sample is an awkward array of jets with their particles."""
    return hasattr(x, "layout") and "particles" in x.fields


def _is_particle_input(estimator: Any, x: Any) -> bool:
    if is_particles(x) and not getattr(estimator, "takes_particles", False):
        raise InputError(f"{type(estimator).__name__} takes columns of numbers, not particles")
    return is_particles(x)


def _validate_array(x: Any, **options: Any) -> Array:
    """Leave arrays and lists to scikit-learn, whose messages its users know."""
    if not issparse(x) and (get_feature_names(x) or np.ma.isMaskedArray(x)):
        return validate_matrices(X=x)[0]
    with as_input_error():
        return check_array(x, dtype=(np.float64, np.float32), input_name="X", **options)


def validate_training_input(estimator: Any, x: Any) -> Any:
    """Check the sample that one of our estimators is fitted on, and note its columns."""
    if _is_particle_input(estimator, x):
        estimator.n_features_in_, estimator.columns_ = 0, None
        return x
    matrix = _validate_array(x)
    estimator.n_features_in_, estimator.columns_ = matrix.shape[1], get_feature_names(x)
    vars(estimator).pop("feature_names_in_", None)
    if estimator.columns_ and all(isinstance(name, str) for name in estimator.columns_):
        estimator.feature_names_in_ = np.array(estimator.columns_, object)
    return matrix


def validate_prediction_input(estimator: Any, x: Any) -> Any:
    """Check a sample against the one that one of our estimators was fitted on."""
    check_is_fitted(estimator)
    if _is_particle_input(estimator, x):
        return x
    if get_feature_names(x):
        (x,) = validate_matrices(estimator.columns_, X=x)
    matrix = _validate_array(x, ensure_min_samples=0)
    if matrix.shape[1] != estimator.n_features_in_:
        raise InputError(
            f"X has {matrix.shape[1]} features, but {type(estimator).__name__} is expecting "
            f"{estimator.n_features_in_} features as input"
        )
    return matrix
