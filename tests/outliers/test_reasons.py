import numpy as np
import pytest

from lhc_anomaly.analyses.outliers.reasons import compute_isolation_importances, explain_outliers


def test_reasons_name_the_odd_feature():
    x = np.random.default_rng(0).normal(size=(2000, 4))
    x[5] = [0, 0, -30, 0]
    shares = compute_isolation_importances(x, x[5], np.random.default_rng(0))
    assert shares[2] > 0.6 and shares.sum() == pytest.approx(1)
    found, credit = explain_outliers(dict(zip("abcd", x.T, strict=True)), np.array([5]), seed=0)
    assert found.reason1[0].startswith("c = -30 (the lowest")
    assert credit.idxmax() == "c"
