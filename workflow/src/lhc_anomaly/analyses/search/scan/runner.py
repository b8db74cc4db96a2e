"""One search: every channel's tags, fitted at every mass."""

from functools import cache, partial
from itertools import groupby

import numpy as np
from threadpoolctl import threadpool_limits

from lhc_anomaly.analyses.search.channels.inclusive import build_inclusive_group
from lhc_anomaly.analyses.search.channels.registry import INCLUSIVE
from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.scan.confirmation import confirm_saved_tag
from lhc_anomaly.analyses.search.scan.fits import HypothesisTest
from lhc_anomaly.analyses.search.scan.screening import scan_tags
from lhc_anomaly.analyses.search.scan.spurious import Spurious
from lhc_anomaly.analyses.search.scan.state import Scan, initialise_scan
from lhc_anomaly.analyses.search.settings import SCAN
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.stats.spectrum import Spectrum


def _measure_spurious_signals(
    found: Scan, sample: Events | None, spectrum: Spectrum
) -> dict[tuple[float, float], Spurious]:
    """Give that of each mass and width that is tested in one of the hunt's spectra."""
    tested = [(own.mass, own.width) for own in found.hunt.trials if own.spectrum is spectrum]
    if not sample:
        return dict.fromkeys(tested, Spurious.none())
    family = build_inclusive_group(spectrum, found.hunt.masses, found.scope.resolution)
    shapes = np.array([family.shape(*each) for each in tested])
    seen = Spurious.of(family, spectrum.counts[None], sample, shapes)
    return {each: seen.at(0, at) for at, each in enumerate(tested)}


def _add_inclusive_tests(found: Scan, calibration_sample: Events | None) -> None:
    """Take the bump hunt's tests. Given the total, a tag's share is independent of them."""
    scope, method, resolution = found.scope, found.scope.method, found.scope.resolution
    rng = np.random.default_rng(derive_seed(method.seed, "inclusive toys"))
    toys = method.toys * (1 if found.families else SCAN.cheap_toys)
    noise = rng.standard_normal((len(scope.all_bins), toys), np.float32)
    log_weights = np.log(resolution.weights)
    spurious_of = cache(partial(_measure_spurious_signals, found, calibration_sample))
    for mass, trials in groupby(found.hunt.trials, lambda trial: trial.mass):
        tests, toy_z = [], []
        for trial, log_weight in zip(trials, log_weights, strict=True):
            spectrum = trial.spectrum
            family = build_inclusive_group(spectrum, np.array([mass]), resolution)
            spurious = spurious_of(spectrum)[mass, trial.width]
            test = HypothesisTest(
                family=family,
                tag=0,
                mass=mass,
                width=trial.width,
                log_weight=log_weight,
                spectrum=spectrum,
                others=trial.others,
                z=float(spurious.subtracted_from(trial.z)),
                spurious=spurious,
                described=trial.described,
                rival=trial.rival,
            )
            tests.append(test)
            shape = family.shape(mass, trial.width)
            own = noise[np.searchsorted(scope.all_bins[:, 0], spectrum.bins[:, 0])]
            toy_z.append(spectrum.linear_weights(shape).astype(np.float32) @ own)
        found.best[INCLUSIVE, mass] = min(tests, key=lambda t: t.log_bonferroni_p).fitted()
        if toys:
            z = np.array(toy_z)[None, None]
            found.add_toys(family, z, z, log_weights[None])
    found.fit_p[INCLUSIVE] = {"all events": found.hunt.fit_p}


def run_scan(data: Events, method: SearchConfig, calibration_sample: Events | None = None) -> Scan:
    """Search the events. It raises what `prepared` does."""
    with threadpool_limits(1):
        if method.tag:
            return confirm_saved_tag(data, method, method.tag, calibration_sample)
        found = initialise_scan(data, method)
        _add_inclusive_tests(found, calibration_sample)
        if found.families:
            scan_tags(found, data, calibration_sample)
    return found
