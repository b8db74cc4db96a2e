"""Poisson fits by Newton's method, many at once."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.special import xlogy

from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.background import Background, add_ridge

MAX_STEPS = 150
EDM_TOLERANCE = 1e-4  # the gain in -2 ln L that a further step promises
TINY = 1e-30


def compute_deviance(counts: Array, expected: Array) -> Array:
    """Return -2 ln of the likelihood ratio to a perfect fit, along the last axis."""
    return 2 * (expected - counts + xlogy(counts, counts / (expected + TINY))).sum(axis=-1)


class Term(NamedTuple):
    """One more parameter, a >= 0, with a shape for each fit.

    A `signal` adds a x shape to the background, and a `factor` multiplies it by exp(a x shape).
    """

    kind: Literal["signal", "factor"]
    shapes: Array  # (fits, bins)
    precision: float = 0  # of a Gaussian prior on a


class Fits(NamedTuple):
    """The first axis of each runs over the fits."""

    value: Array  # -2 ln L at the minimum, with the priors
    theta: Array
    size: Array  # of the term
    background: Array
    expected: Array
    converged: Array


def _initialise_levels(counts: Array, model: Background) -> Array:
    """Start with each category's level at its count."""
    template, design, precision, _ = model
    theta = np.zeros((len(counts), design.shape[1]))
    for level in np.flatnonzero(((design == 0) | (design == 1)).all(axis=0) & (precision == 0)):
        own = design[:, level]
        theta[:, level] = np.log((counts @ own + 1e-6) / (template @ own + 1e-12))
    return theta


def fit_newton(
    counts: Array,
    model: Background,
    term: Term | None = None,
    start: Array | None = None,
    centres: Array | float = 0,
) -> Fits:
    """Fit the background, and any term, to rows of counts. One row serves all of a term's shapes.

    Steps follow the Fisher information, and are shortened until the likelihood rises. The priors
    lie at `centres`, which may differ from row to row.
    """
    kind, shapes, term_precision = term or Term("factor", np.zeros((1, len(model.template))))
    counts, shapes = np.broadcast_arrays(np.atleast_2d(counts), shapes)
    template, design = model.template, model.design
    precision = np.r_[model.precision, term_precision]
    x = np.zeros((len(counts), len(precision)))
    centre = np.zeros_like(x)
    x[:, :-1], centre[:, :-1] = (
        _initialise_levels(counts, model) if start is None else start,
        centres,
    )

    def means(x: Array, rows: Array) -> tuple[Array, Array]:
        exponent, added = x[:, :-1] @ design.T, x[:, -1:] * shapes[rows]
        if kind == "factor":
            return 2 * (template * np.exp((exponent + added).clip(max=100)),)
        background = template * np.exp(exponent.clip(max=100))
        return background, background + added

    def value_at(x: Array, rows: Array) -> Array:
        return (
            compute_deviance(counts[rows], means(x, rows)[1]) + (x - centre[rows]) ** 2 @ precision
        )

    def newton_step(x: Array, rows: Array) -> tuple[Array, Array]:
        background, expected = means(x, rows)
        slopes = np.empty((*expected.shape, len(precision)))  # of ln(expected)
        slopes[..., :-1] = (background / (expected + TINY))[..., None] * design
        weight = expected
        if kind == "signal":  # an event where hardly any is due curves the likelihood far more
            slopes[..., -1] = shapes[rows] / (expected + TINY)
            weight = np.where(expected < 1, (expected + counts[rows]) / 2, expected)
        else:
            slopes[..., -1] = shapes[rows]
        gradient = ((counts[rows] - expected)[:, None] @ slopes)[:, 0] - precision * (
            x - centre[rows]
        )
        at_bound = (x[:, -1] <= 0) & (gradient[:, -1] <= 0)
        slopes[at_bound, :, -1] = gradient[at_bound, -1] = 0
        information = add_ridge((slopes.mT * weight[:, None]) @ slopes + np.diag(precision))
        step = np.linalg.solve(information, gradient[..., None])[..., 0]
        return step, (step * gradient).sum(axis=1)

    everything = active = np.arange(len(x))
    if kind == "signal":  # away from 0, where the slope is huge if an event has no background
        excess = ((counts - means(x, active)[0]) * shapes).sum(axis=1)
        x[:, -1] = (excess / ((shapes**2).sum(axis=1) + TINY)).clip(min=0)
    value, steps, length = value_at(x, active), np.zeros_like(x), np.ones(len(x))
    promised, moved = np.full(len(x), np.inf), active
    for _ in range(MAX_STEPS):
        if len(moved):
            steps[moved], promised[moved] = newton_step(x[moved], moved)
        active = active[(promised[active] > EDM_TOLERANCE) & (length[active] > 1e-9)]
        if not len(active):
            break
        trial = x[active] + length[active, None] * steps[active]
        trial[:, -1] = trial[:, -1].clip(min=0)
        found = value_at(trial, active)
        better = found < value[active]
        moved = active[better]
        x[moved], value[moved] = trial[better], found[better]
        length[active] = np.where(better, np.minimum(4 * length[active], 1), length[active] / 4)
    return Fits(value, x[:, :-1], x[:, -1], *means(x, everything), promised < 100 * EDM_TOLERANCE)
