"""The two low-level methods, as scikit-learn classifiers of the feature set `particles`.

They stand in for the full phase space of Buhmann et al. and for OmniLearn, which the
optimal-transport paper compares with. They are our own and far smaller, not the authors'.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.learn.averaging import Averaged, Trainer, Training, compress_logits
from lhc_anomaly.learn.estimator_input import is_particles
from lhc_anomaly.learn.networks import require_torch
from lhc_anomaly.learn.networks.inputs import Inputs
from lhc_anomaly.learn.networks.weights import find_bundled_weights
from lhc_anomaly.runtime.arrays import Array


@dataclass(repr=False, eq=False)
class Network(Averaged):
    """A permutation-invariant network on both jets' particles and momenta, trained from scratch.

    It takes an awkward array of the shape (events, 2), in which each jet has `pt`, `eta`, `phi`,
    `mass` and `particles`. It uses a GPU where there is one.

    Args:
        learning_rate: Of Adam.
        batch_size: Events in a step.
        max_epochs: The most passes over the events.
        patience: Epochs without a better held-out loss, after which it stops.
    """

    takes_particles: ClassVar[bool] = True
    learning_rate: float = 0.002
    batch_size: int = 256
    max_epochs: int = 10
    patience: int = 3

    def _encode(self, x: Any) -> Any:
        require_torch(type(self).__name__)
        if not is_particles(x):
            raise InputError(f"{type(self).__name__} takes the feature set 'particles' alone")
        return Inputs.of(x)

    def _map(self, function: Callable[[Any], Any], items: list[Any]) -> Iterator[Any]:
        from lhc_anomaly.learn.networks.fitting import limit_torch_threads

        with limit_torch_threads():
            yield from super()._map(function, items)

    def _start(self) -> Any:
        """Return the file of the encoder's first weights, or None for random ones."""
        return None

    def _trainer(self, training: Training) -> Trainer:
        inputs = self._encode(training.x)
        from lhc_anomaly.learn.networks.fitting import Schedule
        from lhc_anomaly.learn.networks.weak_labels import fine_tune_network, from_scratch

        schedule = Schedule(self.batch_size, self.max_epochs, self.patience)

        def train(rng: np.random.Generator) -> Any:
            if weights := self._start():
                return fine_tune_network(
                    weights, inputs, training, self.learning_rate, schedule, rng
                )
            return from_scratch(inputs, training, self.learning_rate, schedule, rng)

        return train

    def _logits(self, member: Any, encoded: Any) -> Array:
        from lhc_anomaly.learn.networks.weak_labels import compute_outputs

        return compress_logits(compute_outputs(member, encoded).cpu().numpy())


@dataclass(repr=False, eq=False)
class PretrainedNetwork(Network):
    """The same network, whose jet encoder first learned from a labelled library of simulated jets.

    That is a prior on what a signal looks like. A new head is trained on the frozen encoder. Then
    both are tuned for up to `max_epochs`, the encoder at a tenth of `learning_rate`.

    Args:
        weights: A file from the target `jet_encoder`. By default, the one that is shipped.
    """

    learning_rate: float = 0.001
    max_epochs: int = 5
    patience: int = 1
    weights: str | None = None

    def _start(self) -> Any:
        return self.weights or find_bundled_weights()
