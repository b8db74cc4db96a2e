from typing import Any

from lhc_anomaly.analyses.search.report.limits_page import (
    build_limits_sections,
    format_limits_answer,
)
from lhc_anomaly.report.pages import figure_sections, write_pages
from lhc_anomaly.runtime.files import write_text
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_frame, read_notes

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
    limits = read_frame(inputs.limits)
    answer = format_limits_answer(limits, read_notes(inputs.limits), params.blinding)
    figures = figure_sections(params.figures, inputs.figures)
    page = build_limits_sections(answer, limits, read_frame(inputs.systematics), figures)
    title = f"Limits at {params.luminosity_fb:g} / fb. {params.data}"
    write_pages(title, page, outputs.markdown, outputs.html, in_words=True)
    write_text(outputs.answer, f"{answer}\nSee {outputs.html}\n")
