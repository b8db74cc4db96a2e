"""The constituents of the top events' jets, for display."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lhc_anomaly.kinematics import wrap_phi
from lhc_anomaly.runtime.files import PathLike
from lhc_anomaly.tables import read_batches, read_columns, read_notes

SHOWN_EVENTS = 6


def _event(jets: Sequence[PathLike], file: str, entry: int) -> dict[str, object]:
    own = [path for path in jets if read_notes(path)["file"] == file]
    part = next(path for path in own if entry in read_columns(path, ["entry"])["entry"])
    rows = (table.filter(table["entry"].to_numpy() == entry) for table in read_batches([part]))
    return next(filter(len, rows)).to_pylist()[0]


def read_top_jets(jets: Sequence[PathLike], top_events: pd.DataFrame) -> pd.DataFrame:
    """List the particles of the first events, if the files have any."""
    frames = [pd.DataFrame()]
    for rank, row in enumerate(top_events[:SHOWN_EVENTS].to_dict("records"), start=1):
        event = _event(jets, row["file"], row["entry"])
        title = f"Rank {rank}: entry {event['entry']}, mJJ {event.get('mjj', np.nan):.0f} GeV"
        for jet in (1, 2):
            own = [event.get(f"particles{jet}_{name}") for name in ("pt", "eta", "phi")]
            if None not in own:
                pt, eta, phi = (np.array(values, float) for values in own)
                columns = {"pt": pt, "eta": eta, "phi": wrap_phi(phi)}
                frames.append(pd.DataFrame({"event": title, "jet": jet, **columns}))
    return pd.concat(frames)
