"""What a collaboration's review asks for: periods, the fit's parameters, its bias, and blinding."""

import tarfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.stats import chi2

from lhc_anomaly import search
from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.excess.fit_parameters import _compute_correlations
from lhc_anomaly.analyses.search.inputs.frames import convert_to_sample
from lhc_anomaly.analyses.search.inputs.reading import build_events
from lhc_anomaly.analyses.search.inputs.samples import SearchInputs
from lhc_anomaly.analyses.search.report.hepdata import write_submission
from lhc_anomaly.analyses.search.report.top_jets import read_top_jets
from lhc_anomaly.analyses.search.validation.bias import fit_signal_sizes, run_bias_test
from lhc_anomaly.analyses.search.validation.pseudo_data import generate_pseudo_data
from lhc_anomaly.errors import InputError
from lhc_anomaly.stats.background import Background
from lhc_anomaly.tables import write_table

OPTIONS = dict(variable="m", resolution=[0.015])
EDGES = np.arange(100, 200.1, 1)
MASS = (EDGES[1:] + EDGES[:-1]) / 2
PEAK = np.exp(-(((MASS - 140) / 2.1) ** 2) / 2) / (2.1 * np.sqrt(2 * np.pi))
FALLING = 5000 * np.exp(-(MASS - 100) / 40)


def two_periods(first, second):
    bins = dict(low=EDGES[:-1], high=EDGES[1:])
    counts = {2017: FALLING + first * PEAK, 2018: 3 * FALLING + second * PEAK}
    return pd.concat(
        pd.DataFrame(bins | dict(events=n.round(), period=k)) for k, n in counts.items()
    )


def test_periods_agree_if_the_excess_follows_their_luminosity():
    options = dict(periods={2017: 10, 2018: 30}, toys=100, **OPTIONS)
    alike = search(two_periods(700, 2100), **options)
    shares = alike.tables["periods"].events / alike.excess.events[0]
    assert shares.tolist() == pytest.approx([0.25, 0.75], rel=0.02)
    assert alike.facts["periods_p"] > 0.9 and "agrees with the luminosity" in alike.text
    weighted = (
        two_periods(700, 2100).assign(events=lambda k: 3 * k.events).eval("sumw2 = 3 * events")
    )
    pd.testing.assert_frame_equal(
        search(weighted, **options).tables["periods"], alike.tables["periods"]
    )
    unlike = search(two_periods(1300, 1500), **options)
    table = unlike.tables["periods"]
    rates, errors = table.events / [10, 30], table.events_error / [10, 30]
    by_hand = np.diff(rates)[0] ** 2 / (errors @ errors)
    assert chi2.isf(unlike.facts["periods_p"], 1) == pytest.approx(by_hand, rel=0.05)
    assert "does not follow the luminosity" in unlike.text
    with pytest.raises(InputError, match=r"entry 100 .* has the period 2018"):
        search(two_periods(0, 0), **options | {"periods": {2017: 10}})


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # from the validator
def test_a_period_that_looks_like_a_range_is_exported(tmp_path):
    frame = two_periods(700, 2100).replace({"period": {2017: "2015-2016"}})
    tables = search(frame, periods={"2015-2016": 10, 2018: 30}, toys=100, **OPTIONS).tables
    write_submission(tmp_path / "a.tar.gz", {"periods": tables["periods"]}, "", "m", 13000)
    with tarfile.open(tmp_path / "a.tar.gz") as archive:
        assert b"Period 2015-2016" in archive.extractfile("excess_by_period.yaml").read()


def test_a_parameter_without_an_error_has_no_correlation():
    assert np.array_equal(_compute_correlations(np.diag([4.0, 0])), np.eye(2))


def test_the_fits_parameters_are_those_of_a_plain_fit():
    counts = np.random.default_rng(0).poisson(FALLING)
    table = search((counts, EDGES), toys=100, **OPTIONS).tables["fit_parameters"]
    *_, scale = table.formula[0].rstrip(".").split()
    assert table.formula[0].startswith(
        "For the mass m in GeV, ln(dN/dm) is p0 + p1 x, with x = m /"
    )
    terms = np.c_[np.ones(len(MASS)), MASS / float(scale)]
    plain = minimize(lambda p: (np.exp(terms @ p) - counts * (terms @ p)).sum(), [11, -5]).x
    errors = np.sqrt(np.diag(np.linalg.inv(terms.T * np.exp(terms @ plain) @ terms)))
    assert table.value.tolist() == pytest.approx(plain, abs=1e-3)
    assert table.error.tolist() == pytest.approx(errors, rel=0.01)


def test_a_wrong_function_gives_the_spurious_signal_of_least_squares():
    flat = Background(np.ones(len(MASS)), np.ones((len(MASS), 1)), np.zeros(1))
    for sign in (1, -1):
        truth = 10_000 + sign * (MASS - 140) ** 2 / 20
        by_hand = np.polyfit(PEAK, truth, 1)[0]
        size, error, pull = fit_signal_sizes(truth[None], [flat], PEAK, 0)
        assert size[0] == pytest.approx(by_hand, rel=0.03) and pull == pytest.approx(size / error)


def test_a_spectrum_that_the_functions_follow_has_standard_pulls():
    counts = np.random.default_rng(1).poisson(FALLING)
    setup = SearchInputs.from_samples(
        {"data": convert_to_sample((counts, EDGES), "a", "m", None)}, **OPTIONS
    )
    table, _ = run_bias_test(setup.data, replace(setup.method, centres_gev=[140]), toys=100)
    toys = table.query("truth == 'UA2' and toys > 0")
    assert toys.injected_sigmas.tolist() == [0, 2, 5]
    assert (toys.mean_pull.abs() < 0.4).all() and toys.pull_width.between(0.75, 1.25).all()
    assert ((toys.fitted - toys.injected).abs() < 0.5 * toys.error).all()


def test_pseudo_data_are_like_the_events_but_hide_their_resonance(qcd, signal):
    data = qcd.injected(signal.draw(3000, np.random.default_rng(0), ""))
    hidden = build_events(
        generate_pseudo_data(data, SearchConfig(), "a"), SearchConfig(), None, seed=0
    )

    def in_peak(events):
        below, inside, above = np.histogram(events.mass, [3000, 3300, 3600, 3900])[0]
        return inside / (below + above)

    def paired(events):
        light, heavy = np.sort(events.jet_masses, axis=1).T
        return ((abs(light - 100) < 15) & (abs(heavy - 490) < 40))[events.between(3300, 3600)].sum()

    assert len(hidden) == len(data) and hidden.names == data.names
    for count in (in_peak, paired):
        assert count(hidden) - count(qcd) < 0.2 * (count(data) - count(qcd))
    plain = build_events(
        generate_pseudo_data(qcd, SearchConfig(), "a"), SearchConfig(), None, seed=0
    )
    for level in (0.1, 0.5, 0.9):
        ours, theirs = (np.quantile(own.jet_masses, level) for own in (plain, qcd))
        assert ours == pytest.approx(theirs, rel=0.05)


def test_top_events_find_their_jets_by_file_and_entry(tmp_path):
    parts = {"a0": ("a", [3, 5]), "b0": ("b", [1, 2]), "b1": ("b", [5, 9])}
    for number, (name, (file, entries)) in enumerate(parts.items()):
        lists = [[10.0 * number + entry] for entry in entries]
        particles = {f"particles1_{k}": lists for k in ("pt", "eta", "phi")}
        write_table(tmp_path / name, {"entry": entries, **particles}, {"file": file})
    events = pd.DataFrame({"file": ["b", "a"], "entry": [5, 5]})
    assert read_top_jets([tmp_path / name for name in parts], events).pt.tolist() == [25, 5]
