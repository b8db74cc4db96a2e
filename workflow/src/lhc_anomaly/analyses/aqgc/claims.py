"""Our values for the claims of the isolation-forest paper."""

from collections.abc import Mapping, Sequence

import pandas as pd


def collect_claim_values(
    tables: Mapping[str, pd.DataFrame], relative_error: Sequence[float]
) -> dict[str, dict[str, float]]:
    """Collect values under keys of the form `QUANTITY PROCESS`."""
    values = {}

    def add(key: str, value: float, *ends: float) -> None:
        names = ("value", "value_low", "value_high")
        values[key] = dict(zip(names, (value, *ends), strict=False))

    low, median, high = (100 * error for error in relative_error)
    add("path length error", median, low, high)
    for row in tables["table1"].itertuples():
        add(f"constraint {row.vertex}", row.alpha_high)
    for row in tables["table2"].itertuples():
        value, error = row.selected_fb, row.error_fb
        add(f"cross section {row.process}", value, value - error, value + error)
    for row in tables["significance"].itertuples():
        add(f"{row.selection} {row.vertex}", row.s_hat_paper)
        if row.selection == "forest":
            add(f"threshold {row.vertex}", row.threshold_paper)
            add(f"mixture {row.vertex}", row.events_paper)
    for row in tables["limits"].itertuples():
        add(f"limit {row.vertex}", row.alpha_limit)
        add(f"significance at limit {row.vertex}", row.significance)
    for row in tables["composition"].query("threshold == 0.6").itertuples():
        add(f"purity {row.vertex}", row.signal)
    for vertex, largest in tables["shift"].groupby("vertex").high.max().items():
        add(f"shift {vertex}", largest)
    return values
