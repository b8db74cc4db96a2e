# The pre-trained weights of `pretrained_network`.

from lhc_anomaly.learn.networks import require_torch


def encoder_weights():
    """The file that `pretrained_network` starts from."""
    choice = CONFIG.dijet.pretrained_network.weights
    ours = dict(
        bundled="<resources>/networks/jet_encoder.parquet",
        library="<results>/networks/jet_encoder.parquet",
    )
    return ours.get(choice) or call_or_exit(LOCATIONS.files, [choice])[0].path


def library_samples(_):
    call_or_exit(require_torch, "the target jet_encoder")
    if len(samples := sorted(set(CONFIG.pretrained.library.samples))) < 2:
        exit_with_error(
            "pretrained.library must name at least two samples: see examples/jet_library.yaml"
        )
    return samples


rule jet_encoder:
    """Train the networks' jet encoder to tell the library's kinds of jet apart."""
    input:
        unpack(lambda w: tables_for("search", library_samples(w), ["jets"])),
    output:
        "<results>/networks/jet_encoder.parquet",
    log:
        "<logs>/jet_encoder.log",
    resources:
        **get_resources(mem_mb=4000, minutes=30),
    params:
        samples=library_samples,
        epochs=CONFIG.dijet.pretrained_network.library_epochs,
        seed=CONFIG.seed,
    script:
        "../../scripts/benchmark/jet_encoder.py"
