from typing import Any

import pandas as pd

from lhc_anomaly.analyses.aqgc.pools import read_data, read_weighted
from lhc_anomaly.analyses.aqgc.selections import mix_backgrounds, score_events
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.tables import write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    inputs, params = snakemake.input, snakemake.params
    mixture = mix_backgrounds([read_weighted(path) for path in inputs.mixture])
    shared = pd.concat([*map(read_weighted, inputs.backgrounds), *map(read_data, inputs.data)])
    signals = [read_weighted(path) for path in inputs.signals]
    notes = {"mixture_events": len(mixture), "trees": params.trees}
    for selection, path in snakemake.output.items():
        seed = derive_seed(params.seed, "selection", selection)
        scores = score_events(
            selection, mixture, shared, signals, params.trees, seed, snakemake.threads
        )
        write_table(path, scores, notes, use_dictionary=["trained_on", "process", "pool"])
