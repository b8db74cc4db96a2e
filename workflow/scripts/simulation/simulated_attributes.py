from typing import Any

from lhc_anomaly.analyses.aqgc.pools import write_selected
from lhc_anomaly.dilepton import read_object_sample
from lhc_anomaly.readers.source import Source
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.simulation.pythia import parse_cross_section_fb

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    source = Source(snakemake.input.events, wanted=("ww_mass",))
    sample = read_object_sample(snakemake.wildcards.process, [source])
    write_selected(snakemake.output[0], sample, parse_cross_section_fb(snakemake.input.printout))
