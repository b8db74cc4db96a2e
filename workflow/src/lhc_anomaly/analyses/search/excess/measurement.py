"""What an excess is: its mass, its size, its jets' masses, and the features that set it apart."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.special import ndtri, xlog1py

from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.scan.fits import HypothesisTest
from lhc_anomaly.analyses.search.settings import EXCESS, SCAN
from lhc_anomaly.runtime.arrays import Array, divide_or_zero
from lhc_anomaly.stats.fit.failed_fits import report_failed_fit, tolerate_invalid_fit
from lhc_anomaly.stats.fit.minuit import (
    Minimum,
    Parameter,
    Prediction,
    estimate_signal_size,
    fit_minuit,
)
from lhc_anomaly.stats.fit.newton import Term
from lhc_anomaly.stats.settings import FIT
from lhc_anomaly.stats.spectrum import GoodnessOfFit, Spectrum

LOG_MASSES, SMOOTHING = np.linspace(0, 9, 1801), 10  # ln(GeV), and bins
RESAMPLINGS = 100
WING_PRIOR = 0.1  # on the share that follows a Breit-Wigner, which only a large peak can tell


class Curves(NamedTuple):
    """A fitted spectrum."""

    signal: Array
    background: Array
    background_error: Array
    goodness: GoodnessOfFit


def fit_curves(spectrum: Spectrum, shape: Array | None = None) -> Curves:
    """Fit the background alone, or beside a signal of fixed shape."""
    fit = spectrum.null if shape is None else spectrum.fit(Term("signal", shape[None]))
    expected, background, design = fit.expected[0], fit.background[0], spectrum.model.design
    covariance = np.linalg.inv(spectrum.model.hessian(background))
    error = background * np.sqrt((design @ covariance * design).sum(axis=1).clip(min=0))
    goodness = spectrum.goodness(expected, more=int(shape is not None))
    return Curves(expected - background, background, error, goodness)


def estimate_mode(masses: Array, weights: Array, rng: np.random.Generator) -> tuple[float, float]:
    """Find the peak of weighted masses, smoothed by 5%, and its error from resampling."""
    logs = np.log(masses.clip(min=1))
    counts, variance = (np.histogram(logs, LOG_MASSES, weights=weights**k)[0] for k in (1, 2))
    noise = np.sqrt(variance) * rng.standard_normal((RESAMPLINGS, len(counts)))
    peaks = gaussian_filter1d(np.vstack([counts, counts + noise]), SMOOTHING).argmax(axis=1)
    mode, *others = np.exp(LOG_MASSES[peaks] + LOG_MASSES[1] / 2)
    return mode, max(np.ptp(np.quantile(others, [0.16, 0.84])), mode * LOG_MASSES[1]) / 2


@dataclass(frozen=True)
class Excess:
    """A test, seen in its tightest categories together: those that give most significance."""

    data: Events
    test: HypothesisTest

    @cached_property
    def _by_category(self) -> Array:
        """The test's signal and background, as `(2, categories, bins)`."""
        test, alone, fit = self.test, self.test.spectrum.expected, self.test.fit()
        signal, background = test.family.shape(test.mass, test.width), alone
        if fit.size[0] > 1:
            # A fit may leave a tight category no background at all, which is trusting it too far.
            signal, background = fit.size[0] * signal, 0.9 * fit.background[0] + 0.1 * alone
        return np.reshape([signal, background + 1e-3], (2, len(test.family.shares), -1))

    @cached_property
    def categories(self) -> int:
        """How many are joined."""
        s, b = self._by_category.cumsum(axis=1)
        gain = (xlog1py(s + b, s / b) - s).sum(axis=1)
        return int(np.flatnonzero(gain >= EXCESS.kept_gain * gain.max())[-1]) + 1

    @cached_property
    def spectrum(self) -> Spectrum:
        """Their events, over a background of one category."""
        family = self.test.family
        counts = self.test.spectrum.counts.reshape(len(family.shares), -1)[: self.categories]
        model = replace(family, shares=np.ones(1)).background(self.data)
        return Spectrum(family.bins, counts.sum(axis=0), model)

    def _shape(self, bins: Array, x: Array) -> Array:
        """Take the fit's parameters: events, mass, and the pulls of width, tail and wings."""
        width = self.test.width * np.exp(EXCESS.width_prior * x[2])
        tail, wings = FIT.tail_share + EXCESS.tail_prior * x[3], WING_PRIOR * x[4]
        return self.test.family.resolution.resonance(bins, x[1], width, tail, wings)

    def _minimise(self, spectrum: Spectrum) -> Minimum:
        mass, width = self.test.mass, self.test.width

        def predict(x: Array) -> Prediction:
            shape = self._shape(spectrum.bins, x)
            # The wings' prior has long tails, as most peaks have none and some are all wings.
            penalty = x[2] ** 2 + x[3] ** 2 + 2 * np.log1p(x[4] ** 2 / 2)
            return Prediction(x[0] * shape / (shape.sum() + 1e-30), float(penalty))

        shape = self._shape(spectrum.bins, np.array([1, mass, 0, 0, 0]))
        start = spectrum.fit(Term("signal", shape[None] / shape.sum()))
        size, reach = estimate_signal_size(spectrum, shape / shape.sum()), EXCESS.window * width
        parameters = [
            size._replace(value=max(start.size[0], size.step)),
            Parameter(mass, 0.3 * width * mass, mass * np.exp(-reach), mass * np.exp(reach)),
            Parameter(0, 1, -8, 5),
            Parameter(0, 1, -FIT.tail_share / EXCESS.tail_prior, 5),
            Parameter(0.5, 0.5, 0, 1 / WING_PRIOR),
        ]
        return fit_minuit(spectrum, predict, parameters, start.theta[0])

    @cached_property
    def _best_fit(self) -> tuple[Minimum | None, Spectrum]:
        """Try simpler functions too. The test's may only have made up for a wrong peak shape."""
        size, found = len(self.spectrum.model.precision), []
        subject = f"the peak near {self.test.mass:.4g} GeV"
        simpler = [own for own in self.test.others if len(own.model.precision) < size]
        for spectrum in [self.spectrum, *(simpler if self.test.z > SCAN.discovery else [])]:
            with tolerate_invalid_fit(subject):
                found.append((self._minimise(spectrum), spectrum))
        if not found:
            report_failed_fit(subject, "it has no measured mass and size")
        return min(found, key=lambda fit: fit[0].value) if found else (None, self.spectrum)

    @property
    def minimum(self) -> Minimum | None:
        """The fit of the number of events, the peak and its shape, unless it is invalid."""
        return self._best_fit[0]

    @property
    def fitted_spectrum(self) -> Spectrum:
        """The spectrum with the function of that fit."""
        return self._best_fit[1]

    @cached_property
    def curves(self) -> Curves:
        """That fit, or else one of the tested shape."""
        fit, spectrum = self._best_fit
        if fit:
            goodness = spectrum.goodness(fit.signal + fit.background, more=4)
            return Curves(fit.signal, fit.background, fit.background_error, goodness)
        resolution, test = self.test.family.resolution, self.test
        return fit_curves(
            self.spectrum, resolution.resonance(test.family.bins, test.mass, test.width)
        )

    def tagged(self, events: Events) -> Array:
        """Find the events of the joined categories, within the range of the fit."""
        rows, category = self.test.family.selection.select(events)
        inside = self.test.family.bins_of(events, rows) >= 0
        return rows[inside & (category[self.test.tag] < self.categories)]

    @cached_property
    def members(self) -> pd.DataFrame:
        """Each tagged event's position, category, chance of being signal, and sWeight.

        In a sum of sWeights the background cancels (Pivk and Le Diberder, physics/0402083).
        """
        family, rows, result = self.test.family, self.tagged(self.data), self.curves
        passing = family.selection.select(self.data)
        category = passing.category[self.test.tag][np.searchsorted(passing.rows, rows)]
        at = family.bins_of(self.data, rows)
        total = result.signal + result.background
        shapes = np.array(
            [
                divide_or_zero(x / max(x.sum(), 1e-30), total)
                for x in (result.signal, result.background)
            ]
        )
        weights = np.linalg.pinv((shapes * total) @ shapes.T)[0] @ shapes
        s, b = self._by_category[:, category, at]
        columns = {"position": rows, "category": category, "s_weight": weights[at]}
        return pd.DataFrame(columns | {"signal_chance": s / (s + b)})

    @cached_property
    def near_peak(self) -> slice:
        """All events at that mass."""
        reach = EXCESS.window * self.test.family.resolution.unit
        return self.data.between(*self.test.mass * np.exp([-reach, reach]))

    def features(self, rows: Array | slice) -> pd.DataFrame:
        """Name some events' features, with the jets in order of mass."""
        x, names = self.data.features[rows], list(self.data.names)
        if self.data.per_jet:
            half = len(names) // 2
            x = np.where(x[:, :1] > x[:, half : half + 1], np.roll(x, half, axis=1), x)
            names = [f"{jet} jet's {n[5:]}" for jet in ("lighter", "heavier") for n in names[:half]]
        return pd.DataFrame(x, columns=names)

    def jet_masses(self, rows: Array | slice) -> Array:
        """Return the lighter and the heavier jet's mass, as `(2, events)`."""
        if self.data.jet_masses is None:
            return np.empty((2, 0))
        return np.sort(self.data.jet_masses[rows], axis=1).T

    def discriminating_features(self) -> pd.Series[float]:
        """Give the features in which it differs most from all events at that mass, in sigmas."""
        everything, own = (
            self.features(self.near_peak),
            self.features(self.members.position.to_numpy()),
        )
        weights, shifts = self.members.s_weight.to_numpy(), {}
        for name in own:
            ordered = np.sort(everything[name])
            rank = sum(np.searchsorted(ordered, own[name], side) for side in ("left", "right")) / 2
            score = ndtri((rank + 0.5) / (len(ordered) + 1))
            mean = score @ weights / max(weights.sum(), 1e-9)
            error = np.linalg.norm((score - mean) * weights) / max(weights.sum(), 1e-9)
            if abs(mean) > max(EXCESS.least_shift, 2 * error):
                shifts[name] = mean
        found = pd.Series(shifts, dtype=float)
        return found[found.abs().nlargest(EXCESS.most_features).index]

    def _jet_mass_peaks(self, seed: int) -> dict[str, float]:
        rng, weights = np.random.default_rng(seed), self.members.s_weight.to_numpy()
        found, both = {}, self.jet_masses(self.members.position.to_numpy())
        for name, masses in zip(("light", "heavy"), both, strict=True):
            if len(masses) and np.isfinite(masses).all():
                found[f"{name}_mass_gev"], found[f"{name}_mass_gev_error"] = estimate_mode(
                    masses, weights, rng
                )
        return found

    def measured(self, variable: str, seed: int) -> dict[str, Any]:
        """Give the masses and the number of events, with their statistical errors."""
        found: dict[str, Any] = {"features": ""}
        if fit := self.minimum:
            grid = fit.parameters[1] * np.exp(self.test.width * np.linspace(-4, 2, 1201))
            density = self._shape(np.c_[grid[:-1], grid[1:]], fit.parameters) / np.diff(grid)
            found[f"{variable}_gev"] = grid[density.argmax() :][:2].mean()
            found[f"{variable}_gev_error"] = fit.errors[1]
            found |= {"events": fit.parameters[0], "events_error": fit.errors[0]}
        if self.data.names:
            shifts = self.discriminating_features().items()
            found["features"] = ", ".join(f"{k} ({'high' if z > 0 else 'low'})" for k, z in shifts)
        return found | ({} if self.data.jet_masses is None else self._jet_mass_peaks(seed))
