import json
from typing import Any

from lhc_anomaly.report.pages import write_pages
from lhc_anomaly.report.provenance import build_sections, get_versions
from lhc_anomaly.runtime.files import write_text
from lhc_anomaly.runtime.logs import redirect_to_log
from lhc_anomaly.tables import read_notes

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    params = snakemake.params
    record = {"inputs": params.checksums, "versions": get_versions(), "config": params.config}
    if path := snakemake.input.get("method"):
        record["method"] = read_notes(path)["settings"]
    write_text(snakemake.output.record, json.dumps(record, indent=2))
    title = ". ".join(filter(None, ["Provenance", params.get("blinding")]))
    write_pages(title, build_sections(record), snakemake.output.html)
