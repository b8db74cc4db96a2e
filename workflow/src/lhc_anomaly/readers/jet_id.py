"""CMS's tight jet identification for PUPPI jets at 13.6 TeV.

NanoAOD 12 stores it as bits of `jetId`, which need mending in the forward region and for the lepton
veto. NanoAOD 15 has no such branch, so the criteria are applied to the jet's energy fractions.
"""

from collections.abc import Callable, Collection

import awkward as ak

from lhc_anomaly.errors import InputError

TIGHT, LEPTON_VETO = WORKING_POINTS = "tight_id", "tight_lepton_veto_id"
TIGHT_BIT, LEPTON_VETO_BIT = 2, 4
COMPOSITION = {"neHEF", "neEmEF", "chHEF", "chMultiplicity", "neMultiplicity"}

Leaf = Callable[[str], ak.Array]


def _apply_composition_cuts(leaf: Leaf, eta: ak.Array) -> ak.Array:
    hadrons, photons = leaf("neHEF"), leaf("neEmEF")
    charged, neutral = (ak.values_astype(leaf(f"{k}Multiplicity"), int) for k in ("ch", "ne"))
    has_tracks = (charged + neutral > 1) & (leaf("chHEF") > 0.01) & (charged > 0)
    return (
        ((eta <= 2.6) & (hadrons < 0.99) & (photons < 0.9) & has_tracks)
        | ((eta > 2.6) & (eta <= 2.7) & (hadrons < 0.9) & (photons < 0.99))
        | ((eta > 2.7) & (eta <= 3) & (hadrons < 0.99))
        | ((eta > 3) & (neutral >= 2) & (photons < 0.4))
    )


def _has_bit(leaf: Leaf, bit: int) -> ak.Array:
    return ak.values_astype(leaf("jetId"), int) & bit > 0


def passes_id(working_point: str, leaf: Leaf, leaves: Collection[str]) -> ak.Array:
    """Mark the jets of a collection that has these `leaves`. Fat jets of NanoAOD 12 have few."""
    eta = abs(leaf("eta"))
    if not (missing := COMPOSITION - set(leaves)):
        tight = _apply_composition_cuts(leaf, eta)
    elif "jetId" in leaves:
        tight = _has_bit(leaf, TIGHT_BIT)
        if not missing & {"neHEF", "neEmEF"}:
            forward = ak.where(eta <= 3, leaf("neHEF") < 0.99, leaf("neEmEF") < 0.4)
            tight = tight & ((eta <= 2.7) | forward)
    else:
        raise InputError(
            f"the jet ID needs the jets' jetId, or else their {', '.join(sorted(missing))}"
        )
    if working_point == TIGHT:
        return tight
    if "muEF" in leaves and "chEmEF" in leaves:
        return tight & ((eta > 2.7) | ((leaf("muEF") < 0.8) & (leaf("chEmEF") < 0.8)))
    return tight & _has_bit(leaf, LEPTON_VETO_BIT)
