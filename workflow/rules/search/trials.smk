# Pseudo-experiments on the background of the searched sample.

TRIALS = SEARCH.trials
TRIAL_RUNS = {0: TRIALS.runs} | dict.fromkeys(TRIALS.signal_events, TRIALS.signal_runs)


rule trial:
    """Search the background draw {number}, with so many signal events {injected}."""
    input:
        unpack(lambda w: search_inputs(signal=TRIALS.signal_sample if int(w.injected) else None)),
    output:
        "<results>/search/trials/{injected}/{number}.parquet",
    log:
        "<logs>/trial/{injected}/{number}.log",
    wildcard_constraints:
        injected=r"\d+",
        number=r"\d+",
    resources:
        **get_resources(mem_mb=4000, minutes=30),
        **get_estimates(COSTS.estimate_search),
    params:
        method=search_method,
        taggers=taggers_contents,
        saved_tag=saved_tag_contents,
        classifier=search_classifier,
        events=TRIALS.events,
    script:
        "../../scripts/search/trial.py"


rule bias_test:
    """Fit injected signals over backgrounds from other families of functions."""
    input:
        lambda _: feature_table_of(searched()),
    output:
        "<results>/search/bias.parquet",
    log:
        "<logs>/bias_test.log",
    resources:
        **get_resources(mem_mb=4000, minutes=30),
    params:
        method=search_method,
        taggers=taggers_contents,
        saved_tag=saved_tag_contents,
        toys=TRIALS.bias_toys,
    script:
        "../../scripts/search/bias.py"


rule trial_summary:
    """Test the p-values without a signal for uniformity, and see which injections are found."""
    input:
        [
            f"<results>/search/trials/{injected}/{number}.parquet"
            for injected, runs in TRIAL_RUNS.items()
            for number in range(runs)
        ],
    output:
        table="<results>/search/trials.parquet",
        distribution="<results>/figures/search_calibration.parquet",
    log:
        "<logs>/trial_summary.log",
    localrule: True
    script:
        "../../scripts/search/trial_summary.py"


rule trial_page:
    """Put the pseudo-experiments and the bias test on one page."""
    input:
        trials="<results>/search/trials.parquet",
        bias="<results>/search/bias.parquet",
        figures=expand("<results>/figures/{name}.png", name=TRIAL_FIGURES),
    output:
        "<results>/search/trials.md",
        "<results>/search/trials.html",
    log:
        "<logs>/trial_page.log",
    localrule: True
    params:
        data=lambda _: format_data_label(CONFIG, "search"),
        figures=[FIGURES[name] for name in TRIAL_FIGURES],
    script:
        "../../scripts/search/trial_page.py"


rule search_trials:
    """Does the search fake an excess, and what does it find?"""
    input:
        rules.trial_page.output,
    localrule: True


rule feature_tables:
    """Gather the search's features of every sample that is not a public file."""
    input:
        lambda _: [
            f"<results>/search/features/{searched()}/{name}/{SEARCH.features}.parquet"
            for name, sample in CONFIG.samples.items()
            if not sample.files[0].startswith("public:")
        ],
    localrule: True
