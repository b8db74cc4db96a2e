from typing import Any

import numpy as np

from lhc_anomaly.dijet.particles import read_jets
from lhc_anomaly.learn.networks.pretraining import pretrain_encoder
from lhc_anomaly.learn.networks.weights import write_weights
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.tables import read_row_count

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params = snakemake.params
    parts = {name: list(snakemake.input[f"{name}/jets"]) for name in params.samples}
    events = {name: sum(map(read_row_count, own)) for name, own in parts.items()}
    jets = read_jets(*((own, None) for own in parts.values()))
    kind = np.repeat(np.arange(len(events)), list(events.values()))
    weights, loss = pretrain_encoder(
        jets, kind, params.epochs, derive_seed(params.seed, "jet encoder")
    )
    write_weights(snakemake.output[0], weights, {"events": events, "held_out_loss": loss})
