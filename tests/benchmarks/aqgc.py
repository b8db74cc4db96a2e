"""Check the limits of a finished aQGC run on bundled or simulated events.

    python tests/benchmarks/aqgc.py results/<study>

Gives the effect of electroweak jjWW and of 3000 / fb on every limit, and coverage on pseudo-data.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from lhc_anomaly.analyses.aqgc.bins import Binned
from lhc_anomaly.analyses.aqgc.columns import SELECTIONS
from lhc_anomaly.analyses.aqgc.limits import Limit
from lhc_anomaly.tables import read_frame

BACKGROUNDS, LUMINOSITY, RATE_ERROR = ["sm", "ttbar", "ew"], 137.1, 0.2
SIMULATIONS, DATA_SETS = 500, 400  # for each simulation
FACTORS = (1, 2, 20)  # the true signal, over the expected limit


def variations(scored, selection, vertex):
    def summary(backgrounds=BACKGROUNDS, luminosity=LUMINOSITY):
        binned = Binned.of(selection, scored, backgrounds, luminosity)
        return Limit(binned, vertex, 1, RATE_ERROR, 0).summary()

    usual, without, more = summary(), summary(BACKGROUNDS[:2]), summary(luminosity=3000)
    return {
        "vertex": vertex,
        "selection": selection,
        "weaker with ew": usual["alpha_limit"] / without["alpha_limit"],
        "tighter at 3000": usual["alpha_limit"] / more["alpha_limit"],
        "bin error at 3000": more["largest_bin_error"],
        "limited at 3000": more["limited_by_simulation"],
    }


def coverage(scored, selection, vertex):
    """Take the evaluation pool as nature, and resample it for each analysis's own simulation.

    The data sets of one simulation share its fluctuation, so the errors come from the scatter
    between simulations.
    """
    rng, rows = np.random.default_rng(0), []
    truth = Binned.of(selection, scored, BACKGROUNDS, LUMINOSITY)
    counted = truth.table[truth.table.bin < len(truth.edges)]
    nature = truth.experiment(vertex, RATE_ERROR, 0)
    rates = np.array([counts.events for counts in nature.backgrounds.values()])
    median = nature.expected_limits()[2]
    for seed in range(SIMULATIONS):
        drawn = counted.iloc[np.repeat(np.arange(len(counted)), rng.poisson(1, len(counted)))]
        model = truth._replace(table=drawn).experiment(vertex, RATE_ERROR, seed)
        means = rng.lognormal(0, np.log1p(RATE_ERROR), (DATA_SETS, len(rates))) @ rates
        counts = [rng.poisson(means + k * median * nature.signal.events) for k in (0, *FACTORS)]
        limits, *with_signal = model.limits(np.concatenate(counts)).reshape(len(counts), -1)
        band = model.expected_limits()
        row = {
            "inside 68%": np.mean((band[1] <= limits) & (limits <= band[3])),
            "inside 95%": np.mean((band[0] <= limits) & (limits <= band[4])),
        }
        for factor, own in zip(FACTORS, with_signal, strict=True):
            row[f"excluded at {factor}x"] = np.mean(own < factor * median)
        rows.append(row)
    table = pd.DataFrame(rows)
    shares = {name: f"{table[name].mean():.2%} +- {table[name].sem():.2%}" for name in table}
    return {"vertex": vertex, "selection": selection, **shares}


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1], "aqgc")
    scores = {name: read_frame(folder / f"selections/{name}.parquet") for name in SELECTIONS}
    vertices = read_frame(folder / "cls_limits.parquet").vertex.unique()
    for check, selections, signals in (
        (variations, SELECTIONS, vertices),
        (coverage, ["recommended"], vertices[:1]),
    ):
        rows = [
            check(scores[name][scores[name].trained_on.isin(["", vertex])], name, vertex)
            for vertex in signals
            for name in selections
        ]
        print(pd.DataFrame(rows).round(3).to_string(index=False), end="\n\n", flush=True)
