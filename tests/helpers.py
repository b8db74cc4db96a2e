"""Files, events and Snakemake runs that several test modules need."""

import os
import re
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import awkward as ak
import h5py
import hdf5plugin
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import yaml

from lhc_anomaly.config.loading import merge_settings

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT / "tests" / "data"


def external(name):
    """A file that belongs to others, from the folder that LHC_ANOMALY_TEST_DATA names."""
    folder = os.environ.get("LHC_ANOMALY_TEST_DATA")
    if not folder:
        pytest.skip("LHC_ANOMALY_TEST_DATA is not set")
    return Path(folder, name)


@cache
def bundled(name, count):
    """The first events of a bundled dijet sample."""
    from lhc_anomaly.readers import read_particles

    batches = []
    for batch in read_particles(ROOT / "resources" / "dijet" / f"{name}.parquet"):
        batches.append(batch)
        if sum(map(len, batches)) >= count:
            break
    return ak.concatenate(batches)[:count]


@cache
def bundled_jets(count):
    from lhc_anomaly.dijet.clustering import cluster

    events = ak.concatenate([bundled(name, count // 4) for name in ("qcd", "three_prong")])
    return ak.flatten(cluster(events, 1.0)[1])


def jets_of(*jets):
    """Build jets from rows of (pt, eta, phi)."""
    return ak.Array(
        [
            [dict(zip(("pt", "eta", "phi"), map(float, row), strict=True)) for row in jet]
            for jet in jets
        ]
    )


def lhco_rows(events):
    """Events as the LHC Olympics' 2100 columns."""
    padded = [ak.fill_none(ak.pad_none(events[k], 700, clip=True), 0) for k in ("pt", "eta", "phi")]
    return np.stack([ak.to_numpy(column) for column in padded], axis=2).reshape(-1, 2100)


def write_hdf5(path, rows):
    with h5py.File(path, "w") as file:
        file.create_dataset("df/block0_values", data=rows, **hdf5plugin.Blosc())
    return path


def read_batches(path, *share, **options):
    from lhc_anomaly.readers.files import read_event_batches
    from lhc_anomaly.readers.source import Source

    return list(read_event_batches(Source(path, *share, **options)))


def select(path, selection=None, **options):
    """The selected events of a file as a frame, and its cut flow."""
    from lhc_anomaly.dijet.selection import Selection, generate_selected_events
    from lhc_anomaly.readers.source import Source

    flow = Counter()
    tables = generate_selected_events(Source(path, **options), selection or Selection(), flow)
    return pa.concat_tables(tables).to_pandas(), flow


@cache
def spectrum():
    """The bundled feature table: QCD at any mJJ, and a few signal events."""
    return pd.read_parquet(ROOT / "resources/search/spectrum.parquet")


def default_config(**changes):
    return merge_settings(yaml.safe_load((ROOT / "config" / "config.yaml").read_text()), changes)


class Study:
    """Runs Snakemake as a user does, in a folder of its own."""

    def __init__(self, folder, config, root=ROOT):
        self.folder, self.config, self.root = folder, config, root
        self.results = folder / "results" / config.get("study", "paper")

    def command(self, *arguments, cores=2, **changes):
        (self.folder / "my.yaml").write_text(yaml.safe_dump(merge_settings(self.config, changes)))
        options = ["--cores", cores, "-s", self.root / "Snakefile", "--configfile", "my.yaml"]
        return [sys.executable, "-m", "snakemake", *map(str, (*arguments, *options))]

    @property
    def options(self):
        environment = os.environ | {"PYTHONPATH": str(self.root / "workflow" / "src")}
        return {"cwd": self.folder, "env": environment, "text": True, "stderr": subprocess.STDOUT}

    def run(self, *arguments, fails=False, **changes):
        command = self.command(*arguments, **changes)
        done = subprocess.run(command, stdout=subprocess.PIPE, **self.options)
        assert (done.returncode != 0) == fails, done.stdout[-5000:]
        return done.stdout

    def planned(self, *arguments, **changes):
        """The number of jobs that each rule would run."""
        output = self.run(*arguments, "--dry-run", "--quiet", "rules", **changes)
        counts = re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE)
        return {rule: int(count) for rule, count in counts if rule != "total"}


def events_of(frame, features="recommended"):
    """A frame as the search sees it."""
    from lhc_anomaly.analyses.search.config import SearchConfig
    from lhc_anomaly.analyses.search.inputs.frames import convert_to_sample
    from lhc_anomaly.analyses.search.inputs.reading import build_events

    return build_events(
        convert_to_sample(frame, "a", "mjj", features), SearchConfig(), None, seed=0
    )
