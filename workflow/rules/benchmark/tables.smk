# The tables behind the dijet figures, and the paper's scorecard.

CURVE_FIGURES = dict(
    dijet_fig3_si_curves="si", dijet_fig4_mlp_curves="mlp", dijet_fig5_ablation="ablation"
)
SCAN_FIGURES = dict(dijet_fig2_max_si="si", dijet_fig4_mlp_max_si="mlp")
USES_MODES = any(
    block.modes for curve in trained_curves("si") for block in CONFIG.blocks_of(curve.features)
)


def level_folder(signal, sb):
    return f"<results>/dijet/{signal}/sb" + f"{sb:.10f}".rstrip("0").rstrip(".")


def view_tables(view, table, levels):
    """The paper's MLP and ablation studies use the first signal alone."""
    return [
        f"{level_folder(signal, sb)}/{view}_{table}.parquet"
        for signal in (DIJET.signals if view == "si" else DIJET.signals[:1])
        for sb in levels
        if trained_curves(view) and sb <= DIJET.signal_definitions[signal].max_sb_percent
    ]


def figure_levels(figure):
    if figure in SCAN_FIGURES:
        return view_tables(SCAN_FIGURES[figure], "max", DIJET.sb_percent)
    return view_tables(CURVE_FIGURES[figure], "curves", [DIJET.curves_sb_percent])


def dijet_figures():
    """The figures that the configuration has the inputs for."""
    absent = [figure for figure in SCAN_FIGURES | CURVE_FIGURES if not figure_levels(figure)]
    absent += [] if USES_MODES else ["dijet_fig1_variance", "dijet_pca_modes"]
    return [name for name in get_figure_names("dijet") if name not in absent]


rule max_si:
    """Collect every ensemble's max SI."""
    input:
        view_tables("si", "max", sorted({*DIJET.sb_percent, DIJET.curves_sb_percent})),
        view_tables("mlp", "max", sorted({*DIJET.sb_percent, DIJET.curves_sb_percent})),
        view_tables("ablation", "max", [DIJET.curves_sb_percent]),
    output:
        "<results>/dijet/max_si.parquet",
    log:
        "<logs>/max_si.log",
    localrule: True
    script:
        "../../scripts/benchmark/join.py"


rule curves_table:
    """Collect the curves of a {figure} at the featured S/B level."""
    input:
        lambda w: figure_levels(w.figure),
    output:
        "<results>/figures/{figure}.parquet",
    log:
        "<logs>/tables/{figure}.log",
    wildcard_constraints:
        figure="|".join(CURVE_FIGURES),
    localrule: True
    script:
        "../../scripts/benchmark/join.py"


rule scan_table:
    """Summarise max SI over the ensembles at each S/B level, for a {figure}."""
    input:
        levels=lambda w: figure_levels(w.figure),
        claims="<resources>/paper_claims.yaml",
    output:
        "<results>/figures/{figure}.parquet",
    log:
        "<logs>/tables/{figure}.log",
    wildcard_constraints:
        figure="|".join(SCAN_FIGURES),
    localrule: True
    params:
        titles={signal: signal_title(signal) for signal in DIJET.signals},
    script:
        "../../scripts/benchmark/scan_table.py"


rule mode_tables:
    """Describe the PCA. Fig. 1 follows the paper in using a sample that is half signal."""
    input:
        unpack(lambda _: tables_for("dijet", DIJET.real_samples, ["embedding"])),
        injections=[
            f"{level_folder(signal, min(DIJET.sb_percent))}/injection.parquet"
            for signal in DIJET.signals
        ],
        split="<results>/dijet/split.parquet",
        moments="<results>/dijet/moments.parquet",
    output:
        variance="<results>/figures/dijet_fig1_variance.parquet",
        shapes="<results>/figures/dijet_pca_modes.parquet",
    log:
        "<logs>/tables/modes.log",
    localrule: True
    params:
        background=DIJET.background_sample,
        signals=[(s, DIJET.signal_definitions[s].sample, signal_title(s)) for s in DIJET.signals],
        reference=CONFIG.embedding.model_dump(),
        seed=CONFIG.seed,
    script:
        "../../scripts/benchmark/mode_tables.py"


rule transport_check:
    """Solve a sample of this run's jets again with POT, and compare with their stored embedding."""
    input:
        unpack(lambda _: tables_for("dijet", DIJET.real_samples, ["jets", "embedding"])),
    output:
        "<results>/dijet/transport_check.parquet",
    log:
        "<logs>/transport_check.log",
    localrule: True
    params:
        samples=DIJET.real_samples,
        reference=CONFIG.embedding.model_dump(),
    script:
        "../../scripts/benchmark/transport_check.py"


rule dijet_scorecard:
    """Compare with the claims of the optimal-transport paper."""
    input:
        claims="<resources>/paper_claims.yaml",
        max_si="<results>/dijet/max_si.parquet",
        variance=["<results>/figures/dijet_fig1_variance.parquet"] if USES_MODES else [],
        transport=["<results>/dijet/transport_check.parquet"] if USES_MODES else [],
    output:
        table="<results>/dijet/scorecard.parquet",
        markdown="<results>/dijet/scorecard.md",
        answer="<results>/dijet/answer.txt",
    log:
        "<logs>/dijet_scorecard.log",
    localrule: True
    params:
        data=format_data_label(CONFIG, "dijet"),
        sb_percent=DIJET.curves_sb_percent,
        curves=trained_curves("si"),
        titles={signal: signal_title(signal) for signal in DIJET.signals},
    script:
        "../../scripts/benchmark/scorecard.py"


rule dijet:
    """The optimal-transport paper."""
    input:
        figure_files(*dijet_figures()),
        rules.dijet_scorecard.output,
    localrule: True
