"""The search repeated with one signal injected at several sizes, since learned tags need signal.

A size counts for a limit only if its tags then exclude that much in the data as they are: the
limit is the least, over the injections, of the larger of the two. CMS does the same
(arXiv:2412.03747).
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lhc_anomaly.analyses.search.inputs.samples import SearchInputs
from lhc_anomaly.analyses.search.limits.regions import (
    LimitRegion,
    build_inclusive_region,
    generate_tag_regions,
)
from lhc_anomaly.analyses.search.limits.strength import Strength
from lhc_anomaly.analyses.search.limits.variations import Variations
from lhc_anomaly.analyses.search.scan.runner import run_scan
from lhc_anomaly.analyses.search.scan.significance import Calibration
from lhc_anomaly.analyses.search.scan.state import initialise_scan
from lhc_anomaly.analyses.search.settings import LIMITS, SCAN
from lhc_anomaly.runtime.logs import log
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.stats.bump_hunt.scan import NotTested
from lhc_anomaly.stats.infer.asymptotic import Calculator


class InjectionPoint(NamedTuple):
    """The median over the draws of one size."""

    z: float
    choice: LimitRegion | None  # among the learned tags


class InjectionScan:
    """Searches each size when it is first asked for. Without a calibration it only learns."""

    def __init__(self, setup: SearchInputs, draws: int, calibration: Calibration | None) -> None:
        signal = setup.signal
        assert signal
        self._setup, self._signal, self._draws, self._calibration = (
            setup,
            signal,
            draws,
            calibration,
        )
        strength = Strength.of(signal, setup.data, setup.method)
        self._method = strength.near(setup.method)
        # One half is injected and chooses the tag, and the other measures its efficiency.
        half = np.random.default_rng(setup.method.seed).permutation(len(signal)) % 2 == 0
        self._choosing, self._measuring = signal.take(half), signal.take(~half)
        levels = LIMITS.least_injection * np.sqrt(2) ** np.arange(LIMITS.injections)
        sizes = np.unique(np.ceil(levels * strength.events).astype(int))
        self._sizes = sizes[sizes <= signal.effective]
        self._points: dict[int, InjectionPoint] = {}
        self._as_they_are = initialise_scan(setup.data, self._method)

    def _best_of(self, choices: Iterable[LimitRegion | None]) -> LimitRegion | None:
        """Pick the best expected limit, among the tags whose spectrum can be fitted."""
        ordered = sorted(filter(None, choices), key=lambda choice: choice.events)
        return next((choice for choice in ordered if choice.fits(self._measuring)), None)

    def inclusive(self) -> LimitRegion | None:
        """Take all events, unless their spectrum cannot be fitted."""
        return self._best_of([build_inclusive_region(self._as_they_are, self._choosing)])

    def calculator(
        self, choice: LimitRegion, errors: dict[str, float], variations: Variations | None = None
    ) -> Calculator:
        """Set up the limit in a tag of the data as they are."""
        data, sample = self._setup.data, self._setup.calibration_sample
        signal = choice.signal(self._measuring, data, errors, variations)
        if sample:
            choice = choice.calibrated(signal.counts.clip(min=0), data, sample)
        return Calculator(choice.spectra, signal)

    def _draw(self, size: int, number: int) -> InjectionPoint:
        """Only injections from the choosing half may set a limit."""
        data, sample = self._setup.data, self._setup.calibration_sample
        pool = self._choosing if size <= self._choosing.effective else self._signal
        rng = np.random.default_rng(derive_seed(self._method.seed, "injection", number))
        events = data.injected(pool.draw(size, rng, "the limits"))
        try:
            method = self._method
            found = (
                run_scan(events, method, sample)
                if self._calibration
                else initialise_scan(events, method)
            )
        except NotTested:  # the injection has moved the range
            return InjectionPoint(0, None)
        z, learned = 0.0, [family for family in found.families if family.is_learned]
        if self._calibration and found.best:
            p_values = self._calibration.p_values(found)
            z = (p_values.global_z * p_values.described).max()
        choice = (
            self._best_of(generate_tag_regions(learned, data, pool))
            if pool is self._choosing
            else None
        )
        return InjectionPoint(z, choice and replace(choice, injected=size))

    def _point(self, level: int) -> InjectionPoint:
        if level not in self._points:
            draws = [self._draw(self._sizes[level], number) for number in range(self._draws)]
            draws.sort(key=lambda draw: draw.choice.events if draw.choice else np.inf)
            z = float(np.median([draw.z for draw in draws]))
            self._points[level] = InjectionPoint(z, draws[len(draws) // 2].choice)
            log.info("%d injected events: Z = %.1f", self._sizes[level], z)
        return self._points[level]

    def discovery(self) -> float:
        """Find the events at which the median global Z reaches 5, by bisection."""
        low, high = -1, len(self._sizes)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self._point(middle).z < SCAN.discovery else (low, middle)
        if low < 0 or high == len(self._sizes):  # an excess is there already, or none is reached
            return np.nan
        z = [self._point(level).z for level in (low, high)]
        return float(np.exp(np.interp(SCAN.discovery, z, np.log(self._sizes[[low, high]]))))

    def best(self, start: float) -> LimitRegion | None:
        """Walk from about `start` events to where tags exclude as much as was injected."""
        families = self._as_they_are.families
        tags = generate_tag_regions(families, self._setup.data, self._choosing)
        found = [self._best_of([self.inclusive(), *tags])]
        useful = min(found[0].events if found[0] else np.inf, self._choosing.effective)
        learns = any(family.is_learned for family in families)
        levels = range(np.searchsorted(self._sizes, useful, side="right") if learns else 0)
        level, seen = min(int(np.searchsorted(self._sizes, start)), len(levels) - 1), set()
        while level in levels and level not in seen:
            seen.add(level)
            found.append(choice := self._point(level).choice)
            level += -1 if choice and choice.events <= choice.injected else 1
        return min(filter(None, found), key=lambda c: max(c.events, c.injected), default=None)
