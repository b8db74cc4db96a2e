from typing import Any

from lhc_anomaly.analyses.search.report.top_jets import read_top_jets
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_frame, read_notes, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    events = snakemake.input.top_events
    table = read_top_jets(snakemake.input.jets, read_frame(events))
    write_table(snakemake.output[0], table, read_notes(events))
