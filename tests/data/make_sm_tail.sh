#!/usr/bin/env bash
# Makes sm_tail.parquet in 12 core-minutes. Needs the Delphes environment active, and MadGraph's
# first on the PATH.
# Usage: make_sm_tail.sh CARDS_FOLDER (results/<study>/simulation/aqgc/sm/cards)
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$1" "$work/cards"
cd "$(dirname "$0")/../.."
scripts=workflow/scripts/simulation cards=resources/cards python=.venv/bin/python

echo "set dsqrt_shat 400" >>"$work/cards/run.mg5" # implied by the cut in sm_tail.f
bash $scripts/weighted_events.sh "$work/cards" "$work/channels.gz" 5000 27 2 tests/data/sm_tail.f
gzip -dc "$work/channels.gz" | $python -c '
import sys
from lhc_anomaly.simulation.thinning import build_les_houches_events
print(build_les_houches_events(sys.stdin.read(), 10000, 1), end="")' | gzip >"$work/events.lhe.gz"
bash $scripts/detector.sh $cards/pythia/shower.cmnd $cards/delphes/objects.tcl \
    "$work/events.root" 10000 5 "$work/events.lhe.gz" >"$work/printout"

$python - "$work" <<'END'
import sys

import pandas as pd

from lhc_anomaly.analyses.aqgc.slices import SM_TAIL_GEV, compute_hardness
from lhc_anomaly.dilepton import read_object_sample
from lhc_anomaly.readers.source import Source
from lhc_anomaly.simulation.pythia import parse_cross_section_fb
from lhc_anomaly.tables import ATTRIBUTES

sample = read_object_sample("sm", [Source(f"{sys.argv[1]}/events.root")])
events = pd.DataFrame(sample.columns)
weight_fb = events.weight * parse_cross_section_fb(f"{sys.argv[1]}/printout") / sample.generated
events = events[list(ATTRIBUTES)].assign(weight_fb=weight_fb)
events[compute_hardness(events) > SM_TAIL_GEV].to_parquet("tests/data/sm_tail.parquet", index=False)
END
