import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import ExtraTreesClassifier, IsolationForest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier, LocalOutlierFactor
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from helpers import external
from lhc_anomaly.errors import InputError
from lhc_anomaly.learn import ensemble_scores, mlp
from lhc_anomaly.learn.averaging import Training
from lhc_anomaly.learn.bdt import Bdt
from lhc_anomaly.learn.binning import bin_features, compute_bin_edges
from lhc_anomaly.learn.ensemble import Ensemble
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.stats.improvement import compute_efficiencies, compute_max_improvement

RNG = np.random.default_rng(0)
REFERENCE = RNG.normal(size=(6000, 3))
DATA = np.r_[RNG.normal(size=(2700, 3)), RNG.normal(2, 0.4, (300, 3))]
TEST = np.r_[RNG.normal(size=(1000, 3)), RNG.normal(2, 0.4, (1000, 3))]
TRUTH = np.arange(2000) >= 1000
CLASSIFIERS = [Bdt(), mlp.Mlp(layers=(16, 16), max_epochs=30)]


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_finds_the_signal_at_any_thread_count(classifier):
    scores = ensemble_scores(REFERENCE, DATA, TEST, 4, classifier=classifier)
    assert roc_auc_score(TRUTH, scores) > 0.98
    assert np.median(scores[~TRUTH]) == pytest.approx(0.9 / 1.9, abs=0.03)  # balanced classes
    threaded = ensemble_scores(REFERENCE, DATA, TEST[:777], 4, threads=3, classifier=classifier)
    assert np.array_equal(scores[:777], threaded)
    assert not np.array_equal(scores, ensemble_scores(REFERENCE, DATA, TEST, 4, 1, 1, classifier))


@pytest.mark.parametrize("weights", [None, RNG.uniform(0.5, 2, 6000)])
def test_a_member_equals_lightgbms_own_training_and_prediction(weights):
    events, given = np.r_[REFERENCE, DATA], np.ones(6000) if weights is None else weights
    balanced = np.r_[given / given.sum(), np.full(3000, 1 / 3000)] * 4500
    task = Training(events, np.arange(9000) >= 6000, balanced.astype("f4"))
    bins, test_bins = (bin_features(sample, compute_bin_edges(events)) for sample in (events, TEST))
    x, halves = (
        bins.T.astype(float),
        task.halves(np.random.default_rng(derive_seed(5, "member", 0))),
    )
    parameters = dict(
        objective="binary", boost_from_average=False, min_data_in_bin=1, verbosity=-1, num_threads=1
    )
    whole = lgb.Dataset(x, task.label, weight=task.weight, params=parameters)
    training, held_out = (whole.subset(rows.tolist()) for rows in halves)
    stop = lgb.early_stopping(10, verbose=False)
    booster = lgb.train(parameters, training, 200, [held_out], callbacks=[stop])
    ours = logit(ensemble_scores(REFERENCE, DATA, TEST, 1, 5, reference_weight=weights))
    assert booster.best_iteration > 5
    np.testing.assert_allclose(ours, booster.predict(test_bins.T, raw_score=True), atol=1e-5)


def test_quantised_gradients_find_the_signal_among_many_features_at_any_thread_count():
    rng = np.random.default_rng(1)
    wide = [np.c_[x, rng.normal(size=(len(x), 100))] for x in (REFERENCE, DATA, TEST)]
    scores = ensemble_scores(*wide, 4)
    assert roc_auc_score(TRUTH, scores) > 0.98
    assert np.median(scores[~TRUTH]) == pytest.approx(0.9 / 1.9, abs=0.03)
    assert np.array_equal(scores, ensemble_scores(*wide, 4, threads=2))
    assert np.isfinite(ensemble_scores(wide[0][:30], wide[1][:30], wide[2], 2)).all()


def test_bins_are_even_and_keep_rare_values_apart():
    x = np.c_[RNG.lognormal(size=25_500), np.arange(25_500) == 0, np.ones(25_500)]
    far = np.array([[-1e30, 0.4, 0], [1e30, 0.6, 2]])
    bins, test_bins = bin_features(x, compute_bin_edges(x)), bin_features(far, compute_bin_edges(x))
    assert np.ptp(np.bincount(bins[0])) <= 2 and bins[1].sum() == 1
    assert test_bins.tolist() == [[0, 254], [0, 1], [0, 0]]


def test_mlp_steps_equal_scikit_learns():
    sizes, x = np.array([3, 8, 8, 1]), DATA[-500:].astype("f4")
    label, start = (x[:, 0] > 1).astype("f4"), mlp.initialise_parameters(sizes, RNG)
    state = np.stack([start, 0 * start, 0 * start])
    oracle = MLPClassifier((8, 8), alpha=0, batch_size=128, shuffle=False)
    oracle.partial_fit(x.astype(float), label, classes=[0, 1])
    del oracle._optimizer  # start Adam afresh, from our parameters
    layers = mlp._view_layers(start.astype(float), sizes)
    oracle.coefs_, oracle.intercepts_ = [w.T for w, _ in layers], [bias for _, bias in layers]
    rows, steps = np.arange(500, dtype=np.int32), 0
    for _ in range(10):
        oracle.partial_fit(x.astype(float), label)
        steps = mlp._train_epoch(state, sizes, x, label, np.ones(500, "f4"), rows, 128, 1e-3, steps)
    ours = 1 / (1 + np.exp(-mlp._compute_logits(state[0], sizes, x, rows)))
    np.testing.assert_allclose(ours, oracle.predict_proba(x)[:, 1], atol=1e-4)


def test_nothing_to_learn_gives_one_half():
    assert (ensemble_scores(np.ones((5, 2)), np.ones((4, 2)), TEST[:3, :2], 2) == 0.5).all()
    assert ensemble_scores(REFERENCE, DATA, TEST[:0], 1).shape == (0,)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ((REFERENCE, DATA[:, :2], TEST), "data has 2"),
        ((REFERENCE, DATA, TEST * np.nan), "test, row 0, column 0: nan is not a finite number"),
        (([[1, 2], [3]], DATA, TEST), "reference must have the same number of features"),
        ((pd.DataFrame({"a": [1, 2], "b": ["3", "x"]}), DATA, TEST), "row 1, column b: 'x' is not"),
        ((pd.DataFrame({"a": pd.array([1, pd.NA])}), DATA, TEST), "row 1, column a: .* is not a"),
        ((pd.DataFrame({"a": [1, 2]}), pd.DataFrame({"b": [1, 2]}), TEST), r"data has the columns"),
        ((REFERENCE[:1], DATA, TEST), "at least 2 events"),
    ],
)
def test_bad_input(samples, message):
    with pytest.raises(InputError, match=message):
        ensemble_scores(*samples)


def test_max_si_on_real_lhco_features():
    table = pd.read_parquet(external("lhco-public/signal_region_features.parquet"))
    x = table[["m_light", "delta_m", "tau21_light", "tau21_heavy"]].to_numpy()
    qcd, signal = x[~table.is_signal], x[table.is_signal]
    data, test = np.r_[qcd[60_000:120_000], signal[:600]], np.r_[qcd[120_000:], signal[600:]]
    scores = np.split(ensemble_scores(qcd[:60_000], data, test), [len(qcd) - 120_000])
    assert compute_max_improvement(*compute_efficiencies(*scores)) == pytest.approx(12, rel=0.15)


def test_columns_are_matched_by_name():
    frames = [pd.DataFrame(x * [1, 10, 100], columns=list("abc")) for x in (REFERENCE, DATA, TEST)]
    expected = ensemble_scores(*frames, members=2)
    reordered = frames[0], frames[1][list("cab")], frames[2][list("bca")]
    assert np.array_equal(ensemble_scores(*reordered, members=2), expected)
    model = clone(Bdt(members=2)).fit(pd.concat(frames[:2]), np.arange(9000) >= 6000)
    assert np.array_equal(model.predict_proba(reordered[2]), model.predict_proba(frames[2]))


@pytest.mark.parametrize(
    "classifier",
    [
        ExtraTreesClassifier(10, min_samples_leaf=20),
        make_pipeline(StandardScaler(), LinearSVC()),  # has no probabilities
        KNeighborsClassifier(100),  # takes neither weights nor a seed
    ],
)
def test_any_estimator_finds_the_signal_at_any_thread_count(classifier):
    scores = ensemble_scores(REFERENCE, DATA, TEST, 2, classifier=classifier)
    assert roc_auc_score(TRUTH, scores) > 0.95
    assert np.median(scores[~TRUTH]) == pytest.approx(0.9 / 1.9, abs=0.04)  # balanced classes
    assert np.array_equal(scores, ensemble_scores(REFERENCE, DATA, TEST, 2, 0, 2, classifier))


class Spy(BaseEstimator):
    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, x, y, sample_weight):
        self.totals, self.weight = np.bincount(y, sample_weight), sample_weight

    def predict_proba(self, x):
        return np.full((len(x), 2), 0.5)


def test_weights_and_seeds_are_passed_on():
    weight = np.linspace(1, 3, 6000)
    model = Ensemble(make_pipeline(StandardScaler(), Spy()), 3).fit(REFERENCE, DATA, 0, weight)
    spies = [member[-1] for member in model.members_]
    assert len({spy.random_state for spy in spies}) == 3
    assert spies[0].totals == pytest.approx([4500, 4500])
    assert spies[0].weight[:6000] == pytest.approx(weight * 4500 / weight.sum())
    with pytest.raises(InputError, match="is no classifier"):
        ensemble_scores(REFERENCE, DATA, TEST, classifier=StandardScaler())


class Margin(BaseEstimator):
    def __init__(self, scale=1.0):
        self.scale = scale

    def fit(self, x, y):
        return self

    def decision_function(self, x):
        return np.float32(self.scale * x[:, 0])


@pytest.mark.parametrize("scale", [1e-6, 1, 100, 1e20])
def test_a_decision_function_keeps_its_order_at_any_scale(scale):
    scores = ensemble_scores(REFERENCE, DATA, TEST, classifier=Margin(scale))
    assert np.array_equal(rankdata(scores), rankdata(Margin(scale).decision_function(TEST)))


def test_scores_that_are_nan_are_refused():
    with pytest.raises(InputError, match="scored 2,000 of 2,000 events as NaN"):
        ensemble_scores(REFERENCE, DATA, TEST, classifier=Margin(np.nan))


def test_probabilities_that_round_to_one_keep_their_order():
    far = np.float32(np.linspace(1, 1000, 50)[:, None] * [1, 1, 1])
    samples = REFERENCE.astype("f4"), DATA.astype("f4") + 2
    assert (np.diff(ensemble_scores(*samples, far, 1, classifier=LogisticRegression())) > 0).all()


@pytest.mark.parametrize(
    "detector",
    [
        IsolationForest(n_estimators=30),
        make_pipeline(StandardScaler(), LocalOutlierFactor(200, novelty=True)),
        GaussianMixture(),
    ],
)
def test_outliers_score_high(detector):
    assert (
        roc_auc_score(TRUTH, ensemble_scores(REFERENCE, DATA, TEST, 2, classifier=detector)) > 0.9
    )


def test_more_leaves_than_a_byte_holds_are_refused():
    with pytest.raises(InputError, match="leaves must be from 2 to 255, not 400"):
        Bdt(leaves=400).fit(np.arange(200.0)[:, None], np.arange(200) % 2)
