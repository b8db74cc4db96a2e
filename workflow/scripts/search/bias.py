from typing import Any

from lhc_anomaly.analyses.search.inputs.samples import SearchInputs
from lhc_anomaly.analyses.search.validation.bias import run_bias_test
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.samples import Sample
from lhc_anomaly.tables import SIGNAL, write_table

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    data = Sample.read(snakemake.input[0]).without(SIGNAL)
    setup = SearchInputs.from_samples({"data": data}, **snakemake.params.method)
    table, notes = run_bias_test(setup.data, setup.method, snakemake.params.toys)
    method = f"{setup.data.weight.sum():,.0f} events, the fit of {notes['tag']}"
    notes |= {"method": method, "variable": setup.method.variable}
    write_table(snakemake.output[0], table, notes)
