"""The figures behind the CLs limits."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lhc_anomaly.report import style
from lhc_anomaly.report.style import line_with_band, panels

SELECTIONS = {
    "forest": (style.BLUE, "--"),
    "recommended": (style.RED, "-"),
    "cuts": (style.ORANGE, ":"),
    "supervised": (style.GREY, "-."),
}
CHECKED = {
    "mjj": "Mjj [GeV]",
    "met": "MET [GeV]",
    "hardness": "lepton pT + MET [GeV]",
    "recommended": "recommended score",
}
BACKGROUNDS = (style.SKY, style.GREEN, style.ORANGE, style.PINK, style.BLUE, style.GREY)


def draw_bins(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """Each selection's bins, for the first signal."""
    first = table[table.vertex == table.vertex.iloc[0]]
    order = first.query("role == 'background' and bin == 0").groupby("process").events.sum()
    for panel, rows in panels(figure, first, "selection", abreast=2):
        rows = rows.sort_values("bin", ascending=False, kind="stable")
        backgrounds = rows[rows.role == "background"]
        edges = np.arange(rows.bin.nunique() + 1)
        total, centres = np.zeros(len(edges) - 1), edges[:-1] + 0.5
        for k, name in enumerate(order.sort_values().index):
            events = backgrounds.events[backgrounds.process == name].to_numpy()
            look = {"color": BACKGROUNDS[k % len(BACKGROUNDS)], "label": name}
            panel.bar(centres, events, 1, bottom=total, **look)
            total += events
        error = np.sqrt((backgrounds.error**2).groupby(backgrounds.bin, sort=False).sum())
        hatch = {"fill": False, "hatch": "////", "linewidth": 0, "label": "Simulation's error"}
        panel.bar(centres, 2 * error, 1, bottom=total - error, **hatch)
        signal, data = rows[rows.role == "signal"], rows[rows.role == "data"]
        label = f"{signal.process.iloc[0]} at its expected limit"
        panel.stairs(signal.events, edges, baseline=None, color=style.RED, lw=2, label=label)
        if len(data):
            panel.errorbar(centres, data.events, data.error, fmt="ko", label="Data")
        panel.set_xticks(centres, [f"{threshold:.3g}" for threshold in signal.threshold])
        panel.tick_params(axis="x", which="both", length=0)
        panel.set(
            xlabel="Lowest score in the bin", ylabel="Events", yscale="log", xlim=edges[[0, -1]]
        )
        panel.set_ylim(0.03, 300 * max(total.max(), rows.events.max()))
        style.text_legend(panel, ncols=2, loc="upper right", columnspacing=1)


def draw_cutoff(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """The limits against a cut-off on the WW mass."""
    table = table.replace(np.inf, np.nan).assign(cutoff_tev=table.cutoff_gev / 1000)
    for panel, rows in panels(figure, table, "vertex"):
        for name, own in rows.groupby("selection", sort=False):
            colour, dashes = SELECTIONS[str(name)]
            look = {"color": colour, "linestyle": dashes, "label": name}
            if name != "recommended":
                panel.plot(own.cutoff_tev, own.alpha_limit, **look)
                continue
            line_with_band(panel, own, "cutoff_tev", "alpha_limit", **look)
            if "alpha_observed" in own:
                panel.plot(own.cutoff_tev, own.alpha_observed, "ko-", label="recommended, observed")
        unit = f" [{rows.unit.iloc[0]}]" if rows.unit.iloc[0] else ""
        panel.set(xlabel="Cut-off on the WW mass [TeV]", yscale="log")
        panel.set_ylabel(f"95% limit on the coupling{unit}", parse_math=False)
        above = panel.secondary_xaxis("top")
        above.set_xticks(own.cutoff_tev, [f"{100 * share:.0f}" for share in own.share_above])
        above.set_xlabel("Signal above the cut-off [%]", size=11)
        above.minorticks_off()
        panel.tick_params(axis="x", which="both", top=False)
        panel.legend(loc="upper right")


def draw_slices(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """Sliced and inclusive samples over their combination, in the tails of a few quantities."""
    shown = table[table.quantity.isin(CHECKED)]
    shown = shown.assign(panel=shown.process + ": " + shown.quantity.map(CHECKED))
    for panel, rows in panels(figure, shown, "panel", abreast=len(CHECKED)):
        edges = np.arange(len(rows) + 1)
        error = rows.combined_error_fb / rows.combined_fb
        band = {"fill": True, "color": style.GREY, "alpha": 0.3, "label": "Combined"}
        panel.stairs(1 + error, edges, baseline=1 - error, **band)
        for name, place, look in (("inclusive", 0.4, "ko"), ("sliced", 0.6, "s")):
            ratio, bar = (rows[f"{name}{end}_fb"] / rows.combined_fb for end in ("", "_error"))
            colour = {"color": style.BLUE} if name == "sliced" else {}
            panel.errorbar(edges[:-1] + place, ratio, bar, fmt=look, label=name.title(), **colour)
        panel.set_xticks(edges[:-1], [f"{low:.0f}" for low in rows.low], size=10)
        panel.tick_params(axis="x", which="minor", length=0)
        panel.set(xlabel="Lowest value in the bin", ylabel="Ratio", xlim=edges[[0, -1]])
        panel.set_ylim(0, 2.2)
        panel.legend(loc="upper left")
