from dataclasses import replace
from typing import Any

from lhc_anomaly.analyses.aqgc.columns import DATA
from lhc_anomaly.analyses.aqgc.pools import write_selected
from lhc_anomaly.dilepton import read_object_sample, set_generated_weight
from lhc_anomaly.repeats import drop_duplicate_events
from lhc_anomaly.runtime.logs import redirect_to_log

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params, process = snakemake.params, snakemake.wildcards.process
    wanted = ("ww_mass",) if params.is_signal else ()
    sources = [replace(source, wanted=(*source.wanted, *wanted)) for source in params.sources]
    sample = read_object_sample(process, sources, b_veto=params.b_veto)
    sample.require_events()
    if params.sample["drop_duplicates"]:
        sample = drop_duplicate_events(sample)
    generated = params.sample["generated_events"], params.sample["generated_weight"]
    sample = set_generated_weight(sample, *generated)
    if process == DATA:
        sample.require_equal_weights("an observed limit")
    write_selected(snakemake.output[0], sample, params.cross_section_fb)
