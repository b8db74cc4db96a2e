"""The figures of the outlier ranking."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lhc_anomaly.report import style
from lhc_anomaly.report.style import grid, panels


def _draw_histogram_pair(panel: Any, rows: pd.DataFrame) -> None:
    edges = np.r_[rows.low, rows.high.iloc[-1]]
    panel.stairs(rows.events, edges, color=style.BLUE, linewidth=1.8, label="All events")
    panel.stairs(rows.listed, edges, color=style.ORANGE, fill=True, label="Listed events")
    panel.set(ylabel="Events", yscale="log", ylim=(0.6, 20 * rows.events.max()))
    panel.legend(loc="upper right", ncols=2)


def draw_scores(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """The distribution of the anomaly score."""
    _draw_histogram_pair(panel := grid(figure, 1, 1)[0, 0], table)
    panel.set_xlabel("Anomaly score")


def draw_attributes(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """The top events beside all events, in each telling attribute."""
    for panel, rows in panels(figure, table, "attribute", titled=False):
        _draw_histogram_pair(panel, rows)
        panel.set_xlabel(rows.attribute.iloc[0], parse_math=False)
