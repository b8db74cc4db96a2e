"""The parameters of a search's fitted backgrounds, in a form that others can use.

The fit of all events has combinations of them whose errors are independent. Here they are turned
back into the function's usual ones.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline

from lhc_anomaly.analyses.search.excess.measurement import Curves
from lhc_anomaly.runtime.arrays import Array, divide_or_zero
from lhc_anomaly.stats.background import POINT_WEIGHTS, POINTS
from lhc_anomaly.stats.spectrum import Spectrum

STEPS = 8  # of Gauss and Newton's method, from a start that is nearly right
MAX_MISMATCH = 0.1  # to the fitted curve, as a chi-square


def _build_terms(name: str, mass: Array, energy: float) -> tuple[list[Array], str]:
    """Give the terms of ln(dN/dm), and their sum as a formula."""
    count, x = int(re.findall(r"\d+", name)[0]), mass / energy
    if name.startswith("spline"):
        u = np.log(mass)
        knots = np.pad(np.linspace(u.min(), u.max(), count - 2), 3, "edge")
        formula = (
            f"the sum of p_k B_k(ln m), with the {count} cubic B-splines on {count - 2} evenly "
            f"spaced knots from {u.min():.9g} to {u.max():.9g}"
        )
        return list(BSpline.design_matrix(u, knots, 3).toarray().T), formula
    if name.startswith("dijet"):
        terms = [x**0, np.log1p(-x), *(-(np.log(x) ** k) for k in range(1, count - 1))]
        words = ["p0 + p1 ln(1 - x)", *(f"p{k + 1} ln(x)^{k}" for k in range(1, count - 1))]
        return terms, f"{' - '.join(words)}, with x = m / {energy:g}".replace("^1", "")
    words = ["p0", *(f"p{k} x^{k}" for k in range(1, count))]
    formula = f"{' + '.join(words)}, with x = m / {mass.max():.9g}".replace("^1", "")
    return [(mass / mass.max()) ** k for k in range(count)], formula


def _compute_correlations(covariance: Array) -> list[Array]:
    """Return the matrix's rows. A parameter without an error is correlated only with itself."""
    errors = np.sqrt(np.diag(covariance).clip(min=0))
    correlations = divide_or_zero(covariance, np.outer(errors, errors))
    np.fill_diagonal(correlations, 1)
    return list(correlations)


def tabulate_function_parameters(
    spectrum: Spectrum, curves: Curves, energy: float, steps: Sequence[float]
) -> pd.DataFrame:
    """Give each parameter's value, error and correlations. The signal's size is free in them."""
    bins, background = spectrum.bins, curves.background + 1e-30
    mass = bins.mean(axis=1, keepdims=True) + np.diff(bins) * POINTS / 2
    terms, formula = _build_terms(spectrum.model.name, mass.ravel(), energy)
    for place in (place for place in steps if bins[0, 1] < place < bins[-1, 0]):
        formula += f"; above {place:.9g}, add p{len(terms)} + p{len(terms) + 1} ln(m / {place:.9g})"
        above = np.log(mass.ravel() / place)
        terms += [above > 0, above.clip(min=0)]
    basis, error = np.column_stack(terms).reshape(*mass.shape, -1), np.sqrt(background)
    values = np.zeros(len(terms))
    for _ in range(STEPS):
        parts = np.diff(bins) * POINT_WEIGHTS / 2 * np.exp((basis @ values).clip(-300, 300))
        design = np.einsum("bp,bpk->bk", parts / parts.sum(axis=1, keepdims=True), basis)
        misfit = np.log(background / parts.sum(axis=1)) * error
        values += np.linalg.lstsq(design * error[:, None], misfit)[0]
    if misfit @ misfit > MAX_MISMATCH:  # the background has a larger peak in it
        return pd.DataFrame()
    slopes = np.column_stack([design * background[:, None], curves.signal])
    root = np.linalg.pinv(slopes / np.sqrt(background + curves.signal)[:, None])[:-1]
    errors = np.linalg.norm(root, axis=1)
    columns = {
        "fit": "All events",
        "parameter": [f"p{k}" for k in range(len(values))],
        "value": values,
        "error": errors,
        "correlations": _compute_correlations(root @ root.T),
        "formula": f"For the mass m in GeV, ln(dN/dm) is {formula}.",
    }
    return pd.DataFrame(columns)


def tabulate_efficiency_parameters(
    spectrum: Spectrum, curves: Curves, theta: Array, categories: int
) -> pd.DataFrame:
    """Give the level and the slope of ln(efficiency) in each of a tag's categories."""
    model, background = spectrum.model, curves.background
    total = background + curves.signal + 1e-30
    slopes = np.column_stack([model.design * background[:, None], curves.signal])
    information = slopes.T / total @ slopes + np.diag(np.r_[model.precision, 0])
    covariance = np.linalg.pinv(information, hermitian=True)
    size = len(model.precision) // categories
    kept = [size * k + term for k in range(categories) for term in (0, 1)]
    errors = np.sqrt(np.diag(covariance)[kept].clip(min=0))
    columns = {
        "fit": "Tagged events",
        "parameter": [f"{name}{k + 1}" for k in range(categories) for name in "ab"],
        "value": theta[kept],
        "error": errors,
        "correlations": _compute_correlations(covariance[np.ix_(kept, kept)]),
        "formula": (
            "In category k the background is the template times exp(a_k + b_k u + g_k(u)), with "
            f"u = ln(m / {spectrum.bins[0, 0]:.9g} GeV) and a Gaussian process g_k."
        ),
    }
    return pd.DataFrame(columns)
