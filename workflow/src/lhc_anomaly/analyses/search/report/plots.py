"""The figures of the search and of its limits."""

import re
import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, StrMethodFormatter
from scipy.special import gammaincinv, ndtr, ndtri, pdtr, xlogy

from lhc_anomaly.analyses.search.settings import REVIEW
from lhc_anomaly.analyses.search.verdicts import NOT_TESTED
from lhc_anomaly.report import style
from lhc_anomaly.report.style import grid, nothing, panels

CHANNELS = {
    "pretrained": ("Pre-trained tags (prior)", style.GREEN, "-."),
    "two_jets": ("Two unusual jets", style.BLUE, "-"),
    "one_jet": ("One unusual jet", style.ORANGE, "--"),
    "features": ("Unusual features", style.GREEN, "-"),
    "classifier": ("Classifier", style.BLUE, "-"),
    "inclusive": ("All events", style.GREY, ":"),
    "global": ("Global", "black", "-"),
}
ONE_SIGMA, TWO_SIGMA = "#607641", "#F5BB54"
DISCOVERY = r"$5\sigma$ discovery"
THEORY_COLOURS = ("#7B3294", style.PINK, style.SKY, style.GREY)
WIDE_RANGE = 8  # of the highest mass over the lowest
FEWEST_SHOWN = 0.05  # expected events, below which empty bins at the end are left out


def _get_line_style(channel: Any) -> dict[str, Any]:
    return dict(zip(("label", "color", "linestyle"), CHANNELS[channel], strict=True))


def _get_bin_edges(rows: pd.DataFrame) -> Any:
    return np.r_[rows.low, rows.high.iloc[-1]]


def _format_mass_axis(panel: Any, variable: str, ends: Any, prefix: str = "") -> None:
    """Label the axis of the scanned mass. It is logarithmic over a wide range."""
    is_dijet = variable == "mjj"
    name = r"$m_{JJ}$" if is_dijet else variable
    panel.set_xlabel(f"{prefix}{name} [GeV]", parse_math=is_dijet)
    if ends[0] > 0 and ends[1] > WIDE_RANGE * ends[0]:
        panel.set_xscale("log")
        panel.xaxis.set_major_locator(
            LogLocator(subs=(1, 2, 5) if ends[1] < 300 * ends[0] else (1,))
        )
        panel.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        panel.tick_params(axis="x", which="minor", labelbottom=False)


def _draw_significance(panel: Any, table: pd.DataFrame, notes: Mapping[str, Any]) -> None:
    masses = np.unique(table.centre_gev)
    for channel, rows in table.groupby("channel", sort=False):
        z = rows.set_index("centre_gev").local_z.clip(lower=0).reindex(masses)
        panel.plot(masses, z, marker=".", clip_on=False, **_get_line_style(channel))
    for level in (3, 5):
        panel.axhline(level, color="#BBBBBB", linewidth=0.8, zorder=0)
    _format_mass_axis(panel, notes["variable"], masses[[0, -1]], "Resonance at ")
    top = max(7, 1.35 * table.local_z.max())
    panel.set(ylabel=r"Local significance of an excess [$\sigma$]", ylim=(0, top))
    panel.legend(loc="upper right")


def draw_p_values(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """Local significance against mass."""
    _draw_significance(grid(figure, 1, 1, 1.15)[0, 0], table, notes)


def _draw_counts(panel: Any, rows: pd.DataFrame) -> None:
    """Draw the counts with Garwood's 68% intervals."""
    seen = rows[rows.observed > 0]
    n, tail = seen.observed.to_numpy(), ndtr(-1)
    errors = n - gammaincinv(n, tail), gammaincinv(n + 1, 1 - tail) - n
    panel.errorbar(
        (seen.low + seen.high) / 2, n, errors, fmt="ko", ms=3.5, elinewidth=1, label="Data"
    )


def _draw_fit(panel: Any, pulls: Any, rows: pd.DataFrame) -> None:
    edges, b, n = _get_bin_edges(rows), rows.background + 1e-12, rows.observed
    band = {"fill": True, "color": style.BLUE, "alpha": 0.25}
    low, high = ((b + sign * rows.background_error).fillna(0) for sign in (-1, 1))
    panel.stairs(high, edges, baseline=low, **band)
    panel.stairs(b, edges, baseline=None, color=style.BLUE, linewidth=1.5, label="Background fit")
    total = b + rows.signal
    predicted = np.sqrt(2 * (xlogy(total, total / b) - rows.signal).clip(lower=0))
    if rows.signal.sum() > 0:
        look = {"baseline": None, "color": style.RED, "linewidth": 1.5}
        panel.stairs(total, edges, label="With the signal", zorder=0.9, **look)
        pulls.stairs(predicted, edges, **look)
    pull = np.sign(n - b) * np.sqrt(2 * (xlogy(n, n / b) - n + b).clip(lower=0))
    # A count that is likelier than not, such as none where 0.5 are due, is no deficit.
    pull = np.maximum(pull, ndtri(pdtr(n, b)).clip(upper=0))
    pulls.stairs(pull.fillna(0), edges, fill=True, color=style.GREY, zorder=0.9)
    pulls.set_ylim(min(-3.4, 1.15 * pull.min()), max(3.4, 1.15 * max(pull.max(), predicted.max())))
    fit = rows.dropna(subset="background").iloc[0]
    which = "With the signal" if rows.signal.sum() > 0 else "Background alone"
    text = rf"{which}: $\chi^2$/dof = {fit.chi2:.0f}/{fit.dof:.0f}, $p$ = {fit.fit_p:.2g}"
    panel.text(0.03, 0.04, text if fit.dof >= 1 else "", transform=panel.transAxes, size=11)


def _draw_spectrum_panels(
    panel: Any, pulls: Any, rows: pd.DataFrame, notes: Mapping[str, Any]
) -> None:
    if is_fitted := "background" in rows and rows.background.notna().any():
        filled = np.flatnonzero((rows.observed > 0) | (rows.background > FEWEST_SHOWN))
        first = np.argmax((rows.observed > rows.observed.max() / 50) | rows.background.notna())
        _draw_fit(panel, pulls, rows := rows.iloc[first : filled.max(initial=0) + 2])
    _draw_counts(panel, rows)
    if is_fitted and (left_out := rows[rows.background.isna()]).size:
        for number, (low, high) in enumerate(zip(left_out.low, left_out.high, strict=True)):
            label = None if number else "Not fitted"
            panel.axvspan(low, high, color="#EBEBEB", linewidth=0, zorder=0, label=label)
    most, least = max(rows.observed.max(), 1), rows.observed.min()
    if least > most / 10:
        panel.set(ylim=(0, 1.45 * most))
    else:
        panel.set(yscale="log", ylim=(max(0.03, least / 10), most * max(6, most**0.3)))
    panel.set_ylabel("Events / bin")
    panel.legend(loc="upper right", title=rows.panel.iloc[0], alignment="left")
    pulls.set(ylabel=r"Pull [$\sigma$]", xlim=_get_bin_edges(rows)[[0, -1]])
    _format_mass_axis(pulls, notes["variable"], _get_bin_edges(rows)[[0, -1]])


def draw_spectrum(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """The data, the fit and its band, and the pulls to the background."""
    groups = list(table.groupby("panel", sort=False))
    axes = grid(figure, 2, len(groups), 1.1, sharex="col", height_ratios=(3, 1))
    figure.set_figheight(6.3)
    for (panel, pulls), (_, rows) in zip(axes.T, groups, strict=True):
        _draw_spectrum_panels(panel, pulls, rows, notes)


def draw_overview(tables: Mapping[str, pd.DataFrame], facts: Mapping[str, Any]) -> Figure:
    """The most significant test's spectrum, beside the significance against mass."""
    groups = [rows for _, rows in tables["spectrum"].groupby("panel", sort=False)]
    rows = groups[-1 if facts["verdict"] == NOT_TESTED else 0]
    with style.look():
        figure = Figure((12, 5.6), layout="constrained")
        cells = figure.add_gridspec(2, 2, height_ratios=(3, 1))
        pulls = figure.add_subplot(cells[1, 0])
        panel = figure.add_subplot(cells[0, 0], sharex=pulls)
        _draw_spectrum_panels(panel, pulls, rows, facts)
        panel.tick_params(which="both", labelbottom=False)
        if len(tables["p_values"]):
            _draw_significance(figure.add_subplot(cells[:, 1]), tables["p_values"], facts)
        style.rename(figure, {})
        figure.draw_without_rendering()  # ticks take their style as they are first drawn
    return figure


def draw_jet_masses(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """The two jets' masses against each other."""
    panel, tagged = grid(figure, 1, 1, 1.2)[0, 0], table[table.kind == "tagged"]
    cells = table[table.kind == "all"].pivot(index="heavy", columns="light", values="events")
    scale = LogNorm(0.5, 4 * max(cells.to_numpy().max(), 1))
    mesh = panel.pcolormesh(
        cells.columns, cells.index, cells.where(cells > 0), cmap="Greys", norm=scale
    )
    figure.colorbar(mesh, ax=panel, label="All events at that mass")
    limits = {"xlim": panel.get_xlim(), "ylim": panel.get_ylim()}
    panel.plot(tagged.light, tagged.heavy, "o", ms=3.5, color=style.RED, label="Tagged events")
    panel.set(xlabel="Lighter jet's mass [GeV]", ylabel="Heavier jet's mass [GeV]", **limits)
    panel.legend(loc="lower right")


def draw_features(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """Each telling feature, beside the background."""
    for panel, rows in panels(figure, table, "feature", titled=False):
        label = "All events at that mass, scaled"
        panel.stairs(
            rows.background,
            _get_bin_edges(rows),
            fill=True,
            color=style.BLUE,
            alpha=0.3,
            label=label,
        )
        panel.errorbar(
            (rows.low + rows.high) / 2,
            rows.excess,
            rows.excess_error,
            fmt="o",
            color=style.RED,
            elinewidth=1,
            label="The excess",
        )
        panel.set_xlabel(rows.feature.iloc[0], parse_math=False)
        panel.set(ylabel="Events", ylim=(None, 1.3 * panel.get_ylim()[1]))
        panel.legend(loc="upper right")


def draw_top_jets(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """The top events in eta and phi. Areas follow pT."""
    for panel, rows in panels(figure, table, "event"):
        for (jet, own), colour in zip(rows.groupby("jet"), (style.BLUE, style.RED), strict=False):
            label = f"Jet {jet}: {own.pt.sum():.0f} GeV"
            panel.scatter(own.eta, own.phi, 1.5 + own.pt / 2, colour, alpha=0.55, linewidths=0)
            panel.plot([], [], "o", color=colour, label=label)
        panel.set(xlabel=r"$\eta$", ylabel=r"$\phi$", xlim=(-3, 3), ylim=(-np.pi, 4.2))
        panel.legend(loc="upper center", ncols=2, columnspacing=0.5, handletextpad=0)


def draw_calibration(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """p-values without a signal, against a uniform distribution."""
    panel, lowest = grid(figure, 1, 1, 1.15)[0, 0], table.share.min() / 3
    panel.plot([lowest, 1], [lowest, 1], color="#BBBBBB", linewidth=1, label="Uniform")
    for channel, rows in table.groupby("channel"):
        panel.step(rows.p, rows.share, where="post", **_get_line_style(channel))
    panel.set(xscale="log", yscale="log", xlim=(lowest, 1), ylim=(lowest, 1))
    panel.set(xlabel="p-value", ylabel="Share of tests at or below it")
    panel.legend(loc="lower right")


def draw_periods(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """The excess's events for each inverse femtobarn, period by period."""
    panel, x = grid(figure, 1, 1)[0, 0], np.arange(len(table))
    rate, error = table.events / table.luminosity_fb, table.events_error / table.luminosity_fb
    label = f"One rate for all periods: $p$ = {notes['periods_p']:.2g}"
    common = table.events_expected.sum() / table.luminosity_fb.sum()
    panel.axhline(common, color=style.BLUE, label=label)
    panel.errorbar(x, rate, error, fmt="ko", elinewidth=1, label="Each period")
    panel.set_xticks(x, table.period, rotation=30 * (len(x) > 5), parse_math=False)
    panel.tick_params(axis="x", which="both", length=0)
    panel.set(xlim=(-0.6, len(x) - 0.4), ylim=(0, 1.45 * (rate + error).max()))
    panel.set(xlabel="Period", ylabel="Signal events in the tag per fb$^{-1}$")
    panel.legend(loc="upper right")


def draw_bias(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """The spurious signal, fitted against injected yields, and the pulls, for each truth."""
    spurious, yields, pulls = grid(figure, 1, 3)[0]
    for k, (truth, rows) in enumerate(table.groupby("truth", sort=False)):
        colour, exact, toys = style.COLOURS[k], rows[rows.toys == 0], rows[rows.toys > 0]
        line = f".{style.DASHES[k]}"
        spurious.plot(exact.centre_gev, exact.mean_pull, line, color=colour, label=truth)
        look = {"color": colour, "elinewidth": 1, "markersize": 4}
        x, y = toys.injected_sigmas + 0.12 * (k - 1), toys.fitted / toys.error
        yields.errorbar(x, y, toys.mean_pull_error, fmt="o", label=truth, **look)
        for at, (sigmas, own) in enumerate(toys.groupby("injected_sigmas")):
            label = None if k else rf"{sigmas:g}$\sigma$ injected"
            mass = own.centre_gev * (1 + 0.004 * (3 * k + at - 4))  # so that they stand apart
            pulls.errorbar(
                mass, own.mean_pull, own.mean_pull_error, fmt="os^"[at], label=label, **look
            )
    reach = max(1.2, 1.7 * table.mean_pull.abs().max())
    for panel, label in ((spurious, "Spurious signal / its error"), (pulls, "Mean pull")):
        panel.axhspan(-REVIEW.tolerated_bias, REVIEW.tolerated_bias, color="#EBEBEB", zorder=0)
        panel.set(ylabel=label, ylim=(-reach, reach))
        ends = table.centre_gev.min(), table.centre_gev.max()
        _format_mass_axis(panel, notes["variable"], ends, "Resonance at ")
        panel.legend(loc="upper center", ncols=3, columnspacing=0.8, handletextpad=0.2)
    yields.axline((0, 0), slope=1, color="#BBBBBB", linewidth=1, zorder=0)
    yields.set(xlabel="Injected yield / its error", ylabel="Mean fitted yield / its error")
    yields.legend(loc="upper left", title="Truth", alignment="left")


def _draw_theory(
    panel: Any, x: Any, rows: pd.DataFrame, notes: Mapping[str, Any], marker: bool
) -> None:
    """Draw each curve at the signals that it names."""
    for k, (name, curve) in enumerate(notes.get("theory", {}).items()):
        if (known := (values := rows.signal.map(curve)).notna().to_numpy()).any():
            colour = THEORY_COLOURS[k % len(THEORY_COLOURS)]
            look = {"marker": "D", "linestyle": "" if marker else "-", "color": colour}
            # Matplotlib leaves a label out if it starts with an underscore.
            panel.plot(np.asarray(x)[known], values[known], label=re.sub("^_", " _", name), **look)


def _draw_limit_bands(
    panel: Any, x: Any, rows: pd.DataFrame, plain: pd.DataFrame, marker: Any
) -> None:
    for end, colour, label in (("2", TWO_SIGMA, "95% expected"), ("", ONE_SIGMA, "68% expected")):
        low, high = rows[f"expected_low{end}_fb"], rows[f"expected_high{end}_fb"]
        if marker:
            panel.bar(x, high - low, 0.6, low, color=colour, label=label)
        else:
            panel.fill_between(x, low, high, color=colour, linewidth=0, label=label)
    lines = [
        (rows.expected_fb, "Median expected", "black", "--", "_"),
        (rows.observed_fb, "Observed", "black", "-", "o"),
        (rows.discovery_fb, DISCOVERY, style.RED, "-.", "*"),
    ]
    if (rows.channel != "inclusive").any():  # or else these would lie on top of the same points
        lines[:0] = [
            (plain.expected_fb, "Inclusive, expected", style.BLUE, "--", "_"),
            (plain.observed_fb, "Inclusive, observed", style.BLUE, "-", "s"),
        ]
    for values, label, colour, dash, symbol in (line for line in lines if line[0].notna().any()):
        size = {"_": 28 if marker else 0, "*": 10}.get(symbol, 5)
        panel.plot(
            x,
            values,
            ls="" if marker else dash,
            marker=symbol,
            ms=size,
            mew=1.6,
            color=colour,
            label=label,
        )


def draw_limits(figure: Figure, table: pd.DataFrame, notes: dict[str, Any]) -> None:
    """Against mass where names differ only in a number at the end, and else side by side."""
    if (table := table.dropna(subset="expected_fb")).empty:
        return nothing(figure, table, notes)
    table = table.rename(columns={f"{notes['variable']}_gev": "peak"})
    series = table.signal.map(lambda name: re.sub(r"[-_]?[\d.]{3,}$", "", name) or name)
    several = table.groupby(series).peak.transform(lambda peaks: peaks.max() > 1.05 * peaks.min())
    for panel, both in panels(figure, table.assign(series=series.where(several, "")), "series"):
        by_mass = bool(both.series.iloc[0])
        both = both.sort_values("peak") if by_mass else both
        rows = both[both.selection == "search"]
        plain = rows[["signal"]].merge(both[both.selection == "inclusive"], how="left")
        x = rows.peak if by_mass else np.arange(len(rows))
        _draw_limit_bands(panel, x, rows, plain, not by_mass)
        _draw_theory(panel, x, rows, notes, not by_mass)
        if by_mass:
            _format_mass_axis(
                panel, notes["variable"], (x.min(), x.max()), "Reconstructed peak in "
            )
        else:
            panel.set_xticks(
                x,
                [textwrap.fill(name, 14) for name in rows.signal],
                rotation=30 * (len(x) > 4),
                parse_math=False,
            )
            panel.tick_params(axis="x", which="both", length=0)
            panel.set_xlim(-0.8, len(x) - 0.2)
        panel.set(yscale="log", ylabel=r"95% CL limit on $\sigma \times B$ [fb]")
        drawn = np.concatenate([np.asarray(line.get_ydata(), float) for line in panel.lines])
        drawn = np.r_[drawn, rows.expected_low2_fb, rows.expected_high2_fb]
        drawn = drawn[np.isfinite(drawn)]
        panel.set_ylim(drawn.min() / 2, 2 * drawn.max())
    figure.set_figheight(figure.get_figheight() + 1.2)
    handles: dict[str, Any] = {}
    for panel in figure.axes:
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True):
            handles.setdefault(label, handle)
    legend = figure.legend(
        handles.values(),
        handles.keys(),
        loc="outside lower center",
        ncols=3,
        markerscale=0.8,
        columnspacing=1,
    )
    for text in legend.get_texts():
        text.set_parse_math(text.get_text() == DISCOVERY)
