from typing import Any

from lhc_anomaly.analyses.aqgc.pools import read_selected
from lhc_anomaly.repeats import require_distinct
from lhc_anomaly.runtime.logs import redirect_to_log

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    inputs = {name.removesuffix("/events"): paths for name, paths in snakemake.input.items()}
    require_distinct(*(read_selected(name, path) for name in inputs for path in inputs[name]))
