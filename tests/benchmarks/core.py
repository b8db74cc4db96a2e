"""Where a finished dijet run spent its time, and how near its learners are to what a core can do.

python tests/benchmarks/core.py results/<study>
"""

import sys
import time
from pathlib import Path

import lightgbm as lgb
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from finished import first_task
from lhc_anomaly.learn import ensemble_scores
from lhc_anomaly.learn.bdt import Bdt
from lhc_anomaly.learn.mlp import Mlp

EPOCHS, MEMBERS = 5, 10


def seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def jobs(folder):
    rows = []
    for path in folder.rglob("*.tsv"):
        rule, *rest = path.relative_to(folder).with_suffix("").parts
        job = pd.read_csv(path, sep="\t").iloc[0]
        name = f"{rule} {rest[-2]}" if rule == "train" else rule
        rows.append({"rule": name, "minutes": job.s / 60, "mb": job.max_rss})
    totals = {"jobs": ("mb", "size"), "minutes": ("minutes", "sum"), "mb": ("mb", "max")}
    return pd.DataFrame(rows).groupby("rule").agg(**totals).sort_values("minutes", ascending=False)


def mlp_rate(task):
    """An epoch takes half of the events forwards and backwards, and the other half forwards."""

    def train(epochs):
        model = Mlp(max_epochs=epochs, patience=epochs)
        return seconds(ensemble_scores, *task[:2], task.test[:9], 1, 0, 1, model)

    train(1)  # compiles
    widths = np.array([task.test.shape[1], *Mlp().layers, 1])
    weights = widths[:-1] * widths[1:]
    operations = (len(task.reference) + len(task.data)) * (4 * weights.sum() - weights[0])
    return EPOCHS * operations / (train(1 + EPOCHS) - train(1)) / 1e9


def product_rate(rows, width, repeats):
    a, b = np.ones((rows, width), np.float32), np.ones((width, width), np.float32)
    return (
        2e-9 * rows * width**2 * repeats / seconds(lambda: sum(len(a @ b) for _ in range(repeats)))
    )


def lightgbm_share(task):
    """Of a member's time, without what an ensemble does once."""
    update, inside = lgb.Booster.update, []
    lgb.Booster.update = lambda booster, fobj: inside.append(seconds(update, booster, None, fobj))
    times = []
    for members in (1, 1, 1 + MEMBERS):  # the first compiles
        inside.clear()
        times.append((seconds(ensemble_scores, *task, members, 0, 1, Bdt()), sum(inside)))
    lgb.Booster.update = update
    total, own = np.subtract(times[2], times[1])
    return total / MEMBERS, own / total


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    study = Path(sys.argv[1])
    print(jobs(study / "benchmarks").round(1).to_string())
    task, _ = first_task(study / "dijet/rnd1/sb0.63", ["masses", "tau21", "ot5"])
    with threadpool_limits(1):
        print(f"MLP: {mlp_rate(task):.0f} GFLOP/s")
        print(f"Bare products of its size: {product_rate(128, 64, 20_000):.0f} GFLOP/s")
        print(f"Bare products of 2000 x 2000: {product_rate(2000, 2000, 2):.0f} GFLOP/s")
        print("BDT: {:.2f} s a member, {:.0%} in LightGBM's update".format(*lightgbm_share(task)))
