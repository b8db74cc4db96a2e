"""What a scan saw beside its p-values, as plain data from which the answer is worded."""

from typing import Any

import numpy as np

from lhc_anomaly.analyses.search.channels.registry import INCLUSIVE
from lhc_anomaly.analyses.search.scan.state import Scan
from lhc_anomaly.analyses.search.settings import SCAN
from lhc_anomaly.stats.bump_hunt.rivals import PEAK, TURN_ON
from lhc_anomaly.stats.settings import FIT


def _describe_fit_start(scan: Scan) -> dict[str, Any]:
    """Say where the fit of all events starts, and why."""
    hunt, fit_range = scan.hunt, scan.hunt.fit_range
    turn_ons = [own.high for own in fit_range.structures if own.kind == TURN_ON]
    if turn_ons:
        return {"gev": max(turn_ons), "reason": "turn-on"}
    if hunt.start.maximum:
        return {"gev": fit_range.bins[0, 0], "reason": "maximum"}
    reason = "peak" if hunt.start.bin else "data"
    is_chosen = scan.scope.method.range_gev[0] is not None
    return {"gev": fit_range.bins[0, 0], "reason": "range_gev" if is_chosen else reason}


def _group_tested_masses(tested: list[float], wanted: list[float]) -> list[list[float]]:
    """Group the tested masses into runs that no untested one interrupts."""
    runs: list[list[float]] = []
    for before, mass in zip([None, *wanted], wanted, strict=False):
        if mass in tested and before in tested:
            runs[-1][1] = mass
        elif mass in tested:
            runs.append([mass, mass])
    return runs


def _estimate_reach(scan: Scan, masses: list[float]) -> dict[str, float]:
    """Give the events that a resonance needs for a discovery among all events."""
    test = scan.best[INCLUSIVE, masses[len(masses) // 4]]
    error = test.spectrum.error_of(test.family.shape(test.mass, scan.scope.resolution.unit))
    return {"gev": test.mass, "events": (SCAN.discovery + 1) * error}


def _list_rivals(scan: Scan) -> list[dict[str, Any]]:
    """List, for each channel, the largest would-be excess that a distortion explains as well."""
    beaten = [test for test in scan.best.values() if test.rival]
    largest = {t.family.channel: t for t in sorted(beaten, key=lambda test: test.signal_events)}
    return [
        {"channel": channel, "tag": test.name, "gev": test.mass, "kind": test.rival}
        for channel, test in largest.items()
    ]


def collect_diagnostics(scan: Scan) -> dict[str, Any]:
    """Collect them. `fit_p` is each channel's worst background-only fit, given how many it has."""
    hunt, method = scan.hunt, scan.scope.method
    tested, wanted = hunt.masses.tolist(), np.union1d(hunt.masses, scan.scope.masses).tolist()
    best = hunt.fit_range.best if hunt.fit_range.spectra else None
    misfits = {
        channel: [
            name for name in sorted(p, key=p.__getitem__) if len(p) * p[name] < FIT.least_fit_p
        ]
        for channel, p in scan.fit_p.items()
        if channel != INCLUSIVE
    }
    return {
        "start": (start := _describe_fit_start(scan)),
        "range_gev": [start["gev"], scan.scope.bins[-1, 1]],
        "function": best.model.name if best else "",
        "terms": len(best.model.precision) - 1 if best else 0,
        "resolution": list(scan.scope.resolution.widths),
        "structures": [s._asdict() for s in hunt.fit_range.structures if s.kind != PEAK],
        "untested_peaks": [float(mass) for mass in hunt.untested_peaks],
        "shapeless_peaks": sorted({trial.mass for trial in hunt.trials if not trial.described}),
        "tested_gev": _group_tested_masses(tested, wanted),
        "left_out_gev": sorted(set(method.centres_gev or ()) - set(wanted)),
        "reach": _estimate_reach(scan, tested) if tested and not method.tag else None,
        "rivals": _list_rivals(scan),
        "fit_p": {channel: min(1.0, len(p) * min(p.values())) for channel, p in scan.fit_p.items()},
        "tags": {channel: len(p) for channel, p in scan.fit_p.items()},
        "misfits": {channel: names for channel, names in misfits.items() if names},
        "toys": len(next(iter(scan.toys.values()), [])),
    }
