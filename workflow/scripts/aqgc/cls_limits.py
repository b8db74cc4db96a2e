import json
from itertools import product
from typing import Any

import pandas as pd

from lhc_anomaly.analyses.aqgc.bins import Binned
from lhc_anomaly.analyses.aqgc.columns import SELECTIONS
from lhc_anomaly.analyses.aqgc.limits import Limit
from lhc_anomaly.runtime.files import write_text
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.tables import read_frame, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params, output = snakemake.params, snakemake.output
    scores = {selection: read_frame(snakemake.input[selection]) for selection in SELECTIONS}
    tables: dict[str, list[pd.DataFrame]] = {"limits": [], "bins": [], "cutoff": []}
    for (signal, alpha, unit), selection in product(params.signals, SELECTIONS):
        scored = scores[selection][scores[selection].trained_on.isin(["", signal])]
        binned = Binned.of(selection, scored, params.backgrounds, params.luminosity_fb)
        limit = Limit(binned, signal, alpha, params.rate_error, derive_seed(params.seed, "toys"))
        keys = {"vertex": signal, "unit": unit, "selection": selection}
        tables["limits"].append(pd.DataFrame([keys | limit.summary()]))
        tables["bins"].append(limit.bins().assign(**keys))
        tables["cutoff"].append(limit.against_cutoff(params.cutoffs_gev).assign(**keys))
        workspace = limit.experiment.workspace(signal, limit.observed)
        write_text(
            f"{output.workspaces}/{signal}_{selection}.json", json.dumps(workspace, indent=1)
        )
    notes = {"luminosity_fb": params.luminosity_fb}
    notes["method"] = f"{params.luminosity_fb:g} / fb; interference with the SM is ignored"
    for name, parts in tables.items():
        write_table(output[name], pd.concat(parts), notes)
