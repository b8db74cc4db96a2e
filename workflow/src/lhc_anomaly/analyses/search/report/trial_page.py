"""The pseudo-experiments and the bias test, laid out for reading."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from lhc_anomaly.analyses.search.report.answer import format_mass
from lhc_anomaly.analyses.search.settings import REVIEW
from lhc_anomaly.analyses.search.validation.pseudo_experiments import (
    check_uniformity,
    summarise_injections,
    summarise_null_runs,
)
from lhc_anomaly.report.pages import Section


def build_trial_sections(
    trials: pd.DataFrame, notes: Mapping[str, Any], figure: Section
) -> list[Section]:
    """Give the p-values without a signal, and the significance of each injection."""
    null = trials[trials.injected == 0]
    overall = pd.DataFrame([check_uniformity(null)])
    overall = overall.rename(columns={"kolmogorov_smirnov_p": "Kolmogorov-Smirnov p-value"})
    found = "Of each run's most significant test. Found is the share above 5 sigma global."
    return [
        Section("Global p-values without a signal", f"{notes['method']}.", overall),
        Section(
            "Local p-values without a signal",
            "At every mass of every run.",
            summarise_null_runs(null),
        ),
        figure,
        Section("Significance by injected events", found, summarise_injections(trials)),
    ]


def build_bias_sections(
    bias: pd.DataFrame, notes: Mapping[str, Any], figure: Section
) -> list[Section]:
    """Say how large the bias gets, and then list it."""
    unfit = "".join(
        f" The truth {name} does not fit, and is left out." for name in notes["unfit_truths"]
    )
    if bias.empty:
        text = (
            f"Not tested: the spectrum of {notes['tag']} has no mass with a truth that fits and "
            f"{REVIEW.fewest_under_peak:g} events under the peak.{unfit}"
        )
        return [Section("Bias test", text)]
    exact, toys = bias[bias.toys == 0], bias[bias.toys > 0]
    worst = exact.loc[exact.mean_pull.abs().idxmax()]
    failed = exact[exact.mean_pull.abs() > REVIEW.tolerated_bias].centre_gev.nunique()
    text = (
        f"The fit of {notes['tag']} was tried on backgrounds from other families of functions. The "
        f"largest spurious signal is {worst.fitted:.3g} events, or {worst.mean_pull:.2f} of the "
        f"statistical error, at {format_mass(worst.centre_gev)} GeV with the "
        f"truth {worst.truth}. It is "
        f"above {REVIEW.tolerated_bias:g} of the error at {failed} of {exact.centre_gev.nunique()} "
        f"masses.{unfit}"
    )
    spurious = exact.pivot(index="centre_gev", columns="truth", values="fitted").round(1)
    spurious.insert(0, "error", exact.groupby("centre_gev").error.median())
    listed = [
        "truth",
        "centre_gev",
        "injected",
        "fitted",
        "mean_pull",
        "mean_pull_error",
        "pull_width",
    ]
    return [
        Section("Bias test", text),
        figure,
        Section(
            "Fitted against injected events",
            "Means over the toys. Without a bias the pulls have the mean 0 and the width 1.",
            toys[listed].round(2),
        ),
        Section(
            "Spurious signal",
            "The events that are fitted in each truth's exact background, and their error.",
            spurious.rename_axis(columns=None).reset_index(),
        ),
    ]
