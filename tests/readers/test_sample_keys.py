"""Every key of a sample changes what is read, or is refused, in every format."""

import json
import shutil
from collections import Counter

import awkward as ak
import numpy as np
import pandas as pd
import pytest
import uproot

from helpers import DATA, Study, bundled, default_config, external, lhco_rows, write_hdf5
from lhc_anomaly.config import load_config
from lhc_anomaly.config.events import SampleFiles
from lhc_anomaly.config.locations import Locations
from lhc_anomaly.dijet.selection import Selection, generate_selected_events
from lhc_anomaly.dilepton import read_object_sample
from lhc_anomaly.errors import InputError
from lhc_anomaly.readers import read_objects
from lhc_anomaly.readers.source import Source
from lhc_anomaly.tables import read_frame, read_notes

pytestmark = pytest.mark.filterwarnings("ignore:(?s).*pickl")

EVENT_COUNT = 6
NUMBERS = {"run": [1, 1, 1, 2, 2, 2], "luminosity_block": [1] * 6, "event": [1, 2, 3, 4, 5, 5]}
FLAT = NUMBERS | {"weight": [1.0, 2] * 3, "other": [3.0, 1] * 3, "HLT_A": [1, 0, 1, 1, 1, 1]}
# The keys that the readers obey, each with values that must change the result or be refused.
READER_KEYS = {
    "columns": [
        {"weight": "other"},
        {"weight": "Event.Scale"},
        {"weight": "LHEReweightingWeight[1]"},
        {"weight": "no_such_branch"},
        {"no_such_column": "no_such_branch"},
        {"Jet": "NoSuchCollection"},
    ],
    "master_key": ["key.txt"],
    "golden_json": ["golden.json"],
    "triggers": ["HLT_A", "HLT_Absent"],
    "ignore_weights": [True],
}
# Those that later steps obey, whatever the format.
LATER_KEYS = {"periods", "drop_duplicates", "generated_events", "generated_weight", "systematics"}


def write_nanoaod(path, **more):
    def repeat(**leaves):
        return {name: [values] * EVENT_COUNT for name, values in leaves.items()}

    jets = dict(pt=[1400.0, 1300], eta=[0.0, 0.5], phi=[0.0, 3], mass=[80.0, 90])
    leptons = dict(pt=[50.0], eta=[-2.0], phi=[1.5])
    branches = repeat(
        **{f"{kind}_{k}": values for kind in ("Jet", "FatJet") for k, values in jets.items()},
        **{f"{kind}_{k}": v for kind in ("Electron", "Muon") for k, v in leptons.items()},
        Electron_charge=[1],
        Muon_charge=[-1],
        MET_pt=40.0,
        MET_phi=0.0,
        LHEReweightingWeight=[1.0, 7],
    )
    renamed = {"luminosity_block": "luminosityBlock", "weight": "genWeight"}
    branches |= {renamed.get(name, name): values for name, values in FLAT.items()}
    with uproot.recreate(path) as file:
        file.mktree("Events", {k: ak.Array(values) for k, values in (branches | more).items()})
    return path


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    path = tmp_path_factory.mktemp("formats")
    table = pd.DataFrame(FLAT | {"mjj": np.arange(3000.0, 3000 + EVENT_COUNT)})
    table.to_csv(path / "table.csv", index=False)
    table.to_csv(path / "table.txt", sep=" ", index=False)
    table.to_parquet(path / "table.parquet")
    table.to_hdf(path / "table.h5", key="df")
    with uproot.recreate(path / "table.root") as file:
        file.mktree("events", {name: table[name].to_numpy() for name in table})
    with uproot.recreate(path / "histogram.root") as file:
        file["mjj"] = np.array([3.0, 2]), np.array([1e3, 2e3, 3e3])
    (path / "histogram.csv").write_text("low,high,events,other\n1000,2000,3,1\n2000,3000,2,1\n")
    (path / "hepdata.csv").write_text("#: name: a\nm,m LOW,m HIGH,N\n1500,1000,2000,3\n")
    write_hdf5(path / "particles.h5", lhco_rows(bundled("qcd", EVENT_COUNT)))
    objects = read_objects(write_nanoaod(path / "nano.root"))
    objects["other"], objects["HLT_A"] = FLAT["other"], FLAT["HLT_A"]
    ak.to_parquet(objects, path / "objects.parquet")
    for name in ("objects.root", "particles.root", "objects.lhco.gz"):
        shutil.copy(DATA / name, path)
    (path / "key.txt").write_text("1\n" * EVENT_COUNT)
    (path / "golden.json").write_text(json.dumps({"2": [[1, 1]]}))
    return path


def read_sample(name, as_objects, **keys):
    config = load_config(default_config(samples={"a": {"files": name, **keys}}))
    (chunk,) = Locations(config, DATA, "").chunks([name])
    source = chunk.source(config.samples["a"], config.nanoaod)
    if as_objects:
        return pd.DataFrame(read_object_sample("a", [source]).columns)
    tables = generate_selected_events(source, Selection(trigger_gev=0), Counter())
    return pd.concat(table.to_pandas() for table in tables).select_dtypes("number")


def test_every_key_is_covered():
    assert SampleFiles.model_fields.keys() == {"files", *READER_KEYS, *LATER_KEYS}


@pytest.mark.parametrize(
    ("name", "as_objects"),
    [
        *((f"table.{suffix}", False) for suffix in ("csv", "txt", "parquet", "h5", "root")),
        *((name, False) for name in ("histogram.root", "histogram.csv", "hepdata.csv")),
        *((name, False) for name in ("particles.h5", "particles.root", "objects.lhco.gz")),
        ("nano.root", False),
        *((name, True) for name in ("nano.root", "objects.root", "objects.parquet")),
        ("objects.lhco.gz", True),
    ],
)
def test_a_key_changes_the_events_or_is_refused(directory, monkeypatch, name, as_objects):
    monkeypatch.chdir(directory)
    nominal = read_sample(name, as_objects)
    assert len(nominal)
    for key, values in READER_KEYS.items():
        for value in values:
            try:
                changed = read_sample(name, as_objects, **{key: value})
            except InputError:
                continue
            is_unweighted = key == "ignore_weights" and (nominal.weight == 1).all()
            assert is_unweighted or not changed.equals(nominal), (key, value)


def test_mapped_weights_are_those_of_the_file(directory):
    nano = read_objects(directory / "nano.root", {"weight": "LHEReweightingWeight[1]"})
    assert nano.weight.tolist() == [7] * EVENT_COUNT
    parquet = read_objects(directory / "objects.parquet", {"weight": "other"})
    assert parquet.weight.tolist() == FLAT["other"]
    with uproot.open(DATA / "objects.root") as file:
        expected = file["Delphes"]["Weight.Weight"].array()[:, 0].tolist()
    delphes = read_objects(DATA / "objects.root", {"weight": "Weight.Weight[0]"})
    assert delphes.weight.tolist() == expected


def test_aqgc_data_take_certification_triggers_filters_and_duplicates(directory, tmp_path):
    write_nanoaod(tmp_path / "a.root", genWeight=[1.0] * 6, Flag_goodVertices=[1, 1, 0, 1, 1, 1])
    (tmp_path / "golden.json").write_text(json.dumps({"1": [[1, 1]], "2": [[1, 1]]}))
    data = dict(files="a.root", golden_json="golden.json", triggers="HLT_A", drop_duplicates=True)
    signal = dict(files="a.root", cross_section_fb=1, generated_events=60)
    study = Study(tmp_path, {"aqgc": {"files": {"data": data, "V0": signal}, "b_veto": None}})
    paths = [f"results/paper/aqgc/selected/{name}.parquet" for name in ("data", "V0")]
    study.run(*paths)
    assert read_frame(tmp_path / paths[0]).entry.tolist() == [0, 3, 4]
    assert read_notes(tmp_path / paths[1])["total_weight"] == 60


@pytest.mark.parametrize(
    "keys", [{"systematics": {"a": {"weights": "up"}}}, {"generated_events": 10}]
)
def test_keys_of_simulations_are_refused_for_data(keys):
    sample = {"files": "a.root", **keys}
    with pytest.raises(InputError, match="has no effect"):
        load_config(default_config(aqgc={"files": {"data": sample}}))
    with pytest.raises(InputError, match="has no effect"):
        load_config(default_config(samples={"a": sample})).refuse_unused_keys("a", "data")


def test_the_b_veto_takes_a_filled_tagger_at_its_working_point_in_the_tracker(tmp_path):
    scores = [[0.9, 0], [0.7, 0], [0, 0.9], [0, 0], [0, 0], [0, 0]]
    path = write_nanoaod(
        tmp_path / "a.root",
        Jet_eta=[[0.0, 2.7]] * 6,
        Jet_btagDeepFlavB=[[-3000.0] * 2] * 6,
        Jet_btagCSVV2=scores,
    )
    for b_veto, expected in [("medium", [1, 2, 3, 4, 5]), (0.6, [2, 3, 4, 5])]:
        assert (
            read_object_sample("a", [Source(path)], b_veto=b_veto).columns["entry"].tolist()
            == expected
        )
    with pytest.raises(InputError, match="Jet_btagDeepFlavB, which holds no value above 0"):
        read_objects(path, b_tagger="btagDeepFlavB")
    with pytest.raises(InputError, match="needs a b tagger"):
        read_object_sample("a", [Source(write_nanoaod(tmp_path / "b.root"))], b_veto="medium")


def test_the_b_veto_on_cms_open_data():
    source = Source(external("nanoaod/nanoAOD_2015_CMS_Open_Data_ttbar.root"))
    sample = read_object_sample("a", [source], lambda _: {}, None, b_veto="medium")
    assert 0 < sample.cut_flow[0]["failed_b_veto"] <= 9


def test_jets_of_version_15_are_identified_by_their_composition(tmp_path):
    fractions = dict(neHEF=[0.1, 0.995], neEmEF=[0.1, 0.0], chHEF=[0.5, 0.0])
    fractions |= dict(chMultiplicity=[9, 0], neMultiplicity=[9, 1])
    path = write_nanoaod(tmp_path / "a.root", **{f"Jet_{k}": [v] * 6 for k, v in fractions.items()})
    assert read_objects(path)[0].jets.pt.tolist() == [1400]
    assert read_objects(path, jet_id=None)[0].jets.pt.tolist() == [1400, 1300]


def test_sentinels_and_jets_without_constituents_drop_only_their_events(tmp_path):
    candidates = {f"PFCand_{k}": [[10.0, 3]] * 6 for k in ("pt", "eta", "phi")}
    write_nanoaod(
        tmp_path / "a.root",
        FatJet_n2b1=[[0.1, -99999]] + [[0.1, 0.2]] * 5,
        FatJet_msoftdrop=[[70.0, 80], [-1, 80]] + [[70, 80]] * 4,
        FatJetPFCand_jetIdx=[[0, 1]] * 5 + [[0, 0]],
        FatJetPFCand_pfCandIdx=[[0, 1]] * 6,
        **candidates,
    )
    config = {
        "samples": {"a": {"files": "a.root", "ignore_weights": True}},
        "jets": {"cuts": {"msoftdrop": [None, 500]}},
        "feature_sets": {"few": ["mass", "n2b1"]},
    }
    Study(tmp_path, config).run(path := "results/paper/search/features/a/a/few.parquet")
    (flow,) = read_notes(tmp_path / path)["cut_flow"]
    assert read_frame(tmp_path / path).entry.tolist() == [2, 3, 4]
    assert [flow[k] for k in ("missing_jet2_n2b1", "failed_msoftdrop", "no_constituents")] == [
        1
    ] * 3
