from typing import Any

import pandas as pd

from lhc_anomaly.analyses.aqgc.columns import SELECTIONS
from lhc_anomaly.analyses.aqgc.pools import read_weighted
from lhc_anomaly.analyses.aqgc.slices import check_slices, select_process_scores
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_frame, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    scored = {selection: read_frame(snakemake.input[selection]) for selection in SELECTIONS}
    checks = [
        check_slices(events, select_process_scores(events.process.iloc[0], scored))
        for events in map(read_weighted, snakemake.input.combined)
    ]
    write_table(snakemake.output[0], pd.concat(checks), {"method": "After the lepton and jet cut"})
