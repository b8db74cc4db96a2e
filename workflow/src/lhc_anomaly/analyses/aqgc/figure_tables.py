"""The tables behind Figs 4 to 7 and 9, for one vertex."""

import numpy as np
import pandas as pd

from lhc_anomaly.analyses.aqgc.runs import THRESHOLDS, Scores, count_above
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.bands import compute_band

SCORE_EDGES = np.arange(51) / 50
SHIFT_STEP = 0.0025


def _histogram_by_process(
    values: pd.Series[float], process: pd.Series[str], edges: Array
) -> pd.DataFrame:
    frames = []
    for name, group in values.groupby(process, sort=False):
        counts = np.histogram(group, edges)[0]
        columns = {"low": edges[:-1], "high": edges[1:], "events": counts}
        frames.append(pd.DataFrame({"process": name, **columns, "share": counts / len(group)}))
    return pd.concat(frames)


def tabulate_distributions(paper: Scores) -> pd.DataFrame:
    """Fig. 4: each process's scores."""
    events = paper.at(paper.nominal)
    return _histogram_by_process(events.score, events.process, SCORE_EDGES)


def tabulate_composition(paper: Scores) -> pd.DataFrame:
    """Fig. 5: each process's share of the events above a threshold."""
    events = paper.at(paper.nominal)
    total = count_above(events.score)
    reached = THRESHOLDS[total > 0]
    shares = {
        process: count_above(events.score[events.process == process], reached) / total[total > 0]
        for process in ("signal", "ttbar", "sm")
    }
    return pd.DataFrame({"threshold": reached, **shares})


def tabulate_s_hat_scan(paper: Scores, evaluation: Scores) -> pd.DataFrame:
    """Fig. 6: S-hat against the threshold, for the paper's mixture and over the draws."""
    draws = pd.DataFrame([compute_band("s_hat", values) for values in evaluation.s_hat_curves().T])
    return draws.assign(
        threshold=THRESHOLDS,
        s_hat_paper=paper.s_hat_curves()[0],
        s_hat_cuts=np.median(evaluation.s_hat_of_cuts()),
    )


def tabulate_overlap(paper: Scores) -> pd.DataFrame:
    """Fig. 7: the events that the forest and the cuts select, alone or both."""
    events = paper.at(paper.nominal)
    forest, cuts = events.score > THRESHOLDS[paper.best_threshold()], events.cuts
    kinds = {"cuts_only": cuts & ~forest, "both": cuts & forest, "forest_only": forest & ~cuts}
    return pd.DataFrame(kinds).groupby(events.process, sort=False).sum().reset_index()


def tabulate_score_shift(paper: Scores) -> pd.DataFrame:
    """Fig. 9: how much higher each background event scores without the signal."""
    both = paper.at(0).merge(paper.at(paper.nominal), on=["process", "row"])
    change = both.score_x - both.score_y
    steps = np.arange(np.floor(change.min() / SHIFT_STEP), np.floor(change.max() / SHIFT_STEP) + 2)
    return _histogram_by_process(change, both.process, steps * SHIFT_STEP)
