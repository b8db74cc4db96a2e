from typing import Any

import pandas as pd

from lhc_anomaly.analyses.aqgc.couplings import compute_operator_limits
from lhc_anomaly.analyses.aqgc.page import format_headline, render_limit_sections
from lhc_anomaly.report.pages import write_pages
from lhc_anomaly.runtime.files import write_text
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_frame, read_notes, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    inputs, output = snakemake.input, snakemake.output
    limits = pd.concat(map(read_frame, inputs.limits), ignore_index=True)
    operators, notes = compute_operator_limits(limits), read_notes(inputs.limits[0])
    write_table(output.limits, limits, notes)
    write_table(output.operators, operators, notes)
    headline = format_headline(limits, notes["luminosity_fb"], snakemake.params.data)
    write_text(output.answer, f"{headline}\nSee {output.html}\n")

    limits, operators = (table.query("method == 'cls'") for table in (limits, operators))
    bins, cutoff = read_frame(inputs.bins), read_frame(inputs.cutoff)
    page = render_limit_sections(limits, bins, cutoff, operators, notes["luminosity_fb"])
    write_pages(f"aQGC limits. {snakemake.params.data}", page, output.markdown, output.html)
