# Limits on couplings: scores of weighted events, CLs, and the page that shows them.

from lhc_anomaly.analyses.aqgc.columns import SELECTIONS

# The backgrounds that have both a sliced and an inclusive sample.
SLICED = [name for name in ("sm", "ttbar") if name in {*AQGC.background_names} - {*AQGC.files}]


rule combine:
    """Join the inclusive and the sliced events of {process}, each where they are the better."""
    input:
        inclusive="<results>/aqgc/inclusive/{process}.parquet",
        sliced="<results>/aqgc/weighted/{process}.parquet",
    output:
        "<results>/aqgc/combined/{process}.parquet",
    log:
        "<logs>/combine/{process}.log",
    localrule: True
    script:
        "../../scripts/aqgc/combine.py"


rule selection_scores:
    """Score the weighted events and the data by each selection."""
    input:
        mixture=pools_of("pools", AQGC.background_names),
        backgrounds=[
            f"<results>/aqgc/{'combined' if name in SLICED else 'weighted'}/{name}.parquet"
            for name in AQGC.background_names
        ],
        signals=pools_of("weighted", AQGC.couplings),
        data=pools_of("selected", {"data"} & AQGC.files.keys()),
    output:
        **{name: f"<results>/aqgc/selections/{name}.parquet" for name in SELECTIONS},
    log:
        "<logs>/selection_scores.log",
    resources:
        **get_resources(mem_mb=2000, minutes=20),
        **get_estimates(COSTS.estimate_selection_scores),
    params:
        trees=AQGC.trees,
        seed=CONFIG.seed,
    script:
        "../../scripts/aqgc/selection_scores.py"


rule cls_limits:
    """Set CLs limits on every signal with every selection, and write their pyhf workspaces."""
    input:
        **{name: f"<results>/aqgc/selections/{name}.parquet" for name in SELECTIONS},
        distinct="<results>/aqgc/selected/distinct",
    output:
        limits="<results>/aqgc/cls_limits.parquet",
        bins="<results>/figures/aqgc_limit_bins.parquet",
        cutoff="<results>/figures/aqgc_limit_cutoff.parquet",
        workspaces=directory("<results>/aqgc/workspaces"),
    log:
        "<logs>/cls_limits.log",
    localrule: True
    params:
        signals=[(name, alpha, AQGC.unit_of(name)) for name, alpha in AQGC.couplings.items()],
        backgrounds=AQGC.background_names,
        luminosity_fb=AQGC.luminosity_fb,
        rate_error=AQGC.background_uncertainty,
        cutoffs_gev=AQGC.ww_cutoffs_gev,
        seed=CONFIG.seed,
    script:
        "../../scripts/aqgc/cls_limits.py"


rule slice_check:
    """Compare the two samples of each background, in every score and in all its inputs."""
    input:
        **{name: f"<results>/aqgc/selections/{name}.parquet" for name in SELECTIONS},
        combined=pools_of("combined", SLICED),
    output:
        "<results>/figures/aqgc_limit_slices.parquet",
    log:
        "<logs>/slice_check.log",
    localrule: True
    script:
        "../../scripts/aqgc/slice_check.py"


rule aqgc_limits:
    """Put the limits by CLs and by the paper's procedure in one table, and on one page."""
    input:
        limits=["<results>/aqgc/cls_limits.parquet"]
        + (["<results>/aqgc/paper_limits.parquet"] if AQGC.vertices else []),
        bins="<results>/figures/aqgc_limit_bins.parquet",
        cutoff="<results>/figures/aqgc_limit_cutoff.parquet",
    output:
        limits="<results>/aqgc/limits.parquet",
        operators="<results>/aqgc/operator_limits.parquet",
        answer="<results>/aqgc/answer.txt",
        markdown="<results>/aqgc/limits.md",
        html=report(
            "<results>/aqgc/limits.html",
            caption="../../report/aqgc_limits.rst",
            category="aQGC",
            labels={"item": "Limits"},
        ),
    log:
        "<logs>/aqgc_limits.log",
    localrule: True
    params:
        data=format_data_label(CONFIG, "aqgc"),
    script:
        "../../scripts/aqgc/limits.py"


def aqgc_figures():
    """Without a vertex there is no paper to reproduce, and without slices no check of them."""
    names = [name for name in get_figure_names("aqgc") if AQGC.vertices or "_limit_" in name]
    return [name for name in names if SLICED or name != "aqgc_limit_slices"]


rule aqgc:
    """The isolation-forest paper, and the limits."""
    input:
        figure_files(*aqgc_figures()),
        rules.aqgc_limits.output,
        rules.aqgc_scorecard.output if AQGC.vertices else [],
    localrule: True
