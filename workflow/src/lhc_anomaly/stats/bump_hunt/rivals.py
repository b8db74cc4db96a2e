"""What else could look like a resonance: a trigger's turn-on, a step in efficiency, or a dip.

Each is fitted on a grid of places and widths. An excess counts only as far as it beats them all.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr

from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.background import MAX_PARAMETERS
from lhc_anomaly.stats.fit.failed_fits import report_failed_fit, tolerate_invalid_fit
from lhc_anomaly.stats.fit.minuit import Parameter, Prediction, fit_minuit
from lhc_anomaly.stats.fit.newton import Term
from lhc_anomaly.stats.settings import FIT, RIVALS
from lhc_anomaly.stats.shapes import Resolution, compute_log_centres
from lhc_anomaly.stats.spectrum import GoodnessOfFit, Spectrum

PEAK, TURN_ON, STEP_UP, STEP_DOWN, DIP = "peak", "turn-on", "step up", "step down", "dip"
RISES, STEPS = (TURN_ON, STEP_UP), (STEP_UP, STEP_DOWN)
MAX_STAGES = 4
WHOLE = np.ones(1)  # the shares of a spectrum with one category
MAX_POSITIONS = 160


class Explanation(NamedTuple):
    """The best fit of one kind."""

    kind: str
    value: float  # -2 ln L, with all penalties
    mass: float
    width: float
    change: Array  # that it makes to ln(expected counts) in each bin
    expected: Array
    spectrum: Spectrum

    @property
    def goodness(self) -> GoodnessOfFit:
        return self.spectrum.goodness(self.expected, more=3)


def _distortions(bins: Array, places: Array, unit: float) -> Iterator[tuple[str, float, Array]]:
    """Yield a kind, a width, and ln(efficiency) up to a factor, as `(places, bins)`."""
    distance = compute_log_centres(bins) - places[:, None]
    for width in unit * np.array([0.05, 0.5, 1, 2, 4]):
        z = distance / width
        onset = -np.expm1(-z.clip(min=0))  # sudden, then slow: a threshold on another variable
        for rise in (ndtr(z), onset, onset**2):
            yield STEP_UP, width, rise
            yield STEP_DOWN, width, -rise
    for width in unit * np.array([1, 2, 4]):
        yield TURN_ON, width, log_ndtr(distance / width)
    for power in (1, 2, 3):
        yield TURN_ON, unit, -((-distance).clip(min=0) ** power)
    for width in unit * np.array([0.3, 0.7, 1.2, 2, 3]):
        yield DIP, width, -np.exp(-((distance / width) ** 2) / 2)
        yield DIP, width, -1.0 * (abs(distance) < width)


def _best_rivals(
    spectra: Sequence[Spectrum],
    resolution: Resolution,
    strengths: Array | None,
    kinds: Sequence[str],
) -> list[Explanation]:
    """Fit each kind of distortion on top of each function, and keep the best of each kind."""
    bins = spectra[0].bins
    places = np.log(np.unique(np.r_[bins.ravel(), np.sqrt(bins.prod(axis=1))])[1:-1])
    places = places[:: 1 + len(places) // MAX_POSITIONS]
    unit = max(resolution.unit, np.median(np.diff(np.log(bins))))
    above = (compute_log_centres(bins) > places[:, None]) @ spectra[0].counts.reshape(
        -1, len(bins)
    ).sum(0)
    widest = max(unit, RIVALS.widest_share * np.log(bins[-1, 1] / bins[0, 0]))
    grid, best = [entry for entry in _distortions(bins, places, unit) if entry[1] <= widest], []
    for kind in kinds:
        forms = np.array([(np.exp(u), w) for own, w, _ in grid if own == kind for u in places])
        shapes = np.concatenate([rows for own, _, rows in grid if own == kind])
        shapes /= np.ptp(shapes, axis=1, keepdims=True) + 1e-30
        if kind == TURN_ON:
            shapes *= np.resize(above > RIVALS.least_plateau * above[0], len(shapes))[:, None]
        term = Term("factor", shapes)
        if strengths is not None:
            term = Term("factor", np.kron(strengths, shapes), RIVALS.efficiency_step**-2)
        found = []
        for spectrum in spectra:
            row, fit = spectrum.best_fit(term)
            (mass, width), change = forms[row % len(forms)], fit.size * term.shapes[row]
            beyond = max(fit.size - np.log(RIVALS.usual_prescale), 0) if kind in STEPS else 0
            value = float(fit.value + (beyond / RIVALS.efficiency_step) ** 2)
            found.append(Explanation(kind, value, mass, width, change, fit.expected, spectrum))
        best.append(min(found, key=lambda rival: rival.value))
    return best


def _free_peak(start: Explanation, resolution: Resolution, shares: Array) -> Explanation:
    """Fit a resonance's mass, width, tail and wings, and its size in each category."""

    def predict(x: Array) -> Prediction:
        return Prediction(np.kron(x[4:], resolution.resonance(spectrum.bins, *x[:4])))

    spectrum, mass, width = start.spectrum, start.mass, start.width
    shape = resolution.resonance(spectrum.bins, mass, width)
    first = spectrum.fit(Term("signal", np.kron(shares, shape)[None]))
    widest = max(1.5 * resolution.widths[-1], 3 * resolution.unit)
    sizes = first.size[0] * shares + 1
    parameters = [
        Parameter(mass, 0.1 * width * mass, mass * np.exp(-2 * width), mass * np.exp(2 * width)),
        Parameter(width, 0.1 * width, 0.2 * resolution.unit, widest),
        Parameter(FIT.tail_share, 0.1, 0, 0.8),
        Parameter(0.1, 0.1, 0, 1),
        *(Parameter(size, np.sqrt(size) + 0.02 * size, 0) for size in sizes),
    ]
    found = fit_minuit(spectrum, predict, parameters, first.theta[0])
    value = found.value + FIT.parameter_penalty * (len(parameters) - 3)
    expected = found.signal + found.background
    change = np.log((expected + 1e-12) / (found.background + 1e-12))
    mass, width = found.parameters[:2]
    return Explanation(PEAK, value, mass, width, change, expected, spectrum)


def _fixed_peak(
    spectrum: Spectrum, resolution: Resolution, forms: Array, shares: Array
) -> Explanation:
    """Fit the best of some pairs of mass and width."""
    shapes = np.kron(shares, resolution.resonance(spectrum.bins, *forms.T))
    seen = shapes.sum(axis=1) > 0.1 * shapes.sum(axis=1).max()
    row, fit = spectrum.best_fit(Term("signal", shapes[seen]))
    change = np.log((fit.expected + 1e-12) / (fit.background + 1e-12))
    mass, width = forms[seen][row]
    return Explanation(PEAK, float(fit.value), mass, width, change, fit.expected, spectrum)


def _best_peak(
    spectra: Sequence[Spectrum], resolution: Resolution, masses: Array, shares: Array
) -> Explanation:
    """Fit a resonance at each mass with the tested shapes, and a large one with a free shape."""
    forms = np.array(list(product(masses, resolution.widths)))
    found = [_fixed_peak(spectrum, resolution, forms, shares) for spectrum in spectra]
    best = min(found, key=lambda peak: peak.value)
    if min(spectrum.null_value for spectrum in spectra) - best.value < RIVALS.large_peak_gain:
        return best
    # A flexible function makes up for a wrong shape, so a stiff one with a narrow peak gets a turn.
    stiff = min(found, key=lambda peak: (abs(len(peak.spectrum.model.precision) - 3), peak.value))
    narrow = np.array([(mass, resolution.unit / 2) for mass in masses])
    for start in (best, _fixed_peak(stiff.spectrum, resolution, narrow, shares)):
        with tolerate_invalid_fit(f"a free shape near {start.mass:.4g} GeV"):
            found.append(_free_peak(start, resolution, shares))
    if len(found) == len(spectra):
        subject = f"a free shape near {best.mass:.4g} GeV"
        report_failed_fit(subject, "only the tested shapes were compared with steps and dips there")
    return min(found, key=lambda peak: peak.value)


class HypothesisComparison(NamedTuple):
    """A resonance and its rivals in one spectrum."""

    null_value: float
    peak: Explanation
    rivals: list[Explanation]

    @property
    def rival(self) -> Explanation:
        return min(self.rivals, key=lambda rival: rival.value)

    @property
    def lead(self) -> float:
        """By how much the resonance fits better than any rival, in -2 ln L."""
        return self.rival.value - self.peak.value

    @property
    def most_z(self) -> float:
        """The significance that this lead supports."""
        gain = self.null_value - self.peak.value
        if self.lead < np.clip(RIVALS.decisive_share * gain, *RIVALS.decisive_lead):
            beyond = min(self.lead, RIVALS.decisive_lead[0]) - RIVALS.least_lead
            return float(np.sqrt(max(RIVALS.peak_gain + 2 * beyond, 0)))
        if self.peak.goodness.p > FIT.least_fit_p:
            return np.inf
        return float(np.sqrt(self.lead / RIVALS.lead_share))

    @property
    def peak_describes(self) -> bool:
        """Whether the fit is good, or the peak so large that only its exact shape fails."""
        gain, rest = self.null_value - self.peak.value, self.peak.goodness
        explained = gain > RIVALS.least_explained * (gain + rest.chi2 - rest.dof)
        return bool(rest.p > FIT.least_fit_p or explained)


def _for_rivals(spectra: Sequence[Spectrum], chosen: Spectrum) -> list[Spectrum]:
    """Give rivals one parameter more than the peak took. With many more, they mimic any peak."""
    most = len(chosen.model.precision) + 1
    allowed = [spectrum for spectrum in spectra if len(spectrum.model.precision) <= most]
    if most > max(MAX_PARAMETERS, *(len(spectrum.model.precision) for spectrum in allowed)):
        u = compute_log_centres(chosen.bins)
        term = np.polynomial.Legendre.basis(most - 2, u[[0, -1]])(u)
        allowed.append(replace(chosen, model=chosen.model.with_nuisance(term, precision=0)))
    return allowed


def _in_stages(first: Explanation, resolution: Resolution, strengths: Array | None) -> Explanation:
    """Add further rises to one, as several triggers would make."""
    best = first
    for _ in range(MAX_STAGES - 1):
        spectrum, model = best.spectrum, best.spectrum.model
        staged = model._replace(template=best.expected).with_nuisance(best.change)
        further = _best_rivals([replace(spectrum, model=staged)], resolution, strengths, RISES)
        best = min(further, key=lambda rival: rival.value)
    return first._replace(value=best.value + 3 * FIT.parameter_penalty * (MAX_STAGES - 1))


def compare_hypotheses(
    spectra: Sequence[Spectrum],
    resolution: Resolution,
    masses: Array,
    shares: Array = WHOLE,
    strengths: Array | None = None,
) -> HypothesisComparison:
    """Set the best resonance against the best turn-on, steps and dip.

    Args:
        spectra: The same counts with different functions.
        resolution: Sets the widths that are tried.
        masses: Where the resonance may lie.
        shares: Of a signal, in each category.
        strengths: For a tag, rows that say how strongly a distortion acts on each category. A
            tag's distortions have a prior, as its efficiency has.
    """
    peak = _best_peak(spectra, resolution, masses, shares)
    allowed = _for_rivals(spectra, peak.spectrum) if strengths is None else spectra
    rivals = _best_rivals(allowed, resolution, strengths, (TURN_ON, STEP_UP, STEP_DOWN, DIP))
    found = HypothesisComparison(min(spectrum.null_value for spectrum in spectra), peak, rivals)
    if found.lead > 0 and peak.goodness.p < FIT.least_fit_p:  # neither is the whole truth
        rises = [_in_stages(own, resolution, strengths) for own in rivals if own.kind in RISES]
        return found._replace(rivals=rivals + rises)
    return found
