from typing import Any

from lhc_anomaly.analyses.benchmark.splitting import parse_sets
from lhc_anomaly.dijet.pca import accumulate_moments, write_moments
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_columns

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    source = snakemake.params.source
    sets = parse_sets(read_columns(snakemake.input.split))
    a1, a2 = (
        accumulate_moments(snakemake.input[f"{source[key]}/embedding"], [sets[key]])[0]
        for key in ("a1", "a2")
    )
    write_moments(snakemake.output[0], a1 + a2)
