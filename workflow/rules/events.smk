# Event files to jets, and to what is measured on them, in parallel chunks.

from lhc_anomaly.dijet.blocks import MEASUREMENTS, list_block_tables
from lhc_anomaly.readers.formats import find_formats


wildcard_constraints:
    analysis="dijet|search|sidebands",
    measurement="|".join([*MEASUREMENTS, *CONFIG.blocks]),
    basis=r"[\w.-]+",


@cache
def chunks_of(sample):
    return call_or_exit(LOCATIONS.chunks, CONFIG.samples[sample].files)


@cache
def parts_of(analysis, sample, table):
    """The parts of one of a sample's tables, in the order of its events."""
    chunks = chunks_of(sample)
    for path in (chunk.file.path for chunk in chunks if table in MEASUREMENTS):
        for name, kind in find_formats(path).items():
            if not kind.substructure:
                exit_with_error(
                    f"{path} is {name}, which has no jet constituents, so the features made from "
                    f"'{table}' cannot be computed. Use the feature set 'masses'."
                )
    folder = f"{RESULTS}/{analysis}/samples/{sample}/{table}"
    return [f"{folder}/{part}.parquet" for part in range(len(chunks))]


def tables_for(analysis, samples, tables):
    """The parts of some tables of some samples, as inputs named `<sample>/<table>`."""
    return {
        f"{sample}/{table}": parts_of(analysis, sample, table)
        for sample in sorted(set(samples))
        for table in tables
    }


def whole_files(sample):
    """What a job needs to read each of a sample's files as a whole."""
    return [call_or_exit(Chunk(file).source, sample, CONFIG.nanoaod) for file in files_of(sample)]


def stand_ins(*files):
    """The inputs of a job that reads event files.

    A user's file is no input itself, since its date means nothing and Snakemake would expand its
    name. An empty file stands for it, which is new whenever its contents are.
    """
    paths = [path for file in files for path in file.needs]
    for file in (file for file in files if not file.needs):
        marker = Path(RESULTS, ".inputs", digest((file.path, file.contents)))
        if not marker.exists():
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
        paths.append(str(marker))
    return paths


def files_of(sample):
    return call_or_exit(LOCATIONS.files, sample.files)


def chunk_of(wildcards):
    return chunks_of(wildcards.sample)[int(wildcards.part)]


def selection_of(analysis):
    """A blinded search takes its control region, whose cuts replace those on the same columns."""
    jets, search = CONFIG.jets, CONFIG.search
    selection = dict(
        jets.model_dump(exclude={"max_delta_eta"}),
        mjj_gev=CONFIG.dijet.signal_region_gev if analysis == "dijet" else None,
        variable="mjj" if analysis in ("dijet", "sidebands") else search.variable or "mjj",
        delta_eta=(None, jets.max_delta_eta) if jets.max_delta_eta else None,
    )
    if search.blind and analysis == "search":
        control = search.control_region
        selection["cuts"] = {name: ends for name, ends in jets.cuts.items() if name not in control}
        if "delta_eta" in control:
            selection["delta_eta"] = None if search.control_cuts else search.control_delta_eta
        selection["control_cuts"] = search.control_cuts
    return selection


def feature_inputs(wildcards, analysis="search"):
    tables = list_block_tables(call_or_exit(CONFIG.blocks_of, wildcards.features))
    inputs = tables_for(analysis, [wildcards.sample], tables)
    if "embedding" in tables:
        inputs["pca"] = f"<results>/search/features/{wildcards.basis}/pca.parquet"
    return inputs


rule download:
    """Fetch and check the public file {name}. It is no output, so no rerun ever deletes it."""
    output:
        "<results>/downloads/{name}.json",
    log:
        "<logs>/download/{name}.log",
    priority: 2
    retries: 0
    localrule: True
    resources:
        **get_estimates(COSTS.estimate_download),
    params:
        url=lambda w: CONFIG.downloads[w.name].url,
        md5=lambda w: CONFIG.downloads[w.name].md5,
        path=lambda w: LOCATIONS.files([f"public:{w.name}"])[0].path,
    script:
        "../scripts/events/download.py"


rule jets:
    """Keep the two leading jets of the events that {analysis} selects in one {part} of {sample}."""
    input:
        lambda w: stand_ins(chunk_of(w).file),
    output:
        "<results>/{analysis}/samples/{sample}/jets/{part}.parquet",
    log:
        "<logs>/jets/{analysis}/{sample}/{part}.log",
    resources:
        **get_resources(mem_mb=1500, minutes=15),
        **get_estimates(COSTS.estimate_table),
    params:
        source=lambda w: call_or_exit(chunk_of(w).source, CONFIG.samples[w.sample], CONFIG.nanoaod),
        selection=lambda w: selection_of(w.analysis),
    script:
        "../scripts/events/jets.py"


rule measure:
    """Compute a {measurement}, ours or the user's, on one {part} of {sample} in {analysis}."""
    input:
        "<results>/{analysis}/samples/{sample}/jets/{part}.parquet",
    output:
        "<results>/{analysis}/samples/{sample}/{measurement}/{part}.parquet",
    log:
        "<logs>/{measurement}/{analysis}/{sample}/{part}.log",
    resources:
        **get_resources(mem_mb=1500, minutes=15),
        **get_estimates(COSTS.estimate_table),
    params:
        function=lambda w: call_or_exit(Code.of, (MEASUREMENTS | CONFIG.blocks)[w.measurement]),
        is_own=lambda w: w.measurement in CONFIG.blocks,
        options=lambda w: CONFIG.embedding.model_dump() if w.measurement == "embedding" else {},
    script:
        "../scripts/events/measure.py"


rule sample_pca:
    """Fit the PCA on all selected events of the sample {basis}."""
    input:
        unpack(lambda w: tables_for("search", [w.basis], ["jets", "embedding"])),
    output:
        "<results>/search/features/{basis}/pca.parquet",
    log:
        "<logs>/sample_pca/{basis}.log",
    localrule: True
    script:
        "../scripts/events/sample_pca.py"


rule feature_table:
    """Gather the {features} of {sample}, with any PCA modes from the sample {basis}."""
    input:
        unpack(feature_inputs),
    output:
        "<results>/search/features/{basis}/{sample}/{features}.parquet",
    log:
        "<logs>/feature_table/{basis}/{sample}/{features}.log",
    resources:
        **get_resources(mem_mb=4000, minutes=10),
    params:
        blocks=lambda w: CONFIG.blocks_of(w.features),
        drop_duplicates=lambda w: CONFIG.samples[w.sample].drop_duplicates,
    script:
        "../scripts/events/feature_table.py"


# The expected limits of a blinded run read the signal region, and keep none of its tables.


use rule jets as signal_region_jets with:
    output:
        temp("<results>/{analysis}/samples/{sample}/jets/{part}.parquet"),
    wildcard_constraints:
        analysis="signal_region",


use rule measure as signal_region_measure with:
    output:
        temp("<results>/{analysis}/samples/{sample}/{measurement}/{part}.parquet"),
    wildcard_constraints:
        analysis="signal_region",


use rule feature_table as signal_region_features with:
    input:
        unpack(lambda w: feature_inputs(w, "signal_region")),
    output:
        temp("<results>/signal_region/features/{basis}/{sample}/{features}.parquet"),
    log:
        "<logs>/signal_region_features/{basis}/{sample}/{features}.log",
