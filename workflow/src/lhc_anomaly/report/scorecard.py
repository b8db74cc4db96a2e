"""Each numerical claim of the papers beside our value, and whether the two agree."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from lhc_anomaly.report.pages import Section, shown, write_pages
from lhc_anomaly.runtime.files import PathLike
from lhc_anomaly.tables import write_table

TOLERANCE = 0.2  # relative, unless a claim states its own
RULE = (
    "A value agrees if it lies within the tolerance of the paper's, or if our 68% band holds the "
    "paper's value. A bound agrees if our value meets it. Values from other data or other sizes "
    "than the paper's test the method, not the published number."
)


def read_claims(path: PathLike) -> dict[str, Any]:
    """Read the papers' numbers."""
    return yaml.safe_load(Path(path).read_text("utf-8"))


def _departures(paper: Mapping[str, Any], ours: Mapping[str, Any]) -> list[str]:
    """Name the settings in which a run differs from the paper's."""
    return [
        name
        for name, value in paper.items()
        if (_departures(value, ours[name]) if isinstance(value, dict) else ours[name] != value)
    ]


def _verdict(
    claim: Mapping[str, Any], ours: Mapping[str, float], settings: Mapping[str, Any]
) -> str:
    if np.isnan(value := ours.get("value", np.nan)):
        return "not run" if "key" in claim else "quoted"
    if other := _departures(claim.get("at", {}), settings):
        return f"not compared: other {', '.join(other)}"
    if "above" in claim:
        agrees = value > claim["above"]
    elif "below" in claim:
        agrees = value < claim["below"]
    else:
        close = abs(value / claim["about"] - 1) <= claim.get("tolerance", TOLERANCE)
        agrees = close or ours.get("value_low", np.inf) <= claim["about"] <= ours["value_high"]
    return "agrees" if agrees else "differs"


def scorecard(
    claims: Sequence[Mapping[str, Any]],
    values: Mapping[str, Mapping[str, float]],
    data: str,
    settings: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Join claims with our `value` (and `value_low`, `value_high`) under each claim's `key`.

    A claim that holds `at` certain settings is judged only if the run's `settings` are those.
    """
    rows = []
    for claim in claims:
        relation = next(word for word in ("about", "above", "below") if word in claim)
        ours = values.get(claim.get("key", ""), {})
        rows.append(
            {
                "claim": claim["claim"],
                "relation": relation,
                "paper": float(claim[relation]),
                "tolerance": claim.get("tolerance", TOLERANCE) if relation == "about" else np.nan,
                **{
                    name: float(ours.get(name, np.nan))
                    for name in ("value", "value_low", "value_high")
                },
                "verdict": _verdict(claim, ours, settings or {}),
                "data": data if ours else "",
            }
        )
    return pd.DataFrame(rows)


def section(heading: str, card: pd.DataFrame) -> Section:
    """Lay a scorecard out for reading."""
    paper = card.relation.map({"about": "", "above": "> ", "below": "< "}) + card.paper.map(
        "{:g}".format
    )
    spread = card.value_low.map(shown) + " to " + card.value_high.map(shown)
    table = {
        "Claim": card.claim,
        "Paper": paper,
        "Tolerance": card.tolerance.map("{:.0%}".format, na_action="ignore"),
        "Ours": card.value,
        "68% band": spread.where(card.value_low.notna(), ""),
        "Verdict": card.verdict,
    }
    data = "; ".join(card.data[card.data != ""].unique())
    return Section(heading, f"Data: {data}. {RULE}", pd.DataFrame(table))


def write_scorecard(heading: str, card: pd.DataFrame, table: PathLike, markdown: PathLike) -> None:
    """Store a scorecard as a table and as a page."""
    write_table(table, card)
    write_pages("Scorecard", [section(heading, card)], markdown)
