from typing import Any

import numpy as np
import pandas as pd

from lhc_anomaly.analyses.benchmark.mode_tables import (
    HALF_SAMPLE,
    tabulate_explained_variance,
    tabulate_mode_shapes,
)
from lhc_anomaly.analyses.benchmark.splitting import parse_sets
from lhc_anomaly.dijet.pca import accumulate_moments, read_moments
from lhc_anomaly.dijet.reference import Reference
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.tables import read_columns, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params, inputs = snakemake.params, snakemake.input
    frames = []
    for (signal, sample, title), path in zip(params.signals, inputs.injections, strict=True):
        sets = parse_sets(read_columns([inputs.split, path]))
        size = min(HALF_SAMPLE, len(sets["a2"]), len(sets["b2"]))
        rng = np.random.default_rng(derive_seed(params.seed, "half signal", signal))
        first, second = (
            accumulate_moments(
                inputs[f"{name}/embedding"], [np.sort(rng.choice(sets[key], size, replace=False))]
            )[0]
            for name, key in ((params.background, "a2"), (sample, "b2"))
        )
        frames.append(
            tabulate_explained_variance(first + second).assign(signal=signal, panel=title)
        )
    method = f"{size:,} background and {size:,} signal events"
    write_table(snakemake.output.variance, pd.concat(frames), {"method": method})
    shapes = tabulate_mode_shapes(
        read_moments(inputs.moments), Reference.of(**params.reference).scale
    )
    write_table(snakemake.output.shapes, shapes, {"method": "background of A1 and A2"})
