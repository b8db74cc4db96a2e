# The optimal-transport benchmark: split, injection, PCA, ensembles and SI.

from lhc_anomaly.analyses.benchmark.curves import OUTSIDE, Curve
from lhc_anomaly.config.patterns import fill_pattern, list_level_files
from lhc_anomaly.dijet.blocks import WHOLE_JETS
from lhc_anomaly.learn.classifiers import CLASSIFIERS, NETWORKS, WITH_PRIOR

DIJET = CONFIG.dijet
BACKGROUNDS = dict(a1=DIJET.reference_sample, a2=DIJET.background_sample, b1=DIJET.reference_sample)
# The curves that are drawn together: the usual classifier, and the feature sets of each panel.
VIEWS = dict(
    si=("auto", {"": DIJET.features}),
    mlp=("mlp", {"": DIJET.mlp_features}),
    ablation=("auto", {title: names for title, names in DIJET.ablation.items() if names}),
)


wildcard_constraints:
    signal=r"[\w.-]+",
    sb=r"\d+(\.\d+)?",
    view="|".join(VIEWS),
    classifier="|".join([*CLASSIFIERS, *CONFIG.classifiers]),


def signal_of(wildcards):
    if wildcards.signal not in DIJET.signal_definitions:
        exit_with_error(f"signal {wildcards.signal!r} has no entry in dijet.signal_definitions")
    return DIJET.signal_definitions[wildcards.signal]


def signal_title(signal):
    return DIJET.signal_definitions[signal].title or signal


def source_of(wildcards):
    """The sample behind each set."""
    return dict(BACKGROUNDS, b2=signal_of(wildcards).sample)


def samples_with(wildcards):
    return list(source_of(wildcards).values())


def blocks_in(wildcards, features):
    return call_or_exit(CONFIG.blocks_of, features, signal_of(wildcards).prongs)


def level_inputs(wildcards, features):
    """What it takes to build a level's sets with these features."""
    level = f"<results>/dijet/{wildcards.signal}/sb{wildcards.sb}"
    blocks = tuple(blocks_in(wildcards, features))
    for name in samples_with(wildcards):
        preview_dijets("dijet", name, blocks, "the dijet benchmark")
    tables = list_block_tables(blocks)
    inputs = tables_for("dijet", samples_with(wildcards), tables)
    inputs |= dict(split="<results>/dijet/split.parquet", injection=f"{level}/injection.parquet")
    return inputs | (dict(pca=f"{level}/pca.parquet") if "embedding" in tables else {})


def train_inputs(wildcards, features, classifier):
    """Refuse a classifier that cannot run on these features, before any job has started."""
    is_particles = blocks_in(wildcards, features) == [WHOLE_JETS]
    if classifier in NETWORKS:
        call_or_exit(require_torch, f"the classifier {classifier}")
        if not is_particles:
            exit_with_error(f"{classifier} cannot take {features}: write particles@{classifier}")
    elif is_particles and classifier in CLASSIFIERS:
        exit_with_error(
            f"{classifier} takes columns of numbers, not particles: write particles@network, "
            "particles@pretrained_network, or name a classifier of your own"
        )
    weights = dict(weights=encoder_weights()) if classifier == "pretrained_network" else {}
    return level_inputs(wildcards, features) | weights


def estimator_of(classifier):
    """The code and its options."""
    return call_or_exit(CONFIG.classifier, classifier)[:2]


def curve_of(name, recipe, usual="auto", **details):
    features, classifier = call_or_exit(CONFIG.recipe, recipe, usual)
    own = CONFIG.classifiers.get(classifier)
    prior = own.prior if own else classifier in WITH_PRIOR
    return Curve(name, features, classifier, prior=prior, **details)


def trained_curves(view):
    """The curves that learn from the real A1."""
    usual, panels = VIEWS[view]
    curves = [
        curve_of(name, name, usual, panel=panel)
        for panel, names in panels.items()
        for name in names
    ]
    extra = DIJET.extra_curves if curves and view != "ablation" else []
    drawn = {curve.table for curve in curves}
    return curves + [curve for curve in map(curve_of, extra, extra) if curve.table not in drawn]


def files_at(pattern, wildcards):
    return call_or_exit(list_level_files, pattern, wildcards.signal, wildcards.sb, DIJET.ensembles)


def absent_curves(wildcards):
    """The templates and outside scores that have no file at this level, and the one they lack."""
    entries = DIJET.templates | DIJET.scores if wildcards.view == "si" else {}
    return {
        name: fill_pattern(entry.file, wildcards.signal, wildcards.sb)
        for name, entry in entries.items()
        if entry.file and not files_at(entry.file, wildcards)
    }


def curves_of(wildcards):
    """All curves of one view at one level."""
    curves = trained_curves(wildcards.view)
    if wildcards.view == "si":
        curves += [curve_of(k, own.features, template=k) for k, own in DIJET.templates.items()]
        curves += [Curve(k, k, OUTSIDE, prior=own.prior) for k, own in DIJET.scores.items()]
    absent = absent_curves(wildcards)
    return [curve for curve in curves if curve.name not in absent]


rule split:
    """Draw the disjoint background sets A1, A2 and B1."""
    input:
        unpack(lambda _: tables_for("dijet", BACKGROUNDS.values(), ["jets"])),
    output:
        "<results>/dijet/split.parquet",
    log:
        "<logs>/split.log",
    localrule: True
    params:
        source=BACKGROUNDS,
        sizes=DIJET.sizes.model_dump(exclude={"b2"}),
        may_be_template=DIJET.reference_sample != DIJET.background_sample
        and not CONFIG.samples[DIJET.reference_sample].files[0].startswith("public:"),
        seed=CONFIG.seed,
    script:
        "../../scripts/benchmark/split.py"


rule inject:
    """Set B2 of {signal} aside, and draw each ensemble's injected events at S/B = {sb} per cent."""
    input:
        unpack(lambda w: tables_for("dijet", samples_with(w), ["jets"])),
        split="<results>/dijet/split.parquet",
    output:
        "<results>/dijet/{signal}/sb{sb}/injection.parquet",
    log:
        "<logs>/inject/{signal}/sb{sb}.log",
    localrule: True
    params:
        sample=lambda w: signal_of(w).sample,
        backgrounds=sorted(set(BACKGROUNDS.values())),
        b2=DIJET.sizes.b2,
        ensembles=DIJET.ensembles,
        seed=CONFIG.seed,
    script:
        "../../scripts/benchmark/inject.py"


rule background_moments:
    """Add up the embedding's moments over A1 and A2's background, once for every PCA."""
    input:
        unpack(lambda _: tables_for("dijet", BACKGROUNDS.values(), ["embedding"])),
        split="<results>/dijet/split.parquet",
    output:
        "<results>/dijet/moments.parquet",
    log:
        "<logs>/background_moments.log",
    localrule: True
    params:
        source=BACKGROUNDS,
    script:
        "../../scripts/benchmark/background_moments.py"


rule pca:
    """Fit each ensemble's PCA on its training events, with {signal} at S/B = {sb} per cent."""
    input:
        embedding=lambda w: parts_of("dijet", signal_of(w).sample, "embedding"),
        injection="<results>/dijet/{signal}/sb{sb}/injection.parquet",
        moments="<results>/dijet/moments.parquet",
    output:
        "<results>/dijet/{signal}/sb{sb}/pca.parquet",
    log:
        "<logs>/pca/{signal}/sb{sb}.log",
    localrule: True
    script:
        "../../scripts/benchmark/pca.py"


rule train:
    """Train all ensembles of {classifier} on {features} with {signal} at {sb}; score B1 and B2."""
    input:
        unpack(lambda w: train_inputs(w, w.features, w.classifier)),
    output:
        "<results>/dijet/{signal}/sb{sb}/{classifier}/{features}.parquet",
    log:
        "<logs>/train/{signal}/sb{sb}/{classifier}/{features}.log",
    resources:
        **get_resources(mem_mb=4000, minutes=90),
        **get_estimates(COSTS.estimate_training),
    params:
        source=source_of,
        blocks=lambda w: blocks_in(w, w.features),
        classifier=lambda w: estimator_of(w.classifier),
        taggers=lambda w: taggers_contents(w) if w.classifier == "pretrained" else "",
        effort=lambda w: call_or_exit(
            CONFIG.effort, w.signal, float(w.sb), w.features, w.classifier
        ),
        seed=CONFIG.seed,
    script:
        "../../scripts/benchmark/train.py"


rule evaluate:
    """Turn the scores of {signal} at {sb} into the SI curves and max SI of one {view}."""
    input:
        lambda w: [f"<results>/dijet/{w.signal}/sb{w.sb}/{curve.table}" for curve in curves_of(w)],
    output:
        curves="<results>/dijet/{signal}/sb{sb}/{view}_curves.parquet",
        best="<results>/dijet/{signal}/sb{sb}/{view}_max.parquet",
    log:
        "<logs>/evaluate/{signal}/sb{sb}/{view}.log",
    localrule: True
    params:
        curves=curves_of,
        absent=absent_curves,
        title=lambda w: signal_title(w.signal),
    script:
        "../../scripts/benchmark/evaluate.py"


rule level_figure:
    """Draw the SI curves of a {view} for {signal} at {sb}, listed in the configuration or not."""
    input:
        "<results>/dijet/{signal}/sb{sb}/{view}_curves.parquet",
    output:
        png=["<results>/dijet/{signal}/sb{sb}/{view}_curves.png"],
        pdf=["<results>/dijet/{signal}/sb{sb}/{view}_curves.pdf"],
    log:
        "<logs>/figures/{signal}/sb{sb}/{view}.log",
    localrule: True
    params:
        drawings=lambda _: [Code.of(FIGURES["dijet_fig3_si_curves"].drawing)],
        data=lambda w: format_samples_label(CONFIG, samples_with(w)),
        blinding="",
        header=CONFIG.figures.header,
        look=CONFIG.figures.model_dump(exclude={"header"}),
    script:
        "../../scripts/report/figures.py"
