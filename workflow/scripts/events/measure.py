from typing import Any

from lhc_anomaly.dijet.measurements import (
    wrap_builtin_measurement,
    wrap_user_measurement,
    write_measurement,
)
from lhc_anomaly.runtime.logs import redirect_to_log

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params, function = snakemake.params, snakemake.params.function.load()
    name = snakemake.wildcards.measurement
    measure = (
        wrap_user_measurement(function, name)
        if params.is_own
        else wrap_builtin_measurement(function, name, **params.options)
    )
    may_lack_jets = snakemake.wildcards.analysis != "dijet" and name == "shapes"
    write_measurement(snakemake.input[0], snakemake.output[0], measure, may_lack_jets)
