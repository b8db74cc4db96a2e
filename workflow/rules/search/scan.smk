# The resonance search in unlabelled dijet events.

from lhc_anomaly.config.labels import format_blinding_label
from lhc_anomaly.config.searches import SearchMethod

SEARCH = CONFIG.search
TRIAL_FIGURES = ["search_calibration", "search_bias"]
SEARCH_FIGURES = [
    k for k in get_figure_names("search") if k not in (*TRIAL_FIGURES, "search_periods")
]


def searched():
    return call_or_exit(CONFIG.sample_of, "search")


def feature_table_of(name, region="search"):
    return f"<results>/{region}/features/{searched()}/{name}/{SEARCH.features}.parquet"


def previewed_table(name, role, region):
    preview_dijets(region, name, tuple(call_or_exit(CONFIG.blocks_of, SEARCH.features)), role)
    return feature_table_of(name, region)


def search_inputs(region="search", **more):
    """The feature table of each role's sample."""
    roles = dict(reference=SEARCH.simulation, calibration_sample=SEARCH.calibration_sample)
    return {
        role: previewed_table(name, role, region)
        for role, name in dict(data=searched(), **roles, **more).items()
        if name
    }


def search_periods(_):
    """Each period's luminosity, and each file's period. Control cuts may leave some periods out."""
    if SEARCH.blind and SEARCH.control_cuts:
        return {}, {}
    sample = CONFIG.samples[searched()]
    luminosities = {name: period.luminosity_fb for name, period in sample.periods.items()}
    return luminosities, call_or_exit(LOCATIONS.periods, sample)


def search_figures():
    has_periods = len(CONFIG.samples[searched()].periods) > 1
    return SEARCH_FIGURES + ["search_periods"] * has_periods


def hepdata_inputs(wildcards):
    if not wildcards.record:
        return {}
    workspaces = [f"<results>/search/workspaces/{name}.json" for name in limit_signals()]
    return dict(limits="<results>/search/limits.parquet", workspaces=workspaces)


def search_classifier(_):
    """With a reference, only the features show which classifier `auto` is, so it gets both."""
    names = [SEARCH.classifier]
    if SEARCH.classifier in ("auto", "recommended"):
        names = ["recommended", "bdt"] if SEARCH.simulation else []
    configured = {}
    for name in names:
        classifier = call_or_exit(CONFIG.classifier, name)
        own = name in CONFIG.classifiers
        configured[name] = classifier if own else classifier._replace(members=SEARCH.members)
    return dict(choice=SEARCH.classifier, folds=SEARCH.folds, configured=configured)


def search_method(_):
    keys = {*SearchMethod.model_fields, "jet_mass", "tag"}
    return dict(
        SEARCH.model_dump(include=keys), seed=CONFIG.seed, taggers=CONFIG.pretrained.taggers
    )


def saved_tag_contents(_):
    if not SEARCH.tag:
        return ""
    if not (path := Path(SEARCH.tag)).is_file():
        exit_with_error(f"search.tag: {path}: no such file (looked from {Path.cwd()})")
    if path.resolve().is_relative_to(Path(RESULTS).resolve()):
        exit_with_error(
            f"search.tag: this run would overwrite {path}. Give it a `study` of its own"
        )
    return get_checksum(path)


def search_checksums(wildcards):
    names = [searched(), SEARCH.simulation, SEARCH.calibration_sample]
    for signal in limit_signals() if wildcards.record == "limits_" else []:
        names += [signal, *CONFIG.samples[signal].varied_samples]
    return checksums_of(*(CONFIG.samples[name] for name in names if name))


rule search_scan:
    """Fit every tag at every mass, and describe the most significant excess."""
    input:
        unpack(lambda _: search_inputs()),
    output:
        p_values="<results>/figures/search_p_values.parquet",
        excess="<results>/search/excess.parquet",
        calibration="<results>/search/calibration.parquet",
        scores="<results>/search/scores.parquet",
        top_events="<results>/search/top_events.parquet",
        cut_flow="<results>/search/cut_flow.parquet",
        tag="<results>/search/tag.json",
        tag_features="<results>/search/tag_features.parquet",
        categories="<results>/search/categories.parquet",
        fit_parameters="<results>/search/fit_parameters.parquet",
        periods="<results>/search/periods.parquet",
        spectrum="<results>/figures/search_spectrum.parquet",
        jet_masses="<results>/figures/search_jet_masses.parquet",
        features="<results>/figures/search_features.parquet",
    log:
        "<logs>/search_scan.log",
    resources:
        **get_resources(mem_mb=4000, minutes=30),
        **get_estimates(COSTS.estimate_search),
    params:
        method=search_method,
        taggers=taggers_contents,
        saved_tag=saved_tag_contents,
        classifier=search_classifier,
        features=SEARCH.features,
        top_events=SEARCH.top_events,
        periods=search_periods,
    script:
        "../../scripts/search/scan.py"


rule search_answer:
    """Put the result in words, which go into the notes of the p-values."""
    input:
        p_values="<results>/figures/search_p_values.parquet",
        excess="<results>/search/excess.parquet",
    output:
        "<results>/search/p_values.parquet",
    log:
        "<logs>/search_answer.log",
    localrule: True
    params:
        blinding=format_blinding_label(CONFIG, "search"),
    script:
        "../../scripts/search/answer.py"


rule top_jets:
    """Fetch the constituents of the top events."""
    input:
        top_events="<results>/search/top_events.parquet",
        jets=lambda _: parts_of("search", searched(), "jets"),
    output:
        "<results>/figures/search_top_jets.parquet",
    log:
        "<logs>/top_jets.log",
    localrule: True
    script:
        "../../scripts/search/top_jets.py"


rule search_summary:
    """Put the answer and the figures on one page."""
    input:
        p_values="<results>/search/p_values.parquet",
        excess="<results>/search/excess.parquet",
        top_events="<results>/search/top_events.parquet",
        tag_features="<results>/search/tag_features.parquet",
        cut_flow="<results>/search/cut_flow.parquet",
        periods="<results>/search/periods.parquet",
        figures=lambda _: [f"<results>/figures/{name}.png" for name in search_figures()],
        drawn=lambda _: [figure_table(name) for name in search_figures()],
    output:
        answer="<results>/search/answer.txt",
        markdown="<results>/search/summary.md",
        html=report(
            "<results>/search/summary.html",
            caption="../../report/search.rst",
            category="Search",
            labels={"item": "Summary"},
        ),
    log:
        "<logs>/search_summary.log",
    localrule: True
    params:
        data=lambda _: format_data_label(CONFIG, "search"),
        figures=lambda _: [FIGURES[name] for name in search_figures()],
    script:
        "../../scripts/search/summary.py"


rule search_provenance:
    """Record the settings, versions and checksums of the search, or if {record} says so, its limits."""
    input:
        "<results>/search/{record}answer.txt",
        method="<results>/search/p_values.parquet",
    output:
        record="<results>/search/{record}provenance.json",
        html="<results>/search/{record}provenance.html",
    log:
        "<logs>/search_{record}provenance.log",
    wildcard_constraints:
        record="(limits_)?",
    localrule: True
    params:
        checksums=search_checksums,
        blinding=lambda w: format_blinding_label(CONFIG, "limits" if w.record else "search"),
        config=CONFIG.model_dump(mode="json", exclude={"dijet", "aqgc", "outliers"}),
    script:
        "../../scripts/report/provenance.py"


rule hepdata:
    """Export the search's tables for HEPData, and if {record} says so, its limits with them."""
    input:
        unpack(hepdata_inputs),
        categories="<results>/search/categories.parquet",
        fit_parameters="<results>/search/fit_parameters.parquet",
        periods="<results>/search/periods.parquet",
        spectrum="<results>/figures/search_spectrum.parquet",
        p_values="<results>/search/p_values.parquet",
    output:
        "<results>/search/{record}hepdata.tar.gz",
    log:
        "<logs>/{record}hepdata.log",
    wildcard_constraints:
        record="(limits_)?",
    localrule: True
    params:
        data=lambda w: format_data_label(CONFIG, "limits" if w.record else "search"),
        energy=SEARCH.collision_energy_gev,
    script:
        "../../scripts/search/hepdata.py"


rule search:
    """Is there a resonance in `search.sample`?"""
    input:
        rules.search_summary.output,
        "<results>/search/provenance.json",
        "<results>/search/hepdata.tar.gz",
    localrule: True
