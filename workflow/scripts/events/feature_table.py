from typing import Any

from lhc_anomaly.dijet.features import build_feature_table, select_sample_tables
from lhc_anomaly.dijet.origins import read_sample
from lhc_anomaly.dijet.pca import read_modes
from lhc_anomaly.repeats import drop_duplicate_events, require_distinct
from lhc_anomaly.runtime.logs import redirect_to_log

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    inputs, name = snakemake.input, snakemake.wildcards.sample
    tables = select_sample_tables(inputs, name)
    sample = read_sample(name, tables["jets"])
    fit = read_modes(inputs.pca)[0] if inputs.get("pca") else None
    table = build_feature_table(name, tables, snakemake.params.blocks, fit)
    if snakemake.params.drop_duplicates:
        sample, table = drop_duplicate_events(sample), drop_duplicate_events(table)
    require_distinct(sample)
    table.write(snakemake.output[0])
