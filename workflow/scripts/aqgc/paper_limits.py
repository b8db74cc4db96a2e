from typing import Any

import pandas as pd

from lhc_anomaly.analyses.aqgc.paper_limit import PAPER_THRESHOLDS, find_paper_limit, scan_coupling
from lhc_anomaly.analyses.aqgc.runs import Scores
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    luminosity, rows, scans = snakemake.params.luminosity_fb, [], []
    for path, unit in zip(snakemake.input.paper, snakemake.params.units, strict=True):
        paper = Scores.read(path)
        vertex = paper.notes["vertex"]
        keys = {"vertex": vertex, "unit": unit}
        scans.append(scan_coupling(paper, PAPER_THRESHOLDS[vertex], luminosity).assign(**keys))
        rows.append(keys | find_paper_limit(scans[-1]))
    notes = {"luminosity_fb": luminosity, "method": "Interference and unitarity are ignored"}
    write_table(snakemake.output.limits, pd.DataFrame(rows), notes)
    write_table(snakemake.output.coupling, pd.concat(scans), notes)
