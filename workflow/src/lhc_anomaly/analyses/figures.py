"""The table of figures. The first word of a name is the target that makes it.

A drawing is a function of a Matplotlib figure, a data frame and that table's notes.
"""

from typing import NamedTuple


class Entry(NamedTuple):
    drawing: str
    title: str
    caption: str
    table: str | None = None  # under the study's results; by default figures/<name>.parquet


BENCHMARK, AQGC, SEARCH, OUTLIERS = (
    f"lhc_anomaly.analyses.{name}.plots"
    for name in ("benchmark", "aqgc", "search.report", "outliers")
)
AQGC_LIMITS = "lhc_anomaly.analyses.aqgc.limit_plots"
BANDS = "Lines are medians over the ensembles, and bands hold their central 68%."
CURVES = (
    "Significance improvement and background rejection, wherever more than 25 background events "
    f"pass. Ensembles are compared at equal background efficiency. {BANDS}"
)
OURS = "The recommended recipe is not in the paper. The header names any classifier besides BDTs."

FIGURES = {
    "dijet_fig1_variance": Entry(
        f"{BENCHMARK}.draw_variance",
        "Fig. 1: explained variance",
        "Share of the embedding's variance in its first PCA modes. As in the paper, the sample is "
        "half signal; no classifier uses this PCA.",
    ),
    "dijet_fig2_max_si": Entry(
        f"{BENCHMARK}.draw_scan",
        "Fig. 2: max SI",
        f"Max SI of the BDT ensembles against the injected signal fraction. {BANDS} {OURS}",
    ),
    "dijet_fig3_si_curves": Entry(
        f"{BENCHMARK}.draw_curves", "Fig. 3: SI curves", f"BDT ensembles. {CURVES} {OURS}"
    ),
    "dijet_fig4_mlp_curves": Entry(
        f"{BENCHMARK}.draw_curves", "Fig. 4, left: MLP SI curves", f"MLP ensembles. {CURVES}"
    ),
    "dijet_fig4_mlp_max_si": Entry(
        f"{BENCHMARK}.draw_scan",
        "Fig. 4, right: MLP max SI",
        f"Max SI of the MLP ensembles against the injected signal fraction. {BANDS}",
    ),
    "dijet_fig5_ablation": Entry(
        f"{BENCHMARK}.draw_curves",
        "Fig. 5: ablation",
        f"BDT ensembles on the modes with tau21, with the jet masses, and alone. {CURVES}",
    ),
    "dijet_pca_modes": Entry(
        f"{BENCHMARK}.draw_modes",
        "The first PCA modes",
        "The mean background jet, moved one standard deviation either way along each of its own "
        "first PCA modes. Titles give each mode's share of the variance.",
    ),
    "aqgc_fig3_convergence": Entry(
        f"{AQGC}.draw_convergence",
        "Fig. 03: convergence",
        "Mean path length of one random event of each process, as trees are added.",
    ),
    "aqgc_fig4_scores": Entry(
        f"{AQGC}.draw_distributions",
        "Fig. 04: scores",
        "Anomaly scores of each process in one mixture, normalised to unit area.",
    ),
    "aqgc_fig5_composition": Entry(
        f"{AQGC}.draw_composition",
        "Fig. 05: composition",
        "Composition of the events above a threshold on the anomaly score.",
    ),
    "aqgc_fig6_s_hat": Entry(
        f"{AQGC}.draw_s_hat",
        "Fig. 06: S-hat",
        "S-hat against the threshold: for one mixture, as in the paper, and as the median and 68% "
        "band of repeated draws. The dashed line is the cut-based selection.",
    ),
    "aqgc_fig7_overlap": Entry(
        f"{AQGC}.draw_overlap",
        "Fig. 07: forest and cuts",
        "Events selected by the cuts, by the forest at this mixture's best threshold, and by both.",
    ),
    "aqgc_fig8_two_attributes": Entry(
        f"{AQGC}.draw_attribute_map",
        "Fig. 08: two attributes",
        "A forest on two attributes alone: its mean score, and where background and signal lie.",
    ),
    "aqgc_fig9_score_shift": Entry(
        f"{AQGC}.draw_shift",
        "Fig. 09: score shift",
        "How much higher each background event scores when the signal is taken out of the mixture.",
    ),
    "aqgc_fig10_coupling": Entry(
        f"{AQGC}.draw_coupling",
        "Fig. 10: coupling scan",
        "Cross section above a fixed threshold, and its significance, with the forest refitted at "
        "each coupling. The paper's limit is the first point above the dotted line.",
    ),
    "aqgc_limit_bins": Entry(
        f"{AQGC_LIMITS}.draw_bins",
        "Limits: the bins",
        "The backgrounds in each selection's bins, and the first signal at its expected limit.",
    ),
    "aqgc_limit_cutoff": Entry(
        f"{AQGC_LIMITS}.draw_cutoff",
        "Limits: against a cut-off",
        "Expected 95% CLs limits from the signal below a generated WW mass. The band holds 68%.",
    ),
    "aqgc_limit_slices": Entry(
        f"{AQGC_LIMITS}.draw_slices",
        "Limits: the sliced backgrounds",
        "The sliced and the inclusive sample of each background, over their combination. The "
        "SM's hard tail, which the slices fill alone, is left out.",
    ),
    "search_spectrum": Entry(
        f"{SEARCH}.draw_spectrum",
        "The mass spectrum",
        "The events of the most significant tag, and all events, with Poisson errors. The band is "
        "the fitted background's error, and the pulls are to that background.",
    ),
    "search_p_values": Entry(
        f"{SEARCH}.draw_p_values",
        "Significance against mass",
        "Each channel's local significance, corrected for the tags and widths tried at one mass.",
    ),
    "search_jet_masses": Entry(
        f"{SEARCH}.draw_jet_masses",
        "The jets' masses",
        "The tagged events that are likeliest to be signal, over all events at that mass.",
    ),
    "search_features": Entry(
        f"{SEARCH}.draw_features",
        "What sets it apart",
        "The features in which the excess, less its background, differs most from all events.",
    ),
    "search_top_jets": Entry(
        f"{SEARCH}.draw_top_jets",
        "The top events' jets",
        "Each circle is a constituent. Its area follows its pT.",
    ),
    "search_calibration": Entry(
        f"{SEARCH}.draw_calibration",
        "p-values without a signal",
        "The p-values of background-only runs, against the uniform distribution.",
    ),
    "search_periods": Entry(
        f"{SEARCH}.draw_periods",
        "The excess in each period",
        "Its fitted events over the luminosity, which a real signal has the same in all periods.",
        "search/periods.parquet",
    ),
    "search_bias": Entry(
        f"{SEARCH}.draw_bias",
        "The bias of the fit",
        "Left: the signal that is fitted in a truth's exact background. Middle and right: toys of "
        "that truth with injected signal, drawn a little apart. The grey band is half of the "
        "statistical error.",
        "search/bias.parquet",
    ),
    "limits_cross_section": Entry(
        f"{SEARCH}.draw_limits",
        "Limits",
        "95% CLs limits from the search, beside those from the spectrum of all events.",
        "search/limits.parquet",
    ),
    "outliers_scores": Entry(
        f"{OUTLIERS}.draw_scores",
        "Anomaly scores",
        "The anomaly scores of all events, and of the listed ones.",
    ),
    "outliers_attributes": Entry(
        f"{OUTLIERS}.draw_attributes",
        "What sets the top events apart",
        "The attributes that do most to isolate the listed events, beside those of all events.",
    ),
}
