"""S-hat of the forest and of the cuts: without bias, and by the paper's own procedure."""

import numpy as np
import pandas as pd

from lhc_anomaly.analyses.aqgc.runs import THRESHOLDS, Scores
from lhc_anomaly.stats.bands import compute_band


def tabulate_s_hat(tuning: Scores, evaluation: Scores, paper: Scores) -> pd.DataFrame:
    """Give one row for each selection.

    `s_hat` is the median over the evaluation draws, at the threshold chosen on the tuning pool.
    `s_hat_paper` is from one mixture, at the threshold that is best for that very mixture.
    """
    chosen, own = tuning.best_threshold(), paper.best_threshold()
    forest = {
        "selection": "forest",
        **compute_band("s_hat", evaluation.s_hat_curves()[:, chosen]),
        "threshold": THRESHOLDS[chosen],
        "s_hat_paper": paper.s_hat_curves()[0, own],
        "threshold_paper": THRESHOLDS[own],
    }
    cuts = {
        "selection": "cuts",
        **compute_band("s_hat", evaluation.s_hat_of_cuts()),
        "threshold": np.nan,
        "s_hat_paper": paper.s_hat_of_cuts()[0],
    }
    notes = evaluation.notes
    return pd.DataFrame([forest, cuts]).assign(
        **{f"{process}_events": count for process, count in notes["counts"].items()},
        events_paper=sum(paper.notes["counts"].values()),
        draws=notes["draws"],
        shared_background=notes["shared_background"],
    )
