from typing import Any

from lhc_anomaly.analyses.outliers.objects import compute_general_attributes
from lhc_anomaly.dilepton import read_object_sample
from lhc_anomaly.repeats import drop_duplicate_events, require_distinct
from lhc_anomaly.runtime.logs import redirect_to_log

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params = snakemake.params
    if params.attributes == "aqgc":
        sample = read_object_sample(params.sample, params.sources)
    else:
        sample = read_object_sample(
            params.sample, params.sources, compute_general_attributes, cut=None
        )
    sample.require_events()
    if params.drop_duplicates:
        sample = drop_duplicate_events(sample)
    require_distinct(sample)
    sample.write(snakemake.output[0])
