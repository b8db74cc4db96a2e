"""Pseudo-experiments: are p-values uniform without a signal, and is a signal found?"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import kstest

from lhc_anomaly.analyses.search.inputs.events import Events
from lhc_anomaly.analyses.search.inputs.samples import SearchInputs
from lhc_anomaly.analyses.search.limits.strength import Strength
from lhc_anomaly.analyses.search.scan.runner import run_scan
from lhc_anomaly.analyses.search.scan.significance import compute_p_values, decide_verdict
from lhc_anomaly.analyses.search.settings import SCAN
from lhc_anomaly.analyses.search.verdicts import NOT_TESTED, sort_by_significance
from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.seeds import derive_seed
from lhc_anomaly.stats.bands import compute_bands
from lhc_anomaly.stats.bump_hunt.scan import NotTested


def draw_disjoint_sample(background: Events, size: int, run: int, seed: int) -> Events:
    """Deal the events out to the runs. Once all are dealt, they are shuffled and dealt again."""
    if background.bins is not None:
        raise InputError("search_trials draws events, so it cannot take a histogram")
    if size > len(background):
        raise InputError(
            f"search.trials.events asks for {size:,} events, but there are {len(background):,}"
        )
    deal, hand = divmod(run, len(background) // size)
    order = np.random.default_rng(derive_seed(seed, "trials", deal)).permutation(len(background))
    return background.take(np.sort(order[hand * size : (hand + 1) * size]))


def run_trial(setup: SearchInputs, size: int, injected: int, run: int) -> pd.DataFrame:
    """Search one pseudo-experiment in full."""
    method = replace(setup.method, seed=derive_seed(setup.method.seed, "trial", run))
    events, strength = draw_disjoint_sample(setup.data, size, run, setup.method.seed), 0.0
    if injected and setup.signal:
        strength = injected / Strength.of(setup.signal, events, method).events
        rng = np.random.default_rng(method.seed)
        events = events.injected(setup.signal.draw(injected, rng, "search.trials.signal_events"))
    try:
        found = run_scan(events, method, setup.calibration_sample)
        table = compute_p_values(found)
    except NotTested:
        table = pd.DataFrame()
    if table.empty:
        raise InputError(
            f"a pseudo-experiment of {size:,} events is too small for any mass to be tested"
        )
    return table.assign(
        run=run, injected=injected, s_over_sqrt_b=strength, verdict=decide_verdict(found, table)
    )


def select_best_tests(trials: pd.DataFrame) -> pd.DataFrame:
    """Keep each run's most significant test."""
    return sort_by_significance(trials).drop_duplicates(["injected", "run"])


def summarise_null_runs(null: pd.DataFrame) -> pd.DataFrame:
    """Give the moments of each channel's local Z."""
    return null.groupby("channel", as_index=False).agg(
        tests=("local_z", "size"),
        mean_z=("local_z", "mean"),
        width_of_z=("local_z", "std"),
        largest_z=("local_z", "max"),
        share_below_5_per_cent=("local_p", lambda p: (p < 0.05).mean()),
    )


def check_uniformity(null: pd.DataFrame) -> dict[str, Any]:
    """Test the runs' global p-values against a uniform distribution."""
    best = select_best_tests(null)
    return {
        "runs": len(best),
        "kolmogorov_smirnov_p": float(kstest(best.global_p, "uniform").pvalue),
        "largest_global_z": best.global_z.max(),
        "above_3_sigma": int((best.global_z >= SCAN.evidence).sum()),
        "not_tested": int((best.verdict == NOT_TESTED).sum()),
    }


def compute_null_distribution(null: pd.DataFrame) -> pd.DataFrame:
    """Give the share of p-values at or below each one: the global ones, and each channel's."""
    overall = select_best_tests(null).assign(channel="global", p=lambda runs: runs.global_p)
    table = pd.concat([overall, null.assign(p=null.local_p)], ignore_index=True)[["channel", "p"]]
    return table.assign(share=table.groupby("channel").p.rank(method="max", pct=True)).sort_values(
        "p"
    )


def summarise_injections(trials: pd.DataFrame) -> pd.DataFrame:
    """Give, for each injection, the best test's significance over the runs."""
    best = select_best_tests(trials).sort_values("injected")
    groups = best.assign(found=best.global_z > SCAN.discovery).groupby("injected")
    more = groups.agg(
        s_over_sqrt_b=("s_over_sqrt_b", "median"),
        found=("found", "mean"),
        median_centre_gev=("centre_gev", "median"),
    )
    return compute_bands(best, ["injected"], ["global_z"]).merge(more.reset_index())
