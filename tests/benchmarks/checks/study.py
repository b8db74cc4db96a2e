"""The simulated events that the checks share, and the runs that they have finished."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from lhc_anomaly.analyses.search.config import SearchConfig
from lhc_anomaly.analyses.search.inputs.reading import build_events
from lhc_anomaly.analyses.search.scan.runner import run_scan
from lhc_anomaly.analyses.search.scan.significance import (
    Calibration,
    compute_p_values,
    decide_verdict,
    tabulate_toys,
)
from lhc_anomaly.analyses.search.validation.pseudo_experiments import draw_disjoint_sample
from lhc_anomaly.analyses.search.verdicts import sort_by_significance
from lhc_anomaly.samples import Sample

SMALL = 100_000
MILLIONS = ("qcd", "qcd_again")
STANDARD_MODEL = {"top_pairs": 0.0025, "boson_and_jet": 0.013}  # for each QCD event
ERRORS = dict(luminosity=0.02, efficiency=0.05, jet_energy_scale=0.01, jet_mass_scale=0.02)


def outcome(events, method=SearchConfig()):  # noqa: B008
    """Search in full, and give the verdict and the best test."""
    found = run_scan(events, method)
    table = compute_p_values(found)
    best = sort_by_significance(table).iloc[0]
    return {"verdict": decide_verdict(found, table), **json.loads(best.to_json())}


@dataclass
class Study:
    folder_of_events: Path
    folder: Path
    signals: list[str]
    runs: int | None
    _known: dict = field(default_factory=dict)

    def once(self, key, function, *arguments):
        """Return a function's result, from the folder if it has run before."""
        path = self.folder / f"{'_'.join(map(str, key))}.json"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(function(*arguments), default=lambda value: value.tolist()))
        return json.loads(path.read_text())

    def each(self, key, runs, function, *arguments, fixed=False):
        """Collect `function(*arguments, run)` over the runs."""
        runs = range(runs if fixed else self.runs or runs)
        return pd.DataFrame([self.once((*key, run), function, *arguments, run) for run in runs])

    def events(self, name):
        if name not in self._known:
            sample = Sample.read(self.folder_of_events / name / "recommended.parquet")
            self._known[name] = build_events(sample, SearchConfig(), None, seed=0)
        return self._known[name]

    def million(self, number):
        """QCD with the standard model's share of top pairs and of bosons with a jet."""
        if number not in self._known:
            events = self.events(MILLIONS[number])
            for name, share in STANDARD_MODEL.items():
                pool, count = self.events(name), round(share * len(events))
                rows = np.roll(np.random.default_rng(0).permutation(len(pool)), number * count)
                events = events.injected(pool.take(np.sort(rows[:count])))
            self._known[number] = replace(events, row=np.arange(len(events)))
        return self._known[number]

    def small(self, run):
        """Disjoint samples of 100,000, ten from each million."""
        return draw_disjoint_sample(
            self.million(run // 10 % 2), SMALL, run % 10 + 10 * (run // 20), 0
        )

    def toys(self, key, events):
        """The toys of a full scan, which calibrate scans of a few masses."""
        records = self.once(
            ("toys", key),
            lambda: tabulate_toys(run_scan(events(), SearchConfig())).to_dict("records"),
        )
        return pd.DataFrame(records)

    def calibration(self, key, events):
        return Calibration.of(self.toys(key, events))

    def wanted(self, *usual):
        """Yield each signal's name, and its S / sqrt(B) if it has one."""
        for entry in self.signals or usual:
            name, _, level = entry.partition(":")
            yield name, float(level or 0)
