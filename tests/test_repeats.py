import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import spectrum
from lhc_anomaly.errors import InputError
from lhc_anomaly.repeats import require_distinct
from lhc_anomaly.samples import Sample

THREE = ["mjj", "jet1_mass", "jet2_mass"]


def sample(name, *frames):
    columns = {key: np.concatenate([frame[key] for frame in frames]) for key in frames[0]}
    columns["file"] = np.repeat(np.arange(len(frames)), [len(frame) for frame in frames])
    columns["entry"] = np.concatenate([np.arange(len(frame)) for frame in frames])
    return Sample(name, columns, [{"file": f"{name}{k}.csv"} for k in range(len(frames))])


def test_one_repeated_event_is_named_in_both_places():
    events = spectrum()
    require_distinct(sample("a", events[:5000], events[5000:]))
    with pytest.raises(InputError, match=r"entry 4999 of a0.csv .* same as entry 0 of a1.csv"):
        require_distinct(sample("a", events[:5000], events[4999:]))


def test_a_copy_in_another_role_order_and_precision_with_other_features():
    events = spectrum()[:3000]
    copy = events[1000:1100].sample(frac=1, random_state=0).astype(float).assign(jet1_soft_count=0)
    with pytest.raises(InputError, match=r"100 events .* \(sample 'data'\) .* \(sample 'quiet'\)"):
        require_distinct(sample("data", events), sample("quiet", copy))


@given(st.sampled_from([0.01, 0.1, 1, 5, 50]), st.integers(1, 3), st.integers(2, 140_000))
def test_chance_coincidences_in_rounded_files_pass(step, columns, count):
    require_distinct(sample("a", (spectrum()[THREE[:columns]][:count] / step).round()))


def test_copies_are_seen_among_coincidences():
    rounded = spectrum()[THREE].round()
    assert rounded.duplicated().sum() > 20
    with pytest.raises(InputError, match=r"of a0\.csv .* of a1\.csv"):
        require_distinct(sample("a", rounded, rounded.sample(2000, random_state=0)))


def test_a_mass_alone_is_refused_only_as_a_copy_of_a_whole_file():
    masses = spectrum()[["mjj"]][:5000]
    peak = masses * 0 + 3500  # one bin of a rounded file holds half of the events
    require_distinct(sample("a", masses.round().assign(text=np.nan), peak.assign(text=np.nan)))
    with pytest.raises(InputError, match=r"5,000 events .* entry 0 of a0.csv .* entry 0 of b1.csv"):
        require_distinct(sample("a", masses), sample("b", peak, masses))
