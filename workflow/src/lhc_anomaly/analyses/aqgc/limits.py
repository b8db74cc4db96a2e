"""CLs limits on a coupling, whose rate goes as its square. Interference with the SM is ignored."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lhc_anomaly.analyses.aqgc.bins import Binned
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.stats.infer.cls import SIGMAS
from lhc_anomaly.stats.infer.toys import CountingModel

ENDS = dict(zip(SIGMAS, ("_low2", "_low", "", "_high", "_high2"), strict=True))
MEDIAN = SIGMAS.index(0)
LEADING_SHARE = 0.8  # of the sensitivity, which the bins that set the limit hold
# The simulation's size dominates where it adds this much to the cross section that is excluded,
# or leaves so much background in the top bin that the signal's best region goes unused.
MOST_SIMULATION_COST, MOST_TOP_BIN_EVENTS = 1.2, 10


@dataclass(frozen=True)
class Limit:
    """What one selection says about one signal, which was generated at the coupling `alpha`."""

    binned: Binned
    signal: str
    alpha: float
    rate_error: float
    seed: int

    def _experiment(self, cutoff_gev: float = np.inf) -> CountingModel:
        return self.binned.experiment(self.signal, self.rate_error, self.seed, cutoff_gev)

    @cached_property
    def experiment(self) -> CountingModel:
        """The model, with all of the signal."""
        return self._experiment()

    @cached_property
    def expected(self) -> Array:
        """The expected limits on the strength."""
        return self.experiment.expected_limits()

    @cached_property
    def observed(self) -> Array | None:
        """The data in each bin, if there are any."""
        return self.binned.observed()

    def _couplings(self, experiment: CountingModel) -> dict[str, float]:
        observed, expected = experiment.limit(self.observed)
        strengths = {f"alpha_limit{end}": x for end, x in zip(ENDS.values(), expected, strict=True)}
        if self.observed is not None:
            strengths["alpha_observed"] = observed
        return {name: self.alpha * np.sqrt(strength) for name, strength in strengths.items()}

    def summary(self) -> dict[str, Any]:
        """Give the limits, and describe the bins that set them."""
        model, strength = self.experiment, self.expected[MEDIAN]
        row: dict[str, Any] = {"method": "cls", **self._couplings(model)}
        if np.isinf(strength):
            return row
        if self.observed is not None:
            row["p_value"] = model.p_value(self.observed, strength)
        gains = np.cumsum((model.weights(strength) * model.signal.events).clip(min=0))
        leading = 1 + np.searchsorted(gains, LEADING_SHARE * gains[-1])
        events, variance = (values[:leading] for values in model.background)
        cost = model.mean_limit() / model.with_exact_background().mean_limit()
        widened = self.binned.is_adjustable and events[0] > MOST_TOP_BIN_EVENTS
        signal_events = self.binned.events_of(self.signal).events.sum()
        return row | {
            "cross_section_limit_fb": strength * signal_events / self.binned.luminosity,
            "threshold": self.binned.edges[leading - 1],
            "excess_limit": strength * model.signal.events[:leading].sum(),
            "background_events": events.sum(),
            "background_error": np.sqrt(variance.sum()),
            "largest_bin_error": (np.sqrt(variance) / events).max(),
            "simulated_luminosity_fb": self.binned.luminosity * events.sum() / variance.sum(),
            "signal_error": model.signal_error,
            "simulation_cost": cost,
            "limited_by_simulation": bool(cost > MOST_SIMULATION_COST or widened),
        }

    def bins(self) -> pd.DataFrame:
        """List each process's events in each bin, with the signal at its expected limit."""
        model, strength = self.experiment, np.nan_to_num(self.expected[MEDIAN], posinf=0)
        rows = {name: ("background", *counts) for name, counts in model.backgrounds.items()}
        events, variance = model.signal
        rows[self.signal] = "signal", strength * events, strength**2 * variance
        if self.observed is not None:
            rows["data"] = "data", self.observed, self.observed
        edges = {"bin": np.arange(len(self.binned.edges)), "threshold": self.binned.edges}
        return pd.concat(
            pd.DataFrame(edges).assign(process=name, role=role, events=events, error=variance**0.5)
            for name, (role, events, variance) in rows.items()
        )

    def against_cutoff(self, cutoffs_gev: Sequence[float]) -> pd.DataFrame:
        """Set the limit again without the signal above each WW mass, if that mass is known."""
        signal = self.binned.events_of(self.signal)
        rows = []
        for cutoff in sorted(cutoffs_gev) if signal.ww_mass.notna().all() else ():
            model = self._experiment(cutoff)
            share = signal.events[signal.ww_mass > cutoff].sum() / signal.events.sum()
            row = {"cutoff_gev": cutoff, "share_above": share, "signal_error": model.signal_error}
            rows.append(row | self._couplings(model))
        return pd.DataFrame(rows, columns=None if rows else ["cutoff_gev", "share_above"])
