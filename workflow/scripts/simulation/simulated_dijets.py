from collections import Counter
from typing import Any

from lhc_anomaly.dijet.selection import Selection, generate_selected_events
from lhc_anomaly.readers.source import Source
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.simulation.packing import join_jet_particles, write_events
from lhc_anomaly.simulation.pythia import parse_cross_section_fb

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params = snakemake.params
    selection = Selection(params.radius, params.trigger_gev, params.mjj_gev)
    flow: Counter[str] = Counter()
    particles = join_jet_particles(
        generate_selected_events(Source(snakemake.input.events), selection, flow)
    )
    notes = {**flow, "cross_section_fb": parse_cross_section_fb(snakemake.input.printout)}
    write_events(snakemake.output[0], particles, params.label, notes)
