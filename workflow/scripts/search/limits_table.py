from typing import Any

import pandas as pd

from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_frame, read_notes, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    notes = read_notes(snakemake.input.limits[0]) | {"theory": snakemake.params.theory}
    for name, path in snakemake.output.items():
        parts = [read_frame(part) for part in snakemake.input[name]]
        write_table(path, pd.concat([own for own in parts if len(own)] or parts), notes)
