from typing import Any

from lhc_anomaly.report.pages import Section, figure_sections, write_pages
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_frame

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    inputs, params = snakemake.input, snakemake.params
    top, flow = read_frame(inputs.top_events), read_frame(inputs.cut_flow)
    page = [
        Section(
            "The most unusual events", "Entries count from 0. Unusual is not yet new.", top.head(20)
        ),
        *figure_sections(params.figures, inputs.figures),
        Section("Cut flow", "Each event is counted in one step.", flow),
    ]
    write_pages(f"Outliers. {params.data}", page, *snakemake.output, in_words=True)
