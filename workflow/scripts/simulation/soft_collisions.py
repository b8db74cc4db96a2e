from typing import Any

from lhc_anomaly.readers.delphes import read_neutral_particles
from lhc_anomaly.readers.source import Source
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.simulation.packing import write_events
from lhc_anomaly.tables import BACKGROUND

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    write_events(
        snakemake.output[0], read_neutral_particles(Source(snakemake.input[0])), BACKGROUND, {}
    )
