"""What a search excludes, and what it would discover, of one signal."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from lhc_anomaly.analyses.search.channels.registry import INCLUSIVE
from lhc_anomaly.analyses.search.inputs.samples import SearchInputs
from lhc_anomaly.analyses.search.limits.injection_scan import InjectionScan
from lhc_anomaly.analyses.search.limits.ranking import COLUMNS, rank_uncertainties
from lhc_anomaly.analyses.search.limits.regions import SCALES, LimitRegion
from lhc_anomaly.analyses.search.limits.strength import Strength
from lhc_anomaly.analyses.search.limits.variations import Variations
from lhc_anomaly.analyses.search.limits.workspace import Json, build_workspace
from lhc_anomaly.analyses.search.scan.significance import Calibration
from lhc_anomaly.analyses.search.settings import LIMITS
from lhc_anomaly.errors import InputError
from lhc_anomaly.stats.bump_hunt.scan import NotTested
from lhc_anomaly.stats.fit.failed_fits import (
    InvalidFit,
    collect_failed_fits,
    report_failed_fit,
    tolerate_invalid_fit,
)
from lhc_anomaly.stats.infer.asymptotic import Calculator
from lhc_anomaly.stats.infer.cls import SIGMAS, Limit
from lhc_anomaly.stats.infer.envelope import approximate_envelope

SIZES = ["observed", *(f"expected{end}" for end in ("_low2", "_low", "", "_high", "_high2"))]
UNFLOORED = ["unfloored_observed", "unfloored_expected"]
FITTED = ["best_fit", "best_fit_low", "best_fit_high"]
EVENTS = [*SIZES, "discovery", "injected", "floor", *UNFLOORED, *FITTED]


class Limits(NamedTuple):
    """Of one signal. The last two belong to the search's row."""

    table: pd.DataFrame
    systematics: pd.DataFrame
    workspace: Json


class _Row(NamedTuple):
    values: dict[str, Any]
    fit: tuple[Calculator, Limit] | None = None


def _build_untested_row(reason: str) -> _Row:
    return _Row({"channel": "", "tag": f"Not tested: {reason}."})


def _compute_row(
    scan: InjectionScan,
    choice: LimitRegion | None,
    errors: dict[str, float],
    variations: Variations,
    is_blind: bool,
) -> _Row:
    if choice is None:
        return _build_untested_row("no smooth background fits around the signal's mass")
    try:
        calculator = scan.calculator(choice, errors, variations)
        observed = np.nan if is_blind else calculator.observed()
        limit = Limit(observed, [calculator.expected(sigma) for sigma in SIGMAS])
    except InvalidFit as error:
        report_failed_fit(f"the limit in {choice.family.names[choice.tag]}", diagnosis=error)
        return _build_untested_row("Minuit found no valid minimum")
    values = {
        **dict(zip(SIZES, np.maximum([observed, *limit.expected], choice.injected), strict=True)),
        **dict(zip(UNFLOORED, (observed, limit.expected[2]), strict=True)),
        "injected": choice.injected,
        "floor": max(choice.injected, calculator.least),
        "efficiency": calculator.signal.counts.sum(),
        "channel": choice.family.channel,
        "tag": choice.family.names[choice.tag],
    }
    if not is_blind:
        subject = f"the signal's size in {choice.family.names[choice.tag]}"
        with tolerate_invalid_fit(subject, "that row has no best fit"):
            values |= dict(zip([*FITTED, "best_fit_z"], calculator.best_fit(), strict=True))
    return _Row(values, (calculator, limit))


def compute_limits(
    setup: SearchInputs,
    toys: pd.DataFrame,
    luminosity: float,
    draws: int,
    errors: dict[str, float],
    variations: Variations | None = None,
    is_blind: bool = False,
) -> Limits:
    """Give a row for the search and one for its inclusive channel alone."""
    if setup.signal is None or setup.signal.effective < LIMITS.fewest_signal:
        raise InputError(
            f"limits need a signal with at least {LIMITS.fewest_signal} selected events, or with "
            "weighted ones that are worth as many"
        )
    rows, variations = [_build_untested_row("see the search's own answer")] * 2, variations or {}
    failed_fits: list[str] = []
    with threadpool_limits(1), suppress(NotTested):
        if len(toys):
            scan = InjectionScan(setup, draws, Calibration.of(toys))
            discovery = scan.discovery()
            choices = scan.best(np.nan_to_num(discovery, nan=np.inf)), scan.inclusive()
            with collect_failed_fits() as failed_fits:
                rows = [
                    _compute_row(scan, choice, errors, variations, is_blind) for choice in choices
                ]
            rows[0].values["discovery"] = discovery
    table, events_per_fb = pd.DataFrame(row.values for row in rows), setup.acceptance * luminosity
    table = table.reindex(columns=[*EVENTS, "best_fit_z", "efficiency", "channel", "tag"])
    table[EVENTS] = table[EVENTS].astype(float) / events_per_fb
    peak = Strength.of(setup.signal, setup.data, setup.method).peak
    table.insert(len(EVENTS) + 1, "acceptance", setup.acceptance)
    table.insert(0, f"{setup.method.variable}_gev", peak)
    table.insert(0, "selection", ["search", INCLUSIVE])
    table = table.rename(columns={name: f"{name}_fb" for name in EVENTS})

    systematics = pd.DataFrame(columns=COLUMNS)
    model: Json = {"not_tested": "There is no finite limit with valid fits."}
    if fit := rows[0].fit:
        (calculator, limit), varied = fit, [*SCALES, *variations]
        if np.isfinite(highest := np.nanmax([limit.observed, *limit.expected])):
            with threadpool_limits(1), collect_failed_fits() as later_failures:
                systematics = rank_uncertainties(calculator, limit.expected[2], errors, varied)
                with tolerate_invalid_fit("the exported function", "there is no pyhf workspace"):
                    spectrum, sizes = (
                        approximate_envelope(calculator, limit),
                        (limit.expected[2], highest),
                    )
                    model = build_workspace(
                        spectrum, calculator.signal, varied, events_per_fb, sizes, is_blind
                    )
            failed_fits += later_failures
    return Limits(table.assign(failed_fits=[" ".join(failed_fits), ""]), systematics, model)
