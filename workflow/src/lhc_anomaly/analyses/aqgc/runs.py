"""Stored forest scores, and the counts above each threshold that all results start from."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from lhc_anomaly.analyses.aqgc.columns import LOWEST_THRESHOLD
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.files import PathLike
from lhc_anomaly.tables import read_frame, read_notes

THRESHOLDS = np.arange(round(1000 * LOWEST_THRESHOLD), 901) / 1000


def count_above(scores: pd.Series[float], thresholds: Array = THRESHOLDS) -> Array:
    """Count the scores above each threshold."""
    return len(scores) - np.searchsorted(np.sort(scores), thresholds, side="right")


@dataclass(frozen=True)
class Scores:
    """One vertex's scores: the paper's single mixture, or the draws from one pool."""

    scores: pd.DataFrame
    notes: dict[str, Any]

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """Read a table of scores."""
        scores = read_frame(path)
        return cls(scores.assign(is_signal=scores.process == "signal"), read_notes(path))

    @property
    def nominal(self) -> int:
        """The signal events at the nominal coupling."""
        return self.notes["counts"]["signal"]

    def at(self, signal_events: int) -> pd.DataFrame:
        """Return the events of all draws with this much signal."""
        return self.scores[self.scores.signal_events == signal_events]

    def nominal_draws(self) -> list[pd.DataFrame]:
        """Return each draw's events at the nominal coupling."""
        return [events for _, events in self.at(self.nominal).groupby("draw")]

    def alpha(self, signal_events: Any) -> Any:
        """Return the coupling that gives this much signal. The rate goes as its square."""
        return self.notes["alpha"] * np.sqrt(signal_events / self.nominal)

    def s_hat(self, signal: Any, total: Any) -> Any:
        """Return sigma_s / sqrt(sigma_s + sigma_b), in fb^(1/2), from passing event counts."""
        return signal * np.sqrt(self.notes["event_fb"] / np.maximum(total, 1))

    def s_hat_curves(self) -> Array:
        """Return S-hat at each of `THRESHOLDS`, for each draw."""
        return np.array(
            [
                self.s_hat(count_above(events.score[events.is_signal]), count_above(events.score))
                for events in self.nominal_draws()
            ]
        )

    def best_threshold(self) -> int:
        """Return the position of the threshold with the highest mean S-hat."""
        return int(self.s_hat_curves().mean(axis=0).argmax())

    def s_hat_of_cuts(self) -> Array:
        """Return S-hat of the cut-based selection, for each draw."""
        draws = self.nominal_draws()
        return np.array([self.s_hat((e.cuts & e.is_signal).sum(), e.cuts.sum()) for e in draws])
