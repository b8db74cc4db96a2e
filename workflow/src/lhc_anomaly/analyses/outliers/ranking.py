"""All events ranked by the isolation forest, and the tables that explain the top ones."""

import numpy as np
import pandas as pd

from lhc_anomaly.analyses.outliers.reasons import explain_outliers
from lhc_anomaly.learn.forest import isolation_scores
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.samples import Sample

BINS, SHOWN_ATTRIBUTES = 40, 6


def _histogram_top_events(values: Array, top: Array) -> pd.DataFrame:
    counts, edges = np.histogram(values.astype(float), BINS)
    listed = np.histogram(values[top], edges)[0]
    return pd.DataFrame({"low": edges[:-1], "high": edges[1:], "events": counts, "listed": listed})


def build_outlier_tables(
    sample: Sample, trees: int, top_events: int, seed: int, threads: int
) -> dict[str, pd.DataFrame]:
    """Rank the events, and give the reasons for the top ones."""
    features = {name: sample.columns[name] for name in sample.features}
    scores = isolation_scores(np.column_stack(list(features.values())), trees, seed, threads)
    order = np.argsort(-scores, kind="stable")
    ranking = sample.origins(order).assign(score=scores[order])
    ranking.insert(0, "rank", np.arange(1, len(order) + 1))
    top = order[:top_events]
    explained, credit = explain_outliers(features, top, seed)
    shown = ["mjj"] if "mjj" in sample.columns else []
    return {
        "ranking": ranking.assign(**{k: sample.columns[k][order] for k in (*shown, *features)}),
        "top_events": ranking.head(top_events).join(explained),
        "cut_flow": pd.DataFrame(sample.cut_flow),
        "scores": _histogram_top_events(scores, top),
        "attributes": pd.concat(
            _histogram_top_events(features[name], top).assign(attribute=name)
            for name in credit.nlargest(SHOWN_ATTRIBUTES).index
        ),
    }
