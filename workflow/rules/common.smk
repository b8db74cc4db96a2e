# The checked configuration, and the helpers that rules of every analysis use.

import hashlib
import os
import sys
from functools import cache
from pathlib import Path

from lhc_anomaly.analyses.figures import FIGURES
from lhc_anomaly.config import load_config
from lhc_anomaly.config.costs import CostModel
from lhc_anomaly.config.labels import format_data_label, format_samples_label
from lhc_anomaly.config.loading import merge_settings, read_settings
from lhc_anomaly.config.locations import Chunk, Locations
from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.checksums import get_checksum
from lhc_anomaly.runtime.costs import Cost
from lhc_anomaly.runtime.fingerprint import compute_fingerprint
from lhc_anomaly.runtime.imports import Code
from lhc_anomaly.runtime.locks import remove_stale_locks
from lhc_anomaly.runtime.root import workflow_root


def exit_with_error(message):
    """End on a fault in the user's input, without a traceback."""
    print(f"\nError: {message}\n", file=sys.stderr, flush=True)
    raise SystemExit(1)


def call_or_exit(function, *args):
    try:
        return function(*args)
    except InputError as error:
        exit_with_error(error)


def digest(value):
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def read_config():
    """Merge the user's settings over the defaults, and validate them."""
    defaults = ROOT / "config/config.yaml"
    if IS_IMPORTED:
        return load_config(merge_settings(read_settings([defaults]), config))
    # Read again here, since Snakemake's own `config` has turned `study: 010` into 8.
    settings = workflow.config_settings
    return load_config(read_settings([defaults, *settings.configfiles], settings.config_args or ()))


# A module that is imported from a git URL has no directory, and takes the installed package's files.
RULES_DIRECTORY = Path(str(workflow.current_basedir))
ROOT = RULES_DIRECTORY.parents[1] if RULES_DIRECTORY.is_dir() else workflow_root()
IS_IMPORTED = Path(workflow.basedir).resolve() != ROOT.resolve()
IMPORTER_RULES = list(workflow.rules) if IS_IMPORTED else []
CONFIG = call_or_exit(read_config)


pathvars:
    results=f"results/{CONFIG.study}",
    logs="<results>/logs",
    resources=str(ROOT / "resources"),


RESULTS = workflow.pathvars.apply("<results>")
LOCATIONS = Locations(CONFIG, ROOT / "resources", RESULTS)
COSTS = CostModel(LOCATIONS)

if workflow.is_main_process:
    remove_stale_locks(RESULTS)

# Compiled kernels stay with the run, never beside the installed package.
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(".snakemake/numba").resolve()))


wildcard_constraints:
    part=r"\d+",
    sample=r"[\w.-]+",
    features=r"\w+",
    process=r"[\w.-]+",
    vertex="V[0-4]",


def get_resources(mem_mb, minutes):
    """A submitted job's resources on its first attempt. Each retry asks for that much again."""
    return dict(
        mem_mb=lambda wildcards, attempt: mem_mb * attempt,
        runtime=lambda wildcards, attempt: minutes * attempt,
        htcondor_request_mem_mb=lambda wildcards, attempt: mem_mb * attempt,
        classad_MaxRuntime=lambda wildcards, attempt: 60 * minutes * attempt,
    )


def get_estimates(estimate_cost):
    """The resources that a dry run sums. No executor reads them."""
    return {
        f"estimated_{name}": lambda wildcards, name=name: round(
            getattr(estimate_cost(wildcards), name)
        )
        for name in Cost._fields
    }


def figure_files(*names):
    return expand("<results>/figures/{name}.{suffix}", name=names, suffix=("png", "pdf"))


def get_figure_names(analysis):
    return [name for name in FIGURES if name.partition("_")[0] == analysis]


def figure_table(name):
    return f"<results>/{FIGURES[name].table or f'figures/{name}.parquet'}"
