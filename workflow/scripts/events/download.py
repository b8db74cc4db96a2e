import json
from pathlib import Path
from typing import Any

from lhc_anomaly.runtime.download import download_file
from lhc_anomaly.runtime.files import write_text
from lhc_anomaly.runtime.logs import redirect_to_log

snakemake: Any

with redirect_to_log(snakemake.log[0]):
    url, md5, path = snakemake.params.url, snakemake.params.md5, snakemake.params.path
    download_file(url, md5, Path(path))
    write_text(snakemake.output[0], json.dumps({"url": url, "md5": md5, "path": path}, indent=2))
