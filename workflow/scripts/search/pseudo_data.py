from typing import Any

import pandas as pd

from lhc_anomaly.analyses.search import search
from lhc_anomaly.analyses.search.inputs.samples import Classifier, SearchInputs, read_job_samples
from lhc_anomaly.analyses.search.validation.pseudo_data import generate_pseudo_data
from lhc_anomaly.runtime.logs import log, redirect_to_log
from lhc_anomaly.tables import write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params, samples = snakemake.params, read_job_samples(snakemake.input)
    classifier = Classifier(**params.classifier, threads=snakemake.threads)
    log.disabled = True  # a failed fit to the real events would log the mass of a peak
    try:
        setup = SearchInputs.from_samples(samples, classifier=classifier, **params.method)
        samples["data"] = generate_pseudo_data(setup.data, setup.method, setup.sample.name)
    finally:
        log.disabled = False
    samples["data"].write(snakemake.output.data)
    result = search(classifier=classifier, **samples | params.method)
    toys = result.tables.get("calibration", pd.DataFrame())
    write_table(snakemake.output.calibration, toys, result.facts)
