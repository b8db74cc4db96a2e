from collections import defaultdict
from typing import Any

import pandas as pd

from lhc_anomaly.analyses.aqgc import figure_tables
from lhc_anomaly.analyses.aqgc.runs import Scores
from lhc_anomaly.analyses.aqgc.s_hat import tabulate_s_hat
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    inputs = snakemake.input
    tables: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    for paths in zip(inputs.tuning, inputs.evaluation, inputs.paper, strict=True):
        tuning, evaluation, paper = map(Scores.read, paths)
        vertex = paper.notes["vertex"]
        tables["significance"][vertex] = tabulate_s_hat(tuning, evaluation, paper)
        tables["distributions"][vertex] = figure_tables.tabulate_distributions(paper)
        tables["composition"][vertex] = figure_tables.tabulate_composition(paper)
        tables["s_hat"][vertex] = figure_tables.tabulate_s_hat_scan(paper, evaluation)
        tables["overlap"][vertex] = figure_tables.tabulate_overlap(paper)
        tables["shift"][vertex] = figure_tables.tabulate_score_shift(paper)
    one = f"One mixture with {paper.notes['trees']:,} trees"
    both = f"{one}; {evaluation.notes['draws']} draws with {evaluation.notes['trees']:,} trees"
    for name, frames in tables.items():
        table = pd.concat(frames, names=["vertex"]).reset_index("vertex")
        method = both if name in ("significance", "s_hat") else one
        write_table(snakemake.output[name], table, {"method": method})
