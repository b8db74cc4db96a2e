"""Forest scores of mixtures. Scores shift with the signal, so each amount gets its own forest."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from lhc_anomaly.analyses.aqgc.cuts import passes_cuts
from lhc_anomaly.analyses.aqgc.mixture import Mixture, name_attribute_columns
from lhc_anomaly.learn.forest import isolation_scores
from lhc_anomaly.runtime.logs import log_progress
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.tables import Columns


def score_draws(
    mixture: Mixture, draws: int, counts: list[int], trees: int, floor: float, threads: int
) -> Iterator[Columns]:
    """Score each draw at each signal count. Drops background under `floor` that fails Eq. 5."""
    runs = list(product(range(draws), counts))
    for draw, count in log_progress(runs, "forests", len(runs)):
        origin, attributes = mixture.draw(draw, count, stride=max(counts))
        seed = derive_seed(mixture.seed, "forest", draw, count)
        score = isolation_scores(attributes, trees, seed, threads)
        cuts = passes_cuts(name_attribute_columns(attributes))
        kept = (score >= floor) | cuts | (origin["process"] == "signal")
        yield {
            "draw": np.full(kept.sum(), draw),
            "signal_events": np.full(kept.sum(), count),
            **{name: values[kept] for name, values in origin.items()},
            "score": score[kept],
            "cuts": cuts[kept],
        }
