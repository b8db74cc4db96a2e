"""Histograms with weights, with rounded masses, or without a name for their mass."""

import hist
import numpy as np
import pandas as pd
import pytest
import uproot

from helpers import select
from lhc_anomaly import search
from lhc_anomaly.analyses.search.inputs.frames import convert_to_sample
from lhc_anomaly.analyses.search.inputs.histograms import find_aliasing, read_histogram
from lhc_anomaly.errors import InputError

EDGES = np.arange(100, 200.1, 2.5)
MASSES = 100 + np.random.default_rng(0).exponential(50, 300_000)
COUNTS = np.histogram(MASSES, EDGES)[0]


def read_counts(data):
    return read_histogram(convert_to_sample(data, "data", "m", "none"))


def fill_histogram(weight, storage=None):
    axis = hist.axis.Variable(EDGES)
    return hist.Hist(axis, storage=storage or hist.storage.Weight()).fill(MASSES, weight=weight)


def build_table(events, **more):
    return pd.DataFrame({"low": EDGES[:-1], "high": EDGES[1:], "events": events, **more})


def test_a_common_weight_is_divided_out_in_every_form(tmp_path):
    with uproot.recreate(path := tmp_path / "a.root") as file:
        file["m"] = fill_histogram(3)
    with uproot.open(path) as file:
        forms = [fill_histogram(3), fill_histogram(0.01), file["m"], select(path)[0]]
        forms.append(build_table(3 * COUNTS, sumw2=9 * COUNTS))
        forms.append(build_table(COUNTS / 2.5, error=(np.sqrt(COUNTS) / 2.5).round(2)))
        for form in forms:
            assert read_counts(form).weight == pytest.approx(COUNTS, rel=2e-3)
    assert search(fill_histogram(3), variable="m", toys=100).verdict == "no excess"


def test_unequal_weights_are_refused():
    weights = np.random.default_rng(0).integers(1, 5, len(MASSES)) * (1 + (MASSES > 150))
    with pytest.raises(InputError, match=r"entry 0 .* unequal weights"):
        read_counts(fill_histogram(weights))
    with pytest.raises(InputError, match="weighted or scaled, and has no variances"):
        read_counts(fill_histogram(3, hist.storage.Double()))


@pytest.mark.parametrize(
    ("step", "edges"),
    [
        (1, EDGES),
        (2, np.arange(102, 200, 1)),
        (0.5, np.geomspace(101, 200, 90)),
        (0.1, np.linspace(101, 131, 121)),
    ],
)
def test_aliasing_is_no_excess_and_is_named(step, edges):
    rounded = (step * np.round(MASSES / step)).round(9)
    counts = np.histogram(rounded, edges)[0]
    result = search((counts[1:], edges[1:]), variable="m", resolution=0.02, toys=100)
    assert result.verdict == "no excess"
    assert f"rounded to {step:g} GeV" in result.text


def test_a_peak_is_found_through_aliasing():
    masses = np.r_[MASSES, np.random.default_rng(1).normal(150, 3, 2500)].round()
    result = search(np.histogram(masses, EDGES[1:]), variable="m", resolution=0.02, toys=100)
    assert result.excess.m_gev.tolist() == pytest.approx([150], abs=1)


@pytest.mark.parametrize("seed", range(10))
def test_exact_masses_are_never_taken_for_rounded(seed):
    rng = np.random.default_rng(seed)
    mean = 10 ** rng.uniform(1, 7) * np.exp(-EDGES[1:] / rng.uniform(15, 100) + 1)
    mean[rng.integers(len(mean))] *= 1.5
    assert find_aliasing(read_counts((rng.poisson(mean), EDGES))) is None


def test_a_histogram_without_a_variable_says_which_widths_it_gets():
    light, heavy = (search((COUNTS, factor * EDGES), toys=100) for factor in (1, 20))
    assert "another mass than mJJ, with widths of 1%, 2% and 4%" in light.text
    assert "m_gev" in light.excess
    assert "taken as mJJ, with widths of 3.5% and 7%" in heavy.text
    assert "taken as" not in search((COUNTS, EDGES), variable="mjj", toys=100).text
