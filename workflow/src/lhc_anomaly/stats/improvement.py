"""Significance improvement, SI = eps_S / sqrt(eps_B)."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.arrays import Array, parse_finite_numbers

MIN_BACKGROUND = 25  # more must pass, for an error on eps_B under 20%


def _count_passing(scores: Array, cuts: Array) -> Array:
    return len(scores) - np.searchsorted(np.sort(scores), cuts)


def compute_roc(background: Array, signal: Array) -> tuple[Array, Array]:
    """Return eps_S and eps_B for every cut, from one that nothing passes to one that all pass.

    Events with equal scores pass together.
    """
    cuts = np.r_[np.inf, np.unique(np.r_[background, signal])[::-1]]
    return _count_passing(signal, cuts) / len(signal), _count_passing(background, cuts) / len(
        background
    )


def compute_efficiencies(background: Array, signal: Array) -> tuple[Array, Array]:
    """Return the part of the ROC curve where enough background passes."""
    eps_s, eps_b = compute_roc(background, signal)
    usable = np.rint(eps_b * len(background)) > MIN_BACKGROUND
    return eps_s[usable], eps_b[usable]


def si_curve(background: ArrayLike, signal: ArrayLike) -> pd.DataFrame:
    """Return the significance improvement SI = eps_S / sqrt(eps_B) of every cut on a score.

    Cuts run from tight to loose, and start where more than 25 background events pass, which keeps
    the error on eps_B under 20%. Events with equal scores pass together.

    Args:
        background: The scores of background events. Higher is more like signal.
        signal: The scores of signal events.

    Returns:
        The columns `eps_s`, `eps_b`, `si` and `rejection`, which is 1 / eps_B.

    >>> round(float(si_curve(range(2600), [9000] * 10).si.max()), 1)
    10.0
    """
    scores = []
    for name, values in {"background": background, "signal": signal}.items():
        if (column := np.asarray(values)).ndim != 1 or len(column) == 0:
            raise InputError(f"{name} must hold one score an event, not the shape {column.shape}")
        scores.append(parse_finite_numbers(column, f"{name}, row {{}}".format))
    if len(scores[0]) <= MIN_BACKGROUND:
        raise InputError(f"background must have more than {MIN_BACKGROUND} events")
    eps_s, eps_b = compute_efficiencies(*scores)
    return pd.DataFrame(
        {"eps_s": eps_s, "eps_b": eps_b, "si": eps_s / np.sqrt(eps_b), "rejection": 1 / eps_b}
    )


def compute_max_improvement(eps_s: Array, eps_b: Array) -> float:
    """Return the largest SI."""
    return float(np.max(eps_s / np.sqrt(eps_b)))


def compute_improvement_at(eps_s: Array, eps_b: Array, target: float) -> float:
    """Return the SI at eps_B = `target`, or NaN if too little background passes there."""
    return float(compute_signal_efficiency(eps_s, eps_b, target) / np.sqrt(target))


def compute_signal_efficiency(eps_s: Array, eps_b: Array, targets: Array | float) -> Array:
    """Return eps_S at each target eps_B, or NaN where no usable cut is that tight."""
    return np.asarray(np.interp(targets, eps_b, eps_s, left=np.nan))
