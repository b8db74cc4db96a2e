"""Tests all tags at all masses: first roughly, then the best in full and against rivals."""

from collections import defaultdict

import numpy as np

from lhc_anomaly.analyses.search.channels.selections import SelectionGroup
from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.scan.fits import HypothesisTest, compare_with_rivals
from lhc_anomaly.analyses.search.scan.spurious import Spurious
from lhc_anomaly.analyses.search.scan.state import Cell, Scan
from lhc_anomaly.analyses.search.scan.toys import EventToys
from lhc_anomaly.analyses.search.settings import SCAN
from lhc_anomaly.runtime.logs import log_progress
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.stats.bump_hunt.rivals import HypothesisComparison
from lhc_anomaly.stats.bump_hunt.screening import screen_spectra
from lhc_anomaly.stats.infer.look_elsewhere import compute_log_p
from lhc_anomaly.stats.spectrum import Spectrum, compute_goodness_of_fit


class _Screener:
    """Goes through the families of tags, and keeps each cell's most promising tests."""

    def __init__(self, found: Scan, data: Events, calibration_sample: Events | None) -> None:
        self._found, self._data, self._calibration_sample = found, data, calibration_sample
        method = found.scope.method
        seed = derive_seed(method.seed, "toys")
        self._toys = EventToys(data, method.toys, seed) if method.toys else None
        self._total_weight: dict[Cell, float] = defaultdict(float)
        for family in found.families:
            for mass in family.masses:
                self._total_weight[family.channel, mass] += family.weight * len(family.names)
        self.tests: dict[Cell, list[HypothesisTest]] = defaultdict(list)

    def add(self, family: SelectionGroup) -> None:
        data, passing = self._data, family.selection.select(self._data)
        counts, widths = family.counts(data, passing), np.array(family.resolution.widths)
        if not len(tags := np.flatnonzero(counts.sum(axis=1) >= SCAN.fewest_tagged)):
            return
        model = family.background(data)
        shapes = family.shape(family.masses[:, None], widths).reshape(-1, counts.shape[1])
        seen, spurious = (
            screen_spectra(counts[tags], model, shapes),
            Spurious.none((len(tags), len(shapes))),
        )
        fit_p = self._found.fit_p.setdefault(family.channel, {})
        for tag, expected in zip(tags, seen.expected, strict=True):
            p, name = compute_goodness_of_fit(counts[tag], expected, model).p, family.names[tag]
            fit_p[name] = min(p, fit_p.get(name, 1))
        if self._calibration_sample:
            spurious = Spurious.of(family, counts, self._calibration_sample, shapes).at(tags)
        z = spurious.subtracted_from(seen.z)
        totals = [self._total_weight[family.channel, mass] for mass in family.masses]
        log_weights = np.log(np.outer(np.divide(family.weight, totals), family.resolution.weights))
        if self._toys:
            toy_z = gaussian = seen.toy_z(self._toys.noise(family, passing)[tags], counts[tags])
            if family.is_sparse:
                toy_z = self._toys.shuffled_z(family, passing, tags, shapes)
            shape = len(tags), *log_weights.shape, -1
            self._found.add_toys(family, toy_z.reshape(shape), gaussian.reshape(shape), log_weights)
        spectra = [Spectrum(family.bins, counts[tag], model) for tag in tags]
        bounds = compute_log_p(z).reshape(len(tags), *log_weights.shape) - log_weights
        for at, mass in enumerate(family.masses):
            known = self.tests[family.channel, mass]
            for best in np.argsort(bounds[:, at], axis=None)[: SCAN.fitted]:
                k, w = divmod(best, len(widths))
                test = HypothesisTest(
                    family=family,
                    tag=tags[k],
                    mass=mass,
                    width=widths[w],
                    log_weight=log_weights[at, w],
                    spectrum=spectra[k],
                    z=z[k, at * len(widths) + w],
                    spurious=spurious.at(k, at * len(widths) + w),
                )
                known.append(test)
            known[:] = sorted(known, key=lambda test: test.log_bonferroni_p)[: SCAN.fitted]


def scan_tags(found: Scan, data: Events, calibration_sample: Events | None) -> None:
    """Screen all tags, fit the best, and set those that could be evidence against their rivals."""
    screener = _Screener(found, data, calibration_sample)
    for family in log_progress(found.families, "families screened", len(found.families)):
        screener.add(family)
    contested = np.log(SCAN.contested_p / (len(screener.tests) + len(found.best)))
    fitted = [test.fitted() for tests in screener.tests.values() for test in tests]
    contests: dict[Spectrum, HypothesisComparison] = {}
    for test in sorted(fitted, key=lambda test: test.log_bonferroni_p):
        cell = test.family.channel, test.mass
        known = found.best.get(cell)
        if known and known.described and known.log_bonferroni_p <= test.log_bonferroni_p:
            continue
        if test.log_bonferroni_p < contested:
            if test.spectrum not in contests:
                contests[test.spectrum] = compare_with_rivals(test)
            test = test.against(contests[test.spectrum])
        both = [known, test] if known else [test]
        found.best[cell] = min(both, key=lambda own: (not own.described, own.log_bonferroni_p))
    while found.best:  # until the best test, if it could be evidence, has its exact p-value
        cell, test = min(found.best.items(), key=lambda entry: entry[1].log_bonferroni_p)
        if test.is_exact or test.log_bonferroni_p >= contested:
            return
        found.best[cell] = test.with_exact_tail(found.scope.method.seed)
