"""What knowing the signal gains: BDTs that are shown the signal."""

import numpy as np
import pandas as pd

from lhc_anomaly.analyses.aqgc.cuts import compute_cut_variables, compute_invariants
from lhc_anomaly.analyses.aqgc.mixture import name_attribute_columns, stack_attributes
from lhc_anomaly.analyses.aqgc.recommended import compute_recommended_scores
from lhc_anomaly.learn.bdt import Bdt
from lhc_anomaly.learn.ensemble import Ensemble
from lhc_anomaly.runtime.arrays import Array

MEMBERS = 5
BDT = Bdt(leaves=4, max_rounds=300)


def _build_features(events: pd.DataFrame) -> Array:
    x = name_attribute_columns(stack_attributes(events))
    pt = [np.hypot(x[f"{name}x"], x[f"{name}y"]) for name in ("jet1_p", "jet2_p")]
    columns = [
        compute_invariants(x),
        *compute_cut_variables(x).values(),
        *pt,
        x["jet1_e"],
        x["jet2_e"],
    ]
    return np.nan_to_num(np.column_stack(columns), posinf=0, neginf=0)


def compute_supervised_scores(
    events: pd.DataFrame, signal: str, seed: int, threads: int = 1
) -> Array:
    """Train on the tuning pool, and score all events.

    Backgrounds count with the root of their weights, which favours the tails where limits are set.
    """
    tuning, is_signal = (events.pool == "tuning").to_numpy(), (events.process == signal).to_numpy()
    features = np.c_[
        _build_features(events), compute_recommended_scores(events, events[~is_signal])
    ]
    classes = features[tuning & ~is_signal], features[tuning & is_signal]
    weight = np.sqrt(abs(events.weight_fb.to_numpy()[tuning & ~is_signal]))
    return Ensemble(BDT, MEMBERS, threads).fit(*classes, seed, weight).predict_proba(features)[:, 1]
