"""Check that a change of structure changes no result.

    python tests/benchmarks/frozen_results.py write DIRECTORY    # before the change
    python tests/benchmarks/frozen_results.py check DIRECTORY    # after each step of it

The cases are several histograms, the default channels, kinematic features, a classifier, a saved
tag and a limit with systematics. `tests/same_results.py` compares two runs of the demo.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.append(str(Path(__file__).parents[1]))

import distortions
from checks.study import ERRORS
from helpers import DATA, ROOT, spectrum
from lhc_anomaly import search
from lhc_anomaly.analyses.search.inputs.frames import convert_to_sample
from lhc_anomaly.analyses.search.inputs.samples import SearchInputs
from lhc_anomaly.analyses.search.limits.table import compute_limits

RELATIVE_TOLERANCE = 1e-4


def run_searches():
    """Yield each case's name and result."""
    rng = np.random.default_rng(0)
    for path in sorted(DATA.glob("spectra/*.csv")):
        yield path.stem, search(pd.read_csv(path), toys=100)
    for kind in distortions.DISTORTIONS:
        yield kind, search(distortions.distorted(kind, 10**6, rng), toys=100)
    yield "resonance", search(distortions.with_resonance(10**6, rng)[0], toys=100)

    signal = pd.read_parquet(ROOT / "resources/search/two_prong.parquet")
    qcd = spectrum().query("label == 0")
    first, second = (pd.concat([qcd[k:40_000:2], signal[k:300:2]]) for k in (0, 1))
    yield "jets", (result := search(first, toys=100))
    yield "saved_tag", search(second, tag=result.tag, toys=100)
    options = {"classifier": "bdt", "members": 2, "centres_gev": [3450], "toys": 100}
    yield "classifier", search(first, features=["mass", "tau2_over_tau1"], **options)
    first = first.assign(ht=first.jet1_pt + first.jet2_pt)
    yield "features", search(first, features=["ht", "jet2_mass"], toys=100)


def compute_limit():
    """Set a limit in a tag on an event's features."""
    rng, features = np.random.default_rng(0), ["met", "ht"]
    frames = {
        "data": distortions.dimuons(rng, 20_000, 0),
        "signal": distortions.dimuons(rng, 0, 2000),
    }
    options = {"variable": "m_mumu", "resolution": [0.015], "toys": 100}
    toys = search(frames["data"], features=features, **options).tables["calibration"]
    samples = {
        role: convert_to_sample(frame, role, "m_mumu", features) for role, frame in frames.items()
    }
    return compute_limits(SearchInputs.from_samples(samples, **options), toys, 1, 1, ERRORS)


def collect_tables():
    """Yield each table's name and contents."""
    for case, result in run_searches():
        yield f"{case}.text", pd.DataFrame({"text": [result.text]})
        yield from ((f"{case}.{name}", table) for name, table in result.tables.items())
    limit = compute_limit()
    yield "limit.table", limit.table
    yield "limit.systematics", limit.systematics
    numbers = []
    json.loads(json.dumps(limit.workspace), parse_float=lambda text: numbers.append(float(text)))
    yield "limit.workspace", pd.DataFrame({"number": numbers})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["write", "check"])
    parser.add_argument("directory", type=Path)
    arguments = parser.parse_args()
    arguments.directory.mkdir(parents=True, exist_ok=True)
    unchecked = set(arguments.directory.glob("*.parquet"))
    for name, table in collect_tables():
        path = arguments.directory / f"{name}.parquet"
        if arguments.action == "write":
            table.to_parquet(path)
        else:
            expected = pd.read_parquet(path)
            options = {"rtol": RELATIVE_TOLERANCE, "check_dtype": False, "obj": name}
            pd.testing.assert_frame_equal(table, expected, **options)
        unchecked.discard(path)
    assert not unchecked, unchecked
    print(f"{arguments.action}: done.")
