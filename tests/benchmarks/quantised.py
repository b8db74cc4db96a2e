"""Train `ot100` with and without quantised gradients, on the same events and seeds.

python tests/benchmarks/quantised.py results/<study>/dijet/rnd1/sb<level> ENSEMBLES MEMBERS
"""

import sys
import time
from pathlib import Path
from unittest.mock import patch

import pandas as pd

from finished import level_tasks
from lhc_anomaly.learn import bdt, ensemble_scores
from lhc_anomaly.stats.improvement import compute_efficiencies, compute_max_improvement

ROW_WISE = {"force_col_wise": False, "force_row_wise": True}
VARIANTS = {
    "plain": {"QUANTISED_FEATURES": sys.maxsize},
    "quantised": {"QUANTISED_FEATURES": 0},
    "quantised, row-wise": {"QUANTISED_FEATURES": 0, "FIXED": bdt.FIXED | ROW_WISE},
}


def runs(level, ensembles, members):
    each = level_tasks(level, ["masses", "tau21", "ot100"], ensembles)
    for seed, (task, background) in enumerate(each):
        ensemble_scores(*(events[:99] for events in task), 1)  # compiles
        for name, settings in VARIANTS.items():
            start = time.process_time()
            with patch.multiple(bdt, **settings):
                scores = ensemble_scores(*task, members, seed)
            seconds = (time.process_time() - start) / members
            max_si = compute_max_improvement(
                *compute_efficiencies(scores[:background], scores[background:])
            )
            print(f"{seed}, {name}: max SI {max_si:.1f}, {seconds:.2f} s a member", flush=True)
            yield {"variant": name, "max_si": max_si, "seconds": seconds}


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    table = pd.DataFrame(runs(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])))
    variants = table.groupby("variant")
    bands = variants.max_si.quantile([0.16, 0.5, 0.84]).unstack()
    print(bands.assign(seconds=variants.seconds.mean()).round(2).to_string())
