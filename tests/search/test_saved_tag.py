"""A search's best test, saved and tried on other events."""

import dataclasses
import gzip
import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from scipy.stats import kstest

import distortions
from helpers import DATA, ROOT, events_of, spectrum
from lhc_anomaly import search
from lhc_anomaly.analyses.search.channels.saved_tag import SavedTag
from lhc_anomaly.analyses.search.channels.selections import SelectionGroup
from lhc_anomaly.analyses.search.channels.tag_schema import TAG_SCHEMA
from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.scan import fits
from lhc_anomaly.analyses.search.scan.confirmation import calibrate_with_toys
from lhc_anomaly.analyses.search.scan.spurious import Spurious
from lhc_anomaly.errors import InputError
from lhc_anomaly.stats.background import build_tagged_background
from lhc_anomaly.stats.shapes import Resolution, build_bins
from lhc_anomaly.stats.spectrum import Spectrum

OPTIONS = dict(variable="m_mumu", resolution=0.03, features=["met", "ht"], toys=100)


def dimuons(seed, injected):
    return distortions.dimuons(np.random.default_rng(seed), 20_000, injected)


def test_a_saved_tag_is_one_test_with_no_trials_factor(tmp_path):
    first = search(dimuons(0, 60), **OPTIONS)
    first.save_tag(path := tmp_path / "tag.json")
    same = search(dimuons(0, 60), tag=path, **OPTIONS).p_values
    assert same.global_z.tolist() == pytest.approx([first.p_values.tag_z.max()], rel=0.02)
    assert "is there again" in search(dimuons(1, 30), tag=first.tag, **OPTIONS).text
    assert search(dimuons(2, 0), tag=path, **OPTIONS).verdict == "no excess"
    with pytest.raises(InputError, match="needs the feature ht"):
        search(dimuons(1, 0), tag=path, **OPTIONS | {"features": ["met"]})
    for text, message in [(path.read_text()[:900], "cut off"), ('{"format": 3}', "a newer")]:
        path.write_text(text)
        with pytest.raises(InputError, match=f"tag.json: .*{message}"):
            SavedTag.read(path)


def test_a_peak_among_all_events_is_confirmed_in_a_histogram():
    def histogram(seed):
        return np.histogram(dimuons(seed, 150).m_mumu, np.arange(100, 900, 2))

    options = dict(variable="m", resolution=0.015, toys=100)
    again = search(histogram(1), tag=search(histogram(0), **options).tag, **options)
    assert again.verdict == "excess" and len(again.p_values) == 1


@pytest.mark.parametrize("path", sorted(DATA.glob("tags/*.json.gz")), ids=lambda path: path.name)
def test_released_tags_still_select_the_same_events(path, tmp_path):
    (copy := tmp_path / "tag.json").write_bytes(gzip.decompress(path.read_bytes()))
    tag, signal = SavedTag.read(copy), pd.read_parquet(ROOT / "resources/search/two_prong.parquet")
    frame = pd.concat([spectrum()[:5000], signal[:500]])
    frame = frame.assign(n_vertices=np.arange(len(frame)) % 40 + 0.5)
    counts = tag.family.counts(tag.arranged(events_of(frame, tag.features), "mjj"))[tag.index]
    stored = json.loads((DATA / "tags/counts.json").read_text())[path.name]
    assert counts.reshape(len(tag.family.shares), -1).sum(axis=1) == pytest.approx(stored, abs=2)


@pytest.mark.parametrize("kind", TAG_SCHEMA)
def test_the_schema_stores_every_field(kind):
    record_type = TAG_SCHEMA[kind]
    expected = {field.name for field in dataclasses.fields(record_type.load_class())}
    assert set(record_type.map_fields().values()) == expected


@pytest.mark.parametrize("path", sorted(DATA.glob("tags/1_*.json.gz")), ids=lambda path: path.name)
def test_released_tags_are_written_back_under_the_same_names(path, tmp_path):
    (copy := tmp_path / "tag.json").write_bytes(text := gzip.decompress(path.read_bytes()))
    actual = SavedTag.read(copy).as_json().replace(', "curves": []', "")
    assert json.loads(actual) == json.loads(text) | {"format": 2}


def test_a_tag_with_few_events_has_uniform_p_values():
    """The asymptotic formula gives Z = 0 wherever no event lies under the peak."""
    edges, rng = np.geomspace(100, 300, 30), np.random.default_rng(0)
    bins, resolution, template = build_bins(edges), Resolution((0.035,)), 1e9 / edges[1:] ** 3
    model = build_tagged_background(bins, template, resolution, 0.25)
    family = SelectionGroup(
        channel="", names=[""], selection=None, bins=bins, masses=edges, resolution=resolution
    )
    p = []
    for run in range(60):
        spectrum = Spectrum(bins, rng.poisson(12 * template / template.sum()) * 1.0, model)
        options = dict(tag=0, mass=220, width=0.035, log_weight=0, spurious=Spurious.none())
        test = fits.HypothesisTest(family=family, spectrum=spectrum, z=0, **options)
        p.append(ndtr(-calibrate_with_toys(test, SearchConfig(toys=100, seed=run)).z))
    assert kstest(p, "uniform").pvalue > 0.01
