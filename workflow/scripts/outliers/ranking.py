from typing import Any

from lhc_anomaly.analyses.outliers.ranking import build_outlier_tables
from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.samples import Sample
from lhc_anomaly.tables import write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params, sample = snakemake.params, Sample.read(snakemake.input[0])
    if not sample.features or sample.is_histogram:
        raise InputError(
            f"sample {sample.name!r} has no attributes to rank events by. Set outliers.attributes "
            "to a feature set of its columns"
        )
    sample.require_equal_weights("the isolation forest")
    tables = build_outlier_tables(
        sample, params.trees, params.top_events, params.seed, snakemake.threads
    )
    for name, table in tables.items():
        write_table(snakemake.output[name], table, {"method": f"{len(sample):,} events"})
