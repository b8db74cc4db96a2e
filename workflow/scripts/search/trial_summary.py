from typing import Any

from lhc_anomaly.analyses.search.validation.pseudo_experiments import compute_null_distribution
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_frame, read_notes, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    outputs, trials = snakemake.output, read_frame(list(snakemake.input))
    null, disjoint = trials[trials.injected == 0], read_notes(snakemake.input[0])["disjoint"]
    runs = null.run.nunique()
    shared = "disjoint" if runs <= disjoint else f"only {disjoint} at a time are disjoint"
    notes = {"method": f"{runs} pseudo-experiments, {shared}"}
    write_table(outputs.table, trials, notes)
    write_table(outputs.distribution, compute_null_distribution(null), notes)
