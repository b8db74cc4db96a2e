"""The bump hunt in one histogram: its range, its structures, and a test at each mass."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.bump_hunt.fit_range import (
    FitRange,
    Structure,
    falls_like_a_peak,
    find_first_maximum,
    find_structures,
)
from lhc_anomaly.stats.bump_hunt.rivals import PEAK, compare_hypotheses
from lhc_anomaly.stats.bump_hunt.screening import screen_spectra
from lhc_anomaly.stats.fit.failed_fits import report_lost_test
from lhc_anomaly.stats.fit.newton import Term
from lhc_anomaly.stats.settings import FIT, RIVALS
from lhc_anomaly.stats.shapes import Resolution, compute_log_centres
from lhc_anomaly.stats.spectrum import Spectrum

CORE = 2.0  # in widths of a peak
PAST_MAXIMUM = 1.0  # in widths of a resonance
FOOT = 0.2  # in ln(mass): even the Z boson has fallen to its background this far away
DIED_OUT = 0.1  # of the maximum, at the end of a spectrum


class NotTested(Exception):
    """The events allow no search. `facts` has the `cause`, and the numbers that go with it."""

    def __init__(self, cause: str, **facts: Any) -> None:
        super().__init__(cause)
        self.facts = {"cause": cause, **facts}


class FitStart(NamedTuple):
    """Where a spectrum's own shape lets a fit begin."""

    bin: int
    maximum: float | None = None  # that a turn-on makes, if the start is past one
    peak: float | None = None  # a first maximum that falls like a peak


def find_fit_start(bins: Array, counts: Array, resolution: Resolution) -> FitStart:
    """Skip the rise of a spectrum that turns on and then dies out. Others start at once."""
    density, u = counts / np.diff(np.log(bins))[:, 0], compute_log_centres(bins)
    top = find_first_maximum(bins, counts)
    if not top or np.median(density[-3:]) > DIED_OUT * density[top]:
        return FitStart(0)
    if falls_like_a_peak(bins, counts, top, resolution):
        foot = np.interp(u[top] + max(3 * resolution.widths[-1], FOOT), u, density)
        return FitStart(int(np.argmax(density >= foot / 2)), peak=float(np.exp(u[top])))
    past = int(np.searchsorted(u, u[top] + PAST_MAXIMUM * resolution.unit))
    return FitStart(past, maximum=float(np.exp(u[top])))


class MassPointResult(NamedTuple):
    """The test of one signal shape."""

    mass: float
    width: float
    z: float
    spectrum: Spectrum  # with the function that fits best beside the signal
    others: list[Spectrum]  # with all that were tried
    described: bool = True
    rival: str = ""  # that limits Z


def _profile_functions(
    spectra: list[Spectrum], resolution: Resolution, masses: Array
) -> list[MassPointResult]:
    """Test each shape, with the best function for either hypothesis.

    This is discrete profiling (Dauncey et al., arXiv:1408.6865). A deficit gets its screened Z.
    """
    if not len(masses):
        return []
    best = min(spectra, key=lambda spectrum: spectrum.null_value)
    forms = [(mass, width) for mass in masses for width in resolution.widths]
    shapes = resolution.resonance(best.bins, *np.transpose(forms))
    z = screen_spectra(best.counts[None], best.model, shapes).z[0]
    chosen, rows = np.full(len(z), spectra.index(best)), np.flatnonzero(z > 0)
    if len(rows):
        fits = [spectrum.fit(Term("signal", shapes[rows])) for spectrum in spectra]
        values = np.array([np.where(own.converged, own.value, np.inf) for own in fits])
        for row in rows[np.isinf(values).all(axis=0)]:
            report_lost_test(forms[row][0], z[row])
        z[rows] = np.sqrt((best.null_value - values.min(axis=0)).clip(min=0))
        chosen[rows] = values.argmin(axis=0)
    return [
        MassPointResult(*form, z[k], spectra[chosen[k]], spectra) for k, form in enumerate(forms)
    ]


def _fit_points_in_peak(current: FitRange, peak: Structure, masses: Array) -> list[MassPointResult]:
    """Test the masses within a peak, with its bins back in the fit, against its rivals."""
    current = current.keeping(peak)
    resolution = current.resolution
    fits = compare_hypotheses(current.spectra, resolution, resolution.grid(peak.low, peak.high))
    # Beside the peak, a signal and a flexible function could mimic it, so there it is background.
    reach = CORE * max(fits.peak.width, resolution.unit)
    is_core = abs(np.log(masses / fits.peak.mass)) < reach
    model = fits.peak.spectrum.model._replace(template=fits.peak.expected)
    with_peak = replace(fits.peak.spectrum, model=model.with_nuisance(fits.peak.change))
    beside = _profile_functions([with_peak], resolution, masses[~is_core])
    trials = _profile_functions(current.spectra, resolution, masses[is_core])
    most = max(fits.most_z, np.sqrt(RIVALS.peak_gain))
    scale = min(1, most / max([1, *(trial.z for trial in trials)]))
    rival = fits.rival.kind if scale < 1 else ""
    return [
        trial._replace(z=scale * trial.z, described=fits.peak_describes, rival=rival)
        for trial in trials
    ] + [trial._replace(z=min(trial.z, np.sqrt(RIVALS.peak_gain))) for trial in beside]


class BumpHuntResult(NamedTuple):
    """All that a histogram shows."""

    start: FitStart
    fit_range: FitRange
    trials: list[MassPointResult]  # by mass, and then by width
    untested_peaks: list[float]

    @property
    def masses(self) -> Array:
        return np.unique([trial.mass for trial in self.trials])

    @property
    def fit_p(self) -> float:
        """The goodness of the background's fit, outside all structures."""
        return self.fit_range.best.goodness().p if self.fit_range.spectra else 1.0


def fit_mass_points(current: FitRange, masses: Array) -> list[MassPointResult]:
    """Test those of the masses that a range allows."""
    masses, trials = masses[current.testable(masses)], []
    for peak in (own for own in current.structures if own.kind == PEAK):
        inside = (masses >= peak.low) & (masses <= peak.high)
        if inside.any() and current.keeping(peak).spectra:
            trials += _fit_points_in_peak(current, peak, masses[inside])
        masses = masses[~inside]
    if current.spectra:
        trials += _profile_functions(current.spectra, current.resolution, masses)
    return sorted(trials, key=lambda trial: (trial.mass, trial.width))


def _list_untested_peaks(start: FitStart, current: FitRange) -> list[float]:
    unit = current.resolution.unit
    peaks = [
        own.mass
        for own in current.structures
        if own.kind == PEAK and own.gain > RIVALS.large_peak_gain
    ]
    if start.peak and not any(abs(np.log(start.peak / mass)) < 2 * unit for mass in peaks):
        return [start.peak, *_list_untested_peaks(FitStart(0), current)]
    return [m for m in peaks if not current.testable(m * np.exp([-unit / 2, 0, unit / 2])).any()]


def run_bump_hunt(
    bins: Array,
    counts: Array,
    resolution: Resolution,
    energy: float,
    masses: Array | None = None,
    from_first_bin: bool = False,
    try_whole_range: bool = False,
) -> BumpHuntResult:
    """Look for a resonance over a smooth background.

    Args:
        bins: The low and high edge of each bin.
        counts: The events in each.
        resolution: The widths to look for.
        energy: The collision energy, for the dijet function.
        masses: Those to test. By default all that the spectrum allows.
        from_first_bin: Do not skip a rise at the low end.
        try_whole_range: Skip it only if no smooth function follows it.

    Raises:
        NotTested: If there are too few events or bins.
    """
    start = FitStart(0) if from_first_bin else find_fit_start(bins, counts, resolution)
    found = None
    if try_whole_range and start.maximum:
        whole = find_structures(FitRange(bins, counts, resolution, energy))
        peaks = [own for own in whole.structures if own.kind == PEAK]
        clear = all(not own.low < start.maximum < own.high for own in peaks)
        is_smooth = clear and len(peaks) == len(whole.structures) and whole.spectra
        if is_smooth and whole.best.goodness().p > FIT.least_fit_p:
            start, found = FitStart(0), whole
    bins, counts = bins[start.bin :], counts[start.bin :]
    if counts.sum() < FIT.fewest_events or np.count_nonzero(counts) < FIT.fewest_bins:
        span = bins[[0, -1], [0, 1]].tolist() if len(bins) else None
        raise NotTested("range", span=span, events=int(counts.sum()))
    found = found or find_structures(FitRange(bins, counts, resolution, energy))
    if masses is None:
        masses = resolution.grid(bins[0, 0], bins[-1, 1])
    return BumpHuntResult(
        start, found, fit_mass_points(found, masses), _list_untested_peaks(start, found)
    )
