"""The paper's limit: the first of six couplings at which one mixture shows an excess."""

import numpy as np
import pandas as pd

from lhc_anomaly.analyses.aqgc.runs import Scores

# The paper fixes 0.68 for V0 and 0.70 for V3; the others follow the vertex of their dimension.
PAPER_THRESHOLDS = {"V0": 0.68, "V1": 0.68, "V2": 0.70, "V3": 0.70, "V4": 0.70}
PAPER_SIGNIFICANCE = 2


def scan_coupling(paper: Scores, threshold: float, luminosity: float) -> pd.DataFrame:
    """Fig. 10: the cross section above the threshold, and its significance, at each coupling."""
    counts = np.array(paper.notes["signal_counts"])
    passing = np.array([(paper.at(count).score > threshold).sum() for count in counts])
    fb = passing * paper.notes["event_fb"]
    excess = np.sqrt(luminosity) * (fb - fb[0]) / np.sqrt(np.where(fb > 0, fb, np.inf))
    columns = {"alpha": paper.alpha(counts), "cross_section_fb": fb, "significance": excess}
    return pd.DataFrame(columns).assign(threshold=threshold)


def find_paper_limit(scan: pd.DataFrame) -> dict[str, object]:
    """Return the first coupling of the scan whose significance is above 2, or NaN."""
    first = scan[scan.significance > PAPER_SIGNIFICANCE].reset_index().reindex([0]).iloc[0]
    return {
        "method": "paper",
        "selection": "forest",
        "alpha_limit": first.alpha,
        "threshold": scan.threshold.iloc[0],
        "significance": first.significance,
    }
