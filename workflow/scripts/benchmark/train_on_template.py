from typing import Any

from lhc_anomaly.analyses.benchmark import templates
from lhc_anomaly.analyses.benchmark.splitting import split_sidebands
from lhc_anomaly.analyses.benchmark.tasks import generate_tasks, set_rows
from lhc_anomaly.analyses.benchmark.training import CurveTraining
from lhc_anomaly.dijet.features import select_sample_tables
from lhc_anomaly.dijet.origins import read_sample
from lhc_anomaly.repeats import require_distinct
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.tables import SIGNAL, read_columns

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params, inputs = snakemake.params, snakemake.input
    curve = CurveTraining.read(inputs, params, snakemake.threads)
    _, sets, tables, fits, notes = curve
    source, ensembles = params.source, len(fits)
    signal, origin = snakemake.wildcards.signal, params.origin

    if "files" in origin:
        made = templates.from_files(origin["files"])
    elif name := origin.get("sample"):
        own = select_sample_tables(inputs, name)
        sample = read_sample(name, own["jets"])
        real = (read_sample(key, tables[key]["jets"]) for key in {source["a2"], source["b1"]})
        require_distinct(*(each.without(SIGNAL) for each in (sample, *real)))
        made = templates.from_sample(sample, own, params.blocks, fits)
    else:
        spectra = {
            source[k]: select_sample_tables(inputs, f"all of {source[k]}") for k in ("a2", "b2")
        }
        events = {key: read_columns(own["jets"], ["label", "mjj"]) for key, own in spectra.items()}
        sidebands = split_sidebands(events, source, notes, origin["region"], params.seed)
        data = [
            templates.read_masses(tables, rows["a2"]) for rows in set_rows(source, sets, ensembles)
        ]
        seeds = [derive_seed(params.seed, "template", signal, k) % 2**32 for k in range(ensembles)]
        made = templates.from_function(
            origin["function"].load(), spectra, sidebands, data, params.blocks, fits, seeds
        )

    each = zip(generate_tasks(tables, source, sets, params.blocks, fits, False), made, strict=False)
    checked = ((task, *template.checked(like=task.data)) for task, template in each)
    weighted = ((task._replace(reference=events), weight) for task, events, weight in checked)
    curve.write_scores(snakemake.output[0], weighted, params.seed, signal)
