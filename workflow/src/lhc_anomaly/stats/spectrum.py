"""One spectrum with its background, and the test of a resonance in it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.background import Background
from lhc_anomaly.stats.fit.newton import TINY, Fits, Term, compute_deviance, fit_newton

MERGED_EVENTS = 5  # bins are joined until they expect this many, for the goodness of fit
FITTED = 4  # of many shapes, after a linear approximation has ranked them
LINEAR_GAIN = 50  # in -2 ln L: beyond it, they are ranked again about the best fit so far


class GoodnessOfFit(NamedTuple):
    """A chi-square and its degrees of freedom."""

    chi2: float
    dof: float

    @property
    def p(self) -> float:
        return float(chdtrc(self.dof, self.chi2)) if self.dof >= 1 else 1.0


def compute_goodness_of_fit(
    counts: Array, expected: Array, model: Background, more: int = 0
) -> GoodnessOfFit:
    """Take the deviance in bins that expect a few events (Baker and Cousins, NIM 221, 437).

    A parameter with a prior counts as far as the data decide it, and `more` are the signal's.
    """
    starts, filled = [], 0.0
    for at, value in zip(range(len(counts) - 1, -1, -1), expected[::-1].tolist(), strict=True):
        if (filled := filled + value) >= MERGED_EVENTS:
            starts.append(at)
            filled = 0
    starts = [0, *starts[-2::-1]]
    seen, due = np.add.reduceat(counts, starts), np.add.reduceat(expected, starts)
    free = 1 - np.diag(np.linalg.inv(model.hessian(expected))) * model.precision
    williams = (1 / (6 * due + 1)).sum()  # by which the deviance of small counts runs high
    return GoodnessOfFit(
        float(compute_deviance(seen, due)), len(starts) + williams - free.sum() - more
    )


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Counts in bins of mass, through one category after another, and their background."""

    bins: Array  # of one category
    counts: Array
    model: Background

    @cached_property
    def null(self) -> Fits:
        """The fit of the background alone."""
        return fit_newton(self.counts, self.model)

    @property
    def expected(self) -> Array:
        """The background, fitted without a signal."""
        return self.null.expected[0]

    @property
    def null_value(self) -> float:
        """Its -2 ln L, with the penalty for its parameters."""
        return float(self.null.value[0]) + self.model.order_penalty

    def fit(self, term: Term) -> Fits:
        """Fit each of a term's shapes. The values include the penalty of `null_value`."""
        fits = fit_newton(self.counts, self.model, term, self.null.theta)
        return fits._replace(value=fits.value + self.model.order_penalty)

    def _most_promising(self, term: Term, expected: Array, own: Array) -> Array:
        """Pick shapes by least squares about a fit, to which the term contributes `own` events."""
        is_factor = term.kind == "factor"
        variance = (expected + self.counts) / 2 + 1e-3
        background = expected if is_factor else expected - own
        slopes = self.model.design * background[:, None]
        shapes = term.shapes * expected if is_factor else term.shapes
        absorbed = np.linalg.solve(self.model.hessian(background**2 / variance), slopes.T)
        rest = shapes - shapes / variance @ slopes @ absorbed
        excess = rest @ ((self.counts - expected + own) / variance)
        information = (rest * shapes) @ (1 / variance) + term.precision
        return np.argsort(-excess / np.sqrt(information.clip(min=1e-12)), kind="stable")[:FITTED]

    def best_fit(self, term: Term) -> tuple[int, Fits]:
        """Find the best of many shapes. Returns its position, and its fit without a first axis."""
        rows = self._most_promising(term, self.expected, 0 * self.expected)
        fits = self.fit(term._replace(shapes=term.shapes[rows]))
        if self.null_value - fits.value[k := fits.value.argmin()] > LINEAR_GAIN:
            own = fits.size[k] * term.shapes[rows[k]]
            own *= fits.expected[k] if term.kind == "factor" else 1
            rows = np.r_[rows[k], self._most_promising(term, fits.expected[k], own)]
            fits = self.fit(term._replace(shapes=term.shapes[rows]))
        k = fits.value.argmin()
        return int(rows[k]), Fits(*(column[k] for column in fits))

    def goodness(self, expected: Array | None = None, more: int = 0) -> GoodnessOfFit:
        """Judge a fit with `more` parameters, or that of the background alone."""
        expected = self.expected if expected is None else expected
        return compute_goodness_of_fit(self.counts, expected, self.model, more)

    def linear_weights(self, shape: Array) -> Array:
        """Return the weights with which the bins' pulls add up to a small signal's Z."""
        error = np.sqrt(self.expected)
        aimed = shape / (error + np.sqrt(shape / (shape.max() + TINY)) + TINY)
        slopes = self.model.design * error[:, None]
        rest = aimed - slopes @ np.linalg.solve(self.model.hessian(self.expected), aimed @ slopes)
        return np.where(abs(rest) > 1e-20, rest, 0) / (np.linalg.norm(rest) + TINY)

    def error_of(self, shape: Array, size: float = 0) -> float:
        """Return the error on the size of a signal, as the background's freedom widens it."""
        signal = shape.clip(min=0)
        variance = self.expected + (size + 1e-3 / signal.sum()) * signal + TINY
        overlap = (shape * self.expected / variance) @ self.model.design
        hessian = self.model.hessian(self.expected**2 / variance)
        absorbed = overlap @ np.linalg.solve(hessian, overlap)
        return float(max(shape @ (shape / variance) - absorbed, TINY) ** -0.5)


def fit_spectra(bins: Array, counts: Array, model: Background) -> list[Spectrum]:
    """Make a spectrum of each row of counts, and fit all their backgrounds at once."""
    spectra, fits = [Spectrum(bins, row, model) for row in counts], fit_newton(counts, model)
    for at, spectrum in enumerate(spectra):
        vars(spectrum)["null"] = Fits(*(column[[at]] for column in fits))
    return spectra
