"""Write resources/search from feature tables of generated events.

snakemake results/paper/search/features/qcd/{qcd,rnd1}/recommended.parquet --cores N --sdm conda \\
    --configfile config/examples/signals.yaml --config study=paper
python tests/data/make_spectrum.py QCD_TABLE SIGNAL_TABLE
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from lhc_anomaly.tables import read_frame, read_notes, write_table

FOLDER = Path(__file__).resolve().parents[2] / "resources/search"
BACKGROUND, HIDDEN, SPARE = 140_000, 200, 4000
DROPPED_BITS = 13  # of single precision, which leaves steps of 0.1%


def write(name, events, notes):
    numbers = events.drop(columns="label").astype(np.float32)
    for column in numbers.columns.drop("mjj"):
        bits = numbers[column].to_numpy().view(np.uint32) + (1 << DROPPED_BITS - 1)
        numbers[column] = (bits >> DROPPED_BITS << DROPPED_BITS).view(np.float32)
    options = {"compression_level": 19, "use_byte_stream_split": list(numbers)}
    write_table(FOLDER / name, numbers.assign(label=events.label), notes, **options)


notes = read_notes(sys.argv[2])
kinematics = [f"jet{jet}_{name}" for jet in (1, 2) for name in ("pt", "eta", "phi", "mass")]
columns = ["mjj", *kinematics, *notes["features"], "label"]
qcd, signal = (read_frame(path)[columns] for path in sys.argv[1:])
write(
    "spectrum.parquet",
    pd.concat([qcd[:BACKGROUND], signal[:HIDDEN]]).sample(frac=1, random_state=0),
    {},
)
generated = round(SPARE * notes["generated"] / len(signal))
write(
    "two_prong.parquet", signal[HIDDEN : HIDDEN + SPARE], {"events": generated, "selected": SPARE}
)
