"""The results of the aQGC analysis, laid out for reading."""

import pandas as pd

from lhc_anomaly.report.pages import Section

LIMITS = ("alpha_observed", "p_value", "alpha_limit", "alpha_limit_low", "alpha_limit_high")
SUPPORT = (
    "threshold",
    "excess_limit",
    "background_events",
    "background_error",
    "largest_bin_error",
    "simulated_luminosity_fb",
    "simulation_cost",
)


def format_headline(limits: pd.DataFrame, luminosity_fb: float, data_label: str) -> str:
    """List each signal's CLs limit with `recommended`, beside the expected one with the forest."""
    cls = limits.query("method == 'cls'").set_index(["selection", "vertex"]).sort_index()
    lines = [f"aQGC ({data_label}). 95% CLs limits on each coupling at {luminosity_fb:g} / fb:"]
    for signal, row in cls.loc["recommended"].iterrows():
        observed = f"observed {row.alpha_observed:.2g}, " if "alpha_observed" in row else ""
        expected = f"expected {row.alpha_limit:.2g} {row.unit}".rstrip()
        forest = cls.alpha_limit["forest", signal]
        lines.append(f"  {signal}: {observed}{expected} ({forest:.2g} with the paper's forest)")
    return "\n".join(lines)


def render_paper_sections(
    table1: pd.DataFrame,
    table2: pd.DataFrame,
    significance: pd.DataFrame,
    limits: pd.DataFrame,
    luminosity: float,
) -> list[Section]:
    """Put a few words above each of the paper's tables."""
    return [
        Section(
            "Table 1: existing constraints",
            "Published 95% intervals on f / Lambda^4 in TeV^-4, as the paper quotes them, and the "
            "intervals on alpha that follow from Eq. 3.",
            table1,
        ),
        Section(
            "Table 2: cross sections",
            "Before and after the lepton and jet cut. selected_fb of ttbar includes the chance "
            "that neither b jet is tagged. The error is that of the cut's efficiency.",
            table2,
        ),
        Section(
            "S-hat in fb^(1/2)",
            "s_hat is the median, with its 68% band, over draws from the evaluation pool at a "
            "threshold from the tuning pool. Two draws have the share shared_background of their "
            "background in common. s_hat_paper follows the paper, which tunes the threshold on the "
            "one mixture that it scores, and has no electroweak jjWW. A mixture that "
            "would need more background than a pool "
            "holds is scaled down to fewer signal events.",
            significance,
        ),
        Section(
            f"Limits on |alpha| at {luminosity:g} / fb, by the paper's procedure",
            "The first of six couplings whose significance is above 2, or empty if none is. It "
            "rests on a few simulated events. The page limits has the CLs limits.",
            limits,
        ),
    ]


def _describe_simulation_error(limits: pd.DataFrame) -> str:
    limited = limits[limits.get("limited_by_simulation", pd.Series(False, limits.index)).eq(True)]
    if limited.empty:
        return "The size of the simulation dominates none of them."
    names = "; ".join(
        f"{selection} for {', '.join(rows.vertex)}"
        for selection, rows in limited.groupby("selection", sort=False)
    )
    return (
        f"THE SIZE OF THE SIMULATION DOMINATES these, which more background events would tighten: "
        f"{names}."
    )


def render_limit_sections(
    limits: pd.DataFrame,
    bins: pd.DataFrame,
    cutoff: pd.DataFrame,
    operators: pd.DataFrame,
    luminosity: float,
) -> list[Section]:
    """Put a few words above each table of the CLs limits."""
    keys = ("vertex", "selection")
    counts = bins.assign(process=bins.process.where(bins.role != "signal", "signal at its limit"))
    counts = counts.pivot_table("events", [*keys, "bin", "threshold"], "process", sort=False)
    sections = [
        Section(
            f"95% CLs limits on the couplings at {luminosity:g} / fb",
            "alpha_limit is the median expected limit, with its 68% band. Interference with the SM "
            "is ignored. Quote one selection, chosen before looking at data: a p-value has not "
            "paid for the other rows, and ends at one in a million. "
            f"{_describe_simulation_error(limits)}",
            limits.filter([*keys, "unit", *LIMITS, "cross_section_limit_fb"]),
        ),
        Section(
            "What they rest on",
            "The bins above the threshold hold 80% of the sensitivity. Errors are those from the "
            "size of the simulation, and simulation_cost is the factor that they add to the "
            "excluded cross section.",
            limits.filter([*keys, *SUPPORT]),
        ),
        Section(
            "Below a cut-off on the WW mass",
            "The effective theory fails at high energy. These limits leave out the share of the "
            "signal whose generated WW mass lies above each cut-off.",
            cutoff.filter([*keys, "cutoff_gev", "share_above", *LIMITS]),
        ),
        Section(
            "Limits on |f| / Lambda^4 in TeV^-4",
            "One operator at a time, by Eq. 3.",
            operators.filter(["operator", *keys, *(name.replace("alpha", "f") for name in LIMITS)]),
        ),
        Section("Events in each bin", "From the highest scores down.", counts.reset_index()),
    ]
    return [section for section in sections if section.table is not None and len(section.table)]
