"""How long does an answer take, and how much memory?"""

import subprocess
import sys

ATLAS = "tests/data/spectra/atlas_dijet_37fb.csv"
TIMED = """
import resource, time
import numpy as np, pandas as pd
{prepare}
start = time.process_time()
{work}
print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)
"""
OURS = "from lhc_anomaly import search; search(data).text"
BUMP_HUNTER = """
import contextlib, io, pyBumpHunter
edges = np.r_[data.low, data.high.iloc[-1]]
hunter = pyBumpHunter.BumpHunter1D(width_max=6, npe=100_000, nworker=1, seed=0, bins=edges)
with contextlib.redirect_stdout(io.StringIO()):
    hunter.bump_scan(data.events.to_numpy(float), data.published_fit.to_numpy(), is_hist=True)
"""
# Beyond a million, each further copy of the events gets its second jets from near neighbours in
# mJJ. That is no physics sample, but takes the time and memory of one.
DIJETS = """
data = pd.read_parquet({path!r}).filter(regex="^(mjj|jet[12]_(?!eta|phi))").astype("float32")
if {events} <= len(data):
    data = data[:{events}].copy()
else:
    data, rng = data.sort_values("mjj"), np.random.default_rng(0)
    rows, copy = np.arange({events}) % len(data), np.arange({events}) // len(data)
    data = pd.DataFrame(
        {{k: v.to_numpy()[(rows + copy * k.startswith("jet2")) % len(v)] for k, v in data.items()}},
        copy=False,
    )
    data["mjj"] *= np.exp(0.01 * rng.standard_normal(len(data), np.float32))
"""


def timed(prepare, work):
    """Run in a fresh process, so that imports count. Returns core-seconds and gigabytes."""
    code = TIMED.format(prepare=prepare, work=work)
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    return [float(word) for word in done.stdout.split()[-2:]]


def speed(study):
    """ATLAS's histogram beside pyBumpHunter (install it first), and 1e5 to 1e7 dijet events"""
    histogram, path = f"data = pd.read_csv({ATLAS!r})", study.folder_of_events / "qcd"
    cases = {"ATLAS's spectrum": (histogram, OURS), "pyBumpHunter on it": (histogram, BUMP_HUNTER)}
    for events in (10**5, 10**6, 10**7):
        prepare = DIJETS.format(path=str(path / "recommended.parquet"), events=events)
        cases[f"{events:,} dijet events"] = prepare, OURS
    for name, case in list(cases.items())[: study.runs]:
        seconds, gigabytes = study.once(("speed", name), timed, *case)
        yield f"{name}: {seconds:.1f} core-seconds, {gigabytes:.1f} GB"
