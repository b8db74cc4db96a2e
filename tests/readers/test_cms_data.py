"""CMS's own selections: certified blocks, an OR of triggers, jet identification, shared events."""

import json

import awkward as ak
import numpy as np
import pytest
import uproot

from helpers import external, select
from lhc_anomaly.dijet.selection import Selection
from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.golden_json import is_certified, read_certified_ranges
from lhc_anomaly.readers.jet_id import LEPTON_VETO, TIGHT, passes_id
from lhc_anomaly.repeats import drop_duplicate_events
from lhc_anomaly.samples import Sample

GOOD = dict(neHEF=0.1, neEmEF=0.2, chHEF=0.6, muEF=0, chEmEF=0, chMultiplicity=20, neMultiplicity=9)


def test_certified_blocks_equal_a_plain_lookup(tmp_path):
    lists = [{"7": [[9, 12], [1, 3]], "380000": [[2, 2]]}, {"7": [[10, 15]], "8": []}]
    for number, runs in enumerate(lists):
        (tmp_path / f"{number}.json").write_text(json.dumps(runs))
    run, block = (x.ravel() for x in np.meshgrid(np.uint32([6, 7, 8, 380000]), np.arange(20)))
    plain = [
        any(first <= b <= last for runs in lists for first, last in runs.get(str(r), []))
        for r, b in zip(run, block, strict=True)
    ]
    assert (
        is_certified(read_certified_ranges(list(tmp_path.iterdir())), run, block).tolist() == plain
    )
    for text, message in (('{"7": [[1, ', "cut off"), ('{"7": [1, 3]}', "run '7' has")):
        (path := tmp_path / "0.json").write_text(text)
        with pytest.raises(InputError, match=f"0.json: {message}"):
            read_certified_ranges([path])


@pytest.mark.parametrize(
    ("jet", "tight", "lepton_veto"),
    [
        (GOOD | dict(eta=0), True, True),
        (GOOD | dict(eta=0, muEF=0.85), True, False),
        (GOOD | dict(eta=-2.5, chMultiplicity=0), False, False),
        (GOOD | dict(eta=2.65, chMultiplicity=0), True, True),
        (GOOD | dict(eta=2.65, neHEF=0.95), False, False),
        (GOOD | dict(eta=2.9, neHEF=0.95, chEmEF=0.9), True, True),
        (GOOD | dict(eta=3.5, neEmEF=0.5), False, False),
        # NanoAOD 12: its fat jets have the bits alone, and those of its other jets need mending.
        (dict(eta=0, jetId=2), True, False),
        (dict(eta=0, jetId=6), True, True),
        (dict(eta=0, jetId=0), False, False),
        (dict(eta=2.9, jetId=6, neHEF=0.995, neEmEF=0), False, False),
        (dict(eta=1, jetId=6, neHEF=0.1, neEmEF=0, muEF=0.9, chEmEF=0), True, False),
    ],
)
def test_jet_identification(jet, tight, lepton_veto):
    found = [passes_id(k, lambda leaf: ak.Array([[jet[leaf]]]), jet) for k in (TIGHT, LEPTON_VETO)]
    assert [bool(own[0, 0]) for own in found] == [tight, lepton_veto]


def test_identification_of_real_fat_jets_is_their_stored_bit():
    path = external("nanoaod/pfnano.root")
    events, _ = select(path, Selection(id="tight"), columns={"bits": "FatJet_jetId"})
    assert len(events) and (events.jet1_bits >= 2).all() and (events.jet2_bits >= 2).all()


def test_each_selection_has_its_line_in_the_cut_flow(tmp_path):
    jets = dict(pt=[1400.0, 1300.0], eta=[0.0, 0.5], phi=[0.0, 3.0], mass=[80.0, 170.0])
    branches = {f"FatJet_{name}": [values] * 5 for name, values in jets.items()} | {
        "FatJet_jetId": [[6, 6], [6, 6], [6, 0], [6, 6], [2, 6]],
        "run": [7] * 5,
        "luminosityBlock": [99, 1, 1, 2, 3],
        "event": list(range(5)),
        "HLT_A": [True, False, True, True, False],
        "HLT_B": [True, False, False, False, True],
        "PSWeight": [[0.5, k] for k in range(5)],
    }
    with uproot.recreate(path := tmp_path / "a.root") as file:
        file.mktree("Events", {name: ak.Array(values) for name, values in branches.items()})
    (mask := tmp_path / "golden.json").write_text('{"7": [[1, 3]]}')
    selection = Selection(triggers=["HLT_A", "HLT_B", "HLT_OtherYear"], id="tight")
    events, flow = select(path, selection, golden_json=[mask], wanted=("PSWeight[1]",))
    assert events.event.tolist() == events["PSWeight[1]"].tolist() == [3, 4]
    lost = dict(not_certified=1, failed_triggers=1, failed_jet_id=1)
    assert +flow == dict(events=5, selected=2, **lost) and "no_branch_HLT_OtherYear" in flow


def test_an_event_that_two_data_sets_share_counts_once():
    columns = dict(file=[0, 0, 1, 1, 1], run=[1, 1, 1, 2, 1], event=[5, 6, 6, 6, 7])
    columns |= dict(luminosity_block=[1] * 5, entry=[0, 1, 0, 1, 2])
    flow = [{"file": "a", "selected": 2}, {"file": "b", "selected": 3}]
    kept = drop_duplicate_events(Sample("x", {k: np.array(v) for k, v in columns.items()}, flow))
    assert kept.columns["entry"].tolist() == [0, 1, 1, 2]
    assert kept.cut_flow[1] == {"file": "b", "duplicate": 1, "selected": 2}
    with pytest.raises(InputError, match="needs the column run"):
        drop_duplicate_events(Sample("x", {"entry": np.arange(2)}, flow))
