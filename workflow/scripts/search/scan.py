from typing import Any

import pandas as pd

from lhc_anomaly.analyses.search import search
from lhc_anomaly.analyses.search.excess.periods import add_period_column
from lhc_anomaly.analyses.search.inputs.samples import Classifier, read_job_samples
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params, samples = snakemake.params, read_job_samples(snakemake.input)
    classifier = Classifier(**params.classifier, threads=snakemake.threads)
    luminosities, of_files = params.periods
    samples["data"] = add_period_column(samples["data"], of_files)
    options = dict(classifier=classifier, top_events=params.top_events, periods=luminosities)
    result = search(**samples | params.method | options)
    tables = result.tables | {"cut_flow": pd.DataFrame(samples["data"].cut_flow)}
    features = params.features if result.facts["features"] else "none"
    notes = result.facts | {"method": f"{result.facts['events']:,} events, features {features}"}
    paths = dict(snakemake.output.items())
    result.save_tag(paths.pop("tag"))
    for name, path in paths.items():
        write_table(path, tables.get(name, pd.DataFrame()), notes)
