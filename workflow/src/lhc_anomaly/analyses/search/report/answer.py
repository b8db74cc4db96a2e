"""The search's answer in words: an excess, no excess, or not tested."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from lhc_anomaly.analyses.search.settings import REVIEW, SCAN
from lhc_anomaly.analyses.search.verdicts import (
    EXCESS,
    NO_EXCESS,
    NOT_TESTED,
    sort_by_significance,
)
from lhc_anomaly.stats.settings import FIT

Facts = Mapping[str, Any]
CHANNELS = {
    "pretrained": "pre-trained jet tags",
    "two_jets": "two unusual jets",
    "one_jet": "one unusual jet",
    "features": "unusual features",
    "classifier": "the classifier",
    "inclusive": "all events",
}
STARTS = {
    "range_gev": "as range_gev asks",
    "data": "where the spectrum begins",
    "maximum": "just past the spectrum's maximum, below which it is still turning on",
    "peak": "at the foot of the spectrum's first peak",
    "turn-on": "since below that the spectrum is still turning on, as a trigger's efficiency does",
}
STRUCTURES = {
    "turn-on": "a turn-on",
    "step up": "a step up, as a prescale or a further trigger makes,",
    "step down": "a step down",
    "dip": "a dip",
}


def format_mass(mass: float) -> str:
    """Write a mass.

    >>> format_mass(3456.7), format_mass(91.187), format_mass(0.78265)
    ('3457', '91.2', '0.783')
    """
    return f"{mass:.0f}" if mass >= 99.95 else f"{mass:.3g}"


def format_variable(variable: str) -> str:
    return "mJJ" if variable == "mjj" else variable


def format_with_error(value: float, error: float) -> str:
    """Round a value to its error.

    >>> format_with_error(3456.7, 23.4), format_with_error(0.78265, 0.00034)
    ('3457 ± 23', '0.7826 ± 0.0003')
    """
    digits = max(0, -int(np.floor(np.log10(max(error, 1e-9) / 0.95))))
    return f"{value:.{digits}f} ± {error:.{digits}f}"


def _join_words(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def _format_p_value(p: float) -> str:
    return f"p = {p:.2g}" if p > 1e-100 else "p < 1e-100"


def _format_significance(best: pd.Series[Any]) -> str:
    p = _format_p_value(best.global_p)
    return (
        f"{best.global_z:.1f} sigma global ({p}) and {max(best.local_z, 0):.1f} local, "
        f"in the channel for {CHANNELS[best.channel]}"
    )


def _describe_excess(excess: pd.DataFrame, facts: Facts) -> Iterator[str]:
    def measured(name: str) -> str:
        return format_with_error(top[name], top[f"{name}_error"])

    top, variable = excess.iloc[0], facts["variable"]
    key = f"{variable}_gev"
    # A name in GeV gives the jets' rough masses, which the measured ones below replace.
    name = "" if "GeV" in top.tag and pd.notna(top.light_mass_gev) else f": {top.tag}"
    tag = "" if top.channel == "inclusive" else f" that pass its tag{name}"
    if pd.isna(top[key]):
        yield f"It is near {format_mass(top.centre_gev)} GeV, among the events{tag}."
    else:
        yield f"It is at {format_variable(variable)} = {measured(key)} GeV,"
        yield f"with {measured('events')} events{tag}."
    if pd.notna(top.light_mass_gev):
        yield f"Its jets' masses peak at {measured('light_mass_gev')}"
        yield f"and {measured('heavy_mass_gev')} GeV."
    if top.features:
        yield f"What sets it apart: {top.features}."
    if "periods_p" in facts:
        yield describe_periods(facts["periods_p"])
    if len(others := excess[1:]):
        masses = others[key].fillna(others.centre_gev)
        each = (
            f"{format_mass(m)} GeV ({z:.1f} sigma)"
            for m, z in zip(masses, others.global_z, strict=True)
        )
        yield f"There is more at {_join_words(each)}."


def _describe_prior(p_values: pd.DataFrame, best: pd.Series[Any]) -> str:
    near = abs(np.log(p_values.centre_gev / best.centre_gev)) <= best.width
    others = p_values[near & p_values.described & (p_values.channel != best.channel)]
    z = others.global_z.max() if len(others) else 0
    if z >= SCAN.evidence:
        return f"Without the prior of the pre-trained taggers it still has {z:.1f} sigma."
    return (
        "It rests on a prior: taggers that were trained on simulated jets. "
        f"The other channels give {z:.1f} sigma there."
    )


def describe_periods(p: float) -> str:
    """Say whether an excess follows the luminosity of its periods."""
    size = _format_p_value(p)
    if p >= REVIEW.periods_p:
        return f"Its size in each period agrees with the luminosity ({size})."
    return f"Its size in each period does not follow the luminosity ({size})."


def _describe_tested_range(facts: Facts) -> Iterator[str]:
    if runs := facts["tested_gev"]:
        spans = (
            f"from {format_mass(a)} to {format_mass(b)}" if a < b else f"of {format_mass(a)}"
            for a, b in runs
        )
        yield f"Masses {_join_words(spans)} GeV were tested."
    if reach := facts["reach"]:
        events = float(f"{reach['events']:.2g}")
        opening = "Without unusual features, a" if facts["features"] else "A"
        yield f"{opening} resonance at {format_mass(reach['gev'])} GeV would need about"
        yield f"{events:,.0f} events to be discovered."
    if left := facts["left_out_gev"]:
        yield f"Not tested, for lack of a sideband: {', '.join(f'{m:g}' for m in left)} GeV."
    if not facts["features"] or (facts["left_out_features"] and len(facts["tags"]) == 1):
        yield "Only the mass was looked at."
    elif len(facts["tags"]) == 1:
        yield "Not tested, for lack of events to learn from: any unusual features."


def _describe_diagnostics(facts: Facts) -> Iterator[str]:
    start = facts["start"]
    yield f"The fit starts at {format_mass(start['gev'])} GeV, {STARTS[start['reason']]}."
    if facts["is_variable_assumed"]:
        widths = _join_words(f"{100 * width:g}%" for width in facts["resolution"])
        mass = "mJJ" if facts["variable"] == "mjj" else "another mass than mJJ"
        yield f"No variable is named, so the histogram is taken as {mass}, with widths of {widths}."
    if step := facts["rounding_gev"]:
        yield f"The masses are rounded to {step:g} GeV, so the bins hold uneven numbers of possible"
        yield "values. The fit allows for this aliasing."
    yield from facts["failed_fits"]
    if names := facts["left_out_features"]:
        variable = format_variable(facts["variable"])
        yield f"Left out, since they could not be decorrelated from {variable}"
        yield f"and would sculpt its spectrum: {_join_words(names)}."
    for own in facts["structures"]:
        if own["kind"] != "turn-on":
            mass, low, high = (format_mass(own[key]) for key in ("mass", "low", "high"))
            yield f"The spectrum has {STRUCTURES[own['kind']]} at {mass} GeV, so the"
            yield f"fit of all events leaves out {low} to {high} GeV."
        if own["like_a_peak"]:
            yield f"A resonance at {format_mass(own['like_a_peak'])} GeV would look just like that"
            yield f"{own['kind']}, and cannot be told from it."
    for own in facts["rivals"] if facts["verdict"] != EXCESS else ():
        yield f"Near {format_mass(own['gev'])} GeV, {own['tag']} shows a rise that a {own['kind']}"
        yield "in efficiency fits about as well as a resonance."
    for channel, names in facts["misfits"].items() if facts["verdict"] != EXCESS else ():
        yield f"No smooth background fits {len(names)} of the {facts['tags'][channel]} tags for"
        yield f"{CHANNELS[channel]}, which therefore rule nothing out. The worst is {names[0]}."


def _describe_untested_peaks(facts: Facts) -> str:
    masses = _join_words(map(format_mass, facts["untested_peaks"]))
    return (
        f"here is a peak at {masses} GeV, too close to an end of the smooth spectrum to be tested"
    )


def _explain_not_tested(facts: Facts) -> str:
    if refusal := facts.get("refusal"):
        if refusal["cause"] == "tag":
            return f"only {refusal['events']} events pass the saved tag"
        events, needed = refusal["events"], f"the fit needs {FIT.fewest_events}"
        low, high = map(format_mass, refusal["span"] or (0, 0))
        if refusal["cause"] == "events":
            span = f"{format_variable(facts['variable'])} from {low} to {high} GeV"
            return f"only {events:,} selected events have {span}, and {needed}"
        span = f"runs only from {low} to {high} GeV" if refusal["span"] else "is too narrow"
        return (
            f"the spectrum {span}, with {events:,} events. A mass needs sidebands, and {needed} "
            f"events in at least {FIT.fewest_bins} bins"
        )
    if facts["saved_tag"] and facts["fit_p"]:
        return f"no smooth background fits the saved tag (p = {min(facts['fit_p'].values()):.2g})"
    if facts["untested_peaks"]:
        return f"t{_describe_untested_peaks(facts)}"
    if masses := facts["shapeless_peaks"]:
        span = f"from {format_mass(masses[0])} to {format_mass(masses[-1])} GeV"
        return f"the spectrum has a bump {span} that neither a resonance nor a distortion fits"
    if not facts["tested_gev"]:
        low, high = facts["range_gev"]
        below, above = (
            x * facts["resolution"][0] for x in (FIT.sideband_below, FIT.sideband_above)
        )
        return (
            f"the fit can run only from {format_mass(low)} to {format_mass(high)} GeV, and no "
            f"mass to be tested has smooth sidebands of {100 * below:.2g}% below it "
            f"and {100 * above:.2g}% above"
        )
    return (
        f"no smooth background fits the spectrum (p = {facts['fit_p']['inclusive']:.2g}), and no "
        "resonance explains that. Look for steps from triggers or sliced samples, or set range_gev"
    )


def _describe_confirmation(p_values: pd.DataFrame, excess: pd.DataFrame, facts: Facts) -> str:
    test = p_values.iloc[0]
    size = f"{test.global_z:.1f} sigma (p = {test.global_p:.2g})"
    trials = "That needs no correction for trials, if none of these events helped to find it."
    trials = " ".join([trials, *facts["failed_fits"]])
    if facts["verdict"] == NO_EXCESS:
        tested = (
            f"Only the saved tag was tested ({test.tag}), at {format_mass(test.centre_gev)} GeV."
        )
        return f"No significant excess: {size}. {tested} {trials}"
    parts = [f"The excess is there again, with {size}.", *_describe_excess(excess, facts)]
    return " ".join([*parts, "Only the saved tag was tested, at the saved mass.", trials])


def format_answer(p_values: pd.DataFrame, excess: pd.DataFrame, facts: Facts) -> str:
    """Put a search's tables and facts in a few sentences."""
    if facts["saved_tag"] and facts["verdict"] != NOT_TESTED:
        return _describe_confirmation(p_values, excess, facts)
    if facts["verdict"] == EXCESS:
        best = sort_by_significance(p_values).iloc[0]
        level = SCAN.discovery if best.global_z >= SCAN.discovery else SCAN.evidence
        parts = [f"There is an excess above {level:g} sigma: {_format_significance(best)}."]
        parts += _describe_excess(excess, facts)
        parts += [_describe_prior(p_values, best)] if best.channel == "pretrained" else []
        parts += [f"T{_describe_untested_peaks(facts)}."] if facts["untested_peaks"] else []
    elif facts["verdict"] == NO_EXCESS:
        best = sort_by_significance(p_values).iloc[0]
        parts = [f"No significant excess. The largest is at {format_mass(best.centre_gev)} GeV:"]
        parts += [f"{_format_significance(best)}.", *_describe_tested_range(facts)]
    else:
        parts = [f"Not tested: {_explain_not_tested(facts)}."]
    return " ".join([*parts, *(() if "refusal" in facts else _describe_diagnostics(facts))])
