"""Training a network to tell data from a reference, from scratch or from a pre-trained encoder."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lhc_anomaly.learn.averaging import Training
from lhc_anomaly.learn.networks.fitting import Loss, Rows, Schedule, fit_network, split_into_batches
from lhc_anomaly.learn.networks.inputs import Inputs
from lhc_anomaly.learn.networks.layers import (
    EventHead,
    JetEncoder,
    convert_to_tensor,
    select_device,
)
from lhc_anomaly.learn.networks.weights import read_weights
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.files import PathLike

ENCODER_RATE = 0.1  # of the head's while tuning, as in OmniLearn
# The head alone, on a frozen encoder, where an epoch costs little.
HEAD_RATE, HEAD_SCHEDULE = 0.002, Schedule(batch_size=512, max_epochs=30, patience=4)


def _build_cross_entropy(events: Callable[[Array], Any], training: Training) -> Loss:
    def loss(network: nn.Module, rows: Array) -> Tensor:
        label, weight = (
            convert_to_tensor(own[rows], network) for own in (training.label, training.weight)
        )
        return nn.functional.binary_cross_entropy_with_logits(
            network(events(rows)), label, weight, reduction="sum"
        )

    return loss


def compute_outputs(network: nn.Module, inputs: Inputs) -> Tensor:
    """Apply a network to all events."""
    with torch.no_grad():
        rows = np.arange(len(inputs.jets))
        return torch.cat([network(inputs.take(batch)) for batch in split_into_batches(rows)])


def from_scratch(
    inputs: Inputs, training: Training, rate: float, schedule: Schedule, rng: np.random.Generator
) -> nn.Module:
    """Train all layers from random weights."""
    network = nn.Sequential(JetEncoder(rng), EventHead(rng)).to(select_device())
    rows = Rows.drawn(training.label, rng)
    fit_network(
        network, [(network, rate)], _build_cross_entropy(inputs.take, training), rows, schedule, rng
    )
    return network


def fine_tune_network(
    weights: PathLike,
    inputs: Inputs,
    training: Training,
    rate: float,
    schedule: Schedule,
    rng: np.random.Generator,
) -> nn.Module:
    """Train a new head on the frozen encoder, and then both, as long as that helps."""
    encoder, head = JetEncoder(rng), EventHead(rng)
    shapes = {name: tuple(values.shape) for name, values in encoder.state_dict().items()}
    stored = read_weights(weights, shapes)
    encoder.load_state_dict({name: torch.from_numpy(values) for name, values in stored.items()})
    network, rows = (
        nn.Sequential(encoder, head).to(select_device()),
        Rows.drawn(training.label, rng),
    )

    encoded = compute_outputs(encoder, inputs)
    frozen = _build_cross_entropy(lambda batch: encoded[convert_to_tensor(batch, head)], training)
    fit_network(head, [(head, HEAD_RATE)], frozen, rows, HEAD_SCHEDULE, rng)

    rates = [(encoder, ENCODER_RATE * rate), (head, rate)]
    loss = _build_cross_entropy(inputs.take, training)
    fit_network(network, rates, loss, rows, schedule, rng, keep_start=True)
    return network
