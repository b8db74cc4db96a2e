# The isolation forest on any sample.

OUTLIERS = CONFIG.outliers


def outlier_sample():
    return call_or_exit(CONFIG.sample_of, "outliers")


def outlier_events(_):
    if OUTLIERS.uses_objects and CONFIG.search.blind:
        exit_with_error("search.blind needs dijet events: set outliers.attributes to a feature set")
    if OUTLIERS.uses_objects:
        preview_objects(outlier_sample(), CONFIG.samples[outlier_sample()])
        return "<results>/outliers/objects.parquet"
    sample, blocks = outlier_sample(), tuple(call_or_exit(CONFIG.blocks_of, OUTLIERS.attributes))
    preview_dijets("search", sample, blocks, "the isolation forest")
    return f"<results>/search/features/{sample}/{sample}/{OUTLIERS.attributes}.parquet"


rule object_table:
    """Gather attributes of the sample's jets, leptons and MET."""
    input:
        lambda _: stand_ins(*files_of(CONFIG.samples[outlier_sample()])),
    output:
        "<results>/outliers/objects.parquet",
    log:
        "<logs>/object_table.log",
    resources:
        **get_resources(mem_mb=2000, minutes=20),
    params:
        sample=lambda _: outlier_sample(),
        sources=lambda _: whole_files(CONFIG.samples[outlier_sample()]),
        attributes=OUTLIERS.attributes,
        drop_duplicates=lambda _: CONFIG.samples[outlier_sample()].drop_duplicates,
    script:
        "../scripts/outliers/object_table.py"


rule outlier_ranking:
    """Rank all events by their anomaly score, and explain the top ones."""
    input:
        outlier_events,
    output:
        ranking="<results>/outliers/ranking.parquet",
        top_events="<results>/outliers/top_events.parquet",
        cut_flow="<results>/outliers/cut_flow.parquet",
        scores="<results>/figures/outliers_scores.parquet",
        attributes="<results>/figures/outliers_attributes.parquet",
    log:
        "<logs>/outlier_ranking.log",
    threads: 4
    resources:
        **get_resources(mem_mb=2000, minutes=30),
    params:
        trees=OUTLIERS.trees,
        top_events=OUTLIERS.top_events,
        seed=CONFIG.seed,
    script:
        "../scripts/outliers/ranking.py"


rule outlier_summary:
    """Put the top events and the figures on one page."""
    input:
        top_events="<results>/outliers/top_events.parquet",
        cut_flow="<results>/outliers/cut_flow.parquet",
        figures=expand("<results>/figures/{name}.png", name=get_figure_names("outliers")),
    output:
        markdown="<results>/outliers/summary.md",
        html=report(
            "<results>/outliers/summary.html",
            caption="../report/outliers.rst",
            category="Outliers",
            labels={"item": "Summary"},
        ),
    log:
        "<logs>/outlier_summary.log",
    localrule: True
    params:
        data=lambda _: format_data_label(CONFIG, "outliers"),
        figures=[FIGURES[name] for name in get_figure_names("outliers")],
    script:
        "../scripts/outliers/summary.py"


rule outliers:
    """Which events of `outliers.sample` are unusual, and why?"""
    input:
        rules.outlier_summary.output,
    localrule: True
