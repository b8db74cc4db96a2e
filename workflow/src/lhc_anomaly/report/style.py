"""The look that all figures share."""

import logging
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
import mplhep
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.text import Text

from lhc_anomaly.report.axis_labels import axis_label
from lhc_anomaly.runtime.files import write_atomically

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, SKY, PINK, GREY = COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#56B4E9",
    "#CC79A7",
    "#777777",
)
DASHES = ("-", "--", "-.", ":")
BAND = {"alpha": 0.17, "linewidth": 0}
LETTERS_PER_INCH = 13
PANEL_INCHES = (5.6, 4.4)
STYLES = {"LHCb": "LHCb2"}  # where mplhep has another name
SMALLER = {
    "figure.autolayout": False,
    "legend.frameon": False,
    "font.size": 13,
    "axes.labelsize": 14,
    "axes.titlesize": 13,
    "axes.linewidth": 1.1,
    "xtick.labelsize": 12,
    "ytick.labelsize": 12,
    "xtick.major.size": 7,
    "ytick.major.size": 7,
    "xtick.minor.size": 3.5,
    "ytick.minor.size": 3.5,
    "legend.fontsize": 11,
    "lines.linewidth": 1.8,
    "lines.markersize": 5,
    "mathtext.fontset": "stixsans",
    "savefig.bbox": "standard",
}


def rename(figure: Figure, names: Mapping[str, str]) -> None:
    """Put the user's names in place of ours, and else a physicist's in place of a column's."""
    for panel in figure.axes:
        for text in (panel.xaxis.label, panel.yaxis.label):
            if text.get_text() not in names and (label := axis_label(text.get_text())):
                text.set(text=label, parse_math=True)
    for text in figure.findobj(Text):
        if (name := names.get(text.get_text())) is not None:
            text.set(text=name, parse_math=False)


def _brand(figure: Figure, experiment: str, status: str, collider: str) -> None:
    """Write the experiment's label above the first panel, and the luminosity at its right."""
    panel = figure.axes[0]
    lift = 22 if panel.get_title("left") else 4
    place: dict[str, Any] = {"textcoords": "offset points", "va": "bottom", "parse_math": False}
    name = panel.annotate(
        experiment, (0, 1), (0, lift), "axes fraction", weight="bold", size=17, **place
    )
    panel.annotate(status, (1, 0), (5 if experiment else 0, 0), name, style="italic", **place)
    place["parse_math"] = True
    panel.annotate(collider, (1, 1), (0, lift), "axes fraction", ha="right", **place)


def look(style: str = "ROOT") -> AbstractContextManager[None]:
    """Draw in one of mplhep's styles, with smaller letters."""
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)  # styles list spare fonts
    return matplotlib.style.context([getattr(mplhep.style, STYLES.get(style, style)), SMALLER])


@contextmanager
def figure_files(
    paths: Sequence[str],
    stamp: str,
    style: str = "ROOT",
    experiment: str = "",
    status: str = "",
    names: Mapping[str, str] | None = None,
    collider: str = "",
) -> Iterator[Figure]:
    """Yield a figure, then write `stamp`, if there is one, above it and save it."""
    with look(style):
        figure = Figure(layout="constrained")
        yield figure
        rename(figure, names or {})
        experiment = experiment or ("" if style == "ROOT" else style)
        if experiment or status or collider:
            _brand(figure, experiment, status, collider)
        width = int(LETTERS_PER_INCH * figure.get_figwidth())
        text = "\n".join(textwrap.fill(line, width) for line in stamp.splitlines())
        if text:
            figure.suptitle(text, x=0.01, ha="left", size=11, color="#444444", parse_math=False)
        for path in paths:
            undated = {"CreationDate": None} if Path(path).suffix == ".pdf" else None
            with write_atomically(path) as scratch:
                figure.savefig(scratch, dpi=130, metadata=undated)
            figure.set_layout_engine(None)  # the layout stands for the other formats


def grid(figure: Figure, rows: int, columns: int, scale: float = 1, **options: Any) -> Any:
    """Size the figure for its panels, and return them as a 2D array."""
    width, height = PANEL_INCHES
    figure.set_size_inches(max(6.5, width * columns * scale), height * rows * scale + 0.4)
    return figure.subplots(rows, columns, squeeze=False, **options)


def panels(
    figure: Figure, table: pd.DataFrame, key: str, titled: bool = True, abreast: int = 3
) -> Iterator[tuple[Any, pd.DataFrame]]:
    """Yield a titled panel and its rows for each value of `key`."""
    groups = list(table.groupby(key, sort=False))
    columns = min(abreast, len(groups))
    axes = list(grid(figure, -(-len(groups) // columns), columns).flat)
    for spare in axes[len(groups) :]:
        spare.remove()
    for panel, (title, rows) in zip(axes, groups, strict=False):
        panel.set_title(str(title) if titled else "", loc="left", parse_math=False)
        yield panel, rows


def line_with_band(panel: Any, rows: pd.DataFrame, x: str, y: str, **style: Any) -> None:
    """Draw column `y` and, behind it, the band from `<y>_low` to `<y>_high`."""
    (line,) = panel.plot(rows[x], rows[y], **style)
    low, high = rows[f"{y}_low"], rows[f"{y}_high"]
    panel.fill_between(rows[x], low, high, color=line.get_color(), **BAND)


def text_legend(panel: Any, **options: Any) -> None:
    """Draw a legend of users' names, which stay text even if they hold dollar signs."""
    for text in panel.legend(**options).get_texts():
        text.set_parse_math(False)


def nothing(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """Draw an empty table."""
    panel = grid(figure, 1, 1, 0.4)[0, 0]
    panel.set_axis_off()
    panel.text(0.5, 0.5, "Nothing to show", ha="center", color=GREY)
