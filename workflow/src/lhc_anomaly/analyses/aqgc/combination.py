"""A background's inclusive and sliced samples as one, in which each region rests on the better.

Slices follow the hard process. What the shower or the detector pushes into a tail comes from the
sparse low slices, with a large weight or not at all, and there the inclusive sample is denser.
Each sample gets a share of every region by the inverse of its variance, as in multiple importance
sampling (Veach and Guibas, 1995). The shares add up to 1, so no choice of them biases a count.

That takes both samples to be right. The inclusive SM lacks a fifth of its hardest events, which an
independent integration of that tail shows (tests/data/make_sm_tail.sh), so there it gets no share.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from lhc_anomaly.analyses.aqgc.cuts import compute_invariants
from lhc_anomaly.analyses.aqgc.mixture import name_attribute_columns, stack_attributes
from lhc_anomaly.analyses.aqgc.slices import is_in_sm_tail
from lhc_anomaly.runtime.arrays import Array

TREES = {"max_leaf_nodes": 8, "min_samples_leaf": 50, "early_stopping": False, "random_state": 0}


def _compute_hardness_features(events: pd.DataFrame) -> Array:
    """Return what shows a hard collision. One mismeasured object fakes MET or a lepton's pT."""
    x = name_attribute_columns(stack_attributes(events))
    mjj, gap, mll, plus, minus, _ = compute_invariants(x).T
    jets = [np.hypot(x[f"jet{k}_px"], x[f"jet{k}_py"]) for k in (1, 2)]
    return np.column_stack([mjj, gap, mll, np.minimum(plus, minus), *jets])


def _fit_effective_weight(sliced: pd.DataFrame) -> Callable[[pd.DataFrame], Array]:
    """Learn the slices' sum of w^2 over their sum of w around any event, from the tuning pool."""
    tuning = sliced[sliced.pool == "tuning"]
    x, weight = _compute_hardness_features(tuning), tuning.weight_fb.to_numpy()
    model = HistGradientBoostingRegressor(**TREES).fit(x, np.log(weight))
    scatter = weight / np.exp(model.predict(x))
    factor = scatter @ scatter / scatter.sum()
    return lambda events: factor * np.exp(model.predict(_compute_hardness_features(events)))


def combine_pools(inclusive: pd.DataFrame, sliced: pd.DataFrame) -> pd.DataFrame:
    """Join weighted pools. Each event's `weight_fb` is multiplied by its own sample's `share`."""
    inclusive = inclusive[~is_in_sm_tail(inclusive)]
    events = pd.concat(
        [inclusive.assign(is_sliced=False), sliced.assign(is_sliced=True)], ignore_index=True
    )
    with threadpool_limits(1):
        typical = _fit_effective_weight(sliced)(events)
    inclusive_share = typical / (typical + inclusive.weight_fb.mean())
    inclusive_share[is_in_sm_tail(events)] = 0
    share = np.where(events.is_sliced, 1 - inclusive_share, inclusive_share)
    return events.assign(share=share, weight_fb=events.weight_fb * share)
