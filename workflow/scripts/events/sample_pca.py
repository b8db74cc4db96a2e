from typing import Any

import numpy as np

from lhc_anomaly.dijet.features import select_sample_tables
from lhc_anomaly.dijet.origins import read_sample
from lhc_anomaly.dijet.pca import Modes, accumulate_moments
from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    name = snakemake.wildcards.basis
    tables = select_sample_tables(snakemake.input, name)
    if (events := len(read_sample(name, tables["jets"]))) < 2:
        raise InputError(f"a PCA needs more than the one selected event of sample {name!r}")
    total = accumulate_moments(tables["embedding"], [np.arange(events)])[0]
    write_table(snakemake.output[0], Modes.fit(total).table(0))
