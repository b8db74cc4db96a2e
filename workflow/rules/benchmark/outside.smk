# Methods from outside: the sets as plain tables, scores made elsewhere, and background templates.


def ensemble_of(wildcards):
    if (ensemble := int(wildcards.ensemble)) >= DIJET.ensembles:
        exit_with_error(
            f"there is no ensemble {ensemble}: dijet.ensembles is {DIJET.ensembles}, from 0 on"
        )
    return ensemble


def entry_of(key, wildcards):
    if wildcards.name not in (entries := getattr(DIJET, key)):
        exit_with_error(f"{wildcards.name!r} has no entry in dijet.{key}")
    return entries[wildcards.name]


def required_files(key, wildcards):
    pattern = entry_of(key, wildcards).file
    first = fill_pattern(pattern, wildcards.signal, wildcards.sb)
    return files_at(pattern, wildcards) or exit_with_error(f"{first}: no such file")


def template_recipe(wildcards):
    return call_or_exit(CONFIG.recipe, entry_of("templates", wildcards).features)


def template_effort(wildcards):
    """The ensembles and members of the same curve with the real A1, as far as there are files."""
    recipe = template_recipe(wildcards)
    ensembles, members = CONFIG.effort(wildcards.signal, float(wildcards.sb), *recipe)
    if "{ensemble}" in (entry_of("templates", wildcards).file or ""):
        ensembles = min(ensembles, len(required_files("templates", wildcards)))
    return ensembles, members


def template_origin(wildcards):
    template = entry_of("templates", wildcards)
    if template.sample:
        return dict(sample=template.sample)
    if template.function:
        return dict(
            function=call_or_exit(Code.of, template.function), region=DIJET.signal_region_gev
        )
    ensembles = range(template_effort(wildcards)[0])
    return dict(
        files=[fill_pattern(template.file, wildcards.signal, wildcards.sb, k) for k in ensembles]
    )


def template_inputs(wildcards):
    template, (features, classifier) = entry_of("templates", wildcards), template_recipe(wildcards)
    inputs = train_inputs(wildcards, features, classifier)
    tables = list_block_tables(blocks_in(wildcards, features))
    if template.sample:
        return inputs | tables_for("dijet", [template.sample], tables)
    if template.function:
        samples = DIJET.background_sample, signal_of(wildcards).sample
        spectra = tables_for("sidebands", samples, tables)
        return inputs | {f"all of {name}": parts for name, parts in spectra.items()}
    return inputs | dict(files=stand_ins(*LOCATIONS.files(required_files("templates", wildcards))))


rule export:
    """Write A1, A2, B1 and B2 of one {ensemble} with {signal} at {sb}, as {features}."""
    input:
        unpack(lambda w: level_inputs(w, w.features)),
    output:
        a1="<results>/dijet/{signal}/sb{sb}/sets/{features}/ensemble{ensemble}/a1.parquet",
        a2="<results>/dijet/{signal}/sb{sb}/sets/{features}/ensemble{ensemble}/a2.parquet",
        b1="<results>/dijet/{signal}/sb{sb}/sets/{features}/ensemble{ensemble}/b1.parquet",
        b2="<results>/dijet/{signal}/sb{sb}/sets/{features}/ensemble{ensemble}/b2.parquet",
    log:
        "<logs>/export/{signal}/sb{sb}/{features}/{ensemble}.log",
    wildcard_constraints:
        ensemble=r"\d+",
    resources:
        **get_resources(mem_mb=4000, minutes=10),
    params:
        source=source_of,
        blocks=lambda w: blocks_in(w, w.features)
        or exit_with_error(f"{w.features} has no features"),
        ensemble=ensemble_of,
        seed=CONFIG.seed,
    script:
        "../../scripts/benchmark/export.py"


rule outside_scores:
    """Read the scores {name} for {signal} at {sb}, if they are those of B1 and B2."""
    input:
        unpack(lambda w: tables_for("dijet", samples_with(w), ["jets"])),
        files=lambda w: stand_ins(*LOCATIONS.files(required_files("scores", w))),
        split="<results>/dijet/split.parquet",
        injection="<results>/dijet/{signal}/sb{sb}/injection.parquet",
    output:
        "<results>/dijet/{signal}/sb{sb}/outside-scores/{name}.parquet",
    log:
        "<logs>/outside_scores/{signal}/sb{sb}/{name}.log",
    localrule: True
    params:
        source=source_of,
        files=lambda w: required_files("scores", w),
    script:
        "../../scripts/benchmark/outside_scores.py"


rule train_on_template:
    """Train with the template {name} in place of A1, with {signal} at {sb}; score B1 and B2."""
    input:
        unpack(template_inputs),
    output:
        "<results>/dijet/{signal}/sb{sb}/from-template/{name}.parquet",
    log:
        "<logs>/train_on_template/{signal}/sb{sb}/{name}.log",
    resources:
        **get_resources(mem_mb=4000, minutes=90),
    params:
        source=source_of,
        blocks=lambda w: blocks_in(w, template_recipe(w)[0]),
        classifier=lambda w: estimator_of(template_recipe(w)[1]),
        taggers=lambda w: taggers_contents(w) if template_recipe(w)[1] == "pretrained" else "",
        effort=template_effort,
        origin=template_origin,
        seed=CONFIG.seed,
    script:
        "../../scripts/benchmark/train_on_template.py"
