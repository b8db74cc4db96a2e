import numpy as np
import pytest
from coniferest.isoforest import IsolationForest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.tree import ExtraTreeRegressor

from lhc_anomaly.errors import InputError
from lhc_anomaly.learn import isolation_scores
from lhc_anomaly.learn.forest import Forest, compute_average_depth

X = np.random.default_rng(0).standard_t(3, (300, 4))
TREES = 1500


def assert_same_depths(theirs):
    ours = Forest(X).path_lengths(range(20 * TREES))
    assert abs(ours.mean() - theirs.mean()) < 0.25
    assert np.abs(ours - theirs).max() < 0.6  # five standard errors of the oracle


def test_agrees_with_extra_trees_on_random_targets():
    target = np.random.default_rng(1).random(len(X))
    depths = []
    for seed in range(TREES):
        tree = ExtraTreeRegressor(max_features=1, random_state=seed).fit(X, target)
        depths.append(tree.tree_.compute_node_depths()[tree.apply(X)] - 1)
    assert_same_depths(np.mean(depths, axis=0))


def test_agrees_with_coniferest():
    forest = IsolationForest(TREES, len(X), max_depth=1000, n_jobs=1, random_seed=0).fit(X)
    assert_same_depths(-np.log2(-forest.score_samples(X)) * compute_average_depth(len(X)))


def test_three_points_by_hand():
    # The first cut isolates 0 with probability 1/4, and 4 otherwise.
    lengths = Forest([[0.0], [1.0], [4.0]]).path_lengths(range(20_000))
    assert lengths == pytest.approx([1.75, 2, 1.25], abs=0.015)


def test_seed_decides_and_threads_do_not():
    scores = isolation_scores(X, 110, seed=1)
    assert np.array_equal(scores, isolation_scores(X, 110, seed=1, threads=3))
    assert not np.array_equal(scores, isolation_scores(X, 110, seed=2))


def test_single_precision_gives_the_same_scores():
    single = X.astype(np.float32)
    ours, widened = (Forest(x).path_lengths(range(50)) for x in (single, single.astype(float)))
    assert np.array_equal(ours, widened)


def test_degenerate_samples():
    assert isolation_scores([[1.0, 2.0]]).tolist() == [0.5]
    assert isolation_scores(np.ones((7, 3))) == pytest.approx(0.5)
    assert isolation_scores(np.empty((0, 3))).shape == (0,)
    copies = isolation_scores([[0.0]] * 98 + [[-0.0], [5.0]], 10)
    assert copies[-1] == pytest.approx(2 ** (-1 / compute_average_depth(100)))
    assert copies[:-1] == pytest.approx(
        2 ** (-(1 + compute_average_depth(99)) / compute_average_depth(100))
    )
    constant = isolation_scores(np.c_[X, np.ones(len(X))], TREES)
    assert constant == pytest.approx(isolation_scores(X, TREES), abs=0.04)


EXTREMES = st.sampled_from([0.0, 5e-324, 1.0, 1 + 2**-52, 1.7e308, -1.7e308])


@given(arrays(float, st.tuples(st.integers(2, 25), st.integers(1, 3)), elements=EXTREMES))
def test_extreme_values_end_with_scores_between_0_and_1(x):
    scores = isolation_scores(x, 5)
    assert ((scores > 0) & (scores < 1)).all()


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([[1, 2], [3, np.nan]], {}, "row 1, column 1"),
        ([1, 2, 3], {}, "shape"),
        (X, {"trees": 0}, "trees must be at least 1"),
    ],
)
def test_bad_input(x, options, message):
    with pytest.raises(InputError, match=message):
        isolation_scores(x, **options)


def test_other_events_follow_the_cuts_without_a_say():
    # A visitor at 3 ends with the point at 4 after one cut, or with either after two.
    forest = Forest([[0.0], [1.0], [4.0]])
    lengths = forest.visitors_path_lengths(np.array([[0.0], [1.0], [4.0], [3.0]]), range(20_000))
    assert lengths == pytest.approx([1.75, 2, 1.25, 1.5], abs=0.015)
    assert_same_depths(Forest(X).visitors_path_lengths(X, range(TREES)))
    scores = isolation_scores(X, 60, test=2 * X)
    assert np.array_equal(scores[:7], isolation_scores(X, 60, threads=2, test=2 * X[:7]))
