from typing import Any

import pandas as pd

from lhc_anomaly.analyses.benchmark.transport_check import sample_cost_gaps
from lhc_anomaly.dijet.features import select_sample_tables
from lhc_anomaly.dijet.reference import Reference
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    reference = Reference.of(**snakemake.params.reference)
    frames = [
        sample_cost_gaps(select_sample_tables(snakemake.input, name), reference).assign(sample=name)
        for name in snakemake.params.samples
    ]
    write_table(snakemake.output[0], pd.concat(frames))
