"""The pre-trained taggers: their training, their file, and the classifier."""

import json
from itertools import product

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from helpers import ROOT, spectrum
from lhc_anomaly.analyses.search.inputs.frames import FEATURE_SETS, convert_to_sample
from lhc_anomaly.errors import InputError
from lhc_anomaly.learn.pairs.ranking import Ranking
from lhc_anomaly.learn.pretrained import pairing, resolve_taggers_path
from lhc_anomaly.learn.pretrained.classifier import Pretrained
from lhc_anomaly.learn.pretrained.hypotheses import list_hypotheses
from lhc_anomaly.learn.pretrained.taggers import Taggers
from lhc_anomaly.learn.pretrained.training import train_taggers

COLUMNS = [f"jet{k}_{name}" for k in (1, 2) for name in FEATURE_SETS["recommended"]]
QCD = spectrum().query("label == 0")
SIGNAL = pd.read_parquet(ROOT / "resources/search/two_prong.parquet")


def sample(frame):
    return convert_to_sample(frame, "a", "mjj", "recommended")


def test_the_bundled_taggers_are_small_and_say_how_they_were_made():
    record = json.loads(resolve_taggers_path("bundled").read_text())["record"]
    assert resolve_taggers_path("bundled").stat().st_size < 3e6
    assert [own.name for own in Taggers.read().taggers] == list(record["kinds"])
    for name, own in record["simulation"].items():
        assert (ROOT / f"resources/cards/pythia/{own['card']}.cmnd").is_file(), name


def test_a_tagger_learns_shapes_as_lightgbm_does_and_survives_its_file(tmp_path):
    taggers, record = train_taggers([sample(QCD[:15_000])], {"two": sample(SIGNAL[:2500])}, {})
    taggers.write(path := tmp_path / "taggers.json", record)
    test = pd.concat([QCD[20_000:], SIGNAL[2500:]]).query("90 < jet1_groomed_mass < 110")
    scores = Taggers.read(path).scores(test[COLUMNS].to_numpy(np.float32))
    np.testing.assert_array_equal(scores, taggers.scores(test[COLUMNS].to_numpy(np.float32)))
    train = pd.concat([QCD[:15_000], SIGNAL[:2500]]).query("90 < jet1_groomed_mass < 110")
    plain = lgb.LGBMClassifier(verbosity=-1, n_jobs=1).fit(train[COLUMNS[1:12]], train.label)
    theirs = roc_auc_score(test.label, plain.predict_proba(test[COLUMNS[1:12]])[:, 1])
    assert roc_auc_score(test.label, scores[:, 1]) > theirs - 0.02 > 0.8
    path.write_text(path.read_text()[:5000])
    with pytest.raises(InputError, match=r"taggers\.json: cut off"):
        Taggers.read(path)


def test_a_kind_that_differs_only_in_mass_teaches_nothing():
    heavy = QCD[20_000:].query("jet1_groomed_mass > 90 and jet2_groomed_mass > 90")
    background = [sample(QCD[:20_000].query("jet1_groomed_mass > 90 and jet2_groomed_mass > 90"))]
    rarer = heavy[np.random.default_rng(0).random(len(heavy)) < heavy.jet1_groomed_mass / 600]
    (tagger,) = train_taggers(background, {}, {"heavy": sample(rarer)})[0].taggers
    assert abs(tagger.separation) < 0.15
    with pytest.raises(InputError, match="a tagger needs 1,000"):
        train_taggers(background, {"few": sample(heavy[:100])}, {})


def test_levels_are_counted_as_a_plain_loop_would():
    taggers = Taggers.read()
    scores = taggers.scores(QCD[COLUMNS][:20_000].to_numpy(np.float32))
    jets = (ranking := Ranking.fit(scores)).transform(scores)
    listed = pairing.PairScan(list_hypotheses(taggers, ranking.masses)).listed[40:160:29]
    counts, rows = pairing.LevelCounts.of(listed, jets), np.arange(len(jets.mass))
    ratios = np.array([own.log_ratio(jets, rows) for own in listed])
    assert np.exp(ratios).mean(axis=1) == pytest.approx(1, abs=0.4)
    levels = np.floor((ratios - pairing.LOWEST) / pairing.STEP).astype(int).clip(-99, 11)
    for one, other in product(range(len(listed)), repeat=2):
        both = (levels[one, ::2] >= 0) & (levels[other, 1::2] >= 0)
        plain = np.bincount((levels[one, ::2] + levels[other, 1::2])[both], minlength=23)
        assert abs(counts.pairs[one, other] - plain).sum() <= 2
    apart = np.triu_indices(len(listed), 1)
    due = counts.if_independent()[apart].sum()
    assert due > 100 and counts.pairs[apart].sum() == pytest.approx(due, rel=0.25)


def test_the_classifier_needs_few_signal_events_and_takes_columns_in_any_order():
    train = pd.concat([QCD[:60_000], SIGNAL[:50]])[COLUMNS]
    model = Pretrained().fit(train[COLUMNS[::-1]], np.arange(len(train)) >= 40_000)
    qcd, signal = (model.predict_proba(own[COLUMNS])[:, 1] for own in (QCD[60_000:], SIGNAL[50:]))
    assert np.mean(signal > np.quantile(qcd, 0.999)) > 0.4
    with pytest.raises(InputError, match="needs groomed_mass, "):
        Pretrained().fit(train[COLUMNS[:4]], np.arange(len(train)) >= 40_000)
