"""The networks' layers: Deep Sets on each jet's particles, and a head on both jets.

Deep Sets for jets: Komiske, Metodiev and Thaler, *Energy Flow Networks*, arXiv:1810.05165.
"""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, softplus

from lhc_anomaly.learn.networks.inputs import JET_INPUTS, PARTICLE_INPUTS, Inputs

PARTICLE_WIDTH, JET_WIDTH, HEAD_WIDTH = 32, 96, 32
LEARNED = 16  # numbers that describe a jet's particles to the head
ENCODED = LEARNED + JET_INPUTS
FIRST_LOG_ODDS = -3  # before training, signal is taken to be rare
USUAL_COUNT = 50  # of particles in a jet, which brings their plain sums to about 1


def select_device() -> Any:
    """Choose the GPU if there is one."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def convert_to_tensor(values: Any, like: nn.Module) -> Tensor:
    """Put an array where a network's weights are."""
    return torch.as_tensor(values, device=next(like.parameters()).device)


def build_perceptron(rng: np.random.Generator, *widths: int) -> nn.Sequential:
    """Stack linear layers with ReLUs between them, drawn from `rng` and not from PyTorch's seed."""
    layers = []
    for inputs, outputs in pairwise(widths):
        layer = nn.utils.skip_init(nn.Linear, inputs, outputs)
        with torch.no_grad():
            for values, bound in ((layer.weight, 3), (layer.bias, 1)):
                drawn = rng.uniform(-1, 1, values.shape) * np.sqrt(bound / inputs)
                values.copy_(torch.from_numpy(drawn))
        layers += [layer, nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1])


class Sums(torch.autograd.Function):  # type: ignore[misc]
    """Adds up each jet's particles, once for each of several weights.

    Both passes are gathers, which need no padding. Unlike `index_add`, they add in a fixed order
    on a GPU too.
    """

    @staticmethod
    def forward(context: Any, values: Tensor, weights: Tensor, counts: Tensor) -> Tensor:
        """Turn (particles, width) and (particles, sums) into (jets, sums, width)."""
        context.save_for_backward(weights, counts)
        rows, starts = torch.arange(len(values), device=values.device), counts.cumsum(0) - counts
        sums = [
            embedding_bag(rows, values, starts, mode="sum", per_sample_weights=weight)
            for weight in weights.T.contiguous()
        ]
        return torch.stack(sums, dim=1)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        """Hand each particle the weighted gradients of its jet's sums."""
        weights, counts = context.saved_tensors
        sums = gradient.flatten(0, 1).contiguous()
        rows = torch.arange(len(sums), device=sums.device).view(len(counts), -1)
        own = rows.repeat_interleave(counts, dim=0)
        return embedding_bag(own, sums, mode="sum", per_sample_weights=weights), None, None


class JetEncoder(nn.Module):  # type: ignore[misc]
    """Describes each jet by sums over its particles, so their order cannot matter.

    Plain sums count particles, and sums weighted by pT measure the flow of energy.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__()
        self.particle = build_perceptron(rng, PARTICLE_INPUTS, PARTICLE_WIDTH, PARTICLE_WIDTH)
        self.jet = build_perceptron(
            rng, 2 * PARTICLE_WIDTH + JET_INPUTS, JET_WIDTH, JET_WIDTH, LEARNED
        )

    def forward(self, batch: Inputs) -> Tensor:
        """Return `ENCODED` numbers for each jet of each row."""
        particles = convert_to_tensor(batch.particles, self).float()
        jets = convert_to_tensor(batch.jets, self).flatten(0, 1)
        share, counts = particles[:, 0], convert_to_tensor(batch.counts.ravel(), self)
        weights = torch.stack([torch.full_like(share, 1 / USUAL_COUNT), share], dim=1)
        sums = Sums.apply(self.particle(particles).relu_(), weights, counts)
        learned = self.jet(torch.cat([sums.flatten(1), jets], dim=1))
        return torch.cat([learned, jets], dim=1).unflatten(0, batch.counts.shape)


class EventHead(nn.Module):  # type: ignore[misc]
    """Gives the logit of data against reference, from both encoded jets.

    Data are background plus signal, so their density over the reference's is c (1 + odds), where
    odds is signal over background. The layers give ln(odds) as a term for each jet and a small one
    for both. A plain perceptron in its place follows the noise of the weak labels sooner, and ends
    with a higher held-out loss.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__()
        self.first = build_perceptron(rng, ENCODED, HEAD_WIDTH, HEAD_WIDTH, 1)
        self.second = build_perceptron(rng, ENCODED, HEAD_WIDTH, HEAD_WIDTH, 1)
        self.both = build_perceptron(rng, 2 * ENCODED, HEAD_WIDTH // 2, 1)
        self.log_c = nn.Parameter(torch.zeros(()))

    def forward(self, jets: Tensor) -> Tensor:
        """Return one logit for each event."""
        terms = self.first(jets[:, 0]) + self.second(jets[:, 1]) + self.both(jets.flatten(1))
        return softplus(terms[:, 0] + FIRST_LOG_ODDS) + self.log_c
