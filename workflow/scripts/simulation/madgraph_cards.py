from pathlib import Path
from typing import Any

from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.simulation.madgraph import write_madgraph_cards

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params = snakemake.params
    write_madgraph_cards(
        Path(snakemake.output[0]),
        snakemake.wildcards.process,
        params.alpha,
        Path(snakemake.input.generate).read_text("utf-8"),
        Path(snakemake.input.run).read_text("utf-8"),
    )
