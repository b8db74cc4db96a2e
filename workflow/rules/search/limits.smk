# What the search excludes.


def limit_signals():
    if not (signals := [*CONFIG.limits.signals, *CONFIG.grid]):
        exit_with_error(
            "limits need signals: name samples under limits.signals, or set limits.grid.masses_gev"
        )
    if SEARCH.tag:
        exit_with_error("limits choose their own tag for each signal: run them without search.tag")
    return signals


def limit_luminosity(_):
    if not (luminosity := call_or_exit(CONFIG.luminosity_of, "search")):
        exit_with_error(
            "limits need the luminosity of the searched sample: set search.luminosity_fb"
        )
    return luminosity


def limit_inputs(wildcards):
    """A blinded run takes the signal region's simulations, and pseudo-data in place of its data."""
    region = "signal_region" if SEARCH.blind else "search"
    inputs = search_inputs(region, signal=wildcards.sample)
    varied = dict.fromkeys(CONFIG.samples[wildcards.sample].varied_samples)
    inputs["varied"] = [previewed_table(name, "signal", region) for name in varied]
    inputs["calibration"] = f"<results>/{region}/calibration.parquet"
    if SEARCH.blind:
        inputs["data"] = "<results>/signal_region/pseudo_data.parquet"
    return inputs


def generated_for(wildcards):
    names = [wildcards.sample, *CONFIG.samples[wildcards.sample].varied_samples]
    return {
        k: (CONFIG.samples[k].generated_events, CONFIG.samples[k].generated_weight) for k in names
    }


def of_each_signal(pattern):
    return lambda _: [pattern.format(name) for name in limit_signals()]


rule pseudo_data:
    """Make events like those of the blinded signal region, in which no resonance is left."""
    input:
        unpack(lambda _: search_inputs("signal_region")),
    output:
        data="<results>/signal_region/pseudo_data.parquet",
        calibration="<results>/signal_region/calibration.parquet",
    log:
        "<logs>/pseudo_data.log",
    resources:
        **get_resources(mem_mb=4000, minutes=30),
    params:
        method=search_method,
        taggers=taggers_contents,
        classifier=search_classifier,
    script:
        "../../scripts/search/pseudo_data.py"


rule signal_limits:
    """Search again with the signal {sample} injected at several sizes, and set its limit."""
    input:
        unpack(limit_inputs),
    output:
        limits="<results>/search/limits/{sample}.parquet",
        systematics="<results>/search/systematics/{sample}.parquet",
        workspace="<results>/search/workspaces/{sample}.json",
    log:
        "<logs>/signal_limits/{sample}.log",
    resources:
        **get_resources(mem_mb=6000, minutes=60),
        **get_estimates(COSTS.estimate_limit),
    params:
        method=search_method,
        taggers=taggers_contents,
        classifier=search_classifier,
        generated=generated_for,
        systematics=lambda w: CONFIG.samples[w.sample].model_dump()["systematics"],
        luminosity_fb=limit_luminosity,
        draws=CONFIG.limits.draws,
        uncertainties=CONFIG.limits.uncertainties.model_dump(),
        blind=SEARCH.blind,
    script:
        "../../scripts/search/signal_limits.py"


rule limits_table:
    """Collect the signals' limits and their uncertainties."""
    input:
        limits=of_each_signal("<results>/search/limits/{}.parquet"),
        systematics=of_each_signal("<results>/search/systematics/{}.parquet"),
    output:
        limits="<results>/search/limits.parquet",
        systematics="<results>/search/systematics.parquet",
    log:
        "<logs>/limits_table.log",
    localrule: True
    params:
        theory=CONFIG.limits.theory,
    script:
        "../../scripts/search/limits_table.py"


rule limits_summary:
    """Put the limits and their figure on one page."""
    input:
        limits="<results>/search/limits.parquet",
        systematics="<results>/search/systematics.parquet",
        figures=expand("<results>/figures/{name}.png", name=get_figure_names("limits")),
    output:
        answer="<results>/search/limits_answer.txt",
        markdown="<results>/search/limits.md",
        html=report(
            "<results>/search/limits.html",
            caption="../../report/limits.rst",
            category="Search",
            labels={"item": "Limits"},
        ),
    log:
        "<logs>/limits_summary.log",
    localrule: True
    params:
        data=lambda _: format_data_label(CONFIG, "limits"),
        blinding=format_blinding_label(CONFIG, "limits"),
        figures=[FIGURES[name] for name in get_figure_names("limits")],
        luminosity_fb=limit_luminosity,
    script:
        "../../scripts/search/limits_summary.py"


rule limits:
    """Which cross sections of `limits.signals` does the search exclude?"""
    input:
        rules.search.input,
        rules.limits_summary.output,
        "<results>/search/limits_provenance.json",
        "<results>/search/limits_hepdata.tar.gz",
    localrule: True
