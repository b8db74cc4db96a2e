from typing import Any

from lhc_anomaly.analyses.benchmark.tasks import generate_tasks
from lhc_anomaly.analyses.benchmark.training import CurveTraining
from lhc_anomaly.runtime.logs import redirect_to_log

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params = snakemake.params
    curve = CurveTraining.read(snakemake.input, params, snakemake.threads)
    each = generate_tasks(curve.tables, params.source, curve.sets, params.blocks, curve.fits)
    unweighted = ((task, None) for task in each)
    curve.write_scores(snakemake.output[0], unweighted, params.seed, snakemake.wildcards.signal)
