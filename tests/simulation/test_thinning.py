import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lhc_anomaly.simulation.thinning import build_les_houches_events, thin_events


@given(st.integers(0, 999), st.integers(1, 3000))
def test_thinning_keeps_the_count_and_the_total_weight(seed, count):
    rng = np.random.default_rng(seed)
    weights = rng.lognormal(-9, 2, 2000)
    rows, new = thin_events(weights, count, rng)
    assert len(set(rows)) == min(count, 2000) and (new >= weights[rows]).all()
    assert new.sum() == pytest.approx(weights.sum())


def test_the_mean_weight_is_the_cross_section_without_the_slices_bias():
    event = "<event>\n 1    2  {} 0.1E+03 0.007 0.12\n 21 -1 0 0 0 0 1.0 2.0\n{}</event>\n"
    bias = "<rwgt>\n<wgt id='bias'>   0.4000000E+01</wgt>\n</rwgt>\n"
    text = build_les_houches_events(
        event.format("0.8E-002", bias) * 500 + event.format("0.2E-2", "") * 500, 400, 0
    )
    weights = np.array(re.findall(r"<event>\n1 1 (\S+) 0.1E\+03", text), float)
    assert len(weights) == 400 and "rwgt" not in text and text.count("1.0 2.0\n</event>") == 400
    assert weights.mean() == pytest.approx(500 * 0.008 / 4 + 500 * 0.002, rel=0.1)
