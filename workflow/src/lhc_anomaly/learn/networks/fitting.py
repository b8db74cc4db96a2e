"""The one training loop of all networks: Adam, averaged weights and early stopping."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.logs import log, log_progress

Loss = Callable[[nn.Module, Array], Tensor]  # of a network, summed over some rows
HELD_OUT = 0.2
SCORED_AT_ONCE = 256  # rows, whose particles then fit in a processor's cache
AVERAGED_EPOCHS = 0.25  # the memory of the weights' running average


class Schedule(NamedTuple):
    """How long to train."""

    batch_size: int
    max_epochs: int
    patience: int


class Rows(NamedTuple):
    """The rows that are trained on, and those that decide when to stop."""

    fitted: Array
    held_out: Array

    @classmethod
    def drawn(cls, label: Array, rng: np.random.Generator) -> Rows:
        """Hold out the same share of each class, and at least one row of it."""
        held = np.zeros(len(label), bool)
        for value in np.unique(label):
            own = np.flatnonzero(label == value)
            held[rng.choice(own, max(1, round(HELD_OUT * len(own))), replace=False)] = True
        return cls(np.flatnonzero(~held), np.flatnonzero(held))


@contextmanager
def limit_torch_threads() -> Iterator[None]:
    """Keep PyTorch to one thread, so that its sums have one order on any number of cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def split_into_batches(rows: Array, size: int = SCORED_AT_ONCE) -> list[Array]:
    """Cut rows into batches."""
    return np.split(rows, range(size, len(rows), size))


def compute_mean_loss(network: nn.Module, loss: Loss, rows: Array) -> float:
    """Measure a loss without training."""
    with torch.no_grad():
        return sum(float(loss(network, batch)) for batch in split_into_batches(rows)) / len(rows)


def fit_network(
    network: nn.Module,
    rates: Sequence[tuple[nn.Module, float]],
    loss: Loss,
    rows: Rows,
    schedule: Schedule,
    rng: np.random.Generator,
    keep_start: bool = False,
) -> float:
    """Train parts of a network, each at its rate. Keep the best epoch, and return its loss.

    What is judged and kept is a running average of the weights, which is far less noisy than the
    last step (Polyak averaging). With `keep_start`, the weights as given compete too.
    """
    groups = [{"params": list(part.parameters()), "lr": rate} for part, rate in rates]
    optimiser, average = torch.optim.Adam(groups, fused=True), deepcopy(network)
    pairs = list(zip(average.parameters(), network.parameters(), strict=True))
    share = min(1, schedule.batch_size / (AVERAGED_EPOCHS * len(rows.fitted)))
    best = compute_mean_loss(network, loss, rows.held_out) if keep_start else np.inf
    kept, stale = deepcopy(network.state_dict()), 0
    for epoch in log_progress(range(1, schedule.max_epochs + 1), "epochs", schedule.max_epochs):
        for batch in split_into_batches(rng.permutation(rows.fitted), schedule.batch_size):
            optimiser.zero_grad()
            (loss(network, batch) / schedule.batch_size).backward()
            optimiser.step()
            with torch.no_grad():
                for averaged, latest in pairs:
                    averaged.lerp_(latest, share)
        held_out = compute_mean_loss(average, loss, rows.held_out)
        log.info("Epoch %d: held-out loss %.6f", epoch, held_out)
        if not np.isfinite(held_out):
            raise InputError(f"the network diverged in epoch {epoch}: lower its learning_rate")
        if held_out < best:
            best, kept, stale = held_out, deepcopy(average.state_dict()), 0
        elif (stale := stale + 1) >= schedule.patience:
            break
    network.load_state_dict(kept)
    return best
