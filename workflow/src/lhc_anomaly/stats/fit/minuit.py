"""Fits of signals that are not linear in their parameters, by Minuit."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from iminuit import Minuit

from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.background import add_ridge
from lhc_anomaly.stats.fit.failed_fits import InvalidFit
from lhc_anomaly.stats.fit.newton import TINY, compute_deviance
from lhc_anomaly.stats.spectrum import Spectrum


class Parameter(NamedTuple):
    """Of a signal."""

    value: float
    step: float
    low: float = -np.inf
    high: float = np.inf


class Prediction(NamedTuple):
    """What a signal's parameters give."""

    signal: Array  # in each bin
    penalty: float = 0  # -2 ln of their priors
    remaining: Array | float = 1  # the share of the background's template that is not signal


class Minimum(NamedTuple):
    """A valid minimum of the likelihood."""

    value: float  # -2 ln L, with the priors and the penalty of `Spectrum.null_value`
    signal: Array
    background: Array
    background_error: Array
    parameters: Array  # the signal's
    errors: Array


def estimate_signal_size(spectrum: Spectrum, shape: Array) -> Parameter:
    """Guess the size of a signal."""
    weight = shape / (spectrum.expected + spectrum.counts + 1)
    error = 1 / np.sqrt(weight @ shape + TINY)
    return Parameter(
        max(weight @ (spectrum.counts - spectrum.expected) * error**2, error), error, 0
    )


def fit_minuit(
    spectrum: Spectrum,
    predict: Callable[[Array], Prediction],
    parameters: Sequence[Parameter],
    start: Array | None = None,
) -> Minimum:
    """Fit a signal's parameters and the background's, which begin at `start`.

    Raises:
        InvalidFit: If Minuit calls the minimum invalid, with its quick and its careful strategy.
    """
    counts, (template, design, precision, _) = spectrum.counts, spectrum.model
    theta, own = spectrum.null.theta[0] if start is None else start, len(parameters)
    values, steps, lows, highs = np.array(parameters, float).T
    # Along these axes the background's errors are independent and 1.
    curvature, axes = np.linalg.eigh(spectrum.model.hessian(spectrum.expected))
    axes = axes / np.sqrt(curvature.clip(min=0.1))

    def background_at(x: Array) -> tuple[Array, Array]:
        moved = theta + axes @ x[own:]
        return moved, template * np.exp((design @ moved).clip(max=50))

    def value(x: Array) -> float:
        (signal, penalty, remaining), (moved, background) = predict(x[:own]), background_at(x)
        return (
            compute_deviance(counts, signal + remaining * background)
            + penalty
            + precision @ moved**2
        )

    def gradient(x: Array) -> Array:
        (signal, penalty, remaining), (moved, background) = predict(x[:own]), background_at(x)
        expected = signal + remaining * background
        pull = 2 - 2 * counts / (expected + TINY)
        nudged = [predict(x[:own] + 1e-5 * step) for step in np.diag(steps)]
        changes = [pull @ (s + r * background - expected) + p - penalty for s, p, r in nudged]
        slopes = (pull * remaining * background) @ design + 2 * precision * moved
        return np.r_[changes / (1e-5 * steps), slopes @ axes]

    minuit = Minuit(value, np.r_[values, np.zeros(len(theta))], grad=gradient)
    minuit.errordef, minuit.strategy, minuit.precision = 1, 0, 1e-12
    minuit.errors = np.r_[steps, np.ones(len(theta))]
    minuit.limits[:own] = list(zip(lows, highs, strict=True))
    with np.errstate(all="ignore"):  # Minuit may try absurd values on its way
        if not minuit.migrad(ncall=5000, iterate=2, use_simplex=False).valid:
            minuit.strategy = 1
            if not minuit.migrad(ncall=20_000).valid:
                minimum: Any = minuit.fmin
                raise InvalidFit(f"EDM {minimum.edm:.2g} after {minimum.nfcn} calls of Minuit")
    best = np.array(minuit.values)
    (signal, _, remaining), (_, background) = predict(best[:own]), background_at(best)
    # Errors come from the Fisher information, which unlike Minuit's estimate holds at a limit too.
    expected = signal + remaining * background
    nudged = [[predict(best[:own] + k * 1e-3 * step) for k in range(3)] for step in np.diag(steps)]
    slopes = [(b.signal + b.remaining * background - expected) / 1e-3 for _, b, _ in nudged]
    priors = [(a.penalty - 2 * b.penalty + c.penalty) / 2e-6 for a, b, c in nudged]
    jacobian = np.column_stack([*slopes, design * (remaining * background)[:, None]])
    ranges = (steps / (highs - lows)) ** 2 * 12  # no error is wider than its parameter's range
    information = jacobian.T / (expected + 1e-9) @ jacobian
    covariance = np.linalg.inv(
        add_ridge(information + np.diag(np.r_[np.abs(priors) + ranges, precision]))
    )
    band = np.sqrt((design @ covariance[own:, own:] * design).sum(axis=1).clip(min=0))
    return Minimum(
        cast(float, minuit.fval) + spectrum.model.order_penalty,
        signal,
        remaining * background,
        remaining * background * band,
        best[:own],
        steps * np.sqrt(np.diag(covariance)[:own].clip(min=0)),
    )
