"""From what a notebook holds, a data frame or a histogram, to a sample."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from lhc_anomaly.config.searches import SearchMethod
from lhc_anomaly.dijet.blocks import NO_FEATURES
from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.histograms import convert_hepdata_columns, find_bins
from lhc_anomaly.readers.names import (
    describe_alternatives,
    find_column_name,
    find_columns,
    find_vertex_column,
    map_column_names,
)
from lhc_anomaly.runtime.arrays import convert_to_float, parse_finite_numbers
from lhc_anomaly.samples import BOOKKEEPING, Sample
from lhc_anomaly.tables import IDENTIFIERS, UNLABELLED, Columns

FEATURE_SETS = {
    NO_FEATURES: (),
    "masses": ("mass",),
    "recommended": (
        *("groomed_mass", "mass_dropped", "splitting_share", "soft_count", "groomed_soft_count"),
        *("pt_dispersion", "tau2_over_pt", "tau3_over_pt", "tau4_over_pt"),
        *("tau2_over_tau1", "tau3_over_tau2", "tau4_over_tau3"),
    ),
}
WITH_FEATURES = ("jet1_pt", "jet2_pt", "jet1_mass", "jet2_mass")  # used where a table has them


def _convert_to_frame(data: Any, variable: str) -> pd.DataFrame:
    """Take a table, a histogram, or the masses alone."""
    if hasattr(data, "axes") and hasattr(data, "to_numpy") and not hasattr(data, "index"):
        if (variances := data.variances()) is None:  # of hist, boost-histogram or uproot
            raise InputError("the histogram is weighted or scaled, and has no variances")
        return _convert_to_frame(data.to_numpy(), variable).assign(variance=variances)
    if isinstance(data, tuple):
        parts = [np.asarray(part) for part in data]
        if len(parts) != 2 or parts[0].ndim != 1 or parts[1].shape != (len(parts[0]) + 1,):
            raise InputError("a histogram must be the counts and the edges of one axis")
        return pd.DataFrame({"low": parts[1][:-1], "high": parts[1][1:], "events": parts[0]})
    if hasattr(data, "layout"):  # awkward
        data = {name: data[name] for name in data.fields if data[name].ndim == 1} or data.to_numpy()
    frame = pd.DataFrame(data.to_pandas() if hasattr(data, "to_pandas") else data)
    is_bare = frame.shape[1] == 1 and not hasattr(data, "columns") and not isinstance(data, dict)
    return frame.set_axis([variable], axis=1) if is_bare else frame.rename(columns=str)


def _select_feature_columns(features: str | Sequence[str] | None, names: list[str]) -> list[str]:
    if features == "recommended" and not any(name.startswith("jet1_") for name in names):
        return []
    wanted = FEATURE_SETS.get(features, [features]) if isinstance(features, str) else features
    found = []
    for feature in wanted or ():
        if not (columns := find_columns(feature, names)):
            missing = f"jet1_{feature}" if isinstance(features, str) else feature
            raise InputError(
                f"no column {missing!r} among the features; "
                f"{describe_alternatives(missing, names)}. "
                "List the columns to use as `features`, or give features='none'"
            )
        found += columns
    if labels := set(found) & set(BOOKKEEPING):
        raise InputError(f"the features must not hold the column {min(labels)!r}")
    return list(dict.fromkeys(found))


def convert_to_sample(
    data: Any, name: str, variable: str, features: str | Sequence[str] | None
) -> Sample:
    """Check the columns that a search uses. Each event's `entry` is its row, from 0."""
    if isinstance(data, Sample):
        return data
    frame = _convert_to_frame(data, variable)
    try:
        table = convert_hepdata_columns({str(k): v.to_numpy() for k, v in frame.items()})
        bins = None if {variable, "low", "high"} <= table.keys() else find_bins(table)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    theirs = map_column_names(frame.columns, {})
    row_count = len(bins["events"] if bins else frame)
    columns: Columns = {
        "file": np.zeros(row_count, np.int32),
        "entry": np.arange(row_count),
        "label": np.full(row_count, UNLABELLED),
        "weight": np.ones(row_count),
    }
    columns |= bins or {}
    used, chosen = dict[str, str](), list[str]()
    if not bins:
        if not (mass := find_column_name(variable, theirs)):
            raise InputError(
                f"{name} has no column {variable!r}; {describe_alternatives(variable, theirs)}"
            )
        chosen = _select_feature_columns(features, list(theirs))
        others = "weight", *chosen, *(WITH_FEATURES if chosen else ())
        used = {variable: mass} | {k: k for k in others if k in theirs}
        if "label" in theirs:  # only to leave signal out of a background sample
            columns["label"] = convert_to_float(frame[theirs["label"]])
        columns |= {k: frame[theirs[k]].to_numpy() for k in IDENTIFIERS if k in theirs}
        if vertices := find_vertex_column(theirs):
            columns["n_vertices"] = convert_to_float(frame[theirs[vertices]])
    if period := find_column_name("period", theirs):
        columns["period"] = frame[theirs[period]].to_numpy()
    for ours, key in used.items():
        values = frame[theirs[key]].to_numpy()
        checked = parse_finite_numbers(values, f"{name}, column {ours}, row {{}}".format)
        columns[ours] = values if values.dtype == np.float32 else checked
    events = int(columns["events"].sum()) if bins else len(frame)
    return Sample(
        name, columns, [{"file": name, "events": events, "selected": events}], events, chosen
    )


def validate_settings(**settings: Any) -> dict[str, Any]:
    """Check keywords as the same keys of a configuration are checked."""
    listed = {k: np.asarray(v).tolist() if np.ndim(v) else v for k, v in settings.items()}
    try:
        return SearchMethod(**listed).model_dump()
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{first['loc'][0]}: {first['msg']}, not {first['input']!r}") from None
