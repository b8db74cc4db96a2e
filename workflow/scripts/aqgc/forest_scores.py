from typing import Any

from lhc_anomaly.analyses.aqgc.mixture import Mixture
from lhc_anomaly.analyses.aqgc.scoring import score_draws
from lhc_anomaly.runtime.logs import log, redirect_to_log
from lhc_anomaly.tables import open_table_writer, read_notes

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params, run, paths = snakemake.params, snakemake.params.draws, dict(snakemake.input.items())
    mixture = Mixture.read(paths, run["pool"], params.signal_events, params.seed)
    counts, draws, trees = mixture.signal_counts(run["strengths"]), run["draws"], run["trees"]
    notes = mixture.notes() | {"signal_counts": counts, "draws": draws, "trees": trees}
    notes |= {"vertex": snakemake.wildcards.vertex, "alpha": read_notes(paths["signal"])["alpha"]}
    log.info("%s", notes)
    with open_table_writer(snakemake.output[0], notes) as append:
        for rows in score_draws(mixture, draws, counts, trees, run["floor"], snakemake.threads):
            append(rows)
