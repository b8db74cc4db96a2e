import shutil
import tracemalloc

import awkward as ak
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import uproot

from helpers import DATA, bundled, external, lhco_rows, read_batches, write_hdf5
from lhc_anomaly.errors import InputError
from lhc_anomaly.readers import read_objects, read_particles

LABELS = np.arange(20) % 2


def read_all(path):
    return ak.concatenate(list(read_particles(path)))


@pytest.mark.filterwarnings("ignore:.*pickl")
@pytest.mark.parametrize("layout", ["fixed", "table"])
@pytest.mark.parametrize("label_type", [None, float, int])
def test_frames_that_pandas_writes(tmp_path, layout, label_type):
    events = bundled("qcd", 20)
    frame = pd.DataFrame(lhco_rows(events))
    if label_type:
        frame[2100] = LABELS.astype(label_type)
    frame.to_hdf(tmp_path / "a b.h5", key="events", format=layout, complib="blosc", complevel=5)
    (batch,) = read_batches(tmp_path / "a b.h5")
    assert batch.particles.tolist() == events.tolist()
    assert np.array_equal(batch.columns.get("label"), LABELS if label_type else None)


def test_jet_features_are_neither_labels_nor_checked(tmp_path):
    rows = np.c_[lhco_rows(bundled("qcd", 20)), np.full((20, 14), np.nan)]
    (batch,) = read_batches(write_hdf5(tmp_path / "extra.h5", rows))
    assert not batch.columns and len(batch.particles) == 20


def test_master_key(tmp_path):
    box, key = write_hdf5(tmp_path / "box.h5", lhco_rows(bundled("qcd", 20))), tmp_path / "key"
    key.write_bytes(b"\xef\xbb\xbf" + b"0.0\r\n1.0\r\n0\r\n2\r\n" * 5 + b"\r\n")
    assert np.array_equal(read_batches(box, master_key=key)[0].columns["label"], LABELS)
    key.write_text("0\n" * 19)
    with pytest.raises(InputError, match="20 events, but its master key 19"):
        read_batches(box, master_key=key)
    key.write_text("0\n\n0.5\n")
    with pytest.raises(InputError, match=r"key: line 3: '0\.5' is not a label"):
        read_batches(box, master_key=key)


@pytest.mark.filterwarnings("ignore:.*pickl")
@pytest.mark.parametrize("layout", ["fixed", "table"])
def test_newer_signal_files(tmp_path, layout):
    events, path = bundled("qcd", 20), tmp_path / "a.h5"
    names = [f"{name}{k}" for k in range(700) for name in ("pt", "eta", "phi")]
    frame = pd.DataFrame(lhco_rows(events), columns=names)
    for tail in ({"signal": LABELS}, {"label": LABELS * 1.0, "mx": 500.0, "my": 100.0}):
        frame.assign(**tail).to_hdf(path, key="output", format=layout, mode="w")
        (batch,) = read_batches(path)
        assert batch.particles.tolist() == events.tolist()
        assert np.array_equal(batch.columns["label"], LABELS)
    assert batch.columns["mx"].tolist() == [500] * 20


def delphes_file(path, **branches):
    with uproot.recreate(path) as file:
        file.mktree("Delphes", {k.replace("_", "."): ak.Array(v) for k, v in branches.items()})
    return path


def test_pile_up_tracks_are_left_out(tmp_path):
    towers = {
        f"{name}_{leaf}": [[1.0]]
        for name in ("EFlowPhoton", "EFlowNeutralHadron")
        for leaf in ("ET", "Eta", "Phi")
    }
    tracks = {f"Tracks_{leaf}": [[2.0, 3.0]] for leaf in ("PT", "Eta", "Phi")}
    path = delphes_file(tmp_path / "a.root", **towers, **tracks, Tracks_IsRecoPU=[[1, 0]])
    assert next(read_particles(path, {"EFlowTrack": "Tracks"})).pt.tolist() == [[3, 1, 1]]
    with pytest.raises(InputError, match=r"missing branch EFlowTrack; found .*Tracks.*`columns`"):
        read_all(path)


def test_masked_particles_in_parquet(tmp_path):
    events = bundled("qcd", 5)
    ak.to_parquet(ak.mask(events, events.pt > 5), tmp_path / "a.parquet")
    assert read_all(tmp_path / "a.parquet").tolist() == events[events.pt > 5].tolist()


def test_a_missing_library_is_not_a_damaged_file(monkeypatch):
    def fail(*_, **__):
        raise ModuleNotFoundError("No module named 'cramjam'")

    monkeypatch.setattr("uproot.open", fail)
    with pytest.raises(ImportError, match="cramjam"):
        read_all(DATA / "particles.root")


def test_files_as_others_saved_them():
    assert ak.num(read_all(external("as-saved/masked_particles.parquet"))).tolist() == [
        59,
        143,
        139,
    ]
    for name in ("Jet", "jets"):
        renamed = read_objects(external("as-saved/ktjet.root"), {name: "KTjet"})
        assert renamed.jets.tolist() == read_objects(DATA / "objects.root").jets.tolist()


def test_shares_cover_the_file_once(tmp_path):
    events = bundled("qcd", 20)
    path = write_hdf5(tmp_path / "a.h5", lhco_rows(events))
    ak.to_parquet(events, tmp_path / "a.parquet", row_group_size=3)
    for file in (path, tmp_path / "a.parquet"):
        batches = [batch for part in range(9) for batch in read_batches(file, part, 9)]
        assert ak.concatenate([b.particles for b in batches]).tolist() == events.tolist()
        assert [b.start for b in batches] == np.cumsum([0] + [len(b.particles) for b in batches])[
            :-1
        ].tolist()


def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr("lhc_anomaly.readers.hdf5.BATCH_EVENTS", 50)
    peaks = []
    for copies in (5, 100):
        path = write_hdf5(tmp_path / "a.h5", np.tile(lhco_rows(bundled("qcd", 20)), (copies, 1)))
        tracemalloc.start()
        assert sum(map(len, read_particles(path))) == 20 * copies
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 3 * peaks[0]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        (0, np.nan, "entry 7 has NaN or infinite pt"),
        (4, np.inf, "entry 7 has NaN or infinite eta"),
        (0, -3, "entry 7 has a negative pt"),
        (2100, 0.5, "entry 7 has the label 0.5"),
    ],
)
def test_bad_values(tmp_path, column, value, message):
    rows = np.c_[lhco_rows(bundled("qcd", 20)), LABELS]
    rows[7, column] = value
    with pytest.raises(InputError, match=f"bad.h5: {message}"):
        read_all(write_hdf5(tmp_path / "bad.h5", rows))


def test_wrong_shape_and_type(tmp_path):
    with pytest.raises(InputError, match="15 columns; expected 2100"):
        read_all(write_hdf5(tmp_path / "features.h5", np.ones((4, 15))))
    with pytest.raises(InputError, match="unknown file type"):
        read_all(tmp_path / "events.xlsx")
    with pytest.raises(InputError, match="no such file"):
        read_all(tmp_path / "absent.root")


@pytest.mark.parametrize("suffix", ["h5", "root", "parquet"])
def test_cut_off_files(tmp_path, suffix):
    write_hdf5(tmp_path / "cut.h5", lhco_rows(bundled("qcd", 20)))
    ak.to_parquet(bundled("qcd", 20), tmp_path / "cut.parquet")
    shutil.copy(DATA / "particles.root", tmp_path / "cut.root")
    path = tmp_path / f"cut.{suffix}"
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=f"cut.{suffix}: cut off"):
        read_all(path)


def test_a_million_particles_are_refused(tmp_path):
    pq.write_table(pa.table({k: [np.ones(10**6)] for k in ("pt", "eta", "phi")}), tmp_path / "a.pq")
    with pytest.raises(InputError, match="entry 0 has 1,000,000 particles; the limit is 20,000"):
        read_all(tmp_path / "a.pq")


def test_delphes_and_root2lhco_give_the_same_events(tmp_path):
    root = read_objects(shutil.copy(DATA / "objects.root", tmp_path / "run: 1.root"))
    text = read_objects(DATA / "objects.lhco.gz")
    assert len(root) == len(text) == 200 and ak.sum(ak.num(root.leptons)) > 200
    for kind in ("jets", "leptons", "met"):
        assert ak.almost_equal(root[kind], text[kind], rtol=0, atol=0.0051)


def test_objects_survive_parquet(tmp_path):
    events = read_objects(DATA / "objects.root")
    ak.to_parquet(events, tmp_path / "objects.parquet")
    assert read_objects(tmp_path / "objects.parquet").tolist() == events.tolist()


def test_particle_flow_balances():
    particles = read_all(DATA / "particles.root")
    px, py = (ak.sum(particles.pt * f(particles.phi), axis=1) for f in (np.cos, np.sin))
    assert ak.mean(np.hypot(px, py) / ak.sum(particles.pt, axis=1)) < 0.1
    assert ak.all(ak.sum(particles.pt, axis=1) > 1500)


def test_missing_branches_are_named():
    with pytest.raises(InputError, match=r"particles\.root: missing branch Jet, Electron"):
        read_objects(DATA / "particles.root")
    with pytest.raises(InputError, match=r"objects\.root: missing branch EFlowTrack"):
        read_all(DATA / "objects.root")


def test_delphes_files_of_others():
    events = read_objects(external("delphes/seungjin_delphes.root"))
    assert (len(events), ak.sum(ak.num(events.jets))) == (10, 74)
    assert len(read_all(external("delphes/skhep_uproot-issue513.root"))) == 10
    with pytest.raises(InputError, match="missing branch Electron, Muon, MissingET"):
        read_objects(external("delphes/skhep_uproot-issue513.root"))
