# The isolation-forest paper: mixtures, their scores, S-hat, and the paper's own limits.

from lhc_anomaly.analyses.aqgc.columns import LOWEST_THRESHOLD

PAPER_STRENGTHS = [step / 5 for step in range(6)]


def scores_of(run):
    return expand("<results>/aqgc/scores/{vertex}/{run}.parquet", vertex=AQGC.vertices, run=run)


def mixture_inputs(wildcards):
    names = ("sm", "ttbar") if wildcards.run == "paper" else AQGC.mixed
    paths = dict(zip(names, pools_of("pools", names)))
    return paths | dict(signal=f"<results>/aqgc/pools/{wildcards.vertex}.parquet")


def draws_of(wildcards):
    if wildcards.run == "paper":
        return dict(
            pool="evaluation", draws=1, trees=AQGC.trees, strengths=PAPER_STRENGTHS, floor=0
        )
    return dict(
        pool=wildcards.run,
        draws=AQGC.draws,
        trees=AQGC.draw_trees,
        strengths=[1],
        floor=LOWEST_THRESHOLD,
    )


rule forest_scores:
    """Grow forests on mixtures with {vertex}. The {run} is the paper's, or names a pool."""
    input:
        unpack(mixture_inputs),
    output:
        "<results>/aqgc/scores/{vertex}/{run}.parquet",
    log:
        "<logs>/forest_scores/{vertex}/{run}.log",
    wildcard_constraints:
        run="paper|tuning|evaluation",
    resources:
        **get_resources(mem_mb=1000, minutes=20),
        **get_estimates(COSTS.estimate_forests),
    params:
        draws=draws_of,
        signal_events=AQGC.signal_events,
        seed=CONFIG.seed,
    script:
        "../../scripts/aqgc/forest_scores.py"


rule forest_views:
    """Follow the convergence of a forest for the first vertex, and map it in two attributes."""
    input:
        sm="<results>/aqgc/pools/sm.parquet",
        ttbar="<results>/aqgc/pools/ttbar.parquet",
        signal=lambda _: f"<results>/aqgc/pools/{AQGC.vertices[0]}.parquet",
    output:
        convergence="<results>/figures/aqgc_fig3_convergence.parquet",
        attribute_map="<results>/figures/aqgc_fig8_two_attributes.parquet",
    log:
        "<logs>/forest_views.log",
    resources:
        **get_resources(mem_mb=1000, minutes=10),
    params:
        vertex=lambda _: AQGC.vertices[0],
        signal_events=AQGC.signal_events,
        trees=AQGC.trees,
        seed=CONFIG.seed,
    script:
        "../../scripts/aqgc/forest_views.py"


rule significance:
    """Compute S-hat, and the tables behind Figs 4 to 7 and 9."""
    input:
        tuning=scores_of("tuning"),
        evaluation=scores_of("evaluation"),
        paper=scores_of("paper"),
        distinct="<results>/aqgc/selected/distinct",
    output:
        distributions="<results>/figures/aqgc_fig4_scores.parquet",
        composition="<results>/figures/aqgc_fig5_composition.parquet",
        s_hat="<results>/figures/aqgc_fig6_s_hat.parquet",
        overlap="<results>/figures/aqgc_fig7_overlap.parquet",
        shift="<results>/figures/aqgc_fig9_score_shift.parquet",
        significance="<results>/aqgc/significance.parquet",
    log:
        "<logs>/significance.log",
    localrule: True
    script:
        "../../scripts/aqgc/significance.py"


rule paper_limits:
    """Set limits on each vertex by the paper's procedure."""
    input:
        paper=scores_of("paper"),
        distinct="<results>/aqgc/selected/distinct",
    output:
        coupling="<results>/figures/aqgc_fig10_coupling.parquet",
        limits="<results>/aqgc/paper_limits.parquet",
    log:
        "<logs>/paper_limits.log",
    localrule: True
    params:
        units=[AQGC.unit_of(vertex) for vertex in AQGC.vertices],
        luminosity_fb=AQGC.luminosity_fb,
    script:
        "../../scripts/aqgc/paper_limits.py"


rule aqgc_tables:
    """Write Tables 1 and 2, and one page with the paper's results."""
    input:
        pools=pools_of("pools", [*AQGC.mixed, *AQGC.vertices]),
        claims="<resources>/paper_claims.yaml",
        significance="<results>/aqgc/significance.parquet",
        limits="<results>/aqgc/paper_limits.parquet",
    output:
        table1="<results>/aqgc/table1.parquet",
        table2="<results>/aqgc/table2.parquet",
        markdown="<results>/aqgc/tables.md",
        html=report(
            "<results>/aqgc/tables.html",
            caption="../../report/aqgc_tables.rst",
            category="aQGC",
            labels={"item": "Tables 1 and 2, S-hat and the paper's limits"},
        ),
    log:
        "<logs>/aqgc_tables.log",
    localrule: True
    params:
        data=format_data_label(CONFIG, "aqgc"),
    script:
        "../../scripts/aqgc/tables.py"


rule aqgc_scorecard:
    """Compare with the claims of the isolation-forest paper."""
    input:
        claims="<resources>/paper_claims.yaml",
        convergence="<results>/figures/aqgc_fig3_convergence.parquet",
        composition="<results>/figures/aqgc_fig5_composition.parquet",
        shift="<results>/figures/aqgc_fig9_score_shift.parquet",
        table1="<results>/aqgc/table1.parquet",
        table2="<results>/aqgc/table2.parquet",
        significance="<results>/aqgc/significance.parquet",
        limits="<results>/aqgc/paper_limits.parquet",
    output:
        table="<results>/aqgc/scorecard.parquet",
        markdown="<results>/aqgc/scorecard.md",
    log:
        "<logs>/aqgc_scorecard.log",
    localrule: True
    params:
        data=format_data_label(CONFIG, "aqgc"),
        settings=AQGC.model_dump(),
    script:
        "../../scripts/aqgc/scorecard.py"
