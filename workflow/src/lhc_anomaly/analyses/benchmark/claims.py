"""Our values for the claims of the optimal-transport paper."""

from collections.abc import Iterable

import pandas as pd

from lhc_anomaly.stats.bands import compute_band


def collect_improvement_values(
    keys: Iterable[str], max_si: pd.DataFrame
) -> dict[str, dict[str, float]]:
    """Evaluate keys of the form `si SIGNAL LEVEL FEATURES [OTHER]`, where they were run.

    With OTHER the value is the ratio to that feature set, ensemble by ensemble. A name without
    `@classifier` stands for BDTs. Curves with a template for A1 are not the paper's.
    """
    real = max_si[max_si.template == ""]
    recipes = (real.features + "@" + real.classifier).str.removesuffix("@bdt")
    runs = {
        key: group.set_index("ensemble").max_si
        for key, group in real.groupby(["signal", "sb_percent", recipes])
    }
    values = {}
    for key in keys:
        if key.startswith("si "):
            _, signal, level, *names = key.split()
            if all((signal, float(level), name) in runs for name in names):
                first, *other = (runs[signal, float(level), name] for name in names)
                values[key] = compute_band("value", first / other[0] if other else first)
    return values


def collect_variance_values(variance: pd.DataFrame) -> dict[str, dict[str, float]]:
    """Give the explained variance in per cent, under the keys `variance SIGNAL MODES`."""
    return {
        f"variance {row.signal} {row.modes}": {"value": 100 * row.explained}
        for row in variance.itertuples()
    }
