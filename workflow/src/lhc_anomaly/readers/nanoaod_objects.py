"""NanoAOD's leptons and jets as Delphes would list them: identified, and each only once."""

from typing import Any

import awkward as ak
import numpy as np

from lhc_anomaly.errors import InputError
from lhc_anomaly.kinematics import wrap_phi
from lhc_anomaly.readers.names import describe_alternatives
from lhc_anomaly.readers.object_cuts import ELECTRONS, MUONS, Cuts
from lhc_anomaly.runtime.logs import log


def apply_object_cuts(tree: Any, collection: str, cuts: Cuts, stop: int) -> ak.Array:
    """Mark the objects that pass. A skim that dropped a default's branch is taken to have cut."""
    passes = tree[f"{collection}_pt"].array(entry_stop=stop) != 0  # or else padding
    for leaf, (low, high) in cuts.items():
        name = f"{collection}_{leaf}"
        if low is None and high is None:
            continue
        if name in tree:
            values = ak.values_astype(tree[name].array(entry_stop=stop), np.float64)
            passes = passes & (values >= (-np.inf if low is None else low))
            passes = passes & (values <= (np.inf if high is None else high))
        elif leaf in (*ELECTRONS, *MUONS):
            log.warning(f"There is no branch {name}, so the cut on it is left out.")
        else:
            own = tree.keys(filter_name=f"{collection}_*")
            raise InputError(f"no branch {name} to cut on; {describe_alternatives(name, own)}")
    return passes


def remove_overlap(jets: ak.Array, leptons: ak.Array, delta_r: float) -> ak.Array:
    """Drop the jets that hold one of the leptons."""
    jet, lepton = ak.unzip(ak.cartesian([jets, leptons], nested=True))
    distance = np.hypot(jet.eta - lepton.eta, wrap_phi(jet.phi - lepton.phi))
    return jets[~ak.any(distance < delta_r, axis=2)]
