"""Limits on a user's own processes, with observed data."""

import json

import awkward as ak
import numpy as np
import pyhf
import pytest

from helpers import ROOT, Study
from lhc_anomaly.analyses.aqgc.pools import read_weighted
from lhc_anomaly.tables import read_frame


def write_objects(path, events, weight=1.0, btag=0.0):
    """Turn attributes back into a file of jets, leptons and MET."""

    def lists(names, **more):
        px, py, pz = (events[[f"{name}_p{axis}" for name in names]].to_numpy() for axis in "xyz")
        pt = np.hypot(px, py)
        columns = dict(pt=pt, eta=np.arcsinh(pz / pt), phi=np.arctan2(py, px))
        columns |= {name: np.broadcast_to(values, pt.shape) for name, values in more.items()}
        return ak.zip({name: ak.from_regular(values.copy()) for name, values in columns.items()})

    x, y = events.met_x.to_numpy(), events.met_y.to_numpy()
    table = dict(
        jets=lists(["jet1", "jet2"], mass=0.0, btag=btag),
        leptons=lists(["lepton_minus", "lepton_plus"], charge=[-1.0, 1.0], flavour=11.0),
        met=ak.zip(dict(pt=np.hypot(x, y), phi=np.arctan2(y, x))),
        weight=np.broadcast_to(weight, len(events)).copy(),
    )
    ak.to_parquet(ak.Array(table), path)
    return path.name


def test_own_background_signal_and_data(tmp_path):
    sliced, signal, plain, more_signal = (
        read_weighted(ROOT / f"resources/aqgc/{name}.parquet")
        for name in ("weighted/sm", "weighted/V3", "sm", "V3")
    )
    write_objects(tmp_path / "data1.parquet", plain[:15_200])  # 50 / fb
    write_objects(tmp_path / "data2.parquet", more_signal[:60])
    central = more_signal[60:600].query("abs(jet1_pz) < 0.98 * jet1_e")  # within the tracker
    write_objects(tmp_path / "data3.parquet", central, btag=1.0)
    files = {
        "w.w-jj": dict(
            files=write_objects(tmp_path / "b.parquet", sliced, sliced.weight_fb),
            cross_section_fb=304,
        ),
        "fT2": dict(
            files=write_objects(tmp_path / "s.parquet", signal),
            cross_section_fb=0.3,
            coupling=2,
            unit="$TeV_^-4$",
        ),
        "data": dict(files="data*.parquet"),
    }
    aqgc = dict(source="files", files=files, backgrounds="w.w-jj", signals="fT2", vertices=[])
    study = Study(tmp_path, {"aqgc": aqgc | dict(luminosity_fb=50, trees=40)})
    study.run("aqgc")
    limits = read_frame(study.results / "aqgc/limits.parquet").set_index("selection")
    assert limits.index.tolist() == ["forest", "recommended", "cuts", "supervised"]
    assert (limits.p_value < 1e-3).all()
    # 60 events are 1.2 fb, so a coupling of 4.
    assert limits.alpha_observed.between(3.9, 5.6).all() and (limits.alpha_limit < 3.5).all()
    workspace = json.loads((study.results / "aqgc/workspaces/fT2_recommended.json").read_text())
    workspace = pyhf.Workspace(workspace)
    model = workspace.model()
    fitted = pyhf.infer.mle.fit(workspace.data(model), model)[model.config.poi_index]
    assert fitted == pytest.approx(4, rel=0.3)
    assert "alpha_observed" in (study.results / "aqgc/limits.md").read_text()
