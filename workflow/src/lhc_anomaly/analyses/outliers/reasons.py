"""What makes an event unusual to the isolation forest."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.seeds import derive_seed

PATHS = 40  # followed for each explained event
COMPARED_WITH = 10_000  # events, at most
REASONS = 3


def compute_isolation_importances(x: Array, event: Array, rng: np.random.Generator) -> Array:
    """Follow random paths that isolate `event` from `x`, and share the credit among the features.

    A split earns the logarithm of the factor by which it shrinks the event's node.
    """
    credit = np.zeros(len(event))
    columns = np.vstack([x[(x != event).any(axis=1)], event]).T.copy()
    for _ in range(PATHS):
        rows = np.arange(columns.shape[1])
        while len(rows) > 1:
            feature = rng.integers(len(event))
            values = columns[feature, rows]
            cut = rng.uniform(values.min(), values.max())
            kept = rows[(values <= cut) == (event[feature] <= cut)]
            credit[feature] += np.log(len(rows) / len(kept))
            rows = kept
    return credit / max(credit.sum(), 1e-300)


def explain_outliers(
    features: Mapping[str, Array], rows: Array, seed: int
) -> tuple[pd.DataFrame, pd.Series[float]]:
    """Name the features that do most to isolate each of `rows`, and add up each one's credit."""
    names, x = list(features), np.column_stack(list(features.values())).astype(float)
    rng = np.random.default_rng(derive_seed(seed, "reasons"))
    others, ordered = x[rng.permutation(len(x))[:COMPARED_WITH]], np.sort(x.T, axis=1)

    def describe(feature: int, value: float, share: float) -> str:
        below, up_to = (
            np.searchsorted(ordered[feature], value, side) for side in ("left", "right")
        )
        count, end = min((len(x) - below, "highest"), (up_to, "lowest"))
        rank = f"the {end}" if count == 1 else f"among the {count:,} {end}"
        return f"{names[feature]} = {value:.4g} ({rank}; {share:.0%} of its isolation)"

    found, credit = [], np.zeros(len(names))
    for row in rows:
        shares = compute_isolation_importances(others, x[row], rng)
        credit += shares
        strongest = np.argsort(-shares, kind="stable")[:REASONS]
        found.append([describe(k, x[row, k], shares[k]) for k in strongest])
    table = pd.DataFrame(found).rename(columns=lambda k: f"reason{k + 1}")
    return table, pd.Series(credit, names)
