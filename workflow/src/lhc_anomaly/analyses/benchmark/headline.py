"""The few lines that the target `dijet` prints."""

from collections.abc import Mapping, Sequence

import pandas as pd

from lhc_anomaly.analyses.benchmark.curves import Curve


def format_headline(
    max_si: pd.DataFrame,
    curves: Sequence[Curve],
    sb_percent: float,
    titles: Mapping[str, str],
    data_label: str,
) -> str:
    """List the median max SI of `curves` at the level `sb_percent`, one line for each signal."""
    level = max_si[(max_si.sb_percent == sb_percent) & (max_si.template == "")]
    medians = level.groupby(["signal", "features", "classifier"]).max_si.median()
    lines = [f"Dijet ({data_label}). Median max SI at S/B = {sb_percent:g}%:"]
    for signal, title in titles.items():
        values = [
            f"{curve.name} {medians[key]:.1f}" + " (prior)" * curve.prior
            for curve in curves
            if (key := (signal, curve.features, curve.classifier)) in medians
        ]
        lines.append(f"  {title}: {', '.join(values) or 'not run at this level'}")
    return "\n".join(lines)
