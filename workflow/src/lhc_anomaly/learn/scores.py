"""The ensembles' entry point for notebooks."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lhc_anomaly.errors import InputError
from lhc_anomaly.learn.bdt import Bdt
from lhc_anomaly.learn.ensemble import Ensemble, validate_classifier
from lhc_anomaly.learn.matrices import get_feature_names, validate_matrices
from lhc_anomaly.runtime.arrays import Array, parse_finite_numbers


def ensemble_scores(
    reference: ArrayLike,
    data: ArrayLike,
    test: ArrayLike,
    members: int = 50,
    seed: int = 0,
    threads: int = 1,
    classifier: Any = None,
    reference_weight: ArrayLike | None = None,
) -> Array:
    """Learn to tell `data` from `reference`, and score each row of `test` from 0 to 1.

    The classes are balanced, so the score estimates p_data / (p_data + p_reference), which rises
    with the signal's likelihood ratio (Metodiev, Nachman and Thaler, *Classification without
    labels*, 2017).

    Args:
        reference: Background alone, as `(events, features)`. Named columns are matched by name.
        data: Background and perhaps some signal.
        test: The events to score.
        members: Classifiers whose probabilities are averaged. One without a `random_state` is
            trained once.
        seed: Decides the seeds of the members.
        threads: Changes the time, and never the result.
        classifier: Any scikit-learn classifier. The default is the paper's `Bdt()`. An outlier
            detector is fitted on `reference` alone, and its outliers score high.
        reference_weight: Positive weights of the reference's events.

    >>> reference, data = [[0.0], [1.0]] * 100, [[0.0], [1.0], [1.0], [1.0]] * 50
    >>> low, high = ensemble_scores(reference, data, [[0.0], [1.0]], members=5)
    >>> bool(low < 0.5 < high)
    True
    """
    *training, x = validate_matrices(reference=reference, data=data, test=test)
    weight = None
    if reference_weight is not None:
        weight = parse_finite_numbers(np.ravel(reference_weight), "reference_weight, row {}".format)
        if len(weight) != len(training[0]) or (weight <= 0).any():
            raise InputError("reference_weight must hold a positive number for each event")
    classifier = Bdt() if classifier is None else validate_classifier(classifier)
    names = get_feature_names(reference) or get_feature_names(data) or get_feature_names(test)
    if names and hasattr(classifier, "column_order"):
        order = classifier.column_order(names)
        *training, x = (matrix[:, order] for matrix in (*training, x))
    ensemble = Ensemble(classifier, members, threads)
    return ensemble.fit(training[0], training[1], seed, weight).predict_proba(x)[:, 1]
