"""Compare the recipes of a finished dijet run, signal by signal.

    python tests/benchmarks/sensitivity.py results/<study> [SIGNAL ...]

Gives max SI and SI at eps_B = 0.001 as medians with 68% intervals, the S/B at which the median
Asimov significance at that eps_B reaches 5, and a supervised BDT ensemble as the ceiling.
"""

import sys
from pathlib import Path

import numpy as np

from finished import first_task
from lhc_anomaly.analyses.benchmark.evaluation import FIXED_EPS_B, evaluate_scores
from lhc_anomaly.learn import ensemble_scores
from lhc_anomaly.stats.bands import compute_bands
from lhc_anomaly.tables import read_frame, read_notes


def asimov(si, sb_percent, events):
    b, s = FIXED_EPS_B * events, si * np.sqrt(FIXED_EPS_B) * sb_percent / 100 * events
    return np.sqrt(2 * ((s + b) * np.log1p(s / b) - s))


def discovery_level(levels, z):
    """Interpolate, in log S/B, to where Z rises above 5 for good."""
    below = np.flatnonzero(z < 5)
    if len(below) == 0:
        return f"under {levels[0]:g}%"
    if (last := below[-1]) == len(z) - 1:
        return f"over {levels[-1]:g}%"
    return f"{np.exp(np.interp(5, z[last : last + 2], np.log(levels[last : last + 2]))):.3f}%"


def ceiling(level):
    """Train on the true signal that B2 leaves, with all features that the recipes use."""
    task, background = first_task(level, ["masses", "taus", "shapes"], supervised=True)
    scores = ensemble_scores(*task, members=5)
    best, _ = evaluate_scores(
        {"is_signal": np.arange(len(scores)) >= background, "ensemble0": scores}
    )
    return f"{best.max_si[0]:.1f} / {best.si_at_1e3[0]:.1f}"


def cell(row):
    return " / ".join(
        f"{row[k]:.1f} ({row[f'{k}_low']:.1f} to {row[f'{k}_high']:.1f})"
        for k in ("max_si", "si_at_1e3")
    )


def report(signal):
    levels = sorted(signal.glob("sb*/si_max.parquet"))
    runs = read_frame(levels).rename(columns={"features": "recipe", "sb_percent": "sb"})
    runs["z"] = asimov(runs.si_at_1e3, runs.sb, read_notes(levels[0])["a2"])
    table = compute_bands(runs, ["recipe", "sb"], ["max_si", "si_at_1e3", "z"]).sort_values("sb")
    cells = table.assign(cell=table.apply(cell, axis=1)).pivot(index="sb", columns="recipe")["cell"]
    cells.loc["5 sigma at"] = {
        recipe: discovery_level(rows.sb.to_numpy(), rows.z.to_numpy())
        for recipe, rows in table.groupby("recipe")
    }
    print(
        f"\n{signal.name}; supervised: {ceiling(levels[0].parent)}\n{cells.to_string()}", flush=True
    )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for folder in sorted({level.parent for level in Path(sys.argv[1]).glob("dijet/*/sb*")}):
        if folder.name in sys.argv[2:] or len(sys.argv) == 2:
            report(folder)
