from typing import Any

from lhc_anomaly.analyses.search.report.trial_page import build_bias_sections, build_trial_sections
from lhc_anomaly.report.pages import figure_sections, write_pages
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_frame, read_notes

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    inputs, params = snakemake.input, snakemake.params
    calibration, bias = figure_sections(params.figures, inputs.figures)
    page = [
        *build_trial_sections(read_frame(inputs.trials), read_notes(inputs.trials), calibration),
        *build_bias_sections(read_frame(inputs.bias), read_notes(inputs.bias), bias),
    ]
    write_pages(f"Pseudo-experiments. {params.data}", page, *snakemake.output, in_words=True)
