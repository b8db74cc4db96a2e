"""The search pipeline, from validated samples to result tables. Start at `run_search`."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from lhc_anomaly.analyses.search import settings
from lhc_anomaly.analyses.search.channels import features
from lhc_anomaly.analyses.search.channels.saved_tag import SavedTag
from lhc_anomaly.analyses.search.diagnostics import collect_diagnostics
from lhc_anomaly.analyses.search.excess import tables as excess_tables
from lhc_anomaly.analyses.search.excess.measurement import Excess
from lhc_anomaly.analyses.search.excess.periods import Periods, fit_periods
from lhc_anomaly.analyses.search.inputs.samples import SearchInputs
from lhc_anomaly.analyses.search.scan.fits import HypothesisTest
from lhc_anomaly.analyses.search.scan.runner import run_scan
from lhc_anomaly.analyses.search.scan.significance import (
    COLUMNS,
    compute_p_values,
    decide_verdict,
    tabulate_toys,
)
from lhc_anomaly.analyses.search.scan.state import Scan
from lhc_anomaly.analyses.search.verdicts import EXCESS, NOT_TESTED, sort_by_significance
from lhc_anomaly.stats.bump_hunt.rivals import PEAK
from lhc_anomaly.stats.bump_hunt.scan import NotTested
from lhc_anomaly.stats.fit.failed_fits import collect_failed_fits

TEST_COLUMNS = ["centre_gev", "channel", "tag", "local_z", "global_z", "global_p"]
Tables = dict[str, pd.DataFrame]


class SearchOutput(NamedTuple):
    """The tables of docs/tables.md by name, their notes, and the most significant test."""

    tables: Tables
    facts: dict[str, Any]
    tag: SavedTag | None


def _list_measured_columns(variable: str) -> list[str]:
    names = f"{variable}_gev", "light_mass_gev", "heavy_mass_gev", "events"
    return [*(f"{name}{end}" for name in names for end in ("", "_error")), "features"]


def _select_peaks(p_values: pd.DataFrame, scan: Scan) -> pd.DataFrame:
    """Keep the most significant test, and any significant ones that belong to another peak."""
    ordered, selected = sort_by_significance(p_values), list[int]()
    highest = p_values.groupby("centre_gev").local_z.max()
    spans = [span for span in scan.hunt.fit_range.structures if span.kind == PEAK]
    for index, row in enumerate(ordered.itertuples()):
        if selected and not (row.described and row.global_z >= settings.SCAN.evidence):
            break
        pairs = (sorted([mass, row.centre_gev]) for mass in ordered.centre_gev.iloc[selected])
        if all(
            np.log(high / low) > settings.EXCESS.apart * scan.scope.resolution.unit
            and highest.loc[low:high].min() < row.local_z / 2
            and not any(span.low <= low and high <= span.high for span in spans)
            for low, high in pairs
        ):
            selected.append(index)
    return ordered.iloc[selected].reset_index(drop=True)


def _list_excess_events(excess: Excess, inputs: SearchInputs, max_events: int) -> Tables:
    """List an excess's events, from the likeliest to be signal, and show what they look like."""
    scores = excess.members.sort_values("signal_chance", ascending=False, kind="stable")
    scores = scores.reset_index(drop=True)
    scores.insert(0, "row", inputs.data.row[scores.pop("position")])
    sample, rows = inputs.sample, scores.row.to_numpy()[:max_events]
    ranks = pd.DataFrame({"centre_gev": excess.test.mass, "rank": np.arange(1, len(rows) + 1)})
    values = {
        name: sample.columns[name][rows] for name in (inputs.method.variable, *sample.features)
    }
    top_events = ranks.join(sample.origins(rows)).join(scores.signal_chance).assign(**values)
    tables = {
        "scores": scores,
        "top_events": top_events,
        "jet_masses": excess_tables.tabulate_jet_masses(excess),
    }
    if inputs.data.names:
        tables["features"] = excess_tables.tabulate_features(excess)
    return tables


def build_saved_tag(test: HypothesisTest, inputs: SearchInputs) -> SavedTag:
    """Keep a test's tag. All events need no cuts, and a classifier's models are no plain data."""
    group, data = test.family, inputs.data
    return SavedTag(
        name=test.name,
        channel=group.channel,
        variable=inputs.method.variable,
        mass_gev=float(test.mass),
        width=float(test.width),
        resolution=group.resolution.widths,
        features=() if group.function else data.names,
        needs_vertices=data.per_jet and data.vertices is not None and not group.function,
        index=int(test.tag),
        family=None if group.function or inputs.method.learner else group,
    )


def _describe_inputs(inputs: SearchInputs) -> dict[str, Any]:
    tag = inputs.method.tag
    return {
        "variable": inputs.method.variable,
        "events": int(inputs.data.weight.sum()),
        "features": list(inputs.data.names),
        **inputs.facts,
        "calibration_sample": inputs.calibration_sample is not None,
        "saved_tag": tag and {"name": tag.name, "gev": tag.mass_gev},
        "settings": settings.list_settings(),
    }


def _build_empty_tables(variable: str) -> Tables:
    return {
        "p_values": pd.DataFrame(columns=COLUMNS),
        "excess": pd.DataFrame(columns=[*_list_measured_columns(variable), *TEST_COLUMNS]),
    }


def _list_left_out_features(scan: Scan, inputs: SearchInputs) -> list[str]:
    """List the features, and tails of features, that could not be decorrelated from the mass."""
    data, config = inputs.data, inputs.method
    names = list(inputs.facts["left_out_features"])
    if features.accepts_events(data, config) and len(scan.scope.masses) and not config.tag:
        names += features.list_unused_tails(data.names, scan.families)
    return names


def _measure_peaks(
    p_values: pd.DataFrame, scan: Scan, inputs: SearchInputs
) -> tuple[pd.DataFrame, Excess]:
    """Return the table `excess`, with one row a peak, and the most significant peak."""
    config, peaks = inputs.method, _select_peaks(p_values, scan)
    tests = (scan.best[row.channel, row.centre_gev] for row in peaks.itertuples())
    excesses = [Excess(inputs.data, test) for test in tests]
    rows = [excess.measured(config.variable, config.seed) for excess in excesses]
    table = pd.DataFrame(rows, columns=_list_measured_columns(config.variable))
    return table.join(peaks[TEST_COLUMNS]), excesses[0]


def _run_stages(inputs: SearchInputs, top_events: int, periods: Periods | None) -> SearchOutput:
    data = inputs.data
    tables, facts = _build_empty_tables(inputs.method.variable), _describe_inputs(inputs)
    try:
        scan = run_scan(data, inputs.method, inputs.calibration_sample)
    except NotTested as reason:
        tables["spectrum"] = excess_tables.tabulate_unfitted_spectrum(data)
        return SearchOutput(tables, facts | {"verdict": NOT_TESTED, "refusal": reason.facts}, None)
    with threadpool_limits(1):
        p_values, excess = compute_p_values(scan), None
        facts |= collect_diagnostics(scan) | {"verdict": decide_verdict(scan, p_values)}
        facts["left_out_features"] = _list_left_out_features(scan, inputs)
        if len(p_values):
            tables["excess"], excess = _measure_peaks(p_values, scan, inputs)
            tables |= {"p_values": p_values, "calibration": tabulate_toys(scan)}
        is_significant = facts["verdict"] == EXCESS
        tables |= excess_tables.tabulate_fits(scan, data, excess, is_significant)
        if not excess:
            return SearchOutput(tables, facts, None)
        if is_significant and periods and len(periods.luminosities) > 1:
            tables["periods"], facts["periods_p"] = fit_periods(excess, periods, inputs.sample)
        if is_significant and data.bins is None:
            tables |= _list_excess_events(excess, inputs, top_events)
        if data.names and not excess.test.family.function:
            tables["tag_features"] = excess_tables.tabulate_tag_features(excess)
    return SearchOutput(tables, facts, build_saved_tag(excess.test, inputs))


def run_search(
    inputs: SearchInputs, top_events: int, periods: Periods | None = None
) -> SearchOutput:
    """Scan every selection at every mass, compute p-values, and measure the largest excess.

    Args:
        inputs: The data, an optional calibration sample, and the search's configuration.
        top_events: The maximum number of a significant excess's events to list.
        periods: Run periods, in each of which a significant excess is fitted separately.
    """
    with collect_failed_fits() as failed_fits:
        output = _run_stages(inputs, top_events, periods)
    return output._replace(facts=output.facts | {"failed_fits": failed_fits})
