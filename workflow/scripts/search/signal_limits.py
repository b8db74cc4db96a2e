import json
from typing import Any

from lhc_anomaly.analyses.search.inputs.samples import Classifier, SearchInputs, read_job_samples
from lhc_anomaly.analyses.search.limits.table import compute_limits
from lhc_anomaly.analyses.search.limits.variations import read_variations
from lhc_anomaly.runtime.files import write_text
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.samples import Sample
from lhc_anomaly.tables import read_frame, read_notes, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    inputs, outputs, params = snakemake.input, snakemake.output, snakemake.params
    name, samples = snakemake.wildcards.sample, read_job_samples(inputs)
    signals = [samples["signal"], *map(Sample.read, inputs.varied)]
    by_name = {own.name: own.skimmed_from(*params.generated[own.name]) for own in signals}
    classifier = Classifier(**params.classifier, threads=snakemake.threads)
    setup = SearchInputs.from_samples(
        samples | {"signal": by_name[name]}, classifier=classifier, **params.method
    )
    jet_mass = params.method["jet_mass"]
    variations = read_variations(setup, by_name[name], params.systematics, by_name, jet_mass)
    options = params.luminosity_fb, params.draws, params.uncertainties, variations, params.blind
    limits = compute_limits(setup, read_frame(inputs.calibration), *options)
    notes = {
        "method": f"{setup.data.weight.sum():,.0f} events",
        "variable": setup.method.variable,
        "tested_gev": read_notes(inputs.calibration).get("tested_gev", []),
    }
    for path, table in ((outputs.limits, limits.table), (outputs.systematics, limits.systematics)):
        table.insert(0, "signal", name)
        write_table(path, table, notes)
    write_text(outputs.workspace, json.dumps(limits.workspace))
