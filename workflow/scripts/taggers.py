from typing import Any

from lhc_anomaly.learn.pretrained.training import train_taggers
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.samples import Sample

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    origin = snakemake.params.origin
    library, samples = origin["library"], {k: Sample.read(v) for k, v in snakemake.input.items()}
    any_mass, own_mass = (
        {kind: samples[name] for kind, name in library[key].items()}
        for key in ("any_mass", "own_mass")
    )
    background = [samples[name] for name in library["background"]]
    taggers, record = train_taggers(background, any_mass, own_mass)
    taggers.write(snakemake.output[0], record | origin)
