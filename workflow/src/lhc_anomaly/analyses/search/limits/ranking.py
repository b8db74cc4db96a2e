"""What each uncertainty does to a signal's yield and to its expected limit."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from lhc_anomaly.stats.fit.failed_fits import tolerate_invalid_fit
from lhc_anomaly.stats.infer.asymptotic import Calculator, Signal

COLUMNS = ["uncertainty", "yield_up", "yield_down", "effect_on_limit"]
STEP = 1.1  # between the two sizes that give the slope of the test statistic


def rank_uncertainties(
    calculator: Calculator, expected: float, errors: Mapping[str, float], varied: Sequence[str]
) -> pd.DataFrame:
    """Give each one's relative effect: the limit with all of them, over that without it, less 1.

    The effects are far smaller than the tolerance of a limit. So they are read from the test
    statistic at the `expected` limit, and its slope there.
    """
    signal = calculator.signal

    def effect(name: str, without: Signal) -> float:
        with tolerate_invalid_fit(f"the limit without {name}", "its effect is missing"):
            q = Calculator(calculator.spectra, without).asimov_q
            slope = np.log(q(expected) / q(expected / STEP)) / np.log(STEP)
            return max(float((q(expected) / calculator.asimov_q(expected)) ** (1 / slope)) - 1, 0)
        return np.nan

    rates = {name: errors[name] for name in ("luminosity", "efficiency") if errors[name]}
    rates["sample_size"] = np.sqrt(signal.rate_error**2 - sum(x**2 for x in rates.values()))
    rows = []
    for name, error in rates.items():
        rest = signal._replace(rate_error=np.sqrt(max(signal.rate_error**2 - error**2, 0)))
        rows.append((name, np.expm1(error), np.expm1(-error), effect(name, rest)))
    for at, name in enumerate(varied):
        if errors.get(name) != 0:
            up, down = signal.varied[at, :, 0].sum(axis=1) / signal.counts.sum() - 1
            rest = signal._replace(varied=np.delete(signal.varied, at, axis=0))
            rows.append((name, up, down, effect(name, rest)))
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.sort_values("effect_on_limit", ascending=False, kind="stable")
