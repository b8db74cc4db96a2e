from typing import Any

from lhc_anomaly.analyses.aqgc.mixture import Mixture
from lhc_anomaly.analyses.aqgc.views import tabulate_attribute_map, tabulate_convergence
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params, paths = snakemake.params, dict(snakemake.input.items())
    mixture = Mixture.read(paths, "evaluation", params.signal_events, params.seed)
    trees, events = params.trees, sum(mixture.counts.values())
    notes = {"method": f"{params.vertex} mixture of {events:,} events, {trees:,} trees"}
    table, errors = tabulate_convergence(mixture, trees)
    write_table(snakemake.output.convergence, table, notes | {"relative_error": errors})
    table = tabulate_attribute_map(mixture, trees, snakemake.threads)
    write_table(snakemake.output.attribute_map, table, notes)
