"""Two closer looks at the forest: how it converges, and what it does in two dimensions."""

import numpy as np
import pandas as pd

from lhc_anomaly.analyses.aqgc.cuts import compute_two_attributes
from lhc_anomaly.analyses.aqgc.mixture import Mixture, name_attribute_columns
from lhc_anomaly.learn.forest import Forest, isolation_scores
from lhc_anomaly.runtime.logs import log_progress

# The paper's bins, in the logarithms of |MET| and of the lepton product.
LOG_STEPS, MAP_BINS = (0.251, 0.558), 31


def tabulate_convergence(mixture: Mixture, trees: int) -> tuple[pd.DataFrame, list[float]]:
    """Fig. 3: the running mean path length of one random event of each process.

    Also returns the 16th, 50th and 84th percentile of the final mean's relative error.
    """
    origin, attributes = mixture.draw(0, mixture.counts["signal"])
    rng = np.random.default_rng(mixture.seed)
    picked = {p: rng.choice(np.flatnonzero(origin["process"] == p)) for p in mixture.counts}
    forest = Forest(attributes, mixture.seed)
    total, squares = np.zeros((2, len(attributes)))
    rows = []
    for tree in log_progress(range(trees), "trees", trees):
        lengths = forest.path_lengths(range(tree, tree + 1))
        total += lengths
        squares += lengths**2
        rows += [(process, tree + 1, total[at] / (tree + 1)) for process, at in picked.items()]
    error = np.sqrt((squares / total**2 - 1 / trees).clip(min=0))
    table = pd.DataFrame(rows, columns=["process", "trees", "mean_path_length"])
    return table, np.percentile(error, [16, 50, 84]).tolist()


def tabulate_attribute_map(mixture: Mixture, trees: int, threads: int) -> pd.DataFrame:
    """Fig. 8: event counts and the mean score in bins of the two attributes."""
    origin, attributes = mixture.draw(0, mixture.counts["signal"])
    plane = compute_two_attributes(name_attribute_columns(attributes))
    steps = np.array(LOG_STEPS)
    bins = np.floor(np.log(plane.clip(min=1e-9)) / steps).clip(-1, MAP_BINS - 2)
    low, high = np.exp(bins * steps), np.exp((bins + 1) * steps)
    edges = {"met_low": low[:, 0], "met_high": high[:, 0]}
    edges |= {"product_low": low[:, 1], "product_high": high[:, 1]}
    events = pd.DataFrame(edges).assign(
        score=isolation_scores(plane.astype(attributes.dtype), trees, mixture.seed, threads),
        signal=origin["process"] == "signal",
        background=origin["process"] != "signal",
    )
    totals = {"score": "mean", "signal": "sum", "background": "sum"}
    return events.groupby(list(edges), as_index=False).agg(totals)
