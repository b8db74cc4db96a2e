from typing import Any

from lhc_anomaly.analyses.benchmark.splitting import list_injections, parse_sets
from lhc_anomaly.dijet.pca import Modes, accumulate_moments, read_moments
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import open_table_writer, read_columns, read_notes

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    sets = parse_sets(read_columns(snakemake.input.injection))
    injections = list_injections(sets, read_notes(snakemake.input.injection)["ensembles"])
    background = read_moments(snakemake.input.moments)
    with open_table_writer(snakemake.output[0]) as append:
        for ensemble, injected in enumerate(
            accumulate_moments(snakemake.input.embedding, injections)
        ):
            append(Modes.fit(background + injected).table(ensemble))
