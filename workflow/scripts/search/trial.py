from typing import Any

from lhc_anomaly.analyses.search.inputs.samples import Classifier, SearchInputs, read_job_samples
from lhc_anomaly.analyses.search.validation.pseudo_experiments import run_trial
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import SIGNAL, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    size, wildcards = snakemake.params.events, snakemake.wildcards
    samples, params = read_job_samples(snakemake.input), snakemake.params
    samples["data"] = samples["data"].without(SIGNAL)
    classifier = Classifier(**params.classifier, threads=snakemake.threads)
    setup = SearchInputs.from_samples(samples, classifier=classifier, **params.method)
    table = run_trial(setup, size, int(wildcards.injected), int(wildcards.number))
    write_table(snakemake.output[0], table, {"disjoint": len(setup.data) // size})
