"""From each ensemble's test scores to SI curves and max SI."""

import numpy as np
import pandas as pd

from lhc_anomaly.runtime.arrays import parse_finite_numbers
from lhc_anomaly.stats import improvement
from lhc_anomaly.stats.bands import compute_bands
from lhc_anomaly.tables import Columns

FIXED_EPS_B = 1e-3
CURVE_POINTS = 120


def evaluate_scores(scores: Columns) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each ensemble's max SI and AUC, and the median curve with its band at each eps_B."""
    is_signal = scores["is_signal"]
    background = int((~is_signal).sum())
    passing = np.geomspace(improvement.MIN_BACKGROUND + 1, background, CURVE_POINTS).round()
    eps_b = np.unique(passing) / background
    best, curves = [], []
    for ensemble in range(len(scores) - 1):
        values = parse_finite_numbers(scores[f"ensemble{ensemble}"], "the scores, row {}".format)
        classes = values[~is_signal], values[is_signal]
        roc = improvement.compute_efficiencies(*classes)
        best.append(
            {
                "ensemble": ensemble,
                "max_si": improvement.compute_max_improvement(*roc),
                "si_at_1e3": improvement.compute_improvement_at(*roc, FIXED_EPS_B),
                "auc": np.trapezoid(*improvement.compute_roc(*classes)),
            }
        )
        eps_s = improvement.compute_signal_efficiency(*roc, eps_b)
        curves.append(pd.DataFrame({"eps_b": eps_b, "eps_s": eps_s, "si": eps_s / np.sqrt(eps_b)}))
    band = compute_bands(pd.concat(curves).dropna(), ["eps_b"], ["eps_s", "si"]).sort_values(
        "eps_b"
    )
    return pd.DataFrame(best), band.assign(rejection=1 / band.eps_b)[band.runs == len(best)]
