# Each process of the aQGC analysis as a tuning pool and an evaluation pool.

AQGC = CONFIG.aqgc


def selected_events(process, kind):
    """The events of a process: sliced ones for `weighted`, and else inclusive ones if any."""
    if process in AQGC.files:
        return [f"<results>/aqgc/selected/{process}.parquet"]
    name = process if kind != "weighted" and process != "ew" else f"weighted/{process}"
    if AQGC.source == "bundled":
        return [f"<resources>/aqgc/{name}.parquet"]
    chunks = range(len(chunk_sizes("aqgc", name)))
    return [f"<results>/simulation/aqgc/{name}/{part}.parquet" for part in chunks]


def own_files(wildcards):
    name, sample = wildcards.process, AQGC.files[wildcards.process]
    method = "an observed limit" if name == "data" else None
    preview_objects(name, sample, method, AQGC.b_veto_of(name))
    return stand_ins(*files_of(sample))


def pools_of(kind, processes):
    return [f"<results>/aqgc/{kind}/{process}.parquet" for process in processes]


rule select_events:
    """Apply the lepton and jet cut to the user's files of {process}."""
    input:
        own_files,
    output:
        "<results>/aqgc/selected/{process}.parquet",
    log:
        "<logs>/select_events/{process}.log",
    resources:
        **get_resources(mem_mb=2000, minutes=20),
    params:
        sources=lambda w: whole_files(AQGC.files[w.process]),
        cross_section_fb=lambda w: AQGC.files[w.process].cross_section_fb,
        b_veto=lambda w: AQGC.b_veto_of(w.process),
        sample=lambda w: AQGC.files[w.process].model_dump(
            include={"drop_duplicates", "generated_events", "generated_weight"}
        ),
        is_signal=lambda w: w.process in AQGC.couplings,
    script:
        "../../scripts/aqgc/select_events.py"


rule distinct_processes:
    """Refuse an event that stands twice among the processes."""
    input:
        **{f"{name}/events": selected_events(name, "pools") for name in AQGC.processes},
    output:
        touch("<results>/aqgc/selected/distinct"),
    log:
        "<logs>/distinct_processes.log",
    priority: 1
    localrule: True
    script:
        "../../scripts/aqgc/distinct_processes.py"


rule pool:
    """Deal the events of {process} into two pools, whose {kind} is pools, inclusive or weighted."""
    input:
        lambda w: selected_events(w.process, w.kind),
    output:
        "<results>/aqgc/{kind}/{process}.parquet",
    log:
        "<logs>/pool/{kind}/{process}.log",
    wildcard_constraints:
        kind="pools|inclusive|weighted",
    localrule: True
    params:
        size=lambda w: AQGC.pool_size(w.process) if w.kind == "pools" else None,
        alpha=lambda w: AQGC.couplings.get(w.process),
        untagged=lambda w: (1 - AQGC.b_tag_efficiency) ** 2 if w.process == "ttbar" else 1,
        seed=CONFIG.seed,
    script:
        "../../scripts/aqgc/pool.py"
