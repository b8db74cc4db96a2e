"""The limits in words and tables."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from lhc_anomaly.analyses.search.report.answer import format_mass
from lhc_anomaly.analyses.search.settings import SCAN
from lhc_anomaly.report.pages import Section, shown

Notes = Mapping[str, Any]


def _format_best_fit(row: Any) -> str:
    up, down = row.best_fit_high_fb - row.best_fit_fb, row.best_fit_fb - row.best_fit_low_fb
    return f"{shown(row.best_fit_fb)} +{shown(float(f'{up:.2g}'))} -{shown(float(f'{down:.2g}'))}"


def _compare_with_theory(ours: pd.DataFrame, notes: Notes) -> Iterator[str]:
    is_blind = ours.observed_fb.isna().all()
    limits = ours.set_index("signal")["expected_fb" if is_blind else "observed_fb"]
    for name, curve in notes["theory"].items():
        excluded = [signal for signal, value in curve.items() if limits[signal] < value]
        verb = "expected to be excluded" if is_blind else "excluded"
        yield f"{name} is {verb} for {', '.join(excluded) or 'none of its signals'}."


def format_limits_answer(limits: pd.DataFrame, notes: Notes, blinding: str) -> str:
    """Give each signal's limit in a line, and its best fit if it is seen."""
    ours, lines = limits[limits.selection == "search"], [f"{blinding}."] * bool(blinding)
    if blinding and (runs := notes["tested_gev"]):
        low, high = format_mass(runs[0][0]), format_mass(runs[-1][1])
        lines[0] += f" It will be tested from about {low} to {high} GeV."
    lines.append("95% CLs limits on cross section times branching ratio:")
    for row in ours.itertuples():
        observed = f"{shown(row.observed_fb)} fb observed, " if pd.notna(row.observed_fb) else ""
        found = f"; 5 sigma at {shown(row.discovery_fb)} fb" if pd.notna(row.discovery_fb) else ""
        fitted = f"; best fit {_format_best_fit(row)} fb" if row.best_fit_z >= SCAN.evidence else ""
        result = f"{observed}{shown(row.expected_fb)} fb expected{found}{fitted}."
        if row.unfloored_expected_fb < row.injected_fb:
            result += " The expected limit is the least signal that its tag was learned with."
        result = result if pd.notna(row.expected_fb) else row.tag
        lines.append(f"{row.signal}: {result} {row.failed_fits}".rstrip())
    return "\n".join([*lines, *_compare_with_theory(ours, notes)])


def _build_overview(ours: pd.DataFrame, plain: pd.DataFrame) -> pd.DataFrame:
    def band(end: str) -> pd.Series[str]:
        low, high = (ours[f"expected_{side}{end}_fb"] for side in ("low", "high"))
        return (low.map(shown) + " to " + high.map(shown)).where(low.notna())

    fitted = pd.Series(map(_format_best_fit, ours.itertuples())).where(ours.best_fit_fb.notna())
    table = {
        "Signal": ours.signal,
        "Peak [GeV]": ours.filter(regex="_gev$").iloc[:, 0],
        "Observed [fb]": ours.observed_fb,
        "Expected [fb]": ours.expected_fb,
        "68% band": band(""),
        "95% band": band("2"),
        "Best fit [fb]": fitted,
        "5 sigma at [fb]": ours.discovery_fb,
        "Inclusive, expected [fb]": plain.expected_fb,
        "Gain": plain.expected_fb / ours.expected_fb,
    }
    return pd.DataFrame(table).dropna(axis=1, how="all")


def _build_uncertainty_section(systematics: pd.DataFrame) -> Section:
    text = (
        "For each signal, from the largest effect on its expected limit to the smallest: how much "
        "higher the limit is with that uncertainty than without it, before any floor. The yield is "
        "the tag's, at one deviation up and down."
    )
    table = {
        "Signal": systematics.signal,
        "Uncertainty": systematics.uncertainty,
        "Effect on the limit": systematics.effect_on_limit.map("{:.2%}".format),
        "Yield, up": systematics.yield_up.map("{:+z.1%}".format),
        "Yield, down": systematics.yield_down.map("{:+z.1%}".format),
    }
    return Section("Systematic uncertainties", text, pd.DataFrame(table))


def build_limits_sections(
    answer: str, limits: pd.DataFrame, systematics: pd.DataFrame, figures: list[Section]
) -> list[Section]:
    """Put each signal's limit beside that from all events."""
    ours, plain = (
        limits[limits.selection == name].reset_index() for name in ("search", "inclusive")
    )
    method = (
        "Each limit comes from the tag with the best expected limit. No limit is given below its "
        "floor: 3 events in the tag, or the injected signal that a learned tag was trained with. "
        "The acceptance is the share of the signal that is selected, and the efficiency the share "
        "of that in the tag. Each tag's likelihood is in workspaces/<signal>.json, from which "
        "pyhf gets the unfloored limits, if they are above 3 events."
    )
    listed = [
        "signal",
        "floor_fb",
        *ours.filter(like="unfloored"),
        "acceptance",
        "efficiency",
        "tag",
    ]
    return [
        Section("Answer", answer, _build_overview(ours, plain)),
        *figures,
        *([_build_uncertainty_section(systematics)] if len(systematics) else []),
        Section("Tags", method, ours[listed].dropna(axis=1, how="all")),
    ]
