"""Supervised training of the jet encoder on the labelled library of simulated jets."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lhc_anomaly.learn.networks import fitting
from lhc_anomaly.learn.networks.inputs import Inputs
from lhc_anomaly.learn.networks.layers import (
    ENCODED,
    LEARNED,
    JetEncoder,
    build_perceptron,
    convert_to_tensor,
    select_device,
)
from lhc_anomaly.runtime.arrays import Array

HEAD_WIDTH, BATCH_EVENTS, PATIENCE = 64, 128, 3
RATES = {3e-3: 0.75, 5e-4: 0.25}  # each learning rate in turn, and its share of the epochs


def _standardise_encoder(encoder: JetEncoder, inputs: Inputs, rows: Array) -> None:
    """Give the learned numbers a mean of 0 and a deviation of 1, as a new head expects."""
    with torch.no_grad():
        encoded = torch.cat(
            [encoder(inputs.take(batch)) for batch in fitting.split_into_batches(rows)]
        )
        deviation, mean = torch.std_mean(encoded.flatten(0, 1)[:, :LEARNED], dim=0)
        last = encoder.jet[-1]
        last.weight /= deviation[:, None]
        last.bias.sub_(mean).div_(deviation)


def pretrain_encoder(
    jets: Any, kind: Array, epochs: int, seed: int
) -> tuple[dict[str, Array], float]:
    """Learn to name each jet's kind. Return the encoder's weights and the held-out cross-entropy.

    Args:
        jets: An array of the shape (events, 2), as the feature set `particles` gives.
        kind: For each event, the kind of both its jets, counted from 0.
        epochs: The most passes over the events.
        seed: Decides the first weights, the held-out events and the batches.
    """
    rng, inputs = np.random.default_rng(seed), Inputs.of(jets)

    def loss(network: nn.Module, rows: Array) -> Tensor:
        logits = network(inputs.take(rows)).flatten(0, 1)
        truth = convert_to_tensor(kind[rows].repeat(2), network).long()
        return nn.functional.cross_entropy(logits, truth, reduction="sum") / 2

    with fitting.limit_torch_threads():
        encoder, rows = JetEncoder(rng), fitting.Rows.drawn(kind, rng)
        head = build_perceptron(rng, ENCODED, HEAD_WIDTH, int(kind.max()) + 1)
        network = nn.Sequential(encoder, head).to(select_device())
        for rate, share in RATES.items():
            schedule = fitting.Schedule(BATCH_EVENTS, round(share * epochs), PATIENCE)
            best = fitting.fit_network(network, [(network, rate)], loss, rows, schedule, rng, True)
        _standardise_encoder(encoder, inputs, rows.held_out)
    return {name: values.cpu().numpy() for name, values in encoder.state_dict().items()}, best
