"""One test: a signal shape in one tag's spectrum, from its screening to its full fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from lhc_anomaly.analyses.search.channels.selections import SelectionGroup
from lhc_anomaly.analyses.search.scan.spurious import Spurious
from lhc_anomaly.analyses.search.settings import SCAN
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.stats.bump_hunt.rivals import HypothesisComparison, compare_hypotheses
from lhc_anomaly.stats.fit.failed_fits import report_lost_test
from lhc_anomaly.stats.fit.newton import Fits, Term
from lhc_anomaly.stats.infer.exact_tail import compute_exact_log_p, estimate_background_under_peak
from lhc_anomaly.stats.infer.look_elsewhere import compute_log_p, compute_significance
from lhc_anomaly.stats.settings import FIT
from lhc_anomaly.stats.spectrum import Spectrum

PEAK_REACH = 3  # in widths of the broadest resonance


@dataclass(frozen=True, eq=False, kw_only=True)
class HypothesisTest:
    family: SelectionGroup
    tag: int
    mass: float
    width: float
    log_weight: float  # its share of the trials in its channel at this mass
    spectrum: Spectrum
    others: Sequence[Spectrum] = ()  # the same counts with other functions
    z: float
    spurious: Spurious
    signal_events: float = 0
    fit_p: float = 1
    described: bool = True  # whether the fit is good enough for an excess
    rival: str = ""  # a distortion that fits nearly as well, and so limits Z
    is_exact: bool = False  # whether Z is as good as toys can make it

    @property
    def name(self) -> str:
        return self.family.names[self.tag]

    @cached_property
    def log_bonferroni_p(self) -> float:
        """The bound on the p-value in its channel at this mass."""
        return float(compute_log_p(self.z)) - self.log_weight

    def fit(self) -> Fits:
        """Fit the signal's size."""
        return self.spectrum.fit(Term("signal", self.family.shape(self.mass, self.width)[None]))

    def fitted(self) -> Self:
        """Add the size of the signal and the goodness of fit, and for a tag the fit's own Z."""
        if self.z <= 0 or not (fit := self.fit()).converged[0]:
            if self.z > 0:
                report_lost_test(self.mass, self.z)
            return replace(self, z=min(self.z, 0), fit_p=self.spectrum.goodness().p)
        fit_p = self.spectrum.goodness(fit.expected[0], more=1).p
        test = replace(self, signal_events=(fit.expected - fit.background).sum(), fit_p=fit_p)
        if self.family.function:
            return test
        z = self.spurious.subtracted_from(np.sqrt(max(self.spectrum.null_value - fit.value[0], 0)))
        return replace(test, z=float(z), described=fit_p > FIT.least_fit_p)

    def with_exact_tail(self, seed: int) -> Self:
        """Correct a tag's Z with toys, if few events lie beneath its peak."""
        shape, test = self.family.shape(self.mass, self.width), replace(self, is_exact=True)
        if self.family.function or not 0 < self.z < SCAN.exact_up_to_z:
            return test
        if estimate_background_under_peak(shape, fit := self.fit()) > SCAN.few_events:
            return test
        rng = np.random.default_rng(derive_seed(seed, "exact tail"))
        exact = compute_significance(
            compute_exact_log_p(self.spectrum, shape, SCAN.exact_toys, rng)
        )
        asymptotic = np.sqrt(max(self.spectrum.null_value - fit.value[0], 0))
        return replace(test, z=self.z + float(np.nan_to_num(exact - asymptotic)))

    def against(self, rivals: HypothesisComparison) -> Self:
        """Keep no more significance than the peak's lead over its rivals supports."""
        distance = abs(np.log(self.mass / rivals.peak.mass))
        is_the_peak = distance < PEAK_REACH * self.family.resolution.widths[-1]
        test = replace(self, described=self.described or (is_the_peak and rivals.peak_describes))
        most = float(compute_significance(compute_log_p(rivals.most_z) + self.log_weight))
        return test if self.z <= most else replace(test, z=most, rival=rivals.rival.kind)


def _build_distortion_strengths(categories: int) -> Array:
    """A distortion acts on all categories alike, or the more the tighter they are."""
    return np.unique([np.ones(categories), np.linspace(1, 0, categories + 1)[:-1]], axis=0)


def compare_with_rivals(test: HypothesisTest) -> HypothesisComparison:
    """Set the best peak in a test's spectrum against distortions of its tag's efficiency."""
    family = test.family
    masses = family.resolution.grid(family.bins[0, 0], family.bins[-1, 1])
    near = abs(np.log(masses / test.mass)) < PEAK_REACH * family.resolution.widths[-1]
    strengths = _build_distortion_strengths(len(family.shares))
    return compare_hypotheses(
        [test.spectrum], family.resolution, masses[near], family.shares, strengths
    )
