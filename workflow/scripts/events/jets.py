from collections import Counter
from typing import Any

from lhc_anomaly.dijet.selection import Selection, generate_selected_events
from lhc_anomaly.readers.events import Generated
from lhc_anomaly.readers.files import read_generated_total
from lhc_anomaly.runtime.logs import log, log_progress, redirect_to_log
from lhc_anomaly.tables import open_table_writer

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    source, selection = snakemake.params.source, Selection(**snakemake.params.selection)
    flow: Counter[str] = Counter()
    generated: list[Generated] = []
    notes = {"file": source.path, "cut_flow": flow}
    with open_table_writer(snakemake.output[0], notes) as append:
        for table in log_progress(
            generate_selected_events(source, selection, flow, generated), source.path
        ):
            append(table)
        if total := read_generated_total(source):
            generated = [total]
        notes["generated"] = sum(own.events for own in generated)
        notes["generated_weight"] = sum(own.weight for own in generated)
    log.info("%s: %s", source.path, dict(flow))
