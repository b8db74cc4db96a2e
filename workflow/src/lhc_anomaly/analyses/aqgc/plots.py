"""The figures of the isolation-forest analysis."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import PolyCollection
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from lhc_anomaly.report import style
from lhc_anomaly.report.style import grid, line_with_band, panels

LABELS = {"sm": "SM", "ttbar": r"$t\bar{t}$", "signal": "Signal"}
COLOURS = {"sm": style.BLUE, "ttbar": style.ORANGE, "signal": style.GREEN}
DASHES = dict(zip(LABELS, ("--", ":", "-"), strict=True))
THRESHOLD = r"Threshold $a_\mathrm{min}$"


def _get_line_style(process: Any) -> dict[str, Any]:
    return {"label": LABELS[process], "color": COLOURS[process], "linestyle": DASHES[process]}


def _draw_histograms(panel: Any, rows: pd.DataFrame, column: str) -> None:
    for process, bins in rows.groupby("process", sort=False):
        edges = np.r_[bins.low, bins.high.iloc[-1]]
        panel.stairs(bins[column], edges, linewidth=1.8, **_get_line_style(process))
    panel.legend(loc="upper right", ncols=3, columnspacing=1)


def draw_convergence(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """Fig. 3."""
    panel = grid(figure, 1, 1)[0, 0]
    for process, rows in table.groupby("process", sort=False):
        panel.plot(rows.trees, rows.mean_path_length, **_get_line_style(process))
    panel.set(xlabel="Trees", ylabel=r"Mean path length $\bar{L}$", xlim=(0, table.trees.max()))
    panel.set_ylim(0, 1.2 * table.mean_path_length.max())
    panel.legend(ncols=3, loc="upper right")


def draw_distributions(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """Fig. 4."""
    for panel, rows in panels(figure, table, "vertex"):
        _draw_histograms(panel, rows, "share")
        panel.set(xlabel="Anomaly score $a$", ylabel="Share of events / 0.02", xlim=(0.1, 0.9))
        panel.set_ylim(0, 1.2 * rows.share.max())


def draw_composition(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """Fig. 5."""
    order = ["signal", "ttbar", "sm"]
    for panel, rows in panels(figure, table, "vertex"):
        colours, labels = [COLOURS[p] for p in order], [LABELS[p] for p in order]
        panel.stackplot(rows.threshold, rows[order].T, colors=colours, labels=labels, step="post")
        panel.margins(0)
        panel.set(xlabel=THRESHOLD, ylabel="Share of selected events")
        panel.legend(loc="lower right", frameon=True, framealpha=0.9)


def draw_s_hat(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """Fig. 6."""
    for panel, rows in panels(figure, table, "vertex"):
        line_with_band(panel, rows, "threshold", "s_hat", color=style.BLUE, label="Forest, draws")
        panel.plot(rows.threshold, rows.s_hat_paper, "k", linewidth=1, label="Forest, one mixture")
        panel.plot(rows.threshold, rows.s_hat_cuts, "--", color=style.ORANGE, label="Cuts, draws")
        panel.set(xlabel=THRESHOLD, ylabel=r"$\hat{S}$ [fb$^{1/2}$]", xlim=(0.4, 0.9))
        panel.set_ylim(0, 1.35 * panel.get_ylim()[1])
        panel.legend(loc="upper right")


def draw_overlap(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """Fig. 7."""
    kinds = {"cuts_only": style.BLUE, "both": style.RED, "forest_only": style.SKY}
    for panel, rows in panels(figure, table, "vertex"):
        places = np.arange(len(rows))
        for k, (kind, colour) in enumerate(kinds.items()):
            label = kind.replace("_", " ").capitalize()
            bars = panel.bar(places + (k - 1) / 4, rows[kind], 0.24, color=colour, label=label)
            panel.bar_label(bars, size=11)
        panel.set_xticks(places, [LABELS[process] for process in rows.process])
        panel.tick_params(axis="x", which="both", length=0)
        panel.set(ylabel="Selected events", ylim=(0, 1.25 * panel.get_ylim()[1]))
        panel.legend(ncols=3, loc="upper center", columnspacing=0.8, handlelength=1)


def draw_attribute_map(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """Fig. 8."""
    maps = {
        "score": ("Mean anomaly score", Normalize()),
        "background": ("Background events", LogNorm()),
        "signal": ("Signal events", Normalize(0)),
    }
    axes = grid(figure, 1, 3, 0.9, sharex=True, sharey=True)[0]
    for panel, (column, (label, scale)) in zip(axes, maps.items(), strict=True):
        rows = table[table[column] > 0]
        x = rows[["met_low", "met_high", "met_high", "met_low"]]
        y = rows[["product_low", "product_low", "product_high", "product_high"]]
        cells = PolyCollection(list(np.dstack([x, y])), array=rows[column], norm=scale)
        panel.add_collection(cells)
        figure.colorbar(cells, ax=panel, label=label)
        panel.set(xscale="log", yscale="log", xlabel=r"$p_T^\mathrm{miss}$ [GeV]")
    axes[0].set(ylabel=r"$p_{\ell^+} \cdot p_{\ell^-}$ [GeV$^2$]", xlim=(0.7, 2200), ylim=(1, 3e7))


def draw_shift(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """Fig. 9."""
    for panel, rows in panels(figure, table, "vertex"):
        _draw_histograms(panel, rows, "events")
        panel.set(xlabel="Score without signal minus score with it", yscale="log")
        panel.set(ylabel="Background events / 0.0025", ylim=(0.7, 6 * rows.events.max()))


def draw_coupling(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """Fig. 10."""
    for panel, rows in panels(figure, table, "vertex"):
        number, unit = rows.vertex.iloc[0][1], rows.unit.iloc[0].replace("^-", "$^{-") + "}$"
        panel.plot(rows.alpha, rows.cross_section_fb, "o-", color=style.BLUE)
        panel.set(xlabel=rf"$\alpha_{number}$ [{unit}]", xlim=(0, None), ylim=(0, None))
        panel.set_ylabel(rf"$\sigma$ for $a > {rows.threshold.iloc[0]}$ [fb]", color=style.BLUE)
        twin = panel.twinx()
        twin.plot(rows.alpha, rows.significance, "s--", color=style.RED)
        twin.axhline(2, color=style.RED, linewidth=0.7, linestyle=":")
        twin.set_ylabel(rf"Significance at {notes['luminosity_fb']:g} fb$^{{-1}}$", color=style.RED)
        twin.set_ylim(0, None)
