import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency
from sklearn.metrics import roc_curve

from lhc_anomaly.stats import improvement, si_curve
from lhc_anomaly.stats.counting import compute_counting_significance


@given(st.integers(0, 10**6), st.integers(0, 3))
def test_efficiencies_equal_plain_counting_with_ties(seed, digits):
    rng = np.random.default_rng(seed)
    background, signal = rng.normal(size=500).round(digits), rng.normal(2, size=99).round(digits)
    cuts = np.unique(np.r_[background, signal])[::-1, None]
    eps_b, eps_s = (background >= cuts).mean(axis=1), (signal >= cuts).mean(axis=1)
    usable = np.rint(eps_b * 500) > 25
    np.testing.assert_allclose(
        si_curve(background, signal)[["eps_s", "eps_b"]].T,
        (eps_s[usable], eps_b[usable]),
        atol=1e-12,
    )


@given(st.integers(0, 10**6), st.integers(0, 3))
def test_the_roc_curve_is_scikit_learns(seed, digits):
    scores = np.random.default_rng(seed).normal(size=300).round(digits)
    eps_b, eps_s, _ = roc_curve(np.arange(300) >= 200, scores, drop_intermediate=False)
    np.testing.assert_array_equal(
        improvement.compute_roc(scores[:200], scores[200:]), (eps_s, eps_b)
    )


def test_improvement_of_perfect_and_useless_scores():
    perfect = improvement.compute_efficiencies(np.arange(2600.0), np.full(10, 1e9))
    assert improvement.compute_max_improvement(*perfect) == pytest.approx(10)
    assert improvement.compute_improvement_at(*perfect, 0.04) == pytest.approx(5)
    assert np.isnan(improvement.compute_improvement_at(*perfect, 0.001))
    assert (
        improvement.compute_max_improvement(
            *improvement.compute_efficiencies(np.ones(99), np.ones(9))
        )
        == 1
    )


def test_significance_equals_a_g_test_of_two_rare_counts():
    huge = 10**9  # 60 passing events, and 90 in a sideband three times the size
    g = chi2_contingency([[60, huge], [90, 3 * huge]], False, "log-likelihood").statistic
    assert compute_counting_significance(60, 30, np.sqrt(90) / 3) == pytest.approx(
        np.sqrt(g), rel=1e-4
    )
    assert compute_counting_significance(0, 4, 1) < 0 == compute_counting_significance(4, 4, 1)
