"""Limits on a signal in a spectrum, from the formulae of Cowan et al., arXiv:1007.1727."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr, ndtr, ndtri

from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.fit.minuit import Parameter, Prediction, estimate_signal_size, fit_minuit
from lhc_anomaly.stats.infer.cls import LEVEL, SIGMAS, Limit
from lhc_anomaly.stats.spectrum import Spectrum

MIN_EXCLUDED_EVENTS = -np.log(LEVEL)  # that can be excluded; the asymptotic formulae would go below
SOFTNESS = 0.05  # rounds off the point where a signal has used up a bin of the template


class Signal(NamedTuple):
    """A signal of size 1, and what its uncertainties do to it.

    A tag's background is a looser spectrum t times an efficiency, and t holds the signal too. So
    the mean at the size mu is (1 - mu `leak`) t efficiency + mu `counts`.
    """

    counts: Array
    leak: Array  # its share of t in each bin
    varied: Array  # (uncertainties, 2, 2, bins): counts and leak, one deviation up and one down
    rate_error: float = 0  # relative

    def at(self, size: float, pulls: Array) -> Prediction:
        """Predict a size. The first pull is the rate's, and the others go with the variations.

        They follow a parabola, and a line beyond one deviation. Both may well lower a tag's count.
        """
        nominal, inside = np.array([self.counts, self.leak]), pulls[1:].clip(-1, 1)
        bend = inside * (2 * pulls[1:] - inside)
        sides = np.column_stack([bend + pulls[1:], bend - pulls[1:]]) / 2
        shifted = nominal + np.tensordot(sides, self.varied - nominal, 2)
        counts, leak = size * np.exp(self.rate_error * pulls[0]) * shifted.clip(min=0)
        remaining = SOFTNESS * np.logaddexp(0, (1 - leak) / SOFTNESS)
        return Prediction(counts, float(pulls @ pulls), remaining)


def estimate_expected_limit(spectrum: Spectrum, counts: Array, leak: Array) -> float:
    """Estimate the expected limit, to choose among tags. It does not look at any bump."""
    if counts.sum() <= 0:
        return np.inf
    least = size = MIN_EXCLUDED_EVENTS / counts.sum()
    for _ in range(3):
        visible = counts - spectrum.expected * leak.clip(max=1 / size)
        if visible.max() <= 0:
            return np.inf
        size = float(np.hypot(1.96 * spectrum.error_of(visible, size / 2), least))
    return size


@dataclass(frozen=True)
class _Profile:
    """The least -2 ln L over the nuisance parameters, and over the background's functions."""

    spectra: Sequence[Spectrum]
    signal: Signal

    @property
    def _pulls(self) -> list[Parameter]:
        return [Parameter(0.1, 1)] * (1 + len(self.signal.varied))  # 0 may be a saddle

    @property
    def null_value(self) -> float:
        return min(spectrum.null_value for spectrum in self.spectra)

    def at(self, size: float) -> float:
        predict = partial(self.signal.at, size)
        return min(fit_minuit(spectrum, predict, self._pulls).value for spectrum in self.spectra)

    def best(self) -> tuple[float, float]:
        """Return the least value at any size, and that size."""
        found = [(self.null_value, 0.0)]
        for spectrum in self.spectra:
            start = [estimate_signal_size(spectrum, self.signal.counts), *self._pulls]
            fit = fit_minuit(spectrum, lambda x: self.signal.at(x[0], x[1:]), start)
            found.append((fit.value, fit.parameters[0]))
        return min(found)


def _find_crossing(rising: Callable[[float], float], start: float) -> float:
    low = high = start
    while rising(high) < 0:
        low, high = high, 1.5 * high
        if high > 1e4 * start:
            return np.inf
    while rising(low) > 0:
        low, high = low / 1.5, low
    return brentq(rising, low, high, rtol=3e-3)


class BestFit(NamedTuple):
    """The fitted size of a signal, with its 68% interval from the profile likelihood."""

    size: float
    low: float
    high: float
    z: float  # against no signal, with no correction for trials


class Calculator:
    """CLs with the test statistic q-tilde, for the same counts with one or more functions.

    Any of its fits may raise `InvalidFit`.
    """

    def __init__(self, spectra: Sequence[Spectrum], signal: Signal) -> None:
        self.spectra, self.signal = spectra, signal
        self.background = best = min(spectra, key=lambda spectrum: spectrum.null_value)
        centred = replace(best, model=best.model._replace(template=best.expected))
        others = [spectrum for spectrum in spectra if spectrum is not best]
        typical = [replace(spectrum, counts=best.expected) for spectrum in (centred, *others)]
        asimov, self._data = _Profile(typical, signal), _Profile(spectra, signal)
        self.asimov_q = cache(lambda size: max(asimov.at(size) - asimov.null_value, 1e-12))
        self.least = MIN_EXCLUDED_EVENTS / signal.counts.sum()
        self._start = min(
            estimate_expected_limit(best, signal.counts, signal.leak), 1e6 * self.least
        )

    @cached_property
    def _minimum(self) -> tuple[float, float]:
        return self._data.best()

    def best_fit(self) -> BestFit:
        """Fit the size, which is never negative."""
        lowest, size = self._minimum
        gain = max(self._data.null_value - lowest, 0)

        def above_one(distance: float) -> float:
            return self._data.at(max(size + distance, 0)) - lowest - 1

        down = brentq(above_one, -size, 0, rtol=3e-3) if gain > 1.01 else -size
        return BestFit(
            size, size + down, size + _find_crossing(above_one, self._start / 2), gain**0.5
        )

    def log_cls(self, size: float) -> float:
        """Return ln CLs of a size."""
        root, (lowest, fitted) = np.sqrt(self.asimov_q(size)), self._minimum
        q = max(self._data.at(size) - lowest, 0) if size > fitted else 0
        z = np.sqrt(q) if q <= root**2 else (q + root**2) / (2 * root)
        return float(log_ndtr(-z) - log_ndtr(root - z))

    def excludes(self, size: float) -> bool:
        """Tell whether a size lies above the observed limit."""
        return size > self.least and self.log_cls(size) < np.log(LEVEL)

    def expected(self, sigma: float = 0) -> float:
        """Return the limit that background alone gives, so many deviations from its median."""
        needed = ndtri(1 - LEVEL * ndtr(sigma)) + sigma
        found = _find_crossing(lambda size: np.sqrt(self.asimov_q(size)) - needed, self._start)
        return max(found, self.least)

    def observed(self) -> float:
        """Return the size at which CLs falls to 5%."""
        start = self._start + self._minimum[1]
        return max(
            _find_crossing(lambda size: np.log(LEVEL) - self.log_cls(size), start), self.least
        )

    def limit(self) -> Limit:
        """Return the observed limit and the expected ones."""
        return Limit(self.observed(), [self.expected(sigma) for sigma in SIGMAS])
