"""Searches in a mass alone: published spectra, distorted ones, and the forms that they come in."""

import hist
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import distortions
import lhc_anomaly
from helpers import DATA, external
from lhc_anomaly import search
from lhc_anomaly.errors import InputError

RNG = np.random.default_rng


def falling(events, rng, low=1100):
    mass = np.arange(low, 8000.0)
    density = (1 - mass / 13000) ** 8 / mass**5.2
    values = np.repeat(mass, rng.poisson(events * density / density.sum()))
    return values + rng.random(len(values))


@pytest.mark.parametrize("name", ["atlas_dijet_37fb", "cms_dijet_137fb", "cms_trijet_138fb"])
def test_published_spectra_have_no_excess(name):
    published = pd.read_csv(DATA / "spectra" / f"{name}.csv")
    result = search(published)
    assert result.verdict == "no excess" and not result.facts["structures"]
    if "published_fit" in published:
        both = result.tables["spectrum"].merge(published)
        close = abs(both.background - both.published_fit) < np.sqrt(both.published_fit)
        assert len(both) > 85 and close.mean() >= 0.95


@pytest.mark.parametrize(("name", "mass"), [("omega", 0.7827), ("upsilon", 9.460), ("z", 91.19)])
def test_known_particles_are_found_in_cms_dimuons(name, mass):
    result = search(pd.read_csv(external(f"collisions/cms_dimuon_{name}.csv")), variable="M")
    assert result.verdict == "excess" and result.excess.M_gev.tolist() == pytest.approx(
        [mass], 0.01
    )


@pytest.mark.parametrize("kind", distortions.DISTORTIONS)
def test_a_distortion_is_no_excess(kind):
    for events in (10**5, 10**6, 10**7):
        assert (
            search(distortions.distorted(kind, events, RNG(events)), toys=100).verdict != "excess"
        )


def test_a_resonance_keeps_its_significance():
    for events in (10**5, 10**6, 10**7):
        histogram, mass, plain_z = distortions.with_resonance(events, RNG(events))
        best = search(histogram, toys=100).excess.iloc[0]
        assert best.local_z > 0.6 * plain_z and best.mjj_gev == pytest.approx(mass, rel=0.04)


def test_the_answer_names_a_step_or_a_dip_and_tests_either_side():
    rng = RNG(0)
    mass = falling(2e6, rng)
    dip = 1 - 0.2 * np.exp(-((np.log(mass / 2000) / 0.04) ** 2) / 2)
    for kept, words in [(np.where(mass < 2000, 0.85, 1), "a step up"), (dip, "a dip")]:
        result = search(mass[rng.random(len(mass)) < kept], toys=100)
        (seen,), (below, above) = result.facts["structures"], result.facts["tested_gev"]
        assert result.verdict == "no excess" and words in result.text
        assert seen["mass"] == pytest.approx(2000, rel=0.02) and below[1] < 2000 < above[0]


def test_the_fit_starts_above_a_turn_on_or_where_it_is_told():
    rng = RNG(0)
    mass = falling(6e6, rng, 1000)
    mass = mass[rng.random(len(mass)) < norm.cdf(mass, 1500, 120)]
    result, told = search(mass, toys=100), search(mass, range_gev=[2100, 5000], toys=100)
    assert result.verdict == "no excess" and "still turning on" in result.text
    assert 1650 < result.facts["range_gev"][0] < 1950
    assert told.facts["range_gev"] == pytest.approx([2100, 5000], 0.02) and "range_gev" in told.text


def test_no_peak_is_lost_at_either_end():
    rng = RNG(0)
    mass = falling(1e5, rng)
    beyond = search(np.r_[mass, rng.normal(10_000, 300, 30)], toys=100)
    assert beyond.verdict == "excess" and beyond.excess.mjj_gev[0] == pytest.approx(10_000, 0.03)
    edge = search(np.r_[mass, rng.normal(1170, 40, 50_000).clip(min=1100)], toys=100)
    assert edge.verdict == "not tested" and "there is a peak at 11" in edge.text
    assert edge.tables["spectrum"].background.notna().any() and "top_events" not in edge.tables


@pytest.mark.parametrize("step", [1, 10])
def test_rounded_masses_fit_as_well_as_exact_ones(step):
    result = search(step * np.round(falling(3e6, RNG(0)) / step), toys=100)
    assert result.verdict == "no excess" and result.facts["fit_p"]["inclusive"] > 0.01
    assert not result.facts["structures"]


@pytest.mark.parametrize(("low", "power"), [(0.5, 0.5), (20, 1), (5000, 2)])
def test_rising_flat_and_falling_windows(low, power):
    rng = RNG(0)
    mass = low * (1 + 0.7 * rng.random(40_000) ** power * 1.0).clip(min=1 + 0.05 * (power > 1))
    mass = mass[mass > mass.min()]
    assert search(mass, variable="m", resolution=0.01, toys=100).verdict == "no excess"
    peak = rng.normal(1.4 * low, 0.014 * low, 700)
    result = search(np.r_[mass, peak], variable="m", resolution=0.01, toys=100)
    assert result.verdict == "excess" and result.excess.m_gev[0] == pytest.approx(1.4 * low, 0.005)
    assert " m = " in result.text and "mJJ" not in result.text


def test_every_form_of_a_histogram_gives_the_same_result():
    mass, edges = falling(1e5, RNG(0)), np.geomspace(1100, 7000, 70)
    counts = np.histogram(mass, edges)[0]
    table = pd.DataFrame({"Low": edges[:-1], "High": edges[1:], "Events": counts})[::-1]
    forms = (counts, edges), hist.Hist(hist.axis.Variable(edges)).fill(mass), table
    first, *others = (search(form, toys=100) for form in forms)
    for other in others:
        pd.testing.assert_frame_equal(first.p_values, other.p_values)
    assert repr(first) == first.text and "<img" in first._repr_html_()
    assert "search" in dir(lhc_anomaly)


def test_bad_input_is_named():
    mass, edges = falling(1e4, RNG(0)), np.geomspace(1100, 7000, 70)
    counts = np.histogram(mass, edges)[0]
    jets = pd.DataFrame({"mjj": mass, "jet1_mass": 9e4, "jet2_mass": 2e5})
    for data, options, message in [
        (1000 * mass, {}, r"mjj from 1.1e\+06 to .* as if in MeV. GeV is expected"),
        (mass / 1000, {}, "from 1.1 to .* as if in TeV"),
        (jets, {"features": "masses"}, "the two jets are heavier than their mJJ"),
        (jets, {"features": "none", "variable": "m_jj"}, "no column 'm_jj'; the nearest is 'mjj'"),
        (jets, {}, "no column 'jet1_groomed_mass' .* the nearest is 'jet1_mass'"),
        (np.r_[mass, np.nan], {}, f"column mjj, row {len(mass)}"),
        ((counts / np.diff(edges), edges), {}, "a whole number of events"),
        (mass, {"resolution": 3.5}, "resolution: .* 0.2"),
    ]:
        with pytest.raises(InputError, match=message):
            search(data, **options)


def test_too_little_is_not_tested():
    mass = falling(1e4, RNG(0))
    for data, options, reason in [
        (mass[:150], {}, "only 150 selected events"),
        (mass[mass < 1200], {}, "sidebands"),
        (np.full(1000, 3000.0), {}, "too narrow"),
        (mass, {"centres_gev": [1000]}, "no mass to be tested has smooth sidebands"),
    ]:
        result = search(data, toys=100, **options)
        assert result.verdict == "not tested" and reason in result.text
    assert result.plot().axes
