# Cards to events: MadGraph, Pythia 8 and Delphes, in seeded chunks.

from lhc_anomaly.runtime.seeds import derive_generator_seed

SIMULATION = CONFIG.simulation
SHELL_SCRIPTS = ROOT / "workflow/scripts/simulation"


def environment(name):
    return SIMULATION.environments.get(name, str(ROOT / "envs" / f"{name}.yaml"))


def chunk_sizes(kind, sample):
    if kind == "aqgc" and sample.startswith("weighted/"):
        events = SIMULATION.aqgc_weighted_events.of(sample.removeprefix("weighted/"))
        return LOCATIONS.simulation_chunks(events)
    if kind == "aqgc":
        size = SIMULATION.sm_chunk_events if sample == "sm" else None
        return LOCATIONS.simulation_chunks(SIMULATION.aqgc_events.of(sample), size)
    return LOCATIONS.simulation_chunks(SIMULATION.dijet[sample].events)


def madgraph_template(wildcards):
    card = "vertex" if wildcards.process in CONFIG.aqgc.alpha else wildcards.process
    return f"<resources>/cards/madgraph/{card}.mg5"


def pythia_template(wildcards):
    card = SIMULATION.dijet[wildcards.sample].card
    bundled = ROOT / f"resources/cards/pythia/{card}.cmnd"
    return str(bundled) if bundled.is_file() else card


def detector_inputs(wildcards):
    folder = f"<results>/simulation/{wildcards.kind}/{wildcards.sample}"
    if wildcards.kind == "dijet":
        delphes = "<resources>/cards/delphes/particles.tcl"
        return dict(pythia=f"{folder}/pythia.cmnd", delphes=delphes, lhe=[])
    return dict(
        pythia="<resources>/cards/pythia/shower.cmnd",
        delphes="<resources>/cards/delphes/objects.tcl",
        lhe=f"{folder}/{wildcards.part}.lhe.gz",
    )


rule madgraph_cards:
    """Write MadGraph's commands for {process} and, for a vertex, its additions to the model."""
    input:
        generate=madgraph_template,
        run="<resources>/cards/madgraph/run.mg5",
    output:
        directory("<results>/simulation/aqgc/{process}/cards"),
    log:
        "<logs>/madgraph_cards/{process}.log",
    localrule: True
    params:
        alpha=lambda w: CONFIG.aqgc.alpha.get(w.process),
    script:
        "../scripts/simulation/madgraph_cards.py"


rule gridpack:
    """Integrate {process} once."""
    input:
        cards="<results>/simulation/aqgc/{process}/cards",
    output:
        "<results>/simulation/aqgc/{process}/gridpack.tar.gz",
    log:
        "<logs>/gridpack/{process}.log",
    conda:
        environment("madgraph")
    threads: 4
    resources:
        **get_resources(mem_mb=2000, minutes=120),
        **get_estimates(COSTS.estimate_madgraph),
    params:
        seed=lambda w: derive_generator_seed(CONFIG.seed, w.process, "gridpack"),
        code=compute_fingerprint(SHELL_SCRIPTS / "gridpack.sh", SHELL_SCRIPTS / "process.sh"),
    shell:
        "bash {SHELL_SCRIPTS:q}/gridpack.sh {input:q} {output:q} {params.seed} {threads}"
        " >{log:q} 2>&1"


rule hard_events:
    """Draw one {part} of the parton-level events of {process}."""
    input:
        gridpack="<results>/simulation/aqgc/{process}/gridpack.tar.gz",
    output:
        temp("<results>/simulation/aqgc/{process}/{part}.lhe.gz"),
    log:
        "<logs>/hard_events/{process}/{part}.log",
    conda:
        environment("madgraph")
    resources:
        **get_resources(mem_mb=1000, minutes=60),
    params:
        events=lambda w: chunk_sizes("aqgc", w.process)[int(w.part)],
        seed=lambda w: derive_generator_seed(CONFIG.seed, w.process, "hard_events.sh", w.part),
        code=compute_fingerprint(SHELL_SCRIPTS / "hard_events.sh"),
    shell:
        "bash {SHELL_SCRIPTS:q}/hard_events.sh {input:q} {output:q}"
        " {params.events} {params.seed} >{log:q} 2>&1"


rule weighted_events:
    """Integrate {process} and draw one {part} of its events for the limits, sliced if background."""
    input:
        cards="<results>/simulation/aqgc/{process}/cards",
        slices=lambda w: (
            [] if w.process in CONFIG.aqgc.alpha else "<resources>/cards/madgraph/slices.f"
        ),
    output:
        temp("<results>/simulation/aqgc/weighted/{process}/{part}.channels.gz"),
    log:
        "<logs>/weighted_events/{process}/{part}.log",
    conda:
        environment("madgraph")
    threads: 4
    resources:
        **get_resources(mem_mb=2000, minutes=120),
        **get_estimates(COSTS.estimate_madgraph),
    params:
        events=lambda w: chunk_sizes("aqgc", f"weighted/{w.process}")[int(w.part)],
        seed=lambda w: derive_generator_seed(CONFIG.seed, w.process, "weighted_events.sh", w.part),
        code=compute_fingerprint(SHELL_SCRIPTS / "weighted_events.sh", SHELL_SCRIPTS / "process.sh"),
    shell:
        "bash {SHELL_SCRIPTS:q}/weighted_events.sh {input.cards:q} {output:q} {params.events}"
        " {params.seed} {threads} {input.slices:q} >{log:q} 2>&1"


rule thinned_events:
    """Turn one {part} of the channels' events of {process} into a file for Pythia."""
    input:
        "<results>/simulation/aqgc/weighted/{process}/{part}.channels.gz",
    output:
        temp("<results>/simulation/aqgc/weighted/{process}/{part}.lhe.gz"),
    log:
        "<logs>/thinned_events/{process}/{part}.log",
    localrule: True
    params:
        events=lambda w: chunk_sizes("aqgc", f"weighted/{w.process}")[int(w.part)],
        seed=lambda w: derive_generator_seed(CONFIG.seed, w.process, "thinning", w.part),
    script:
        "../scripts/simulation/thinned_events.py"


rule pythia_card:
    """Fill in the masses of the dijet {sample}."""
    input:
        pythia_template,
    output:
        "<results>/simulation/dijet/{sample}/pythia.cmnd",
    log:
        "<logs>/pythia_card/{sample}.log",
    localrule: True
    params:
        masses=lambda w: SIMULATION.dijet[w.sample].masses_gev,
        pt_hat=lambda w: SIMULATION.dijet[w.sample].pt_hat_gev,
    script:
        "../scripts/simulation/pythia_card.py"


rule detector:
    """Run Pythia 8 and Delphes on one {part} of {sample}, whose {kind} is aqgc or dijet."""
    input:
        unpack(detector_inputs),
    output:
        root=temp("<results>/simulation/{kind}/{sample}/{part}.root"),
        printout="<results>/simulation/{kind}/{sample}/{part}.txt",
    log:
        "<logs>/detector/{kind}/{sample}/{part}.log",
    wildcard_constraints:
        kind="aqgc|dijet",
        sample=r"(weighted/)?[\w.-]+",
    conda:
        environment("delphes")
    resources:
        **get_resources(mem_mb=1000, minutes=20),
        **get_estimates(COSTS.estimate_detector),
    params:
        events=lambda w: chunk_sizes(w.kind, w.sample)[int(w.part)],
        seed=lambda w: derive_generator_seed(CONFIG.seed, w.sample, "detector.sh", w.part),
        code=compute_fingerprint(SHELL_SCRIPTS / "detector.sh"),
    shell:
        "bash {SHELL_SCRIPTS:q}/detector.sh {input.pythia:q} {input.delphes:q} {output.root:q}"
        " {params.events} {params.seed} {input.lhe:q} 2>{log:q} | tee {output.printout:q} >>{log:q}"


rule simulated_attributes:
    """Keep the 18 attributes of the selected events in one {part} of {process}."""
    input:
        events="<results>/simulation/aqgc/{process}/{part}.root",
        printout="<results>/simulation/aqgc/{process}/{part}.txt",
    output:
        "<results>/simulation/aqgc/{process}/{part}.parquet",
    log:
        "<logs>/simulated_attributes/{process}/{part}.log",
    wildcard_constraints:
        process=r"(weighted/)?\w+",
    priority: 1
    localrule: True
    params:
        reader=lambda _: Code.of("lhc_anomaly.readers.delphes.read_objects"),
    script:
        "../scripts/simulation/simulated_attributes.py"


rule simulated_dijets:
    """Keep the rounded constituents of the triggered events' jets in one {part} of {sample}."""
    input:
        events="<results>/simulation/dijet/{sample}/{part}.root",
        printout="<results>/simulation/dijet/{sample}/{part}.txt",
    output:
        "<results>/simulation/dijet/{sample}/{part}.parquet",
    log:
        "<logs>/simulated_dijets/{sample}/{part}.log",
    priority: 1
    localrule: True
    params:
        radius=CONFIG.jets.radius,
        trigger_gev=CONFIG.jets.trigger_gev,
        mjj_gev=lambda w: SIMULATION.dijet[w.sample].mjj_gev,
        label=lambda w: SIMULATION.dijet[w.sample].label,
        reader=lambda _: Code.of("lhc_anomaly.readers.delphes.read_batches"),
    script:
        "../scripts/simulation/simulated_dijets.py"


rule soft_collisions:
    """Keep the neutral particles of soft collisions. Experiments remove the charged ones."""
    input:
        "<results>/simulation/dijet/minimum_bias/0.root",
    output:
        "<results>/simulation/soft_collisions.parquet",
    log:
        "<logs>/soft_collisions.log",
    localrule: True
    script:
        "../scripts/simulation/soft_collisions.py"


rule pile_up:
    """Lay soft collisions over one {part} of {sample}, and cluster its jets again."""
    input:
        events="<results>/simulation/dijet/{sample}/{part}.parquet",
        soft_collisions="<results>/simulation/soft_collisions.parquet",
    output:
        "<results>/simulation/pile_up/{sample}/{part}.parquet",
    log:
        "<logs>/pile_up/{sample}/{part}.log",
    resources:
        **get_resources(mem_mb=3000, minutes=20),
    params:
        collisions=SIMULATION.pile_up_collisions,
        radius=CONFIG.jets.radius,
        label=lambda w: SIMULATION.dijet[w.sample].label,
        seed=lambda w: derive_generator_seed(CONFIG.seed, w.sample, "pile_up", w.part),
    script:
        "../scripts/simulation/pile_up.py"
