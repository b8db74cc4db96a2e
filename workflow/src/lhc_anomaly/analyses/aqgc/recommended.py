"""The recommended score: how far out an event lies in the tails of six invariants."""

import numpy as np
import pandas as pd

from lhc_anomaly.analyses.aqgc.cuts import compute_invariants
from lhc_anomaly.analyses.aqgc.mixture import name_attribute_columns, stack_attributes
from lhc_anomaly.runtime.arrays import Array


def compute_rarity(values: Array, known: Array, weights: Array) -> Array:
    """Return the sum, over the columns, of -ln(share of the known events' weight that lies higher).

    Unlike a forest, whose scores end at its most extreme event, it uses weighted tails.
    """
    total = np.zeros(len(values))
    for own, others in zip(values.T, known.T, strict=True):
        order = np.argsort(others, kind="stable")
        above = np.cumsum(weights[order][::-1])[::-1]
        total -= np.log(np.interp(own, others[order], above / above[0]))
    return total


def compute_recommended_scores(events: pd.DataFrame, backgrounds: pd.DataFrame) -> Array:
    """Take the tails from the backgrounds' tuning pool."""
    known = backgrounds[(backgrounds.pool == "tuning") & (backgrounds.weight_fb > 0)]
    ours, theirs = (
        compute_invariants(name_attribute_columns(stack_attributes(table)))
        for table in (events, known)
    )
    return compute_rarity(ours, theirs, known.weight_fb.to_numpy())
