"""Whole searches with tags, on the bundled generated events."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import distortions
import lhc_anomaly
from helpers import ROOT, events_of, external, spectrum
from lhc_anomaly.analyses.search.channels.classifier import ScoreCuts
from lhc_anomaly.analyses.search.channels.event_scores import EventScores
from lhc_anomaly.analyses.search.channels.jets import JetRanking
from lhc_anomaly.analyses.search.config import Learner, SearchConfig
from lhc_anomaly.analyses.search.excess.measurement import Excess
from lhc_anomaly.analyses.search.inputs.frames import FEATURE_SETS
from lhc_anomaly.analyses.search.limits.strength import Strength
from lhc_anomaly.analyses.search.scan.runner import run_scan
from lhc_anomaly.analyses.search.scan.significance import compute_p_values, decide_verdict
from lhc_anomaly.analyses.search.scan.spurious import Spurious
from lhc_anomaly.analyses.search.validation.pseudo_experiments import draw_disjoint_sample
from lhc_anomaly.analyses.search.verdicts import sort_by_significance
from lhc_anomaly.dijet import recommended_features
from lhc_anomaly.errors import InputError
from lhc_anomaly.learn.bdt import Bdt
from lhc_anomaly.learn.ensemble import Ensemble
from lhc_anomaly.stats.counting import compute_counting_significance

NEAR = SearchConfig(centres_gev=[3400, 3470, 3540], toys=200, taggers=None)
RNG = np.random.default_rng


def search(events, method=NEAR, calibration_sample=None):
    found = run_scan(events, method, calibration_sample)
    table = compute_p_values(found)
    return decide_verdict(found, table), sort_by_significance(table), found


def with_signal(qcd, signal, count):
    return qcd.injected(signal.draw(count, RNG(0), ""))


def frame_with_signal(events, count):
    signal = pd.read_parquet(ROOT / "resources/search/two_prong.parquet")[:count]
    return pd.concat([spectrum().query("label == 0")[:events], signal], ignore_index=True)


def test_background_gives_no_excess_and_lists_no_events():
    result = lhc_anomaly.search(frame_with_signal(40_000, 0), toys=200)
    table = result.p_values
    assert result.verdict == "no excess" and 2650 < result.facts["range_gev"][0] < 3000
    assert set(table.channel) == {"pretrained", "two_jets", "one_jet", "inclusive"}
    assert "top_events" not in result.tables and "scores" not in result.tables
    # 50 masses in four channels are worth many independent trials, but no more than there are.
    small = table[table.local_p < 0.03]
    assert len(small) and (small.global_p / small.local_p).between(8, 2 * len(table)).all()


def test_z_never_falls_as_the_signal_grows_to_a_tenth_of_the_sample(qcd, signal):
    found = [search(with_signal(qcd, signal, count)) for count in (150, 400, 1200, 4000)]
    z = np.array([table.global_z.iloc[0] for _, table, _ in found])
    assert [said for said, *_ in found] == ["excess"] * 4
    assert z[0] > 5 and (np.diff(z) > -1).all() and z[-1] > 2 * z[0]


def test_a_large_signal_among_few_events_is_found(qcd, signal):
    events = with_signal(qcd.draw(1000, RNG(0), ""), signal, 100)
    assert search(events, SearchConfig(toys=200))[0] == "excess"


def test_the_excess_is_measured(qcd, signal):
    events = with_signal(qcd, signal, 300)
    _, table, found = search(events)
    excess = Excess(events, found.best[table.channel.iloc[0], table.centre_gev.iloc[0]])
    values, truth = excess.measured("mjj", seed=0), (events.row[excess.tagged(events)] < 0).sum()
    assert values["mjj_gev"] == pytest.approx(Strength.of(signal, qcd, NEAR).peak, rel=0.02)
    assert [values["light_mass_gev"], values["heavy_mass_gev"]] == pytest.approx([98, 490], 0.05)
    assert abs(values["events"] - truth) < 2 * values["events_error"] < truth / 2
    assert "lighter jet's mass_dropped (low)" in values["features"]


def as_qcd_jets(qcd, signal, jets):
    """The signal, with some of its jets replaced by those of background events at that mass."""
    features, rng = signal.features.reshape(-1, 2, 12).copy(), RNG(0)
    rows = np.searchsorted(qcd.mass, signal.mass) + rng.integers(-300, 0, len(signal))
    donors, first = qcd.features[rows].reshape(-1, 2, 12), rng.integers(2, size=len(signal))
    for jet in jets:
        features[:, jet] = donors[np.arange(len(signal)), (first + jet) % 2]
    return replace(signal, features=features.reshape(-1, 24), jet_masses=features[:, :, 0])


@pytest.mark.parametrize(
    ("jets", "count", "channel"), [([1], 500, "one_jet"), ([0, 1], 2500, "inclusive")]
)
def test_each_channel_finds_its_kind_of_signal(qcd, signal, jets, count, channel):
    donors = events_of(spectrum().query("label == 0")[40_000:])
    said, table, _ = search(with_signal(qcd, as_qcd_jets(donors, signal, jets), count))
    assert (said, table.channel.iloc[0]) == ("excess", channel) and table.global_z.iloc[0] > 4


def test_a_step_in_a_tags_efficiency_is_no_excess():
    frame = distortions.dimuons(RNG(1), 100_000, 0)
    frame.loc[frame.m_mumu > 200, "met"] *= 1.7
    options = dict(variable="m_mumu", resolution=0.03, features=["met"], toys=100)
    result = lhc_anomaly.search(frame, **options)
    assert result.verdict == "no excess" and "step up in efficiency fits about" in result.text


def test_a_sentinel_above_some_pt_becomes_noise(qcd):
    features, above = qcd.features.copy(), qcd.pt > 1800
    features[:, [9, 21]] = np.where(above, -1, features[:, [9, 21]])
    ranking = JetRanking.fit(events := replace(qcd, features=features))
    assert list(ranking.jumps) == [8] and ranking.jumps[8].places == pytest.approx([1800], abs=3)
    scores = ranking.transform(events).shapes[:, 8].reshape(-1, 2)[above.all(axis=1)]
    assert abs(scores.mean()) < 0.1 and scores.std() == pytest.approx(1, abs=0.1)
    assert not JetRanking.fit(qcd).jumps


def test_pile_up_that_both_jets_feel_hides_no_signal():
    frame, rng = frame_with_signal(40_000, 150), RNG(0)
    collisions = rng.poisson(rng.choice([20, 60], len(frame)))
    for jet in ("jet1_", "jet2_"):
        felt = collisions * rng.normal(1, 0.15, len(frame))
        frame[f"{jet}soft_count"] += 0.3 * felt
        frame[f"{jet}groomed_mass"] = np.hypot(frame[f"{jet}groomed_mass"], np.sqrt(28 * felt))
    assert search(events_of(frame))[1].global_z.iloc[0] > 6
    known = events_of(frame.assign(n_vertices=collisions))
    counts = JetRanking.fit(known).transform(known).shapes[:, 2]
    assert abs(spearmanr(counts, known.vertices.repeat(2))[0]) < 0.02


def test_a_spurious_signal_is_subtracted_as_two_counts_would_be():
    # 11,000 events where 10,000 are due, and 42,000 where 40,000 are due in the other sample.
    corrected = Spurious(np.array(10.0), np.array(0.25)).subtracted_from(10.0)
    assert corrected == pytest.approx(
        compute_counting_significance(11_000, 10_500, np.sqrt(42_000) / 4), rel=0.05
    )
    assert Spurious(np.array(1.0), np.array(0.25)).subtracted_from(10.0) == 10


def test_a_weighted_calibration_sample_takes_out_what_it_shows_too(qcd, signal):
    other = events_of(spectrum().query("label == 0")[40_000:])
    kept = RNG(0).random(len(other)) < np.where(other.pt.max(axis=1) < 1400, 0.3, 1)
    sliced = replace(other, weight=np.where(other.pt.max(axis=1) < 1400, 1 / 0.3, 1)).take(kept)
    events, sculpted = with_signal(qcd, signal, 200), sliced.injected(signal.draw(500, RNG(1), ""))
    assert search(events, NEAR, sliced)[1].global_z.iloc[0] > 5
    assert search(events, NEAR, sculpted)[1].global_z.iloc[0] < 3


def test_whole_numbers_and_exact_zeros_fake_nothing():
    frame = spectrum().query("label == 0")
    counts = {f"jet{k}_tracks": (frame[f"jet{k}_soft_count"] / 12).astype(np.int8) for k in (1, 2)}
    events = events_of(frame.assign(**counts), ["groomed_mass", "tracks", "mass_dropped"])
    assert search(events, SearchConfig(toys=200))[0] == "no excess"
    with pytest.raises(InputError, match="jet1_pt gives mJJ away"):
        events_of(frame, ["pt"])


def test_the_jet_mass_is_found_by_name():
    frame = spectrum()[:300]
    events = events_of(frame, ["tau2_over_tau1", "groomed_mass"])
    assert (events.jet_masses[:, 0] == frame.jet1_groomed_mass[events.row]).all()
    with pytest.raises(InputError, match="name the one that is with `jet_mass`"):
        events_of(frame, ["tau2_over_tau1", "mass_dropped"])
    jet = [{"pt": 500, "eta": 0.08, "phi": 0}, {"pt": 500, "eta": -0.08, "phi": 0}]
    assert tuple(recommended_features([jet])) == FEATURE_SETS["recommended"]


def test_weights_are_scaled_to_the_variance_of_a_count():
    weight = 3e-9 * RNG(0).choice([1, 5], 5000)
    scaled = events_of(spectrum()[:5000].assign(weight=weight), "masses").weight
    assert scaled.sum() == pytest.approx(scaled @ scaled) and scaled.max() / scaled.min() > 4.9


def test_masses_alone_are_scanned_in_pairs():
    said, table, _ = search(events_of(frame_with_signal(40_000, 400), "masses"))
    assert (said, table.channel.iloc[0]) == ("excess", "two_jets")


def test_an_events_own_features_find_a_small_peak():
    frame = distortions.dimuons(RNG(0), 30_000, 50)
    options = dict(variable="m_mumu", resolution=0.015, features=list(frame)[1:], toys=100)
    best = lhc_anomaly.search(frame, range_gev=[200, 700], **options).excess.iloc[0]
    assert best.channel == "features" and best.global_z > 7 and "met (high)" in best.features
    assert best.m_mumu_gev == pytest.approx(400, rel=0.01)


def test_scores_do_not_depend_on_the_mass(qcd):
    rng = RNG(0)
    scaled = rng.lognormal(size=len(qcd)) * qcd.mass**3
    features = np.c_[rng.normal(qcd.mass / 1000), scaled].astype(np.float32)
    events = replace(qcd, features=features, names=("a", "b"), per_jet=False)
    _, scores = EventScores.fit(events, np.array([[1, 13000]]), 4).of(events)
    for before, after in zip(features.T, scores.T, strict=True):
        assert spearmanr(qcd.mass, before)[0] > 0.3 and abs(spearmanr(qcd.mass, after)[0]) < 0.01


def test_a_classifier_goes_through_the_same_fit(qcd, signal):
    learner = Learner(Ensemble(Bdt(), 3), 3, None)
    said, table, _ = search(with_signal(qcd, signal, 700), replace(NEAR, learner=learner))
    assert (said, table.channel.iloc[0]) == ("excess", "classifier")
    assert search(qcd, replace(NEAR, learner=learner))[0] == "no excess"
    wrong = learner._replace(simulation=replace(qcd, features=0.8 * qcd.features))
    assert search(qcd, replace(NEAR, learner=wrong))[0] == "no excess"


def test_no_two_folds_train_each_others_classifiers(qcd):
    models = []

    class Spy:
        def fit(self, x, y, sample_weight):
            self.seen, self.scored = {row.tobytes() for row in x}, set()
            models.append(self)

        def decision_function(self, x):
            self.scored |= {row.tobytes() for row in x}
            return x[:, 0]

    learner = Learner(Ensemble(Spy(), 1), 4, None)
    ScoreCuts.fit(qcd, learner, np.array([3300, 3700]), np.array([[2900, 4600]]), 0).select(qcd)
    assert len(models) == 3 and min(len(model.scored) for model in models) > 4000
    for at, model in enumerate(models):
        assert all(model.seen.isdisjoint(later.scored) for later in models[at:])
        assert all(earlier.scored <= model.seen for earlier in models[:at])


def test_trials_are_disjoint(qcd):
    rows = np.concatenate([draw_disjoint_sample(qcd, 9000, run, 0).row for run in range(5)])
    assert len(set(rows[:36_000])) == 36_000 and len(rows) == 45_000


def test_real_lhco_events():
    frame = pd.read_parquet(external("lhco-public/full_spectrum_features.parquet"))
    shapes = ("mass", "tau1", "tau2", "tau3", "exclusive_subjets", "inclusive_subjets")
    assert search(events_of(frame.query("label == 0"), shapes), SearchConfig())[0] == "no excess"
    assert search(events_of(frame, shapes), SearchConfig())[1].global_z.iloc[0] > 30
