"""Time whole runs as users start them. Use a machine that is otherwise idle.

    python tests/benchmarks/scaling.py cores     the demo on one core and on two
    python tests/benchmarks/scaling.py events    the dijet analysis on N events and on 10 N

Kernels are compiled beforehand: run `make demo` first.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import awkward as ak
import pandas as pd
import yaml

ROOT = Path(__file__).resolve().parents[2]


def run(folder, cores, *arguments):
    """Return a run's output, its wall time and the CPU time of all its processes."""
    options = ["--cores", str(cores), "-s", ROOT / "Snakefile", "--configfile"]
    command = [sys.executable, "-m", "snakemake", *arguments[:1], *options]
    command += [ROOT / "config/demo.yaml", *arguments[1:]]
    environment = {"NUMBA_CACHE_DIR": str(ROOT / ".snakemake/numba")} | os.environ
    start, before = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return done.stdout + done.stderr, time.monotonic() - start, cpu


def cores():
    walls = []
    for count in (1, 2):
        with tempfile.TemporaryDirectory() as folder:
            _, wall, cpu = run(folder, count)
        walls.append(wall)
        print(f"{count} cores: {wall:.0f} s, and {cpu:.0f} s of CPU", flush=True)
    print(f"Two cores give {walls[0] / walls[1]:.2f}x")


def jobs_on_copies(copies):
    """Each rule's time and peak memory, on so many copies of the bundled QCD."""
    dijet = yaml.safe_load((ROOT / "tests/benchmarks/bundled.yaml").read_text())["dijet"]
    sizes = {key: copies * dijet["sizes"][key] for key in ("a1", "a2", "b1")}
    dijet |= {"sizes": sizes, "ensembles": 2, "features": ["ot5_per_jet", "recommended"]}
    config = {
        "samples": {"main": {"files": "qcd*.parquet"}},
        "bdt": {"members": 50},
        "dijet": dijet,
    }
    events = ak.from_parquet(ROOT / "resources/dijet/qcd.parquet")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for copy in range(copies):
            moved = ak.with_field(
                events, events.eta + copy / 100, "eta"
            )  # or they count as repeats
            ak.to_parquet(moved, folder / f"qcd{copy}.parquet")
        (folder / "copies.yaml").write_text(yaml.safe_dump(config))
        _, wall, _ = run(folder, 2, "results/demo/dijet/rnd1/sb0.63/si_curves.png", "copies.yaml")
        timings = folder / "results/demo/benchmarks"
        jobs = pd.concat(
            pd.read_csv(path, sep="\t").assign(rule=path.relative_to(timings).parts[0])
            for path in timings.rglob("*.tsv")
        )
    table = jobs.groupby("rule").agg(seconds=("s", "sum"), peak_mb=("max_rss", "max"))
    table.loc["all jobs"] = table.seconds.sum(), table.peak_mb.max()
    table.loc["wall time"] = wall, None
    return table


def events():
    table = jobs_on_copies(1).join(jobs_on_copies(10).add_suffix("_tenfold"))
    print(table.assign(ratio=table.seconds_tenfold / table.seconds).round(1).to_string())


if __name__ == "__main__":
    checks = {"cores": cores, "events": events}
    if len(sys.argv) != 2 or sys.argv[1] not in checks:
        sys.exit(__doc__)
    checks[sys.argv[1]]()
