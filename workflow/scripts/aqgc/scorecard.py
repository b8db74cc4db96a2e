from typing import Any

from lhc_anomaly.analyses.aqgc.claims import collect_claim_values
from lhc_anomaly.report.scorecard import read_claims, scorecard, write_scorecard
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_frame, read_notes

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    inputs = snakemake.input
    tables = {name: read_frame(path) for name, path in inputs.items() if name != "claims"}
    values = collect_claim_values(tables, read_notes(inputs.convergence)["relative_error"])
    data = f"{snakemake.params.data} ({read_notes(inputs.significance)['method']})"
    card = scorecard(read_claims(inputs.claims)["aqgc"], values, data, snakemake.params.settings)
    write_scorecard("aQGC", card, snakemake.output.table, snakemake.output.markdown)
