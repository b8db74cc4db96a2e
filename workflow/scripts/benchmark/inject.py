from typing import Any

from lhc_anomaly.analyses.benchmark.splitting import split_signal, tabulate_sets
from lhc_anomaly.dijet.origins import read_samples
from lhc_anomaly.errors import InputError
from lhc_anomaly.repeats import require_distinct
from lhc_anomaly.runtime.logs import log, redirect_to_log
from lhc_anomaly.tables import BACKGROUND, SIGNAL, UNLABELLED, read_notes, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params, samples = snakemake.params, read_samples(snakemake.input)
    name, events = params.sample, samples[params.sample].columns
    if name in params.backgrounds and (events["label"] == UNLABELLED).any():
        raise InputError(f"sample {name!r} gives both background and signal, but has no labels")
    signal = samples[name].without(BACKGROUND)
    require_distinct(signal, *(samples[other].without(SIGNAL) for other in params.backgrounds))
    notes = read_notes(snakemake.input.split) | {"sb_percent": float(snakemake.wildcards.sb)}
    count = round(notes["sb_percent"] / 100 * notes["a2"])
    test, draws = split_signal(name, events, params.b2, count, params.ensembles, params.seed)
    notes |= {"b2": len(test), "injected": count, "ensembles": params.ensembles}
    notes["signal_found"] = len(signal)
    log.info("Events used: %s", notes)
    sets = {"b2": test} | {f"injected{k}": rows for k, rows in enumerate(draws)}
    write_table(snakemake.output[0], tabulate_sets(sets), notes)
