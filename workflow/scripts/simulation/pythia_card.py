from typing import Any

from lhc_anomaly.runtime.files import write_text
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.simulation.pythia import render_pythia_card

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params = snakemake.params
    write_text(
        snakemake.output[0], render_pythia_card(snakemake.input[0], params.masses, params.pt_hat)
    )
