import awkward as ak
import numpy as np
import pytest
import uproot

from helpers import Study, default_config, external, select
from lhc_anomaly.config import load_config
from lhc_anomaly.dijet.selection import Selection
from lhc_anomaly.dilepton import read_object_sample
from lhc_anomaly.errors import InputError
from lhc_anomaly.kinematics import compute_four_momentum, compute_invariant_mass
from lhc_anomaly.readers import read_objects, read_particles
from lhc_anomaly.readers.object_cuts import ObjectCuts
from lhc_anomaly.readers.source import Source
from lhc_anomaly.samples import Sample

EVENT = 2**53 + 1  # which a float would round


def nano_file(path, runs=None, **more):
    branches = {
        "run": [7],
        "luminosityBlock": [8],
        "event": np.uint64([EVENT]),
        "genWeight": [0.5],
        "HLT_Jet": [True],
        "FatJet_pt": [[1300.0, 1400.0]],
        "FatJet_eta": [[0.0, 0.5]],
        "FatJet_phi": [[0.0, 3.0]],
        "FatJet_mass": [[80.0, 170.0]],
        "FatJet_tau1": [[0.4, 0.2]],
        "FatJet_tau2": [[0.1, 0.1]],
    }
    with uproot.recreate(path) as file:
        file.mktree(
            "Events", {name: ak.Array(values) for name, values in (branches | more).items()}
        )
        if runs:
            file.mktree("Runs", {name: np.array(values) for name, values in runs.items()})
    return path


def candidates(name, pt):
    return {f"{name}_pt": [pt], f"{name}_eta": [[0.1, 0.2, 0.3, 0.4]], f"{name}_phi": [[0.0] * 4]}


@pytest.mark.parametrize(
    "layout",
    [
        candidates("PFCands", [10.0, 40.0, 30.0, 9.0])
        | {"PFCands_puppiWeight": [[1, 0.5, 1, 0]]}
        | {"FatJetPFCands_jetIdx": [[1, 0, 0, 1]], "FatJetPFCands_pFCandsIdx": [[0, 2, 1, 3]]},
        candidates("PFCand", [10.0, 20.0, 30.0, 9.0])
        | {"FatJetPFCand_jetIdx": [[1, 0, 0]], "FatJetPFCand_pfCandIdx": [[0, 2, 1]]},
    ],
)
def test_both_layouts_give_weighted_constituents(tmp_path, layout):
    path = nano_file(tmp_path / "a.root", **layout)
    (event,) = select(path, Selection(cuts={"HLT_Jet": (1, 1)}))[0].itertuples()
    assert (event.particles1_pt.tolist(), event.particles2_pt.tolist()) == ([30, 20], [10])
    assert (event.run, event.luminosity_block, event.event, event.weight) == (7, 8, EVENT, 0.5)
    assert (event.jet1_mass, event.jet1_tau21, event.jet2_tau21) == (80, 0.25, 0.5)
    assert sorted(next(read_particles(path)).pt[0]) == [10, 20, 30]


def test_without_constituents_there_are_jets_alone(tmp_path):
    path = nano_file(tmp_path / "a.root", FatJet_score=[[0.25, 0.75]], PV_npvsGood=[31])
    events, _ = select(path, columns={"tagger": "FatJet_score"})
    assert events.jet2_tagger.tolist() == [0.75] and "particles1_pt" not in events
    assert events.n_vertices.tolist() == [31]
    with pytest.raises(InputError, match="not their constituents"):
        next(read_particles(path))


@pytest.mark.parametrize("name", ["pfnano", "nano_dimuon", "nanoAOD_2015_CMS_Open_Data_ttbar"])
def test_objects_equal_plain_uproot(name):
    path = external(f"nanoaod/{name}.root")
    events = read_objects(path, electrons={}, muons={}, jets={}, overlap_delta_r=0, jet_id=None)
    with uproot.open(path) as file:
        tree = file["Events"]
        stored = {key: tree[key].array() for key in ("Jet_pt", "Jet_eta", "MET_pt", "event")}
        leptons = ak.concatenate([tree[f"{kind}_pt"].array() for kind in ("Electron", "Muon")], 1)
    order = ak.argsort(stored["Jet_pt"], ascending=False)
    assert events.jets.pt.tolist() == stored["Jet_pt"][order].tolist()
    assert events.jets.eta.tolist() == stored["Jet_eta"][order].tolist()
    assert events.leptons.pt.tolist() == ak.sort(leptons, ascending=False).tolist()
    assert events.met.pt.tolist() == stored["MET_pt"].tolist()
    assert events.event.tolist() == stored["event"].tolist()


def test_fat_jets_rebuilt_from_constituents_match_up_to_the_correction():
    path = external("nanoaod/pfnano.root")
    events, _ = select(
        path, columns={"raw": "FatJet_rawFactor"}, objects=ObjectCuts(event_filters=[])
    )
    assert len(events) == 10
    for _, event in events.iterrows():
        for jet in (1, 2):
            lists = (event[f"particles{jet}_{k}"].astype(float) for k in ("pt", "eta", "phi"))
            total, raw = compute_four_momentum(*lists).sum(axis=1), 1 - event[f"jet{jet}_raw"]
            assert np.hypot(*total[1:3]) == pytest.approx(raw * event[f"jet{jet}_pt"], rel=0.005)
            assert compute_invariant_mass(total) == pytest.approx(
                raw * event[f"jet{jet}_mass"], rel=0.05
            )


def test_an_infinite_constituent_is_refused_only_if_no_cut_drops_its_event(tmp_path):
    links = {"FatJetPFCand_jetIdx": [[0, 1, 1]], "FatJetPFCand_pfCandIdx": [[0, 1, 2]]}
    layout = candidates("PFCand", [10.0, np.inf, 30.0, 9.0]) | links
    path = nano_file(tmp_path / "a.root", FatJet_pt=[[1300.0, 82_000.0]], **layout)
    assert select(path, Selection(cuts={"pt": (None, 6500)}))[1]["failed_pt"] == 1
    for read in (select, lambda path: next(read_particles(path))):
        with pytest.raises(InputError, match=r"a.root: entry 0 has a particle of infinite pt"):
            read(path)


def without_events(path, runs):
    with uproot.recreate(path) as file:
        file.mktree("Events", dict.fromkeys(("run", "luminosityBlock", "event"), np.uint32))
        file.mktree("Runs", {name: np.array(values) for name, values in runs.items()})
    return path


def test_skims_with_an_empty_file_and_a_trigger_that_one_file_lacks(tmp_path):
    runs = {"genEventCount": [60, 40], "genEventSumw": [25.0, 15.0]}  # some weights are negative
    nano_file(tmp_path / "a.root", runs, HLT_New=[True])
    nano_file(tmp_path / "b.root", {f"{name}_": values for name, values in runs.items()})
    without_events(tmp_path / "c.root", runs)
    samples = {"all": {"files": "*.root"}, "old": {"files": ["b.root", "c.root"]}}
    samples["counted"] = {"files": "a.root", "ignore_weights": True}
    config = {
        "samples": samples,
        "jets": {"cuts": {"HLT_New": [1, 1]}},
        "search": {"sample": "all"},
    }
    paths = [f"results/paper/search/features/all/{name}/none.parquet" for name in samples]

    output = Study(tmp_path, config).run(*paths, "--keep-going", fails=True)
    assert "no file of sample 'old' (b.root) has the trigger HLT_New" in output
    sample, counted = Sample.read(tmp_path / paths[0]), Sample.read(tmp_path / paths[2])
    steps = [(f["events"], f["no_branch_HLT_New"], f["selected"]) for f in sample.cut_flow]
    assert steps == [(1, 0, 1), (1, 1, 0), (0, 0, 0)]
    assert len(sample) / sample.generated == pytest.approx(0.5 / 120) and counted.generated == 100


# An electron, a muon across the seam in phi, and a muon inside a b jet. Each is also a jet.
DILEPTON = {
    "Jet_pt": [[105.0, 85.0, 60.0, 50.0, 16.0]],
    "Jet_eta": [[1.05, -1.0, 0.0, 3.0, 2.0]],
    "Jet_phi": [[0.0, -3.1, 1.5, -1.5, 2.0]],
    "Jet_mass": [[5.0] * 5],
    "Jet_btagDeepB": [[0.0, 0.0, 0.75, 0.25, 0.0]],
    "Electron_pt": [[100.0, 30.0]],
    "Electron_eta": [[1.0, 2.0]],
    "Electron_phi": [[0.0, 1.0]],
    "Electron_charge": [[1, 1]],
    "Electron_cutBased": [[4, 0]],
    "Muon_pt": [[80.0, 15.0, 4.0]],
    "Muon_eta": [[-1.0, 0.0, 1.0]],
    "Muon_phi": [[3.1, 1.5, 2.0]],
    "Muon_charge": [[-1, -1, 1]],
    "Muon_looseId": [[True, True, True]],
    "Muon_pfRelIso04_all": [[0.0, 2.0, 0.0]],
    "MET_pt": [40.0],
    "MET_phi": [0.0],
}


def test_leptons_are_identified_and_are_no_jets(tmp_path):
    path = nano_file(tmp_path / "a.root", **DILEPTON)
    (event,) = read_objects(path)
    assert (event.leptons.pt.tolist(), event.jets.pt.tolist()) == ([100, 80], [60, 50])
    assert event.jets.btag.tolist() == [0.75, 0.25]
    (event,) = read_objects(path, muons={"pt": (90, None)})
    assert (event.leptons.pt.tolist(), event.jets.pt.tolist()) == ([100], [85, 60, 50])
    with pytest.raises(InputError, match=r"no branch Muon_looseID .* nearest is 'Muon_looseId'"):
        read_objects(path, muons={"looseID": (1, 1)})
    assert ObjectCuts(**load_config(default_config()).nanoaod.model_dump()) == ObjectCuts()


def test_a_skims_objects_stand_for_its_generated_weight(tmp_path):
    runs = {"genEventCount": [100], "genEventSumw": [40.0]}
    paths = (
        without_events(tmp_path / "a.root", runs),
        nano_file(tmp_path / "b.root", runs, **DILEPTON),
    )
    sample = read_object_sample("mine", [Source(path) for path in paths])
    assert sample.generated == 80 and sample.columns["event"].tolist() == [EVENT]


@pytest.mark.parametrize("name", ["nano_dimuon", "nanoAOD_2015_CMS_Open_Data_ttbar"])
def test_the_dropped_jets_are_those_that_cms_links_to_a_lepton(name):
    path = external(f"nanoaod/{name}.root")
    events, dropped = read_objects(path, jet_id=None), 0
    with uproot.open(path) as file:
        stored = file["Events"].arrays(filter_name=["Jet_pt", "/(Muon|Electron)_(pt|jetIdx)$/"])
    for ours, theirs in zip(events.tolist(), stored.tolist(), strict=True):
        kept = [lepton["pt"] for lepton in ours["leptons"]]
        pts, links = (theirs[f"Muon_{k}"] + theirs[f"Electron_{k}"] for k in ("pt", "jetIdx"))
        linked = {link for pt, link in zip(pts, links, strict=True) if pt in kept}
        jets = [pt for at, pt in enumerate(theirs["Jet_pt"]) if pt >= 20 and at not in linked]
        assert [jet["pt"] for jet in ours["jets"]] == sorted(jets, reverse=True)
        dropped += len(linked)
    assert dropped > 10
