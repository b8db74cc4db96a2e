"""The tag that a limit is set with, and the model of its signal and background."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lhc_anomaly.analyses.search.channels.inclusive import build_inclusive_group
from lhc_anomaly.analyses.search.channels.selections import SelectionGroup, SelectionResult
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.limits.variations import Variations, measure_variation
from lhc_anomaly.analyses.search.scan.spurious import Spurious
from lhc_anomaly.analyses.search.scan.state import Scan
from lhc_anomaly.analyses.search.settings import LIMITS, SCAN
from lhc_anomaly.runtime.arrays import Array, divide_or_zero
from lhc_anomaly.stats.bump_hunt.rivals import PEAK
from lhc_anomaly.stats.fit.newton import Term
from lhc_anomaly.stats.infer.asymptotic import Signal, estimate_expected_limit
from lhc_anomaly.stats.settings import FIT
from lhc_anomaly.stats.spectrum import Spectrum, fit_spectra

SCALES = ("jet_energy_scale", "jet_mass_scale")


def compute_template_leak(family: SelectionGroup, signal: Events, data: Events) -> Array:
    """Give one selected signal event's share of the template, in each bin of a spectrum."""
    if family.function:
        return np.zeros(len(family.bins))
    own, everything = (family.selection.looser(events, family.bins) for events in (signal, data))
    return np.tile(divide_or_zero(own / signal.weight.sum(), everything), len(family.shares))


@dataclass(frozen=True)
class LimitRegion:
    """A tag, and about how many selected signal events it is expected to exclude."""

    events: float
    family: SelectionGroup
    tag: int
    spectra: list[Spectrum]  # the same counts, with each function that fits well
    injected: float = 0  # the signal events that the tag was learned with

    def _counts(self, events: Events, powers: tuple[int, ...]) -> list[Array]:
        rows, categories = self.family.selection.select(events)
        own = SelectionResult(rows, categories[[self.tag]])
        return [self.family.counts(events, own, power)[0] for power in powers]

    def shares(self, signal: Events) -> Array:
        """Give the tag's spectrum for one selected signal event.

        Where negative weights prevail, a bin is left empty and the others make up for it.
        """
        (counts,) = self._counts(signal, (1,))
        if (counts < 0).any():
            positive = counts.clip(min=0)
            counts = positive * max(counts.sum(), 0) / (positive.sum() + 1e-300)
        return counts / signal.weight.sum()

    def fits(self, signal: Events) -> bool:
        """Whether it holds any of the signal, and can be fitted with it."""
        spectrum, shape = self.spectra[0], self.shares(signal)
        if shape.sum() <= 0:
            return False
        expected = spectrum.fit(Term("signal", shape.clip(min=0)[None])).expected[0]
        return spectrum.goodness(expected, more=1).p > FIT.least_fit_p

    def _smoothed_leak(self, signal: Events, data: Events) -> Array:
        """Give what a signal adds to a template beyond its own events, through fitted factors."""
        family, size = self.family, min(self.events, signal.weight.sum())
        if family.function or not family.is_learned:
            return np.zeros(len(family.bins) * len(family.shares))
        scaled = replace(signal, weight=signal.weight * size / signal.weight.sum())
        before, after = (
            divide_or_zero(family.selection.template(own, family.bins), own.histogram(family.bins))
            for own in (data, data.injected(scaled))
        )
        return np.tile(
            divide_or_zero(after - before, before).clip(min=0) / size, len(family.shares)
        )

    def signal(
        self,
        signal: Events,
        data: Events,
        errors: Mapping[str, float],
        variations: Variations | None = None,
    ) -> Signal:
        """Measure it in the tag and in its template, as `SCALES` and then `variations` vary it."""
        smoothed = self._smoothed_leak(signal, data)

        def measured(events: Events) -> Array:
            return np.array(
                [self.shares(events), smoothed + compute_template_leak(self.family, events, data)]
            )

        varied, (counts, leak) = [], measured(signal)
        for energy, mass in np.diag([errors[name] for name in SCALES]):
            varied.append([measured(signal.scaled(1 + k * energy, 1 + k * mass)) for k in (1, -1)])
        for sides in (variations or {}).values():
            varied.append(list(measure_variation(sides, measured, signal)))
        total, squares = (own.sum() for own in self._counts(signal, (1, 2)))
        simulated = np.sqrt(squares / total) / np.sqrt(counts.sum() * signal.weight.sum())
        rate = np.linalg.norm([errors["luminosity"], errors["efficiency"], simulated])
        return Signal(counts, leak, np.array(varied), float(rate))

    def calibrated(self, shape: Array, data: Events, sample: Events) -> Self:
        """Add a peak or a dip of the calibration sample to the background, with its error."""
        shapes = shape[None] / shape.sum()
        spurious = Spurious.of(self.family, self.family.counts(data), sample, shapes).at(
            self.tag, 0
        )
        if abs(spurious.z) <= SCAN.spurious_z:
            return self
        spectra = []
        for spectrum in self.spectra:
            error = np.sqrt(spurious.ratio) * spectrum.error_of(shapes[0]) * shapes[0]
            relative = divide_or_zero(error, spectrum.expected)
            factor = (1 + spurious.z * relative).clip(min=0.1)
            model = spectrum.model._replace(template=spectrum.model.template * factor)
            spectra.append(replace(spectrum, model=model.with_nuisance(relative / factor)))
        return replace(self, spectra=spectra)


def generate_tag_regions(
    families: list[SelectionGroup], data: Events, signal: Events
) -> Iterator[LimitRegion]:
    """Yield the tags that keep at least half as much signal as their family's best."""
    for family in families:
        shares = family.counts(signal).clip(min=0) / signal.weight.sum()
        if (efficiency := shares.sum(axis=1)).any():
            counts, model = family.counts(data), family.background(data)
            leak = compute_template_leak(family, signal, data)
            least = 0 if family.is_sparse else efficiency.max() / 2
            tags = np.flatnonzero((efficiency >= least) & (efficiency > 0))
            for tag, spectrum in zip(
                tags, fit_spectra(family.bins, counts[tags], model), strict=True
            ):
                yield LimitRegion(
                    estimate_expected_limit(spectrum, shares[tag], leak),
                    family,
                    int(tag),
                    [spectrum],
                )


def build_inclusive_region(scan: Scan, signal: Events) -> LimitRegion | None:
    """Take all events, with every function that fits about as well as the best one does.

    The limit is then the envelope of theirs (Dauncey et al., arXiv:1408.6865).
    """
    masses, fit_range = scan.hunt.masses, scan.hunt.fit_range
    if not len(masses):
        return None
    for peak in (own for own in fit_range.structures if own.kind == PEAK):
        if peak.low <= masses[-1] and peak.high >= masses[0]:
            fit_range = fit_range.keeping(peak)
    family = build_inclusive_group(fit_range.best, masses, scan.scope.resolution)
    shape = family.counts(signal)[0].clip(min=0) / signal.weight.sum()
    values = [spectrum.fit(Term("signal", shape[None])).value[0] for spectrum in fit_range.spectra]
    order = [k for k in np.argsort(values) if values[k] < min(values) + LIMITS.envelope]
    spectra = [fit_range.spectra[k] for k in order]
    return LimitRegion(estimate_expected_limit(spectra[0], shape, 0 * shape), family, 0, spectra)
