"""Pseudo-data of a blinded signal region must show none of its local structures."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp

import distortions
from helpers import spectrum
from lhc_anomaly import search
from lhc_anomaly.analyses.search.inputs.frames import convert_to_sample
from lhc_anomaly.analyses.search.inputs.samples import SearchInputs
from lhc_anomaly.analyses.search.validation.pseudo_data import generate_pseudo_data


def make_pseudo_data(frame, variable="m", features="none"):
    setup = SearchInputs.from_samples(
        {"data": convert_to_sample(frame, "data", variable, features)}, variable=variable
    )
    return pd.DataFrame(generate_pseudo_data(setup.data, setup.method, "data").columns)


@pytest.mark.parametrize(
    ("peaks", "size", "step"),
    [([125, 160], 3000, 1), ([125], 100_000, 1), ([104, 140, 147], 5000, 1), ([160], 2000, 0.6)],
)
def test_no_mass_is_copied_and_no_peak_or_step_is_left(peaks, size, step):
    rng = np.random.default_rng(size)
    background = 100 + rng.exponential(40, 100_000)
    background = background[(background > 130) | (rng.random(len(background)) < step)]
    masses = np.r_[background, rng.normal(peaks, 1.5, (size, len(peaks))).ravel().clip(min=100)]
    hidden = make_pseudo_data(masses).m
    assert len(hidden) == len(masses)
    assert not np.isin(hidden, masses).any()
    result = search(hidden.to_numpy(), variable="m", toys=100)
    assert result.verdict == "no excess"
    assert result.excess.global_p.min() > 0.5  # less than noise alone would show
    assert not result.facts["structures"]


def test_a_spectrum_with_a_turn_on_keeps_its_shape():
    masses = spectrum().query("label == 0").mjj.to_numpy(float)
    hidden = make_pseudo_data(masses, "mjj").mjj
    edges = [2900, 3200, 3600, 4200, 5000, 6000]
    assert np.histogram(hidden, edges)[0] == pytest.approx(np.histogram(masses, edges)[0], rel=0.07)


def test_event_features_show_neither_a_signal_nor_the_real_masses():
    rng = np.random.default_rng(0)
    frame = distortions.dimuons(rng, 30_000, 1000)
    frame["copy"] = frame.m_mumu * rng.normal(1, 0.002, len(frame))
    features = ["met", "ht", "copy"]
    hidden = make_pseudo_data(frame, "m_mumu", features)
    options = dict(variable="m_mumu", toys=100)
    assert search(hidden, features=features[:2], **options).verdict == "no excess"
    assert search(hidden["copy"].to_numpy(), **options).verdict != "excess"
    assert ks_2samp(hidden.met, frame.met).statistic < 0.03
