"""A blinded run in a study that has unblinded results."""

import re

import numpy as np
import pandas as pd

from helpers import Study
from lhc_anomaly.report.blinding import read_blinded_files, register_outputs


def test_a_blinded_search_neither_shows_nor_deletes_unblinded_results(tmp_path):
    rng = np.random.default_rng(0)
    events = {"m": 100 + rng.exponential(30, 4000), "b_jets": rng.integers(0, 2, 4000)}
    pd.DataFrame(events).to_csv(tmp_path / "a.csv", index=False)
    config = {
        "samples": {"a": {"files": "a.csv"}},
        "jets": {"cuts": {"b_jets": [1, None]}},
        "search": {"variable": "m", "blind": True, "control_cuts": {"b_jets": [0, 0]}, "toys": 100},
    }
    study = Study(tmp_path, config)
    stale = ["search/limits_answer.txt", "search/limits.html", "figures/limits_mass.png"]
    stale += ["search/workspaces/signal.json", "search/notes.txt"]
    for name in [*stale, "search/summary.html"]:
        (study.results / name).parent.mkdir(parents=True, exist_ok=True)
        (study.results / name).write_text("12 fb observed")

    study.run("search")
    index = (study.results / "index.html").read_text()
    links = {study.results / link for link in re.findall(r"(?:href|src)='(.*?)'", index)}
    assert "Blinded" in index
    assert "fb observed" not in index
    assert study.results / "search/summary.html" in links
    assert all(path.is_file() and b"fb observed" not in path.read_bytes() for path in links)
    for name in [*stale, "unblinded/search/summary.html"]:
        assert (study.results / name).read_text() == "12 fb observed"


def test_a_file_is_blinded_until_an_unblinded_run_replaces_it(tmp_path):
    first, second = (tmp_path / "search" / name for name in ("a", "b"))
    register_outputs(tmp_path, [first, second], is_blinded=True)
    register_outputs(tmp_path, [first], is_blinded=False)
    assert read_blinded_files(tmp_path) == {second}
