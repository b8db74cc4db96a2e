"""Attributes of reconstructed objects, for the forest on samples of any final state."""

import awkward as ak
import numpy as np

from lhc_anomaly.tables import Columns


def compute_general_attributes(events: ak.Array) -> Columns:
    """Return MET, HT, multiplicities and the two leading jets and leptons; 0 where absent."""
    columns = {
        "met": events.met.pt,
        "ht": ak.sum(events.jets.pt, axis=1),
        "jets": ak.num(events.jets),
        "leptons": ak.num(events.leptons),
    }
    for kind, names in (("jet", ("pt", "eta", "mass")), ("lepton", ("pt", "eta"))):
        for name in names:
            leading = ak.fill_none(ak.pad_none(events[f"{kind}s"][name], 2, clip=True), 0)
            columns |= {f"{kind}{k + 1}_{name}": leading[:, k] for k in range(2)}
    return {name: ak.to_numpy(values).astype(np.float32) for name, values in columns.items()}
