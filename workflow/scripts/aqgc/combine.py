from typing import Any

from lhc_anomaly.analyses.aqgc.combination import combine_pools
from lhc_anomaly.analyses.aqgc.pools import read_weighted, write_weighted
from lhc_anomaly.runtime.logs import redirect_to_log

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    inclusive, sliced = map(read_weighted, (snakemake.input.inclusive, snakemake.input.sliced))
    write_weighted(snakemake.output[0], combine_pools(inclusive, sliced))
