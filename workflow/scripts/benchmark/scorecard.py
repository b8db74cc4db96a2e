from typing import Any

from lhc_anomaly.analyses.benchmark.claims import (
    collect_improvement_values,
    collect_variance_values,
)
from lhc_anomaly.analyses.benchmark.headline import format_headline
from lhc_anomaly.report.scorecard import read_claims, scorecard, write_scorecard
from lhc_anomaly.runtime.files import write_text
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_frame, read_notes

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    inputs, params, output = snakemake.input, snakemake.params, snakemake.output
    max_si = read_frame(inputs.max_si)
    claims, notes = read_claims(inputs.claims)["dijet"], read_notes(inputs.max_si)
    values = collect_improvement_values((c.get("key", "") for c in claims), max_si)
    values |= {key: {"value": notes[key]} for key in ("background_found", "signal_found")}
    for path in inputs.variance:
        values |= collect_variance_values(read_frame(path))
    for path in inputs.transport:
        values["transport gap"] = {"value": read_frame(path).gap.max()}
    method = notes["method"].replace("\n", ". ")
    card = scorecard(claims, values, f"{params.data} ({method})")
    write_scorecard("Dijet", card, output.table, output.markdown)
    headline = format_headline(max_si, params.curves, params.sb_percent, params.titles, params.data)
    write_text(output.answer, f"{headline}\nSee {output.markdown}\n")
