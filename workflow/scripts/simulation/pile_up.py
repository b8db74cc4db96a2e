from typing import Any

import awkward as ak
import numpy as np

from lhc_anomaly.dijet.clustering import cluster_leading_jets
from lhc_anomaly.readers.files import read_particles
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.simulation.packing import write_events
from lhc_anomaly.simulation.pile_up import add_pile_up
from lhc_anomaly.tables import read_notes

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    inputs, params = snakemake.input, snakemake.params
    soft = ak.concatenate(list(read_particles(inputs.soft_collisions)))
    rng, jets, vertices = np.random.default_rng(params.seed), [], []
    for events in read_particles(inputs.events):
        particles, counts = add_pile_up(events, soft, params.collisions, rng)
        jets.append(ak.flatten(cluster_leading_jets(particles, params.radius)[1], axis=2))
        vertices.append(counts)
    write_events(
        snakemake.output[0],
        ak.concatenate(jets),
        params.label,
        read_notes(inputs.events),
        n_vertices=np.concatenate(vertices),
    )
