"""From a scan's best tests to local and global p-values, and to its verdict."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from lhc_anomaly.analyses.search.scan.state import Scan
from lhc_anomaly.analyses.search.settings import SCAN
from lhc_anomaly.analyses.search.verdicts import (
    EXCESS,
    NO_EXCESS,
    NOT_TESTED,
    sort_by_significance,
)
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.stats.infer.look_elsewhere import TrialsFactor, compute_significance
from lhc_anomaly.stats.settings import FIT

COLUMNS = [
    *("centre_gev", "channel", "tag", "width", "tagged_events", "signal_events", "fit_p"),
    *("described", "rival", "tag_z", "local_z", "local_p", "global_z", "global_p"),
]


def tabulate_toys(scan: Scan) -> pd.DataFrame:
    """Lay the toys out, one row for each channel and mass."""
    rows = [(*cell, toys.astype(np.float32)) for cell, toys in scan.toys.items()]
    return pd.DataFrame(rows, columns=["channel", "centre_gev", "toys"])


@dataclass(frozen=True)
class Calibration:
    """The toys of a full scan. They also serve scans of a few masses in much the same events.

    Each channel at each mass has the same weight in the global p-value.
    """

    by_channel: dict[str, TrialsFactor]  # for the tags and widths at one mass
    overall: TrialsFactor
    cells: int

    @classmethod
    def of(cls, toys: pd.DataFrame) -> Self:
        """Take a `tabulate_toys`."""
        stacked = {str(name): np.stack(list(rows.toys)) for name, rows in toys.groupby("channel")}
        least = np.min([own.min(axis=0) for own in stacked.values()], axis=0)
        by_channel = {name: TrialsFactor.of(own) for name, own in stacked.items()}
        return cls(by_channel, TrialsFactor.of(least + np.log(len(toys))), len(toys))

    def reaching(self, scan: Scan) -> Self:
        """Sample the tail as far as the scan's best test."""
        needed = min(test.log_bonferroni_p for test in scan.best.values()) + np.log(self.cells)
        z, log_weights = map(np.concatenate, zip(*scan.gaussian_toys, strict=True))
        rng = np.random.default_rng(derive_seed(scan.scope.method.seed, "tail"))
        with threadpool_limits(1):
            overall = self.overall.with_tail(needed, z, log_weights - np.log(self.cells), rng)
        return replace(self, overall=overall)

    def p_values(self, scan: Scan) -> pd.DataFrame:
        """Give one row for each channel and mass."""
        rows = []
        for (channel, mass), test in sorted(scan.best.items(), key=lambda item: item[0][::-1]):
            bound, factor = test.log_bonferroni_p, self.by_channel.get(channel)
            local = float(factor(bound)) if factor else min(bound, -1e-3)
            overall = float(self.overall(bound + np.log(self.cells)))
            local = min(local, overall)
            rows.append(
                (
                    *(mass, channel, test.name, test.width, int(test.spectrum.counts.sum())),
                    *(test.signal_events, test.fit_p, test.described, test.rival, test.z),
                    *(
                        compute_significance(local),
                        np.exp(local),
                        max(compute_significance(overall), 0.0),
                        np.exp(overall),
                    ),
                )
            )
        return pd.DataFrame(rows, columns=COLUMNS)


def compute_p_values(scan: Scan) -> pd.DataFrame:
    """Calibrate a scan with its own toys."""
    if not scan.best:
        return pd.DataFrame(columns=COLUMNS)
    if scan.scope.method.tag:  # one test, whose p-value is its own bound
        identity = TrialsFactor(np.array([-1.0, 0]), np.array([-1.0, 0]))
        return Calibration({}, identity, 1).p_values(scan)
    return Calibration.of(tabulate_toys(scan)).reaching(scan).p_values(scan)


def decide_verdict(scan: Scan, p_values: pd.DataFrame) -> str:
    """Decide. A background that does not fit is never taken for the lack of an excess."""
    if len(p_values):
        best = sort_by_significance(p_values).iloc[0]
        if best.described and best.global_z >= SCAN.evidence:
            return EXCESS
    if scan.scope.method.tag:
        fits = [p for tags in scan.fit_p.values() for p in tags.values()]
        return NO_EXCESS if fits and min(fits) > FIT.least_fit_p else NOT_TESTED
    hunt = scan.hunt
    is_tested = hunt.trials and all(trial.described for trial in hunt.trials)
    is_smooth = hunt.fit_p > FIT.least_fit_p and not hunt.untested_peaks
    return NO_EXCESS if is_tested and is_smooth else NOT_TESTED
