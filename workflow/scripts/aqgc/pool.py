from typing import Any

from lhc_anomaly.analyses.aqgc.pools import combine_cross_sections, make_pools, make_weighted_pools
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import ATTRIBUTES, read_columns, read_notes, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params, process = snakemake.params, snakemake.wildcards.process
    events, chunks = read_columns(list(snakemake.input)), list(map(read_notes, snakemake.input))
    notes = combine_cross_sections(process, events, chunks, params.alpha, params.untagged)
    if snakemake.wildcards.kind != "pools":
        pools = make_weighted_pools(process, events, params.seed)
    else:
        pools = make_pools(process, events, params.size, params.seed)
        notes["total_weight"] = notes["events"]
    write_table(snakemake.output[0], pools, notes, use_byte_stream_split=list(ATTRIBUTES))
