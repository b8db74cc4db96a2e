"""Checks a combined background against its inclusive sample, in each score and each input."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from lhc_anomaly.analyses.aqgc.cuts import compute_cut_variables, compute_invariants
from lhc_anomaly.analyses.aqgc.mixture import name_attribute_columns, stack_attributes
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.tables import Columns

# Bins start where so many inclusive events are expected above. Fewer have no Gaussian error.
EVENTS_ABOVE = 10 * 4 ** np.arange(6)[::-1]
INVARIANTS = ("mjj", "delta_y", "mll", "lepton_plus_pt", "lepton_minus_pt", "met")
SM_TAIL_GEV = 700  # of hardness, above which the inclusive SM was found to fall short


def compute_hardness(events: pd.DataFrame) -> Array:
    """Return the leptons' pT plus MET."""
    *_, lepton_plus_pt, lepton_minus_pt, met = compute_invariants(
        name_attribute_columns(stack_attributes(events))
    ).T
    return lepton_plus_pt + lepton_minus_pt + met


def is_in_sm_tail(events: pd.DataFrame) -> Array:
    """Mark the SM's events in the region that the slices fill alone."""
    return (events.process == "sm").to_numpy() & (compute_hardness(events) > SM_TAIL_GEV)


def score_inputs(events: pd.DataFrame) -> Columns:
    """Return what the four scores are made from, and the hardness."""
    x = name_attribute_columns(stack_attributes(events))
    found = compute_cut_variables(x) | dict(zip(INVARIANTS, compute_invariants(x).T, strict=True))
    found |= {f"jet{k}_pt": np.hypot(x[f"jet{k}_px"], x[f"jet{k}_py"]) for k in (1, 2)}
    found["hardness"] = compute_hardness(events)
    found |= {name: abs(values) for name, values in x.items()}
    return {name: np.nan_to_num(values, posinf=0) for name, values in found.items()}


def select_process_scores(process: str, scored: Mapping[str, pd.DataFrame]) -> Columns:
    """Pick a process's scores from each selection's table, which keeps its events in order."""
    return {
        f"{selection} {signal}".strip(): rows.score.to_numpy()
        for selection, table in scored.items()
        for signal, rows in table[table.process == process].groupby("trained_on")
    }


def _compute_edges(values: Array, events: Array) -> Array:
    order = np.argsort(-values, kind="stable")
    above = np.cumsum(events[order])
    starts = values[order][np.searchsorted(above, EVENTS_ABOVE[above[-1] > EVENTS_ABOVE])]
    return np.r_[np.unique(np.r_[values.min(), starts]), np.inf]


def _compare_samples(events: pd.DataFrame, values: Array) -> pd.DataFrame:
    """The two differ only in the slices' share, so only that enters the error of the pull."""
    is_sliced, share = events.is_sliced.to_numpy(), events.share.to_numpy()
    joined = events.weight_fb.to_numpy() / events.pool.nunique()
    own = joined / share
    one_event = own[~is_sliced].mean()
    edges = _compute_edges(values, joined / one_event)
    bins = np.searchsorted(edges, values, side="right") - 1

    def total(weight: Array) -> Array:
        return np.bincount(bins, weight, len(edges) - 1)

    table = pd.DataFrame({"low": edges[:-1], "high": edges[1:]})
    samples = {"inclusive": own * ~is_sliced, "sliced": own * is_sliced, "combined": joined}
    for name, weight in samples.items():
        table[f"{name}_fb"], table[f"{name}_error_fb"] = total(weight), np.sqrt(total(weight**2))
    # A sample's own events understate its variance where it happens to have few. The shares say
    # what to expect: the slices' events weigh (1 - s) / s inclusive ones where their share is s.
    s = np.where(is_sliced, share, 1 - share)
    of_slices = np.maximum(
        total((joined * is_sliced) ** 2), one_event * total(joined * s * (1 - s))
    )
    variance = of_slices + one_event * total(joined * s**2)
    return table.assign(pull=(table.combined_fb - table.inclusive_fb) / np.sqrt(variance))


def check_slices(events: pd.DataFrame, scores: Mapping[str, Array]) -> pd.DataFrame:
    """Compare in bins, wherever both samples have a share.

    Scores have seen the tuning pool, so only the other pool judges them.
    """
    shared = ~is_in_sm_tail(events)
    unseen = shared & (events.pool == "evaluation").to_numpy()
    tables = {
        k: _compare_samples(events[shared], x[shared]) for k, x in score_inputs(events).items()
    }
    tables |= {
        name: _compare_samples(events[unseen], values[unseen]) for name, values in scores.items()
    }
    table = pd.concat(own.assign(quantity=name) for name, own in tables.items())
    return table.assign(process=events.process.iloc[0])
