from typing import Any

from lhc_anomaly.analyses.search.report.hepdata import write_submission
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_frame, read_notes

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    inputs, params = dict(snakemake.input.items()), snakemake.params
    workspaces, notes = inputs.pop("workspaces", []), read_notes(inputs["p_values"])
    tables = {name: read_frame(path) for name, path in inputs.items()}
    abstract, mass = f"{params.data}. {notes['text']}", notes["variable"]
    write_submission(snakemake.output[0], tables, abstract, mass, params.energy, workspaces)
