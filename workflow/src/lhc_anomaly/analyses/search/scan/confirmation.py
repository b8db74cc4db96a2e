"""A saved tag, tried on other events."""

from dataclasses import replace

import numpy as np

from lhc_anomaly.analyses.search.channels.inclusive import build_inclusive_group
from lhc_anomaly.analyses.search.channels.saved_tag import SavedTag
from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.scan.fits import HypothesisTest, compare_with_rivals
from lhc_anomaly.analyses.search.scan.spurious import Spurious
from lhc_anomaly.analyses.search.scan.state import Scan, initialise_scan
from lhc_anomaly.analyses.search.settings import REVIEW, SCAN
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.stats.bump_hunt.scan import NotTested
from lhc_anomaly.stats.bump_hunt.screening import screen_spectra
from lhc_anomaly.stats.infer.look_elsewhere import compute_significance
from lhc_anomaly.stats.spectrum import Spectrum


def calibrate_with_toys(test: HypothesisTest, method: SearchConfig) -> HypothesisTest:
    """Take Z from toys. A tight tag expects too few events at its mass for the asymptotic formula.

    Each toy deals the events of each category out over the fitted background, and is fitted anew.
    """
    spectrum, shapes = test.spectrum, test.family.shape(test.mass, test.width)[None]
    seen = screen_spectra(spectrum.counts[None], spectrum.model, shapes).z[0, 0]
    by_category = len(test.family.shares), -1
    totals = np.rint(spectrum.counts.reshape(by_category).sum(axis=1)).astype(int)
    means = spectrum.expected.reshape(by_category) + 1e-30
    rng, beyond = np.random.default_rng(derive_seed(method.seed, "confirmation")), 0
    for start in range(0, method.toys, REVIEW.toys_per_block):
        size = min(REVIEW.toys_per_block, method.toys - start), len(totals)
        toys = rng.multinomial(totals, means / means.sum(axis=1, keepdims=True), size)
        beyond += (
            screen_spectra(toys.reshape(size[0], -1), spectrum.model, shapes).z >= seen - 1e-6
        ).sum()
    z = float(
        test.spurious.subtracted_from(
            compute_significance(np.log((beyond + 1) / (method.toys + 1.5)))
        )
    )
    return replace(test, z=z if beyond else max(z, test.z))


def confirm_saved_tag(
    data: Events, method: SearchConfig, tag: SavedTag, calibration_sample: Events | None
) -> Scan:
    """Make the one test of a saved tag."""
    alone = replace(method, centres_gev=[tag.mass_gev], resolution=tag.resolution, toys=0)
    found = initialise_scan(replace(data, names=()), alone)
    if family := tag.family:
        counts, shapes = family.counts(data), family.shape(tag.mass_gev, tag.width)[None]
        if counts[tag.index].sum() < SCAN.fewest_tagged:
            raise NotTested("tag", events=int(counts[tag.index].sum()))
        spectrum = Spectrum(family.bins, counts[tag.index], family.background(data))
        z, index = screen_spectra(spectrum.counts[None], spectrum.model, shapes).z[0, 0], tag.index
    else:
        trials = [trial for trial in found.hunt.trials if trial.width == tag.width]
        if not trials:
            return found
        spectrum, z, index = trials[0].spectrum, trials[0].z * trials[0].described, 0
        family = build_inclusive_group(spectrum, np.array([tag.mass_gev]), found.scope.resolution)
        counts, shapes = spectrum.counts[None], family.shape(tag.mass_gev, tag.width)[None]
    spurious = Spurious.none()
    if calibration_sample:
        spurious = Spurious.of(family, counts, calibration_sample, shapes).at(index, 0)
    test = HypothesisTest(
        family=family,
        tag=index,
        mass=tag.mass_gev,
        width=tag.width,
        log_weight=0,
        spectrum=spectrum,
        z=float(spurious.subtracted_from(z)),
        spurious=spurious,
    ).fitted()
    if tag.family and method.toys and test.z < SCAN.evidence:
        test = calibrate_with_toys(test, method)
    if tag.family and test.z > SCAN.evidence:
        test = test.against(compare_with_rivals(test)).with_exact_tail(method.seed)
    found.best[family.channel, test.mass] = test
    found.fit_p[family.channel] = {test.name: spectrum.goodness().p}
    return found
