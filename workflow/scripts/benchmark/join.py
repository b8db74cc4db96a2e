from typing import Any

from lhc_anomaly.analyses.benchmark.curves import merge_notes
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_frame, read_notes, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    parts = list(snakemake.input)
    notes = merge_notes([read_notes(path) for path in parts])
    write_table(snakemake.output[0], read_frame(parts).drop_duplicates(), notes)
