import gzip
from pathlib import Path
from typing import Any

from lhc_anomaly.runtime.files import write_atomically
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.simulation.thinning import build_les_houches_events

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    channels = gzip.decompress(Path(snakemake.input[0]).read_bytes()).decode()
    events = build_les_houches_events(channels, snakemake.params.events, snakemake.params.seed)
    with write_atomically(snakemake.output[0]) as scratch:
        scratch.write_bytes(gzip.compress(events.encode(), 1))
