from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import kstest, norm

from lhc_anomaly.errors import InputError
from lhc_anomaly.learn import ensemble_scores
from lhc_anomaly.learn.pairs import mixture
from lhc_anomaly.learn.pairs.hints import BANDS, find_seed_candidates
from lhc_anomaly.learn.pairs.mixture import Candidate, Pairs, Tilt
from lhc_anomaly.learn.pairs.ranking import Ranking
from lhc_anomaly.learn.recommended import Recommended

RNG = np.random.default_rng(0)
FEW = Recommended(candidates=8)


def background(count, shared=0.0):
    """Two jets with a mass and two shapes each. `shared` ties them together, as pile-up does."""
    jets = RNG.normal(size=(count, 2, 3))
    jets[:, :, 1:] += 0.5 * jets[:, :, :1] + shared * RNG.normal(size=(count, 1, 1))
    jets[:, :, 0] = np.exp(4 + jets[:, :, 0])
    return jets.reshape(count, 6)


def signal(count):
    return RNG.normal([90, -1.5, 0, 300, 1, 2.6], [4, 0.6, 1, 15, 1, 0.6], (count, 6))


REFERENCE, DATA = background(30_000), np.r_[background(30_000), signal(60)]
TEST = np.r_[background(30_000), signal(1000)]


def scores(reference=REFERENCE, data=DATA, test=TEST):
    return ensemble_scores(reference, data, test, 1, classifier=FEW)


def efficiency(values):
    """Of the signal, where one in a thousand background events passes."""
    return (values[30_000:] > np.quantile(values[:30_000], 0.999)).mean()


def test_finds_a_signal_that_is_too_weak_for_bdts():
    weak = DATA[:30_025]
    assert efficiency(scores(data=weak)) > 0.8
    assert efficiency(ensemble_scores(REFERENCE, weak, TEST, 5)) < 0.4
    assert efficiency(scores(data=DATA[:30_000])) < 0.1


def test_is_not_misled_by_jets_that_depend_on_each_other():
    reference, data, test = (background(30_000, shared=0.5) for _ in range(3))
    assert efficiency(scores(reference, np.r_[data, signal(100)], np.r_[test, signal(1000)])) > 0.7


def test_finds_one_unusual_jet():
    def one_jet(count):
        return np.c_[signal(count)[:, :3], background(count)[:, 3:]]

    found = scores(data=np.r_[DATA[:30_000], one_jet(300)], test=np.r_[TEST[:30_000], one_jet(999)])
    assert (found[30_000:] > np.quantile(found[:30_000], 0.99)).mean() > 0.4


def test_finds_unusual_jets_without_a_peak_in_mass():
    def shifted(count):
        return background(count) + np.array([0, 0, 1.5, 0, 0, 1.5])

    found = scores(data=np.r_[DATA[:30_000], shifted(900)], test=np.r_[TEST[:30_000], shifted(999)])
    best = norm.sf(norm.isf(0.01) - 1.5 * np.sqrt(2))  # of the likelihood ratio
    assert (found[30_000:] > np.quantile(found[:30_000], 0.99)).mean() > 0.8 * best


def test_scores_depend_on_no_seed_thread_count_jet_order_or_other_test_event():
    swapped, usual = [np.roll(sample, 3, axis=1) for sample in (REFERENCE, DATA, TEST)], scores()
    assert np.array_equal(ensemble_scores(*swapped, 2, 5, 2, FEW), usual)
    np.testing.assert_allclose(scores(test=TEST[-777:]), usual[-777:], rtol=1e-6)


def test_a_weighted_reference_stands_for_the_background():
    reference = np.r_[REFERENCE, signal(600)]  # would hide the signal, but weighs next to nothing
    weight = np.r_[RNG.uniform(1, 3, 30_000), np.full(600, 1e-3)]
    assert efficiency(ensemble_scores(reference, DATA, TEST, 1, 0, 1, FEW, weight)) > 0.8
    assert efficiency(scores(reference)) < 0.1


def test_ranks_are_uniform_in_mass_and_normal_in_shape_at_any_mass():
    jets = Ranking.fit(REFERENCE).transform(TEST[:30_000])
    assert kstest(jets.mass, "uniform").statistic < 0.01
    assert kstest(jets.shapes[jets.mass > 0.9, 0], "norm").statistic < 0.03
    assert (jets.mass[::2] <= jets.mass[1::2]).all()


def fitted():
    ranking = Ranking.fit(REFERENCE)
    reference, data = ranking.transform(REFERENCE), ranking.transform(DATA)
    hint = find_seed_candidates(reference, data, 1)[0]
    start = Candidate.from_hint(hint, tuple(Tilt(reference, band) for band in hint.bands))
    return ranking, hint, *start.fitted(Pairs.of(data, hint.bands))


def test_the_best_hint_points_at_the_signal():
    ranking, hint, *_ = fitted()
    slices = np.median(ranking.transform(TEST[30_000:]).slices.reshape(-1, 2), axis=0)
    assert all(own in BANDS[band] for own, band in zip(slices, hint.bands, strict=True))
    assert hint.directions.tolist() == [[-1, 0], [0, 1]]


def test_the_fit_ends_at_a_maximum(monkeypatch):
    monkeypatch.setattr(mixture, "FIT", {"ftol": 1e-9})
    ranking, _, best, log_posterior = fitted()
    data = ranking.transform(DATA)

    def by_definition(parameters):
        pulls = parameters[1:] - np.tile([0, 1, 0, 0, 0, 0], 2)
        return replace(best, parameters=parameters).gain(data) - pulls @ pulls / 2

    assert by_definition(best.parameters) == pytest.approx(log_posterior, abs=1e-3)
    steps = np.r_[np.eye(13), -np.eye(13)] / 20
    assert max(by_definition(best.parameters + step) for step in steps) < log_posterior


def test_the_detailed_fit_learns_that_a_signals_shapes_go_together():
    def tied(count):
        events = signal(count)
        events[:, 2] = 2 * (events[:, 1] + 1.5) + 0.1 * events[:, 2]
        return events

    ranking, _, plain, _ = fitted()
    detailed = plain.in_detail(
        ranking.transform(REFERENCE), ranking.transform(np.r_[DATA, tied(600)])
    )
    along, across = tied(500), tied(500)
    across[:, 2] *= -1
    odds = [np.median(detailed.odds(ranking.transform(events))) for events in (along, across)]
    assert odds[0] > 3 * odds[1]


def test_the_signals_density_is_normalised_on_independent_jets():
    ranking, _, best, _ = fitted()
    odds = best.odds(ranking.transform(background(1_000_000)))
    assert odds.mean() == pytest.approx(np.exp(best.parameters[0]), rel=0.25)


@settings(max_examples=15)
@given(st.integers(2, 60), st.integers(2, 60), st.integers(1, 5), st.integers(0, 9))
def test_tiny_and_tied_samples_give_probabilities(references, events, values, seed):
    rng = np.random.default_rng(seed)
    found = scores(*(rng.integers(values, size=(n, 4)) for n in (references, events, seed)))
    assert len(found) == seed and ((found >= 0.5) & (found <= 1)).all()


def test_refuses_features_that_are_not_two_jets():
    with pytest.raises(InputError, match="each of two jets, which 5 feature"):
        scores(REFERENCE[:, :5], DATA[:, :5], TEST[:, :5])


def test_named_columns_may_come_in_any_order():
    names = [f"jet{jet}_{name}" for jet in (1, 2) for name in ("mass", "a", "b")]
    mixed = ["jet1_a", "jet2_b", "jet2_mass", "jet1_b", "jet2_a", "jet1_mass"]
    frames = [pd.DataFrame(x, columns=names)[mixed] for x in (REFERENCE, DATA, TEST)]
    assert np.array_equal(scores(*frames), usual := scores())

    reference, data, test = (f.rename(columns=lambda n: n.replace("mass", "x")) for f in frames)
    training = pd.concat([reference, data]), np.arange(60_060) >= 30_000
    model = Recommended(8, jet_mass="x").fit(*training)
    assert efficiency(model.predict_proba(test.iloc[:, ::-1])[:, 1]) == efficiency(usual)
    with pytest.raises(InputError, match="none of the features a, b, x is known as the jet mass"):
        Recommended().fit(*training)


def test_a_strong_signal_is_not_fitted_beyond_the_references_jets():
    """No reference jet is like this signal's, so a free fit would raise its odds without end."""
    ranking, _, plain, _ = fitted()
    few = ranking.transform(REFERENCE[:3000])
    detailed = plain.in_detail(few, ranking.transform(np.r_[DATA[:3000], signal(3000)]))
    test = ranking.transform(TEST)
    assert detailed.odds(test)[:30_000].mean() < 10  # about 1 if normalised
    assert efficiency(detailed.odds(test)) > 0.97 * efficiency(plain.odds(test))
