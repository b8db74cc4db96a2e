"""Which of NanoAOD's leptons and jets count. It stores loose candidates, each in every role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

Cuts = Mapping[str, tuple[float | None, float | None]]  # on a collection's branches, ends included

# The thresholds and the muons' isolation of Delphes' CMS card, and CMS's loose identification.
ELECTRONS: Cuts = {"pt": (10, None), "eta": (-2.5, 2.5), "cutBased": (2, None)}
MUONS: Cuts = {
    "pt": (10, None),
    "eta": (-2.4, 2.4),
    "looseId": (1, 1),
    "pfRelIso04_all": (None, 0.25),
}
JETS: Cuts = {"pt": (20, None)}
# The filters against noise and beam halo that CMS recommends in Run 2 or Run 3, without `Flag_`.
EVENT_FILTERS = [
    *("goodVertices", "globalSuperTightHalo2016Filter", "HBHENoiseFilter", "HBHENoiseIsoFilter"),
    *("EcalDeadCellTriggerPrimitiveFilter", "BadPFMuonFilter", "BadPFMuonDzFilter"),
    *("hfNoisyHitsFilter", "eeBadScFilter", "ecalBadCalibFilter"),
]


@dataclass(frozen=True)
class ObjectCuts:
    """A jet is dropped if a lepton that passes its cuts lies within `overlap_delta_r` of it."""

    electrons: Cuts = field(default_factory=lambda: ELECTRONS)
    muons: Cuts = field(default_factory=lambda: MUONS)
    jets: Cuts = field(default_factory=lambda: JETS)
    overlap_delta_r: float = 0.4  # the jets' radius
    jet_id: str | None = "tight"
    b_tagger: str | None = None  # a branch of the jets; by default the first that is filled
    event_filters: Sequence[str] = field(default_factory=lambda: EVENT_FILTERS)
