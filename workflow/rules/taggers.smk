# Jet taggers, trained on a library of simulated jets.

from lhc_anomaly.learn.pretrained import resolve_taggers_path

LIBRARY = CONFIG.pretrained.library


def taggers_contents(_):
    """For the rules that use the taggers, so that new ones rerun them."""
    if not (taggers := CONFIG.pretrained.taggers):
        return ""
    if not resolve_taggers_path(taggers).is_file():
        exit_with_error(f"pretrained.taggers: {taggers}: no such file (looked from {Path.cwd()})")
    return get_checksum(resolve_taggers_path(taggers))


def library_tables(_):
    if not LIBRARY.background:
        exit_with_error("pretrained.library names no samples; see config/examples/jet_library.yaml")
    folder = f"<results>/search/features/{LIBRARY.background[0]}"
    return {name: f"{folder}/{name}/recommended.parquet" for name in LIBRARY.samples}


def library_origin(_):
    """For the record: each sample's files, and the cards of those that are simulated."""
    files = {name: CONFIG.samples[name].files for name in LIBRARY.samples}
    named = {entry.partition(":")[2] for entries in files.values() for entry in entries}
    cards = {
        name: own.model_dump(exclude_defaults=True)
        for name, own in SIMULATION.dijet.items()
        if name in named
    }
    jets = CONFIG.jets.model_dump(include={"radius", "trigger_gev"})
    return dict(
        library=LIBRARY.model_dump(), files=files, simulation=cards, seed=CONFIG.seed, **jets
    )


rule taggers:
    """Train a tagger for each kind of jet in `pretrained.library`."""
    input:
        unpack(library_tables),
    output:
        "<results>/taggers.json",
    log:
        "<logs>/taggers.log",
    resources:
        **get_resources(mem_mb=4000, minutes=20),
    params:
        origin=library_origin,
    script:
        "../scripts/taggers.py"
