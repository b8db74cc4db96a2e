from typing import Any

from lhc_anomaly.analyses.search.report.page import build_search_sections
from lhc_anomaly.report.pages import figure_sections, write_pages
from lhc_anomaly.runtime.files import write_text
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_frame, read_notes, read_row_count

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
    names = "p_values", "excess", "tag_features", "top_events", "periods", "cut_flow"
    tables = {name: read_frame(inputs[name]) for name in names}
    notes = read_notes(inputs.p_values)
    each = zip(figure_sections(params.figures, inputs.figures), inputs.drawn, strict=True)
    page = build_search_sections(
        tables, notes, [section for section, table in each if read_row_count(table)]
    )
    title = f"Resonance search. {params.data}"
    write_pages(title, page, outputs.markdown, outputs.html, in_words=True)
    write_text(outputs.answer, f"{notes['text']}\nSee {outputs.html}\n")
