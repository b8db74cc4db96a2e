from typing import Any

from lhc_anomaly.analyses.benchmark.splitting import split_background, tabulate_sets
from lhc_anomaly.dijet.origins import read_samples
from lhc_anomaly.repeats import require_distinct
from lhc_anomaly.runtime.logs import log, redirect_to_log
from lhc_anomaly.tables import SIGNAL, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params, samples = snakemake.params, read_samples(snakemake.input)
    backgrounds = [sample.without(SIGNAL) for sample in samples.values()]
    require_distinct(*backgrounds)
    events = {name: sample.columns for name, sample in samples.items()}
    sets = split_background(events, params.source, params.sizes, params.seed)
    notes = {name: len(rows) for name, rows in sets.items()}
    notes["background_found"] = sum(map(len, backgrounds))
    if params.may_be_template:
        log.warning(
            f"The test background B1 comes from sample {params.source['b1']!r}, as A1 does. If "
            "that is a model of the background, name it under dijet.templates instead."
        )
    log.info("Events used: %s", notes)
    write_table(snakemake.output[0], tabulate_sets(sets), notes)
