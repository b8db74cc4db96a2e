from typing import Any

import pandas as pd

from lhc_anomaly.analyses.benchmark.curves import get_curve_names, merge_notes
from lhc_anomaly.report.scorecard import read_claims
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.stats.bands import compute_bands
from lhc_anomaly.tables import read_frame, read_notes, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    keys, levels = ["signal", "sb_percent"], list(snakemake.input.levels)
    runs, notes = read_frame(levels), merge_notes([read_notes(path) for path in levels])
    runs["features"] = get_curve_names(runs, notes)
    ours = compute_bands(runs, [*keys, "features"], ["max_si", "auc"])
    quoted = pd.DataFrame(read_claims(snakemake.input.claims)["quoted_max_si"])
    quoted = quoted.merge(ours[keys].drop_duplicates())
    table = pd.concat([ours.assign(quoted=False), quoted.assign(quoted=True)])
    table["panel"] = table.signal.map(snakemake.params.titles)
    write_table(snakemake.output[0], table, notes)
