"""Check that the search fakes no excess, loses no signal, and sets limits that cover.

    snakemake feature_tables --cores 8 --sdm conda --configfile config/examples/validation.yaml
    python tests/benchmarks/validation.py [CHECK ...] [--signals NAME[:S_OVER_SQRT_B] ...]

Every run is kept in --folder, so a check that was stopped goes on where it was. Delete the
folder after a change to the search. `spectra`, `dimuons` and `speed` need no simulated events.
"""

import argparse
import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

sys.path.append(str(Path(__file__).parents[1]))

from checks import coverage, false_excess, sculpting, sensitivity, speed
from checks.study import Study

CHECKS = {
    check.__name__: check
    for check in (
        *(false_excess.spectra, false_excess.background, false_excess.distorted_events),
        *(
            false_excess.heavy_jets,
            false_excess.classifier,
            false_excess.saved_tag,
            false_excess.dimuons,
        ),
        *(false_excess.drell_yan, sensitivity.pile_up, coverage.one_tag, coverage.whole_limit),
        *(sensitivity.reach, sensitivity.reach_beside_bosons, sensitivity.reach_without_prior),
        *(sensitivity.left_out, sensitivity.measurement, sensitivity.limits, speed.speed),
        *(sculpting.kinematic_features, sculpting.kinematic_classifier, sculpting.kinematic_jets),
        *(sculpting.kinematic_reach, sculpting.kinematic_limits),
    )
}

if __name__ == "__main__":
    listed = "\n".join(f"{name:21}{check.__doc__}" for name, check in CHECKS.items())
    parser = argparse.ArgumentParser(
        description=f"{__doc__}\n{listed}", formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("checks", nargs="*", metavar="CHECK", help="by default all")
    parser.add_argument("--events", type=Path, default="results/validation/search/features/qcd")
    parser.add_argument("--folder", type=Path, default="results/validation/checks")
    parser.add_argument("--signals", nargs="+", default=[], help="in place of a check's own")
    parser.add_argument("--runs", type=int, help="in place of a check's own number")
    options = parser.parse_args()
    study = Study(options.events, options.folder, options.signals, options.runs)
    with threadpool_limits(1):
        for name in options.checks or CHECKS:
            for line in CHECKS[name](study):
                print(f"{name}: {line}", flush=True)
