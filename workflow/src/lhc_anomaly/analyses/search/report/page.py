"""The results of a search, laid out for reading."""

from base64 import b64encode
from collections.abc import Mapping
from html import escape
from io import BytesIO
from typing import Any

import pandas as pd

from lhc_anomaly.analyses.search.report.answer import (
    CHANNELS,
    describe_periods,
    format_mass,
    format_variable,
    format_with_error,
)
from lhc_anomaly.analyses.search.verdicts import EXCESS, sort_by_significance
from lhc_anomaly.report.pages import Section, shown

LISTED = 10


def _with_errors(excess: pd.DataFrame, variable: str) -> pd.DataFrame:
    titles = {
        f"{variable}_gev": f"Peak in {format_variable(variable)} [GeV]",
        "light_mass_gev": "Lighter jet [GeV]",
        "heavy_mass_gev": "Heavier jet [GeV]",
        "events": "Signal events",
    }
    table = {
        title: [
            format_with_error(value, error) if pd.notna(value) else ""
            for value, error in zip(excess[name], excess[f"{name}_error"], strict=True)
        ]
        for name, title in titles.items()
        if excess[name].notna().any()
    }
    significances = excess[["global_z", "local_z"]].assign(channel=excess.channel.map(CHANNELS))
    return pd.concat([pd.DataFrame(table), significances], axis=1)


def _channels(p_values: pd.DataFrame, notes: Mapping[str, Any]) -> pd.DataFrame:
    best = sort_by_significance(p_values).drop_duplicates("channel")
    return pd.DataFrame(
        {
            "Channel": best.channel.map(CHANNELS),
            "Tags": best.channel.map(notes["tags"]),
            "Fit without a signal, p": best.channel.map(notes["fit_p"]),
            "Best mass [GeV]": best.centre_gev,
            "Local Z": best.local_z.clip(lower=0),
            "Global Z": best.global_z,
            "Best tag": best.tag,
        }
    )


def _periods(periods: pd.DataFrame, p: float) -> Section:
    table = {
        "Period": periods.period,
        "Luminosity [1/fb]": periods.luminosity_fb,
        "Selected events": periods.selected,
        "Signal events": list(
            map(format_with_error, periods.events, periods.events_error, strict=True)
        ),
        "Expected from the luminosity": periods.events_expected,
        "Z": periods.z,
    }
    text = "The excess is fitted in each period, with one shape and a background of its own."
    return Section("Periods", f"{text} {describe_periods(p)}", pd.DataFrame(table))


def _tag_features(features: pd.DataFrame) -> pd.DataFrame:
    """Put the features first in which the tagged events differ most."""

    def spread(kind: str) -> list[str]:
        rows = features[[f"{kind}_{level}" for level in ("median", "low", "high")]].to_numpy(float)
        return ["{} ({} to {})".format(*map(shown, row)) for row in rows]

    shift = (features.tagged_median - features.all_median).abs()
    order = (-shift / (features.all_high - features.all_low + 1e-30)).argsort(kind="stable")
    columns = {"Feature": features.feature, "Tagged": spread("tagged"), "All events": spread("all")}
    return pd.DataFrame(columns).iloc[order]


def build_search_sections(
    tables: Mapping[str, pd.DataFrame], notes: Mapping[str, Any], figures: list[Section]
) -> list[Section]:
    """Put the answer first, then the figures, then the details."""
    flow = Section("Cut flow", "Each event is counted in one step.", tables["cut_flow"])
    if tables["p_values"].empty:
        return [Section("Answer", notes["text"]), *figures, flow]
    (low, high), variable = notes["range_gev"], notes["variable"]
    calibration = (
        "Any excess that the background-only sample shows too is subtracted."
        if notes["calibration_sample"]
        else "No background-only sample was given to check against."
    )
    fit = (
        f"All events are fitted from {format_mass(low)} to {format_mass(high)} GeV. "
        f"Without a signal, the best function is the {notes['function']}. "
        "The local significance is corrected for the tags "
        "and widths tried at one mass, and the global one for all masses and channels too, with "
        f"{notes['toys']} toys. {calibration}"
    )
    excess = _with_errors(tables["excess"], variable) if notes["verdict"] == EXCESS else None
    sections = [
        Section("Answer", notes["text"], excess),
        *figures,
    ]
    if "periods_p" in notes:
        sections.append(_periods(tables["periods"], notes["periods_p"]))
    if not notes["saved_tag"]:
        sections.append(Section("Channels", fit, _channels(tables["p_values"], notes)))
    best = sort_by_significance(tables["p_values"]).iloc[0]
    text = (
        f"The most significant test is that of {best.tag}, at {format_mass(best.centre_gev)} GeV. "
        "It is saved in tag.json: set search.tag to that file to test it alone on other events."
    )
    if notes["saved_tag"]:
        text = f"The saved tag is that of {best.tag}, at {format_mass(best.centre_gev)} GeV."
    if len(selected := tables["tag_features"]):
        text += (
            " Below are each feature's median and central 68%, beside those of all events at that "
            "mass. The features that differ most come first."
        )
    features = _tag_features(selected) if len(selected) else None
    sections.append(Section("What the tag selects", text, features))
    if len(top := tables["top_events"]):
        text = "The likeliest to be signal in the most significant test. Entries count from 0."
        sections.append(Section("Top events", text, top.loc[: LISTED - 1, "rank":variable]))
    return [*sections, flow]


def render_notebook_html(text: str, figure: Any) -> str:
    """Put an answer above its figure, as HTML."""
    figure.savefig(png := BytesIO(), format="png", dpi=90)
    source = f"data:image/png;base64,{b64encode(png.getvalue()).decode()}"
    return f'<p>{escape(text)}</p><img src="{source}" alt="The spectrum and its significance">'
