"""The bias test: does the fit find the signal that is there, if its background has the wrong form?

Truths from other families of functions are fitted to a spectrum. The search's own fit is then run
on their exact means, which gives the spurious signal, and on toys with injected signal.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.inputs.binning import restore_peak_bins
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.scan.state import initialise_scan
from lhc_anomaly.analyses.search.settings import REVIEW
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.stats.background import Background
from lhc_anomaly.stats.bump_hunt.rivals import STEPS
from lhc_anomaly.stats.bump_hunt.scan import NotTested
from lhc_anomaly.stats.fit.newton import TINY, Fits, Term, fit_newton
from lhc_anomaly.stats.settings import FIT
from lhc_anomaly.stats.shapes import Resolution
from lhc_anomaly.stats.spectrum import Spectrum

# ln(truth) is a polynomial in this power of the mass, and may have ln m as one more term.
TRUTHS = {"UA2": (1, True), "cube root": (1 / 3, False), "inverse": (-1, False)}
DEGREES = range(1, 7)
COLUMNS = [
    *("truth", "truth_fit_p", "centre_gev", "error", "injected_sigmas", "injected", "toys"),
    *("fitted", "mean_pull", "mean_pull_error", "pull_width"),
]


class Subject(NamedTuple):
    """The spectrum whose fit is tested."""

    name: str
    spectra: Sequence[Spectrum]  # with each background that the search may choose
    template: Array  # that a truth multiplies
    smooth: Array  # marks the bins outside any peak
    steps: Sequence[float]
    masses: Array
    resolution: Resolution


def _select_subject(data: Events, method: SearchConfig) -> Subject:
    """Take all events, or those of a saved tag with its categories joined."""
    found = initialise_scan(replace(data, names=()), replace(method, tag=None))
    masses, fit_range = found.hunt.masses, restore_peak_bins(found.hunt.fit_range)
    if method.tag and (family := method.tag.family):
        counts = family.counts(data)[method.tag.index].reshape(len(family.shares), -1).sum(axis=0)
        model = replace(family, shares=np.ones(1)).background(data)
        spectra, smooth = [Spectrum(family.bins, counts, model)], np.ones(len(counts), bool)
        masses = masses[(masses > family.bins[0, 1]) & (masses < family.bins[-1, 0])]
        return Subject(
            method.tag.name, spectra, model.template, smooth, (), masses, family.resolution
        )
    if not fit_range.spectra:
        raise NotTested("range")
    steps = [own.mass for own in fit_range.structures if own.kind in STEPS]
    widths, smooth = np.diff(fit_range.best.bins)[:, 0], found.hunt.fit_range.used[fit_range.used]
    resolution = found.scope.resolution
    return Subject("all events", fit_range.spectra, widths, smooth, steps, masses, resolution)


def _fit_truth(subject: Subject, power: float, has_logarithm: bool) -> tuple[Array, Spectrum]:
    """Fit the degree that Akaike's criterion picks. Returns the means in all bins, and the fit."""
    bins, counts, used = subject.spectra[0].bins, subject.spectra[0].counts, subject.smooth
    mass, fits = bins.mean(axis=1), []
    x, above = mass**power, [np.log(mass / place) for place in subject.steps]
    more = [
        *[np.log(mass)] * has_logarithm,
        *(u > 0 for u in above),
        *(u.clip(min=0) for u in above),
    ]
    for degree in DEGREES:
        terms = np.polynomial.legendre.legvander(2 * (x - x.min()) / np.ptp(x) - 1, degree)
        terms, error = np.column_stack([terms, *more]), np.sqrt(counts * used)
        logs = np.log((counts + 0.1) / (subject.template + TINY))
        start = np.linalg.lstsq(terms * error[:, None], logs * error)[0]
        template = subject.template * np.exp((terms @ start).clip(max=50))
        model = Background(template[used], terms[used], np.zeros(len(start)))
        fits.append((Spectrum(bins[used], counts[used], model), template, terms))
    best, template, terms = min(fits, key=lambda own: own[0].null_value)
    return template * np.exp(terms @ best.null.theta[0]), best


def _fit_signed_size(counts: Array, model: Background, shape: Array) -> Fits:
    """Fit a size of either sign, since a pull needs the deficits too."""
    start = fit_newton(counts, model).theta
    with np.errstate(invalid="ignore"):  # a step may make a mean negative, and is then shortened
        fits = fit_newton(counts, model, Term("signal", shape[None]), start)
        if len(rows := np.flatnonzero(fits.size <= 0)):
            deficits = fit_newton(counts[rows], model, Term("signal", -shape[None]), start[rows])
            for column, own in zip(fits, deficits._replace(size=-deficits.size), strict=True):
                column[rows] = own
    return fits


def _compute_size_errors(fits: Fits, model: Background, shape: Array) -> Array:
    # A deficit that empties a bin of the tail would otherwise seem to be known exactly.
    variance = np.maximum(fits.expected, fits.background / 4) + 1e-3 * shape + TINY
    overlap = (shape * fits.background / variance) @ model.design
    absorbed = np.linalg.solve(model.hessian(fits.background**2 / variance), overlap[..., None])
    information = (shape**2 / variance).sum(axis=1) - (overlap * absorbed[..., 0]).sum(axis=1)
    return information.clip(min=TINY) ** -0.5


def fit_signal_sizes(
    counts: Array, models: Sequence[Background], shape: Array, injected: float
) -> tuple[Array, Array, Array]:
    """Give each row's fitted size, its error and its pull, with the choice of function profiled.

    The pull is the signed root of -2 ln L at the injected size, on the envelope of the functions.
    """
    fits = [_fit_signed_size(counts, model, shape) for model in models]
    pairs = list(zip(fits, models, strict=True))
    values = np.array([np.where(f.converged, f.value + m.order_penalty, np.inf) for f, m in pairs])
    sizes, errors = (
        np.array([f.size for f in fits]),
        np.array([_compute_size_errors(*own, shape) for own in pairs]),
    )
    valid = np.isfinite(values).any(axis=0)
    values, sizes, errors = values[:, valid], sizes[:, valid], errors[:, valid]
    best, rise = (values.argmin(axis=0), np.arange(valid.sum())), values - values.min(axis=0)
    pulls = np.sqrt((rise + ((sizes - injected) / errors) ** 2).min(axis=0))
    return sizes[best], errors[best], np.sign(sizes[best] - injected) * pulls


def _run_injections(
    subject: Subject, mean: Array, toys: int, seed: int
) -> Iterator[dict[str, Any]]:
    bins, unit = subject.spectra[0].bins, subject.resolution.unit
    models, shapes = [own.model for own in subject.spectra], []
    for mass in subject.masses:
        shape = subject.resolution.resonance(bins, mass, unit)
        if mean @ shape >= REVIEW.fewest_under_peak * shape.max():
            shapes.append((mass, shape / shape.sum()))
    for at, (mass, shape) in enumerate(shapes):
        size, error, _ = fit_signal_sizes(mean[None], models, shape, 0)
        if not len(size):
            continue
        row = {"centre_gev": mass, "error": error[0], "injected_sigmas": 0.0, "injected": 0.0}
        yield row | {"toys": 0, "fitted": size[0], "mean_pull": size[0] / error[0]}
        has_toys = at % REVIEW.mass_stride == min(REVIEW.mass_stride, len(shapes)) // 2
        for sigmas in REVIEW.injected_sigmas if has_toys else ():
            rng, injected = np.random.default_rng(derive_seed(seed, at, sigmas)), sigmas * error[0]
            counts = rng.poisson(mean + injected * shape, (toys, len(mean))).astype(float)
            sizes, _, pulls = fit_signal_sizes(counts, models, shape, injected)
            if len(sizes) > 1:
                yield row | {
                    "injected_sigmas": sigmas,
                    "injected": injected,
                    "toys": len(sizes),
                    "fitted": sizes.mean(),
                    "mean_pull": pulls.mean(),
                    "mean_pull_error": pulls.std(ddof=1) / np.sqrt(len(pulls)),
                    "pull_width": pulls.std(ddof=1),
                }


def run_bias_test(
    data: Events, method: SearchConfig, toys: int
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Give a row for each truth, mass and injection. A row without toys is a spurious signal."""
    rows, unfit = [], []
    with threadpool_limits(1):
        try:
            subject = _select_subject(data, method)
        except NotTested:
            return pd.DataFrame(columns=COLUMNS), {"tag": "all events", "unfit_truths": []}
        truths = {name: _fit_truth(subject, *form) for name, form in TRUTHS.items()}
        worst = min(own.null_value for _, own in truths.values()) + REVIEW.worst_truth
        for name, (mean, own) in truths.items():
            if (p := own.goodness().p) > FIT.least_fit_p and own.null_value < worst:
                tests = _run_injections(subject, mean, toys, derive_seed(method.seed, "bias", name))
                rows += [{"truth": name, "truth_fit_p": p} | test for test in tests]
            else:
                unfit.append(name)
    return pd.DataFrame(rows, columns=COLUMNS), {"tag": subject.name, "unfit_truths": unfit}
