"""The workflow as a module of another Snakemake workflow."""

import subprocess
import sys

import pandas as pd

from helpers import spectrum

SNAKEFILE = """
from lhc_anomaly.cli import workflow_root
rule own:
    output: touch("own.txt")
module anomaly:
    snakefile: workflow_root() / "Snakefile"
    pathvars: results="imported"
    config: dict(samples=dict(data=dict(files="a.parquet")), outliers=dict(attributes="masses"))
use rule * from anomaly as anomaly_*
onstart:
    anomaly.onstart()
onerror:
    anomaly.onerror()
onsuccess:
    anomaly.onsuccess()
"""


def test_a_module_takes_its_config_and_leaves_the_importers_rules_alone(tmp_path):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    (tmp_path / "importer.yaml").write_text("unrelated_key: 1")
    spectrum()[:300].to_parquet(tmp_path / "a.parquet")
    targets = ["own", "imported/outliers/ranking.parquet"]
    command = [sys.executable, "-m", "snakemake", *targets, "-c2", "--configfile", "importer.yaml"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert len(pd.read_parquet(tmp_path / targets[1])) == 300
    assert (tmp_path / "own.txt").exists()
    assert (tmp_path / "imported/index.html").exists()
