"""95% CLs limits and p-values for a few counted bins, from toys that hold at any count."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import ndtr, ndtri

from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.infer.cls import LEVEL, SIGMAS, Limit

TOYS, BAND_TOYS, DISCOVERY_TOYS = 20_000, 5_000, 1_000_000
FIRST_EVENTS = 2.5  # of signal; CLs cannot exclude fewer than 3
STEP = 1.15  # between the strengths that are tested
RAREST_DEFICIT = 0.01  # a deeper one gives no stronger limit
HOPELESS_EVENTS = 1e12


class Counts(NamedTuple):
    """One process in each bin."""

    events: Array
    variance: Array  # from the size of its simulation


@dataclass(frozen=True)
class CountingModel:
    """Bins with a signal at strength 1, over backgrounds whose rates are uncertain.

    Toys draw each bin's signal and background from gamma distributions for the simulation's size,
    and each process's rate from a log-normal one. The test statistic is a weighted sum of the
    counts, with the weights C^-1 s. C is the backgrounds' covariance plus s / ln(1 + s / b) on its
    diagonal. Without uncertainties that is the likelihood ratio (Read, 2002).
    """

    signal: Counts
    backgrounds: Mapping[str, Counts]
    rate_error: float  # of each background, relative
    seed: int = 0

    @property
    def background(self) -> Counts:
        """All backgrounds together."""
        return Counts(*np.sum(list(self.backgrounds.values()), axis=0))

    @property
    def signal_error(self) -> float:
        """The relative error of the signal's rate, from the size of its simulation."""
        total = self.signal.events.sum()
        return float(np.sqrt(self.signal.variance.sum()) / total) if total > 0 else 0.0

    @property
    def _rates(self) -> Array:
        return np.array([counts.events for counts in self.backgrounds.values()])

    def with_exact_background(self) -> Self:
        """Pretend that the backgrounds' simulation is infinitely large."""
        exact = {k: Counts(c.events, 1e-12 * c.events**2) for k, c in self.backgrounds.items()}
        return replace(self, backgrounds=exact)

    def weights(self, strength: float) -> Array:
        """Return what an event in each bin adds to the test statistic."""
        signal, (events, variance) = strength * self.signal.events + 1e-12, self.background
        poisson = signal / np.log1p(signal / events)
        shared = np.log1p(self.rate_error) ** 2 * self._rates.T @ self._rates
        return np.linalg.solve(np.diag(poisson + variance) + shared, signal)

    def _scales(self, error: float, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        return (1 + error) ** rng.standard_normal(shape)

    def toys(self, count: int, rng: np.random.Generator) -> Array:
        """Draw the counts of experiments without a signal, as `(count, bins)`."""
        events, variance = self.background
        simulated = events**2 / variance
        means = self._scales(self.rate_error, (count, len(self._rates)), rng) @ self._rates
        return rng.poisson(means * rng.gamma(simulated, 1 / simulated, means.shape))

    def limits(self, observed: Array) -> Array:
        """Return the limit on the strength for each row of counts. It may be infinite."""
        limits, total = np.full(len(observed), np.inf), self.signal.events.sum()
        if total <= 0:
            return limits
        rng = np.random.default_rng(self.seed)
        without = self.toys(TOYS, rng)
        events = self.signal.events.clip(min=1e-100)
        simulated = events**2 / np.maximum(self.signal.variance, 1e-12 * events**2)
        rates = events * rng.gamma(simulated, 1 / simulated, without.shape)
        with_signal, before, cls_before = without.copy(), 0.0, np.ones(len(observed))
        strength = FIRST_EVENTS / total
        while np.isinf(limits).any() and strength * total < HOPELESS_EVENTS:
            with_signal += rng.poisson((strength - before) * rates)
            weights = self.weights(strength)
            null, other = np.sort(without @ weights), np.sort(with_signal @ weights)
            seen = np.maximum(observed @ weights, null[int(RAREST_DEFICIT * TOYS)])
            seen += 1e-9 * abs(seen)  # so that equal counts tie, however they are rounded
            below = [np.searchsorted(toys, seen, "right") for toys in (other, null)]
            cls = np.maximum(below[0], 0.5) / below[1]
            new = np.isinf(limits) & (cls < LEVEL)
            start, end = ndtri(cls_before[new].clip(max=0.999)), ndtri(cls[new])
            limits[new] = before + (start - ndtri(LEVEL)) / (start - end) * (strength - before)
            before, cls_before, strength = strength, cls, strength * STEP
        return limits

    @cached_property
    def _background_limits(self) -> Array:
        return self.limits(self.toys(BAND_TOYS, np.random.default_rng([self.seed, 1])))

    def expected_limits(self) -> Array:
        """Return the limits that background alone gives, at each of `SIGMAS`."""
        return np.quantile(self._background_limits, ndtr(SIGMAS), method="inverted_cdf")

    def limit(self, observed: Array | None = None) -> Limit:
        """Return the expected limits, and the observed one if there are counts."""
        found = np.nan if observed is None else self.limits(observed[None])[0]
        return Limit(found, self.expected_limits().tolist())

    def mean_limit(self) -> float:
        """Return their mean, which unlike the median does not jump with a count."""
        return float(self._background_limits.mean())

    def p_value(self, observed: Array, strength: float) -> float:
        """Return the chance that background alone looks as much like this signal. It is never 0."""
        weights = self.weights(strength)
        toys = self.toys(DISCOVERY_TOYS, np.random.default_rng([self.seed, 2])) @ weights
        seen = observed @ weights
        return (1 + np.count_nonzero(toys >= seen - 1e-9 * abs(seen))) / (1 + DISCOVERY_TOYS)

    def workspace(self, signal_name: str, observed: Array | None) -> dict[str, Any]:
        """Write the same model for pyhf. Without data, the expected background is observed."""

        def sample(name: str, counts: Counts, error: float, *more: Any) -> dict[str, Any]:
            ends = {"hi": 1 + error, "lo": 1 / (1 + error)}
            rate = {"name": f"{name}_rate", "type": "normsys", "data": ends}
            return {"name": name, "data": counts.events.tolist(), "modifiers": [rate, *more]}

        strength = {"name": "mu", "type": "normfactor", "data": None}
        errors = np.sqrt(self.signal.variance).tolist()
        statistics = {"name": "signal_simulation", "type": "shapesys", "data": errors}
        modifiers = [strength, *([statistics] if self.signal_error else [])]
        samples = [
            {"name": signal_name, "data": self.signal.events.tolist(), "modifiers": modifiers}
        ]
        for name, counts in self.backgrounds.items():
            errors = np.sqrt(counts.variance).tolist()
            statistics = {"name": "simulation", "type": "staterror", "data": errors}
            samples.append(sample(name, counts, self.rate_error, statistics))
        data = self.background.events if observed is None else observed
        most = 100 * (1 + data.sum()) / max(self.signal.events.sum(), 1e-12)
        bounds = {"name": "mu", "bounds": [[0, most]], "inits": [min(1, most / 100)]}
        return {
            "version": "1.0.0",
            "channels": [{"name": "score", "samples": samples}],
            "observations": [{"name": "score", "data": data.tolist()}],
            "measurements": [{"name": "limit", "config": {"poi": "mu", "parameters": [bounds]}}],
        }
