import awkward as ak
import numpy as np
import pandas as pd
import pytest
import vector

from helpers import DATA, ROOT
from lhc_anomaly.analyses.aqgc.couplings import (
    OPERATORS,
    compute_operator_limits,
    compute_vertex_constraints,
)
from lhc_anomaly.analyses.aqgc.cuts import compute_cut_variables, passes_cuts
from lhc_anomaly.dilepton import compute_attributes, passes_cut, read_object_sample
from lhc_anomaly.errors import InputError
from lhc_anomaly.readers import read_objects
from lhc_anomaly.readers.source import Source
from lhc_anomaly.report.scorecard import read_claims
from lhc_anomaly.tables import ATTRIBUTES

PLUS, MINUS = (
    vector.obj(pt=400, eta=0.5, phi=0.2, mass=0),
    vector.obj(pt=300, eta=-1, phi=2.9, mass=0),
)
JETS = [vector.obj(pt=200, eta=0.1, phi=1, mass=0), vector.obj(pt=50, eta=-3, phi=-2, mass=10)]


def event(jets=JETS, leptons=((PLUS, 1), (MINUS, -1)), met=None):
    met = met or PLUS.scale(2) + MINUS.scale(0.5)  # neutrinos along their leptons
    return {
        "jets": [dict(pt=j.pt, eta=j.eta, phi=j.phi, mass=float(j.mass)) for j in jets],
        "leptons": [dict(pt=v.pt, eta=v.eta, phi=v.phi, charge=charge) for v, charge in leptons],
        "met": dict(pt=met.pt, phi=met.phi),
    }


def test_lepton_and_jet_cut():
    events = [
        event(),
        event(jets=[*JETS, *JETS, JETS[0]]),
        event(jets=JETS[:1]),
        event(jets=JETS * 3),
        event(leptons=[(PLUS, 1), (MINUS, 1)]),
        event(leptons=[(PLUS, 1), (MINUS, -1), (MINUS, -1)]),
    ]
    assert passes_cut(ak.Array(events)).tolist() == [True, True, False, False, False, False]


def test_attributes_and_cut_variables_equal_four_vector_algebra():
    columns = compute_attributes(ak.Array([event()]))
    met = PLUS.scale(2) + MINUS.scale(0.5)
    ordered = [JETS[1], JETS[0], MINUS, PLUS]  # the forward jet has the larger |p|
    expected = [met.px, met.py, *(x for v in ordered for x in (v.E, v.px, v.py, v.pz))]
    assert [columns[name][0] for name in ATTRIBUTES] == pytest.approx(expected, rel=1e-6)
    transverse = (PLUS.pt + MINUS.pt + met.pt) ** 2 - (PLUS + MINUS + met).pt ** 2
    assert {
        name: values[0] for name, values in compute_cut_variables(columns).items()
    } == pytest.approx(
        {
            "mjj": np.sqrt(2 * JETS[0].dot(JETS[1])),
            "delta_y": abs(JETS[0].rapidity - JETS[1].rapidity),
            "cos_phi_lm": np.cos((PLUS + MINUS).deltaphi(met)),
            "cos_theta_ll": np.cos(PLUS.deltaangle(MINUS)),
            "s_hat": (PLUS.scale(3) + MINUS.scale(1.5)).mass2,
            "m_o1": np.sqrt(transverse),
        },
        rel=1e-4,
    )
    assert passes_cuts(columns).all()


def test_s_hat_is_capped_where_kappa_vanishes():
    columns = compute_attributes(ak.Array([event(leptons=[(PLUS, 1), (PLUS, -1)])]))
    assert compute_cut_variables(columns)["s_hat"] == 13000**2


def test_both_formats_select_the_same_events(tmp_path):
    root, text = (
        read_object_sample("a", [Source(DATA / f"objects.{s}")]) for s in ("root", "lhco.gz")
    )
    assert len(root) == len(text) and 40 < len(root) < 200 == root.cut_flow[0]["events"]
    np.testing.assert_allclose(root.columns["jet1_e"], text.columns["jet1_e"], rtol=2e-3)
    weighted = ak.with_field(read_objects(DATA / "objects.root"), np.arange(200.0), "weight")
    ak.to_parquet(weighted, path := tmp_path / "a.parquet")
    with pytest.raises(InputError, match="sample 'a' has event weights"):
        read_object_sample("a", [Source(path)]).require_equal_weights("the forest")
    waived = read_object_sample("a", [Source(path, ignore_weights=True)])
    assert waived.columns["weight"].tolist() == [1] * len(root)


def test_equation_3_gives_table_1_and_back():
    measured = pd.DataFrame(read_claims(ROOT / "resources/paper_claims.yaml")["measured_operators"])
    table = compute_vertex_constraints(measured)
    assert table.alpha_low.tolist() == pytest.approx(
        [-0.013, -0.021, -0.38, -1.47, -0.95], rel=0.015
    )
    ends = {f"alpha_limit{end}": table.alpha_high for end in ("", "_low", "_high")}
    back = compute_operator_limits(
        pd.DataFrame({"vertex": table.vertex, "method": "cls", "selection": "cuts", **ends})
    )
    assert len(back) == len(OPERATORS) == 13
    assert back.set_index("operator").f_limit[measured.operator].tolist() == pytest.approx(
        measured.f_high.tolist()
    )
