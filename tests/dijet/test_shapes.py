import awkward as ak
import fastjet
import numpy as np
import pytest

from helpers import bundled_jets, jets_of
from lhc_anomaly.dijet.constituents import Constituents
from lhc_anomaly.dijet.shapes import COUNTING_POWER, Z_CUT, compute_shape_columns


def shapes(jets):
    return compute_shape_columns(Constituents.from_awkward(jets))


def groomed_by_fastjet(jet):
    particles = [fastjet.PtYPhiM(p["pt"], p["eta"], p["phi"]) for p in jet]
    sequence = fastjet.ClusterSequence(
        particles, fastjet.JetDefinition(fastjet.cambridge_algorithm, 5)
    )
    whole = kept = sequence.inclusive_jets()[0]
    share = 0
    while kept.has_pieces() and not share:
        soft, hard = sorted(kept.pieces(), key=lambda piece: piece.pt())
        if soft.pt() > Z_CUT * (soft.pt() + hard.pt()):
            share = soft.pt() / (soft.pt() + hard.pt())
        else:
            kept = hard
    total, mass = sum(p["pt"] for p in jet), kept.m() * (share > 0)
    count = sum((p.pt() / total) ** COUNTING_POWER for p in kept.constituents())
    return mass, 1 - mass / whole.m(), share, count


def test_grooming_equals_declustering_with_fastjet():
    jets = bundled_jets(200)
    ours, names = shapes(jets), ("groomed_mass", "mass_dropped", "splitting_share")
    table = np.column_stack([ours[name] for name in (*names, "groomed_soft_count")])
    assert 0.3 < (ours["mass_dropped"] > 0).mean() < 1
    np.testing.assert_allclose(table, list(map(groomed_by_fastjet, jets.to_list())), atol=1e-5)


def test_only_the_mass_follows_the_jets_scale_and_nothing_its_direction():
    jets = bundled_jets(200)
    moved = ak.zip({"pt": 3 * jets.pt, "eta": 0.4 - jets.eta, "phi": jets.phi + 2})
    before, after = shapes(jets), shapes(moved)
    after["groomed_mass"] /= 3
    for name, values in before.items():  # rounded angles leave a few ties to break either way
        assert np.isclose(values, after[name], atol=1e-4).mean() > 0.98, name


def test_jets_with_nothing_to_groom():
    found = shapes(jets_of([(500, 0, 0)], [(300, 0, 3.1), (100, 0, 3.5)], [(99, 0, 0), (1, 1, 0)]))
    assert all(np.isfinite(values).all() for values in found.values())
    mass = np.sqrt(2 * 300 * 100 * (1 - np.cos(0.4)))
    assert found["groomed_mass"] == pytest.approx([0, mass, 0])
    assert found["mass_dropped"].tolist() == [0, 0, 1]
    assert found["splitting_share"] == pytest.approx([0, 0.25, 0])
