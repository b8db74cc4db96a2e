from typing import Any

from lhc_anomaly.analyses.benchmark.exchange import build_export_table, list_event_identifiers
from lhc_anomaly.analyses.benchmark.splitting import parse_sets
from lhc_anomaly.analyses.benchmark.tasks import generate_feature_sets, set_rows
from lhc_anomaly.dijet.features import select_sample_tables
from lhc_anomaly.dijet.origins import read_samples
from lhc_anomaly.dijet.pca import read_modes
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.tables import read_columns, read_notes, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params, inputs, k = snakemake.params, snakemake.input, snakemake.params.ensemble
    sets, samples = parse_sets(read_columns([inputs.split, inputs.injection])), read_samples(inputs)
    tables = {name: select_sample_tables(inputs, name) for name in samples}
    fit = read_modes(inputs.pca)[k] if inputs.get("pca") else None
    for key, rows in set_rows(params.source, sets, k + 1)[k].items():
        (events,) = generate_feature_sets(tables, [{key: rows}], params.blocks, [fit])
        seed = derive_seed(params.seed, "export", key)
        table = build_export_table(list_event_identifiers(samples, rows), events[key], seed)
        write_table(snakemake.output[key], table, read_notes(inputs.injection) | {"ensemble": k})
