"""The figures of the optimal-transport analysis."""

import re
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from lhc_anomaly.analyses.benchmark.curves import (
    OUTSIDE,
    STANDS_FOR,
    Curve,
    get_curve_names,
    list_curves,
)
from lhc_anomaly.report import style
from lhc_anomaly.report.style import grid, line_with_band, panels

KNOWN = {"baseline": "black", "tau56": style.GREEN, "ot100": style.PINK, "recommended": style.SKY}
FEW_MODES = (style.ORANGE, style.RED, "#8C3B00", "#B58900")
OTHERS = ("#6A3D9A", "#A50F15", style.GREY, "#1B9E9E", "#7F7F00")
# Dashed grey and green, as the paper draws the two methods that these stand for.
NETWORKS = {"network": "#555555", "pretrained_network": "#00622F"}
SIGNIFICANCE = r"$S/\sqrt{B}$"
LEGEND_LETTERS_PER_INCH, LEGEND_ROW_INCHES = 12.5, 0.25


def _get_default_style(curve: Curve) -> dict[str, Any]:
    """Give each of the paper's methods and ours the same line in every figure."""
    if curve.template or curve.classifier == OUTSIDE:
        return {}
    if curve.classifier in NETWORKS:
        label = f"{curve.classifier}, for {STANDS_FOR[curve.classifier]}"
        colour = NETWORKS[curve.classifier]
        return {"label": label, "color": colour, "linestyle": (0, (5, 2)), "linewidth": 2.2}
    if curve.name in KNOWN:
        return {"color": KNOWN[curve.name]}
    if match := re.fullmatch(r"ot(\d+)(_per_jet)?\w*", curve.name):
        step = (int(match[1]) - 3) % 4
        colour = style.BLUE if match[2] else FEW_MODES[step]
        return {"color": colour, "linestyle": style.DASHES[step - 2]}
    return {}


def _choose_line_styles(notes: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Choose each curve's line and label."""
    looks = {}
    spare = (
        {"color": colour, "linestyle": dash}
        for colour, dash in zip(cycle(OTHERS), cycle(("-", "-.", ":")))
    )
    for curve in list_curves(notes):
        look = {"label": curve.name} | (_get_default_style(curve) or next(spare))
        look["label"] += " (template)" * bool(curve.template) + " (prior)" * curve.prior
        looks[curve.name] = look
    return looks


def _generate_lines(
    rows: pd.DataFrame, notes: dict[str, Any]
) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    looks = _choose_line_styles(notes)
    for name, line in rows.groupby("features", sort=False):
        yield line, looks[str(name)]


def _add_shared_legend(figure: Figure) -> None:
    """List every line once, under the panels, and make room for that."""
    lines = {str(line.get_label()): line for panel in figure.axes for line in panel.get_lines()}
    letters = max(map(len, lines)) + 9
    inches = letters / LEGEND_LETTERS_PER_INCH
    columns = max(2, int(figure.get_figwidth() / inches))
    figure.set_figwidth(max(figure.get_figwidth(), columns * inches))
    place: dict[str, Any] = {"loc": "outside lower center", "ncols": columns, "handlelength": 2.8}
    figure.legend(list(lines.values()), list(lines), columnspacing=1.2, **place)
    rows = -(-len(lines) // columns)
    figure.set_figheight(figure.get_figheight() + LEGEND_ROW_INCHES * rows)


def _reserve_header_space(figure: Figure, notes: dict[str, Any]) -> None:
    figure.set_figheight(figure.get_figheight() + 0.2 * (notes["method"].count("\n") + 1))


def _build_axis_transforms(factor: float) -> tuple[Any, Any]:
    return (lambda value: value * factor), (lambda value: value / factor)


def draw_variance(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """Fig. 1."""
    panel = grid(figure, 1, 1)[0, 0]
    for k, (name, rows) in enumerate(table.groupby("panel", sort=False)):
        colour, dash = (style.GREEN, style.ORANGE, style.BLUE)[k % 3], style.DASHES[k % 4]
        panel.plot(rows.modes, 100 * rows.explained, dash, color=colour, label=name)
    panel.set(xscale="log", xlim=(1, table.modes.max()), ylim=(0, 102))
    panel.set(xlabel="PCA modes", ylabel="Variance explained [%]")
    style.text_legend(panel, loc="lower right")


def draw_modes(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """The mean jet, moved one standard deviation either way along each mode."""
    axes = grid(figure, 2, table["mode"].max(), 0.62, sharex=True, sharey="row")
    for (jet, mode), rows in table.groupby(["jet", "mode"]):
        panel = axes[jet - 1, mode - 1]
        ends = [(rows.x + sign * rows.dx, rows.y + sign * rows.dy) for sign in (-1, 1)]
        panel.plot(*np.transpose(ends, (1, 0, 2)), color="#BBBBBB", linewidth=0.6)
        panel.plot(*ends[0], "s", color=style.BLUE, markersize=2.2, label=r"$-1\,\sigma$")
        panel.plot(*ends[1], "o", color=style.RED, markersize=2.4, label=r"$+1\,\sigma$")
        panel.set_title(f"Jet {jet}, mode {mode}: {rows.explained.iloc[0]:.0%}", loc="left")
    figure.supxlabel(r"Distance across the principal axis, in $(\eta, \phi)$", size=14)
    figure.supylabel("Distance along it", size=14)
    handles = axes[0, 0].get_legend_handles_labels()[0]
    figure.legend(handles=handles, markerscale=2.5, handletextpad=0, loc="outside right center")


def draw_curves(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """SI and background rejection against signal efficiency: Figs 3, 4 (left) and 5."""
    table = table.assign(features=get_curve_names(table, notes))
    groups = list(table.groupby("panel", sort=False))
    is_ablation = any(curve.panel for curve in list_curves(notes))
    for (si, rejection), (title, rows) in zip(grid(figure, len(groups), 2), groups, strict=True):
        for line, look in _generate_lines(rows, notes):
            si.plot(line.eps_s, line.si, **look)
            rejection.plot(line.eps_s, line.rejection, **look)
            # The bands are taken at fixed eps_B, so they run along both axes.
            outline = np.r_[line.eps_s_low, line.eps_s_high[::-1]]
            shade = {"color": look["color"], **style.BAND}
            si.fill(outline, np.r_[line.si_low, line.si_high[::-1]], **shade)
            rejection.fill(outline, np.r_[line.rejection, line.rejection[::-1]], **shade)
        si.set_title(title, loc="left", parse_math=False)
        si.set(ylabel=r"SI $= \epsilon_S/\sqrt{\epsilon_B}$", ylim=(0, max(2, si.get_ylim()[1])))
        rejection.set(ylabel=r"Background rejection $1/\epsilon_B$", yscale="log")
        if is_ablation:  # its rows have different curves in the same colours
            rejection.legend(loc="upper left", bbox_to_anchor=(1, 1))
        for panel in (si, rejection):
            panel.set(xlabel=r"Signal efficiency $\epsilon_S$", xlim=(0, 1))
        if before := notes["sb_percent"] / 100 * np.sqrt(notes["a2"]):
            si.tick_params(right=False, which="both")
            after = si.secondary_yaxis("right", functions=_build_axis_transforms(before))
            after.set_ylabel(f"{SIGNIFICANCE} after the cut")
    if is_ablation:
        figure.set_figwidth(figure.get_figwidth() + 1.6)
    else:
        _add_shared_legend(figure)
    _reserve_header_space(figure, notes)


def draw_scan(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """Max SI against S/B: Figs 2 and 4 (right)."""
    for panel, rows in panels(figure, table, "panel"):
        quoted, ours = rows[rows.quoted], rows[~rows.quoted]
        for line, look in _generate_lines(ours, notes):
            line_with_band(
                panel, line.sort_values("sb_percent"), "sb_percent", "max_si", marker=".", **look
            )
        for row in quoted.itertuples():
            panel.plot(row.sb_percent, row.max_si, "*", ms=11, color=style.GREY, label=row.features)
        levels = np.sort(ours.sb_percent.unique())
        if levels[0] > 0:
            panel.set_xscale("log")
        ticks = levels if len(levels) < 6 else [0.1, 0.2, 0.5, 1, 2, 5, 10]
        limits = panel.get_xlim()
        panel.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        panel.set(xlabel="S/B [%]", ylabel="Max SI", xlim=limits, ylim=(0, None))
        panel.tick_params(top=False, which="both")
        top = panel.secondary_xaxis(
            "top", functions=_build_axis_transforms(np.sqrt(notes["a2"]) / 100)
        )
        top.set_xlabel(f"{SIGNIFICANCE} before the cut")
        marks = [0.2, 0.5, 1, 2, 3, 5, 10, 20, 30]
        top.set_xticks(marks, [f"{mark:g}" for mark in marks])
        for axis in (panel.xaxis, top.xaxis):
            axis.set_minor_formatter(NullFormatter())
    _add_shared_legend(figure)
    _reserve_header_space(figure, notes)
