from typing import Any

from lhc_anomaly.report.pages import write_pages
from lhc_anomaly.report.scorecard import section
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_frame

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    cards = [section(name, read_frame(path)) for name, path in snakemake.input.items()]
    write_pages("Scorecard", cards, snakemake.output[0])
