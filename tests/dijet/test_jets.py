import awkward as ak
import fastjet
import numpy as np
import pytest

from helpers import DATA, bundled, bundled_jets, external, jets_of, lhco_rows, select, write_hdf5
from lhc_anomaly.dijet import embed_jets, recommended_features
from lhc_anomaly.dijet.clustering import cluster
from lhc_anomaly.dijet.constituents import Constituents
from lhc_anomaly.dijet.selection import Selection
from lhc_anomaly.dijet.subjettiness import BETAS, compute_ratio_columns, compute_subjettiness
from lhc_anomaly.errors import InputError
from lhc_anomaly.kinematics import COMPONENTS, compute_four_momentum

ANTI_KT = fastjet.JetDefinition(fastjet.antikt_algorithm, 1.0)
REGION = Selection(mjj_gev=(3300, 3700))


def test_real_lhco_events():
    table, _ = select(external("lhco-public/events_anomalydetection_tiny.h5"), REGION)
    assert table.label.value_counts().to_dict() == {0: 142, 1: 69}


@pytest.mark.parametrize("order", ["mass", "pt"])
def test_kinematics_equal_fastjets_own(tmp_path, order):
    events = bundled("qcd", 20)
    table, _ = select(
        write_hdf5(tmp_path / "a.h5", lhco_rows(events)), Selection(1, 0, None, order)
    )
    for event, row in zip(events.tolist(), table.itertuples(), strict=True):
        particles = [fastjet.PtYPhiM(p["pt"], p["eta"], p["phi"]) for p in event]
        sequence = fastjet.ClusterSequence(particles, ANTI_KT)
        jets = list(fastjet.sorted_by_pt(sequence.inclusive_jets())[:2])
        first, second = sorted(jets, key=lambda jet: jet.m()) if order == "mass" else jets
        expected = [(first + second).m(), first.m(), second.m(), first.pt()]
        assert [row.mjj, row.jet1_mass, row.jet2_mass, row.jet1_pt] == pytest.approx(expected)
        assert len(row.particles2_pt) == len(second.constituents())


def test_cut_flow_counts_every_event_once(tmp_path):
    def pair(pt):
        return [(pt, 0, 0), (pt, 0, 3.14)]

    events = jets_of([], [(2000, 0, 0)], pair(1000), pair(1300), pair(1750), [])
    table, flow = select(write_hdf5(tmp_path / "a.h5", lhco_rows(events)), REGION)
    assert flow == dict(
        events=6, no_jets=2, one_jet=1, below_trigger=1, outside_mjj_range=1, selected=1
    )
    assert table.entry.tolist() == [4]


@pytest.mark.parametrize("name", ["empty.h5", "empty.lhco", "empty.root", "empty.parquet"])
def test_empty_files_give_empty_tables(tmp_path, name):
    (tmp_path / name).touch()
    table, flow = select(tmp_path / name)
    assert len(table) == 0 and "particles2_phi" in table and flow["events"] == 0


def test_lhco_text_gives_its_listed_jets():
    table, flow = select(DATA / "objects.lhco.gz", Selection(trigger_gev=0))
    assert flow["events"] == 200 and len(table) > 100
    assert (table.jet1_mass <= table.jet2_mass).all()


def test_subjettiness_equals_fastjets_njettiness():
    jets = bundled_jets(200)
    jitter = np.random.default_rng(0).normal(0, 1e-4, ak.count(jets.eta))  # rounding makes kT ties
    jets = ak.with_field(jets, jets.eta + ak.unflatten(jitter, ak.num(jets)), "eta")
    momenta = compute_four_momentum(*(ak.flatten(jets[k]).to_numpy() for k in ("pt", "eta", "phi")))
    vectors = ak.unflatten(
        ak.zip(dict(zip(COMPONENTS, momenta, strict=True)), with_name="Momentum4D"), ak.num(jets)
    )
    sequence = fastjet.ClusterSequence(vectors, ANTI_KT)
    expected = [
        sequence.njettiness("UnnormalizedMeasure", njets=list(range(1, 10)), beta=b) for b in BETAS
    ]
    ours = compute_subjettiness(Constituents.from_awkward(jets), 9)
    np.testing.assert_allclose(ours, np.stack([e.to_numpy() for e in expected], 1), 1e-5, 1e-3)


def test_ratios_of_jets_with_few_particles():
    jets = jets_of([(9, 0, 0)], [(9, 0, 0), (1, 0.3, 0)], [(3, 1, 1)] * 4)
    ratios = compute_ratio_columns(Constituents.from_awkward(jets))
    assert ratios["tau21"][:2].tolist() == ratios["tau32"][:2].tolist() == [0, 0]
    assert np.isfinite(ratios["tau21"][2])


def test_masked_and_padded_particles_are_absent():
    events = bundled("qcd", 5)
    hard = events[events.pt > 5]
    expected_jets, expected = cluster(hard, 1.0)
    fields = {name: ak.mask(events[name], events.pt > 5) for name in events.fields}
    for version in (ak.mask(events, events.pt > 5), ak.pad_none(hard, 700), ak.zip(fields)):
        jets, constituents = cluster(version, 1.0)
        assert jets.tolist() == expected_jets.tolist()
        assert constituents.tolist() == expected.tolist()
    padded = ak.pad_none(expected[:, 0], 300, clip=True)
    assert np.array_equal(embed_jets(padded), embed_jets(expected[:, 0]))
    assert recommended_features(padded).equals(recommended_features(expected[:, 0]))
    assert ak.num(cluster(ak.mask(events, [True, False] * 2 + [True]), 1.0)[0])[1] == 0
    with pytest.raises(InputError, match="entry 0 has NaN or infinite eta"):
        cluster([[{"pt": 1.0, "eta": None, "phi": 0.0}, {"pt": 1.0, "eta": 0.0, "phi": 0.0}]], 1.0)


def test_cluster_keeps_other_fields():
    events = bundled("qcd", 3)
    _, constituents = cluster(ak.with_field(events, 2 * events.pt, "twice"), 1.0)
    assert ak.all(constituents.twice == 2 * constituents.pt)


def test_collinear_particles_merge_into_one():
    pt = np.random.default_rng(0).uniform(1, 2, 2000)
    jets, constituents = cluster(jets_of([(value, 0.7, 0.3) for value in pt]), 1.0)
    assert jets.E.tolist() == [[pytest.approx(pt.sum() * np.cosh(0.7), rel=1e-12)]]
    features = recommended_features(constituents[:, 0]).iloc[0]
    assert features.groomed_mass < 1e-3 and features.tau2_over_pt < 1e-12


def test_cuts_each_have_a_line_in_the_cut_flow(tmp_path):
    def pair(eta1, eta2):
        return [(1500, eta1, 0), (1400, eta2, 3.14)]

    events = jets_of(pair(0, 0), pair(1, -1), pair(2.2, 2.1), pair(0.5, 0), pair(0.2, 0.1))
    columns = {name: events[name] for name in events.fields} | {"vertices": [3, 3, 3, 3, 40]}
    ak.to_parquet(ak.Array(columns), tmp_path / "a.parquet")
    cuts = {"vertices": (None, 30), "mjj": (2950, None)}
    table, flow = select(
        tmp_path / "a.parquet", Selection(max_eta=2, delta_eta=(None, 1.3), cuts=cuts)
    )
    lost = dict(outside_delta_eta=1, outside_eta=1, failed_vertices=1, failed_mjj=1, selected=1)
    assert +flow == dict(events=5, **lost) and table.entry.tolist() == [3]
    with pytest.raises(InputError, match=r"a\.parquet: no column 'vertex' to cut on; .*vertices"):
        select(tmp_path / "a.parquet", Selection(cuts={"vertex": (0, 1)}))
