from typing import Any

from lhc_anomaly.analyses.search.report.answer import format_answer
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_frame, read_notes, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    p_values, facts = read_frame(snakemake.input.p_values), read_notes(snakemake.input.p_values)
    text = format_answer(p_values, read_frame(snakemake.input.excess), facts)
    text = ". ".join(filter(None, [snakemake.params.blinding, text]))
    write_table(snakemake.output[0], p_values, facts | {"text": text})
