"""Checks a run's stored embedding against POT, on a sample of its jets."""

from math import ceil

import numpy as np
import pandas as pd

from lhc_anomaly.dijet.constituents import Constituents
from lhc_anomaly.dijet.embedding import compute_cost_gaps
from lhc_anomaly.dijet.features import Tables
from lhc_anomaly.dijet.reference import Reference
from lhc_anomaly.tables import read_batches, read_row_count

EVENTS = 200  # of each sample


def sample_cost_gaps(tables: Tables, reference: Reference) -> pd.DataFrame:
    """Give the relative gap to POT's cost for both jets of evenly spaced events."""
    step = ceil(sum(map(read_row_count, tables["jets"])) / EVENTS)
    start, frames = 0, [pd.DataFrame({"row": [], "jet": [], "gap": []})]
    for events, stored in zip(
        *(read_batches(tables[k]) for k in ("jets", "embedding")), strict=True
    ):
        rows = np.arange(-start % step, len(events), step)
        if len(rows) and "particles1_pt" in events.column_names:
            embedded = np.column_stack(stored.take(rows).columns).astype(float)
            for jet, own in enumerate(np.hsplit(embedded, 2), start=1):
                gaps = compute_cost_gaps(
                    Constituents.from_table(events.take(rows), jet), own, reference
                )
                frames.append(pd.DataFrame({"row": start + rows, "jet": jet, "gap": gaps}))
        start += len(events)
    return pd.concat(frames)
