"""Features that the mass bounds or contains must neither fake an excess nor hide one."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri
from sklearn.linear_model import QuantileRegressor

from helpers import spectrum
from lhc_anomaly import search
from lhc_anomaly.analyses.search.channels.mass_dependence import has_deficit, has_uneven_tail
from lhc_anomaly.analyses.search.channels.saved_tag import SavedTag
from lhc_anomaly.analyses.search.inputs.frames import convert_to_sample
from lhc_anomaly.analyses.search.inputs.samples import Classifier, SearchInputs
from lhc_anomaly.learn.pairs.conditional_quantiles import ConditionalQuantiles, fit_quantile_curve


@pytest.fixture(scope="module")
def dijets():
    frame, rng = spectrum().query("label == 0")[:100_000], np.random.default_rng(0)
    return frame.assign(
        met=rng.gamma(2, 15, len(frame)),
        ht=frame.jet1_pt + frame.jet2_pt,
        bounded=np.minimum(rng.exponential(1200, len(frame)), frame.mjj),
        rapidity1=frame.jet1_eta,
        rapidity2=frame.jet2_eta,
    )


@pytest.mark.parametrize("features", [["met", "ht"], ["bounded", "rapidity1", "rapidity2"]])
def test_kinematic_features_give_no_excess(dijets, features):
    assert search(dijets, features=features, toys=100).verdict == "no excess"


def test_a_peak_with_high_met_keeps_its_significance_beside_ht(dijets):
    rng, background, pool = np.random.default_rng(1), dijets[:60_000], dijets[60_000:]
    density = np.exp(-((np.log(pool.mjj / 3600) / 0.035) ** 2) / 2)
    signal = pool.sample(100, weights=density, random_state=1).assign(met=rng.gamma(6, 25, 100))
    frame = pd.concat([background, signal])
    alone, together = (search(frame, features=k, toys=100) for k in (["met"], ["met", "ht"]))
    assert alone.excess.global_z[0] > 5
    assert together.excess.global_z[0] > 0.85 * alone.excess.global_z[0]


def test_a_peak_beyond_a_kinematic_bound_is_found_and_its_tag_is_saved(dijets, tmp_path):
    rng, frame = np.random.default_rng(2), dijets[:60_000].copy()
    rows = frame.index[abs(np.log(frame.mjj / 3400) + rng.normal(0, 0.03, len(frame))) < 0.002]
    frame.loc[rows, "ht"] = 1.3 * frame.mjj[rows]
    result = search(frame, features=["ht"], toys=100)
    assert result.verdict == "excess"
    result.save_tag(path := tmp_path / "tag.json")
    assert SavedTag.read(path).family.selection.scores.curves
    assert search(frame, features=["ht"], toys=100, tag=path).verdict == "excess"
    assert search(dijets[60_000:], features=["ht"], toys=100, tag=path).verdict == "no excess"


def test_a_feature_that_cannot_be_decorrelated_is_named(dijets):
    frame = dijets[:60_000].assign(prescale=lambda k: np.sin(k.mjj / 40) + k.met / 100)
    result = search(frame, features=["met", "prescale"], toys=100)
    assert result.verdict == "no excess"
    assert "would sculpt its spectrum: high prescale and low prescale." in result.text


@pytest.mark.parametrize(
    ("features", "classifier", "expected"),
    [
        ("recommended", "auto", []),
        (["mass", "tau2_over_tau1", "momentum"], "auto", ["jet1_momentum", "jet2_momentum"]),
        (["met", "ht", "jet1_soft_count"], "bdt", ["ht"]),
    ],
)
def test_jets_and_classifiers_leave_kinematic_features_out(dijets, features, classifier, expected):
    frame = dijets[:40_000].assign(jet1_momentum=dijets.jet1_pt, jet2_momentum=dijets.jet2_pt)
    samples = {"data": convert_to_sample(frame, "data", "mjj", features)}
    setup = SearchInputs.from_samples(samples, classifier=Classifier(classifier))
    assert setup.facts["left_out_features"] == expected
    assert not set(expected) & set(setup.data.names)


@pytest.mark.parametrize("seed", range(5))
def test_a_signal_does_not_make_a_score_look_kinematic(seed):
    rng = np.random.default_rng(seed)
    row_count = int(10 ** rng.uniform(3.5, 5))
    mass, scores = np.sort(100 + rng.exponential(40, row_count)), rng.normal(size=(row_count, 1))
    distance = abs(mass - rng.uniform(110, 200) + rng.normal(0, 2, row_count))
    scores[np.argsort(distance)[: int(5 * np.sqrt((distance < 4).sum()))]] += 5
    for side in (scores, -scores):
        assert not has_deficit(side)
        assert not has_uneven_tail(side, mass, 0.04, (0.02, 0.004))
    assert has_deficit(scores + np.linspace(-1, 1, row_count)[:, None])


def test_a_quantile_curve_equals_scikit_learns():
    rng = np.random.default_rng(0)
    x, weights = rng.uniform(-1, 1, 300), rng.uniform(0.5, 2, 300)
    y, basis = x + rng.exponential(1.5 + x), np.vander(x, 3)
    oracle = QuantileRegressor(quantile=0.9, alpha=0, fit_intercept=False).fit(basis, y, weights)
    assert fit_quantile_curve(y, basis, weights, 0.9) == pytest.approx(oracle.coef_, abs=1e-6)


def test_conditional_scores_pass_the_same_fraction_at_every_mass():
    rng = np.random.default_rng(0)
    u = np.sort(rng.uniform(-1, 1, 40_000))
    features = (100 * np.exp(u) * rng.beta(4 - 3 * u, 1)).round()[:, None]
    basis = np.polynomial.legendre.legvander(u, 4)
    curves = ConditionalQuantiles.fit(features, 0, 1, basis, np.array([0.5, 0.9, 0.98]))
    passes = curves.transform(features, basis) > ndtri(0.98)
    assert passes.reshape(4, -1).mean(axis=1) == pytest.approx(0.02, rel=0.25)


def test_a_classifier_cannot_read_the_mass_from_a_sharp_edge():
    rng = np.random.default_rng(0)
    mass = 160 + rng.exponential(60, 150_000)
    jet_count = rng.poisson(0.35 * (mass / 200) ** 0.5)
    ht = 30 * jet_count + rng.gamma(jet_count, 30)
    frame = pd.DataFrame({"m": mass, "n_jets": jet_count, "ht": ht})
    options = dict(variable="m", resolution=0.02, centres_gev=[180, 190, 200], toys=100)
    result = search(
        frame, features=["n_jets", "ht"], classifier="bdt", members=2, folds=3, **options
    )
    assert result.p_values.query("channel == 'classifier'").tag_z.max() < 3
