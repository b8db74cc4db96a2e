"""Which of NanoAOD's b taggers is read, and its working point."""

from typing import Any

import awkward as ak

from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.names import describe_alternatives, format_names

# In order of preference. CMS's medium working points pass 1% of light jets. They move from year
# to year: these are for 2018 (DeepJet, DeepCSV), 2022 (ParticleNet), 2024 (UParT) and 2015 (CSVv2).
MEDIUM_WORKING_POINTS = {
    "btagDeepFlavB": 0.2783,
    "btagPNetB": 0.245,
    "btagUParTAK4B": 0.1272,
    "btagDeepB": 0.4168,
    "btagCSVV2": 0.8,
}
INSPECTED_EVENTS = 1000


def find_b_tagger(tree: Any, collection: str, requested: str | None) -> str | None:
    """Return the leaf of the `requested` tagger, or of the first that holds more than sentinels."""

    def is_filled(leaf: str) -> bool:
        values = tree[f"{collection}_{leaf}"].array(entry_stop=INSPECTED_EVENTS)
        return bool(ak.any(values > 0) or not ak.count(values))

    if not requested:
        leaves = (leaf for leaf in MEDIUM_WORKING_POINTS if f"{collection}_{leaf}" in tree)
        return next(filter(is_filled, leaves), None)
    leaf = requested.removeprefix(f"{collection}_")
    if (name := f"{collection}_{leaf}") not in tree:
        taggers = tree.keys(filter_name=f"{collection}_btag*")
        raise InputError(
            f"no branch {name} for nanoaod.b_tagger; {describe_alternatives(name, taggers)}"
        )
    if not is_filled(leaf):
        raise InputError(f"nanoaod.b_tagger names {name}, which holds no value above 0")
    return leaf


def get_working_point(tagger: str | None, working_point: str | float) -> float:
    """Return a number as it is, and for `medium` the tagger's own threshold."""
    if not tagger:
        raise InputError(
            f"aqgc.b_veto needs a b tagger, but none of {format_names(MEDIUM_WORKING_POINTS)} "
            "is filled. Name one as nanoaod.b_tagger, or set b_veto to null"
        )
    if not isinstance(working_point, str):
        return working_point
    if tagger not in MEDIUM_WORKING_POINTS:
        raise InputError(f"{tagger} has no known working point: give aqgc.b_veto as a number")
    return MEDIUM_WORKING_POINTS[tagger]
