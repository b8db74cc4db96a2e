"""Multilayer perceptrons with ReLU and Adam, a whole epoch in one compiled loop."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lhc_anomaly.learn.averaging import Averaged, Trainer, Training
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.jit import compile_kernel

F = np.float32
BETA1, BETA2, EPSILON = F(0.9), F(0.999), F(1e-8)
TINY = F(1e-30)  # keeps the moments of dead units from turning subnormal, which is slow
PREDICTION_BATCH = 256
Layer = tuple[Array, Array]  # weights as (outputs, inputs), and biases


@compile_kernel
def _view_layers(flat: Array, sizes: Array) -> list[Layer]:
    """View a flat vector as layers."""
    layers, start = [], 0
    for k in range(len(sizes) - 1):
        inputs, outputs = sizes[k], sizes[k + 1]
        bias = start + outputs * inputs
        layers.append((flat[start:bias].reshape(outputs, inputs), flat[bias : bias + outputs]))
        start = bias + outputs
    return layers


@compile_kernel
def _allocate_buffers(count: int, sizes: Array) -> list[Array]:
    return [np.empty((count, size), F) for size in sizes]


@compile_kernel
def _run_forward_pass(layers: list[Layer], x: Array, rows: Array, units: list[Array]) -> None:
    """Fill each layer's activations for the given rows. The last is the logit."""
    first = units[0]
    for i in range(len(rows)):
        event = x[rows[i]]
        for j in range(len(event)):
            first[i, j] = event[j]
    for k in range(len(layers)):
        (weights, bias), out = layers[k], units[k + 1]
        floor = F(0) if k + 1 < len(layers) else F(-np.inf)
        np.dot(units[k], weights.T, out)
        for i in range(len(out)):
            for j in range(len(bias)):
                out[i, j] = max(out[i, j] + bias[j], floor)


@compile_kernel
def _list_non_zero(values: Array, places: Array) -> int:
    """Write down where the values are not zero, without a branch, and count them."""
    count = 0
    for j in range(len(values)):
        places[np.uint64(count)] = j
        count += values[j] != 0
    return count


@compile_kernel
def _backpropagate_layer(
    weights: Array, units: Array, error: Array, gradient: Layer, earlier: Array
) -> None:
    """Turn the errors of a layer's outputs into its gradient, and into the errors of its inputs.

    Some 85% of the deeper units are off for any one event. Skipping them beats a matrix product.
    """
    (slopes, bias), active = gradient, np.empty(len(weights), np.uint64)
    slopes[:], bias[:], earlier[:] = 0, 0, 0
    for i in range(len(error)):
        for n in range(_list_non_zero(error[i], active)):
            unit, value = active[n], error[i, active[n]]
            bias[unit] += value
            for j in range(units.shape[1]):
                slopes[unit, j] += value * units[i, j]
                earlier[i, j] += value * weights[unit, j]
        for j in range(units.shape[1]):
            earlier[i, j] *= F(units[i, j] > 0)


@compile_kernel
def _run_backward_pass(
    layers: list[Layer], units: list[Array], errors: list[Array], gradients: list[Layer]
) -> None:
    """Turn the loss's derivative by the logits, in `errors[-1]`, into gradients."""
    for k in range(len(layers) - 1, 0, -1):
        _backpropagate_layer(layers[k][0], units[k], errors[k + 1], gradients[k], errors[k])
    (slopes, bias), error = gradients[0], errors[1]
    np.dot(error.T, units[0], slopes)
    np.dot(np.ones(len(error), F), error, bias)


@compile_kernel
def _train_epoch(
    state: Array,
    sizes: Array,
    x: Array,
    label: Array,
    weight: Array,
    order: Array,
    batch: int,
    rate: float,
    steps: int,
) -> int:
    """Take one Adam step a batch. `state` holds the parameters and their two moments."""
    flat, mean, square = state[0], state[1], state[2]
    gradient = np.empty_like(flat)
    layers, gradients = _view_layers(flat, sizes), _view_layers(gradient, sizes)
    units, errors = _allocate_buffers(batch, sizes), _allocate_buffers(batch, sizes)
    for start in range(0, len(order), batch):
        rows = order[start : start + batch]
        if len(rows) < batch:
            units, errors = _allocate_buffers(len(rows), sizes), _allocate_buffers(len(rows), sizes)
        _run_forward_pass(layers, x, rows, units)
        logit, error = units[-1], errors[-1]
        for i, row in enumerate(rows):
            error[i, 0] = weight[row] * (1 / (1 + np.exp(-logit[i, 0])) - label[row]) / len(rows)
        _run_backward_pass(layers, units, errors, gradients)
        steps += 1
        step = F(rate * np.sqrt(1 - float(BETA2) ** steps) / (1 - float(BETA1) ** steps))
        for i in range(len(flat)):
            mean[i] = BETA1 * mean[i] + (F(1) - BETA1) * gradient[i] + TINY
            square[i] = BETA2 * square[i] + (F(1) - BETA2) * gradient[i] * gradient[i] + TINY
            flat[i] -= step * mean[i] / (np.sqrt(square[i]) + EPSILON)
    return steps


@compile_kernel
def _compute_logits(flat: Array, sizes: Array, x: Array, rows: Array) -> Array:
    layers, units = _view_layers(flat, sizes), _allocate_buffers(PREDICTION_BATCH, sizes)
    units[0][:] = 0  # the last batch is padded, so every row meets the same arithmetic
    logits = np.empty(len(rows), F)
    for start in range(0, len(rows), PREDICTION_BATCH):
        batch = rows[start : start + PREDICTION_BATCH]
        _run_forward_pass(layers, x, batch, units)
        for i in range(len(batch)):
            logits[start + i] = units[-1][i, 0]
    return logits


def initialise_parameters(sizes: Array, rng: np.random.Generator) -> Array:
    """Draw Glorot-uniform weights and biases."""
    layers = [rng.uniform(-1, 1, (a + 1) * b) * np.sqrt(6 / (a + b)) for a, b in pairwise(sizes)]
    return np.concatenate(layers).astype(F)


@dataclass(repr=False, eq=False)
class Mlp(Averaged):
    """Perceptrons. Each member trains on a random half, and keeps its best epoch on the other.

    Args:
        layers: The hidden widths.
        learning_rate: Adam's step.
        batch_size: Events in a step.
        max_epochs: Most epochs.
        patience: Epochs without a better loss before a member stops.
    """

    layers: tuple[int, ...] = (64, 64, 64)
    learning_rate: float = 1e-3
    batch_size: int = 128
    max_epochs: int = 100
    patience: int = 10

    def _trainer(self, training: Training) -> Trainer:
        x, label, weight = training.x, training.label, training.weight
        self.mean_ = x.mean(axis=0, dtype=np.float64).astype(x.dtype)
        self.spread_ = np.array([column.std(dtype=np.float64) or 1 for column in x.T], x.dtype)
        self.sizes_ = sizes = np.array([x.shape[1], *self.layers, 1])
        x, batch, rate = self._encode(x), self.batch_size, self.learning_rate

        def train(rng: np.random.Generator) -> Array:
            rows, held_out = training.halves(rng)
            best = initialise_parameters(sizes, rng)
            state = np.stack([best, np.zeros_like(best), np.zeros_like(best)])
            lowest, best_epoch, steps = np.inf, 0, 0
            for epoch in range(self.max_epochs):
                order = rng.permutation(rows)
                steps = _train_epoch(state, sizes, x, label, weight, order, batch, rate, steps)
                against = _compute_logits(state[0], sizes, x, held_out) * (1 - 2 * label[held_out])
                loss = (np.logaddexp(0, against) * weight[held_out]).sum(dtype=np.float64)
                if loss < lowest:
                    best, lowest, best_epoch = state[0].copy(), loss, epoch
                elif epoch - best_epoch >= self.patience:
                    break
            return best

        return train

    def _encode(self, x: Array) -> Array:
        return np.ascontiguousarray((x - self.mean_) / self.spread_, F)

    def _logits(self, member: Array, encoded: Array) -> Array:
        return _compute_logits(
            member, self.sizes_, encoded, np.arange(len(encoded), dtype=np.int32)
        )
