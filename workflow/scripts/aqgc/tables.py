from typing import Any

import pandas as pd

from lhc_anomaly.analyses.aqgc.couplings import compute_vertex_constraints
from lhc_anomaly.analyses.aqgc.page import render_paper_sections
from lhc_anomaly.report.pages import write_pages
from lhc_anomaly.report.scorecard import read_claims
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_frame, read_notes, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    inputs, claims = snakemake.input, read_claims(snakemake.input.claims)
    paper = {claim.get("key"): claim.get("about") for claim in claims["aqgc"]}
    table1 = compute_vertex_constraints(pd.DataFrame(claims["measured_operators"]))
    table2 = pd.DataFrame(map(read_notes, inputs.pools)).drop(columns="total_weight")
    table2 = table2.set_index("process").reset_index()
    table2["paper_fb"] = [paper.get(f"cross section {process}") for process in table2.process]
    write_table(snakemake.output.table1, table1)
    write_table(snakemake.output.table2, table2)

    significance, limits = read_frame(inputs.significance), read_frame(inputs.limits)
    luminosity = read_notes(inputs.limits)["luminosity_fb"]
    page = render_paper_sections(table1, table2, significance, limits, luminosity)
    title = f"aQGC results. {snakemake.params.data}"
    write_pages(title, page, snakemake.output.markdown, snakemake.output.html)
