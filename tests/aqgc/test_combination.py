from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, norm

from helpers import DATA, ROOT
from lhc_anomaly.analyses.aqgc.combination import combine_pools
from lhc_anomaly.analyses.aqgc.pools import read_weighted, write_weighted
from lhc_anomaly.analyses.aqgc.slices import SM_TAIL_GEV, check_slices, is_in_sm_tail, score_inputs


@cache
def samples(process):
    names = process, f"weighted/{process}"
    inclusive, sliced = (read_weighted(ROOT / f"resources/aqgc/{name}.parquet") for name in names)
    return inclusive, sliced, combine_pools(inclusive, sliced)


def count(events, quantity, above):
    """The cross section of a tail, and its error."""
    weight = events.weight_fb[score_inputs(events)[quantity] > above] / 2
    return weight.sum(), np.sqrt(weight @ weight)


def is_chance(pulls):
    return (abs(pulls) > 2.5).sum() <= binom.isf(0.05, len(pulls), 2 * norm.sf(2.5))


@pytest.mark.parametrize("tail", [("sm", "mjj", 3000), ("ttbar", "met", 400)])
def test_tails_that_the_slices_miss_rest_on_the_inclusive_sample(tail):
    (inclusive, error), (sliced, _), (both, _) = (count(e, *tail[1:]) for e in samples(tail[0]))
    assert sliced < inclusive / 3 and both == pytest.approx(inclusive, abs=1.5 * error)


def test_the_hardest_tail_gains_from_the_slices():
    inclusive, sliced, both = (count(events, "mll", 1500) for events in samples("sm"))
    assert both[0] == pytest.approx(sliced[0], abs=2 * sliced[1])
    assert both[1] < inclusive[1] / 2


def test_the_sms_hard_tail_agrees_with_an_integration_of_its_own():
    inclusive, _, both = samples("sm")
    tail = pd.read_parquet(DATA / "sm_tail.parquet")
    tail["weight_fb"] *= 2  # as the two pools together

    def pull(events, quantity, above):
        (ours, error), (theirs, their_error) = (count(e, quantity, above) for e in (events, tail))
        return (ours - theirs) / np.hypot(error, their_error)

    assert pull(inclusive, "hardness", SM_TAIL_GEV) < -3
    both = both[is_in_sm_tail(both)]
    pulls = [
        pull(both, quantity, above)
        for quantity, values in score_inputs(tail).items()
        for above in np.quantile(values, [0, 0.5, 0.8, 0.95])
    ]
    assert len(pulls) > 100 and is_chance(np.array(pulls))


def test_an_event_that_is_in_both_samples_counts_once(tmp_path):
    _, sliced, _ = samples("ttbar")
    both = combine_pools(sliced, sliced)
    assert both.weight_fb.to_numpy().reshape(2, -1).sum(axis=0) == pytest.approx(sliced.weight_fb)
    write_weighted(tmp_path / "a", both)
    pd.testing.assert_frame_equal(read_weighted(tmp_path / "a"), both, check_like=True)


def test_the_bundled_samples_agree_as_well_as_chance_allows():
    pulls = pd.concat(check_slices(samples(process)[2], {}) for process in ("sm", "ttbar")).pull
    assert len(pulls) > 400 and pulls.notna().all() and 0.8 < pulls.std() < 1.1
    assert is_chance(pulls)


def test_the_check_sees_slices_that_lack_half_of_a_tail():
    inclusive, sliced, _ = samples("sm")
    lost = np.where(score_inputs(sliced)["mll"] > 700, 0.5, 1)
    table = check_slices(
        combine_pools(inclusive, sliced.assign(weight_fb=sliced.weight_fb * lost)), {}
    )
    assert table.pull[table.quantity == "mll"].min() < -4
