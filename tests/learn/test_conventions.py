"""Our estimators against scikit-learn's own checks."""

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

from lhc_anomaly.learn.bdt import Bdt
from lhc_anomaly.learn.copies import EstimatorEnsemble
from lhc_anomaly.learn.mlp import Mlp
from lhc_anomaly.learn.recommended import Recommended

WEIGHTS = "check_sample_weight_equivalence_on_dense_data"
HALVES = {WEIGHTS: "a repeated event can fall in both random halves, and a weighted one cannot"}
PAIRS = {
    WEIGHTS: "a weight has the variance of one simulated event, not that of as many repeats",
    "check_classifiers_train": "class 1 is class 0 plus a small signal, which `predict` picks out",
}


class AnyWidth(Recommended):
    """The checks' samples are no pairs of jets, so an odd last column is taken twice."""

    def column_order(self, names):
        return [*range(len(names)), *[len(names) - 1] * (len(names) % 2)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("estimator", "inapplicable"),
    [
        (Bdt(min_leaf_events=1, max_rounds=20), HALVES),
        (Mlp(layers=(8,), learning_rate=0.03, max_epochs=30), HALVES),
        (EstimatorEnsemble(LogisticRegression()), {}),
        (AnyWidth(candidates=2), PAIRS),
    ],
)
def test_estimator_checks(estimator, inapplicable):
    results = check_estimator(estimator, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert len(results) > 50 and failed.keys() == inapplicable.keys(), failed
