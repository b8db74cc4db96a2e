from typing import Any

from lhc_anomaly.analyses.benchmark.exchange import list_event_identifiers, read_matched_scores
from lhc_anomaly.analyses.benchmark.splitting import parse_sets
from lhc_anomaly.analyses.benchmark.tasks import tabulate_scores
from lhc_anomaly.dijet.origins import read_samples
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_columns, read_notes, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params, inputs = snakemake.params, snakemake.input
    sets = parse_sets(read_columns([inputs.split, inputs.injection]))
    test = [(params.source[key], sets[key]) for key in ("b1", "b2")]
    wanted = list_event_identifiers(read_samples(inputs), test).event_id
    scores = [read_matched_scores(path, wanted) for path in params.files]
    notes = read_notes(inputs.injection) | {"ensembles": len(scores), "members": 1}
    write_table(snakemake.output[0], tabulate_scores(sets, scores), notes)
