import awkward as ak
import numpy as np
import ot
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import bundled_jets, jets_of
from lhc_anomaly.dijet import embed_jets
from lhc_anomaly.dijet.constituents import Constituents
from lhc_anomaly.dijet.embedding import compute_cost_gaps, embed
from lhc_anomaly.dijet.reference import Reference
from lhc_anomaly.dijet.transport import compute_barycentres
from lhc_anomaly.errors import InputError

GRID = np.array([(x, y) for x in np.linspace(-1, 1, 10) for y in np.linspace(-1, 1, 10)])
UNIFORM = np.full(100, 0.01)


def plain_embedding(pt, eta, phi):
    """The paper's recipe, step by step, on POT."""
    weight = pt / pt.sum()
    x = np.c_[eta, np.angle(np.exp(1j * (phi - phi[pt.argmax()])))]
    x -= weight @ x
    x = x @ np.linalg.eigh((x.T * weight) @ x)[1]
    x *= np.where(weight @ x**3 < 0, -1, 1)
    return (ot.emd(UNIFORM, weight, ot.dist(GRID, x)) @ x / np.sqrt(0.01)).ravel()


def random_jet(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(3, 60)
    return np.c_[rng.lognormal(2, 1.5, count), rng.normal(0, 0.3, (count, 2))]


def test_equals_pot_on_simulated_jets():
    jets = bundled_jets(200)
    expected = [plain_embedding(*(jet[k].to_numpy() for k in ("pt", "eta", "phi"))) for jet in jets]
    np.testing.assert_allclose(embed_jets(jets), expected, rtol=0, atol=1e-9)


@given(st.integers(0, 10**6), st.floats(0, 6.3), st.floats(-3.2, 3.2), st.floats(0.01, 0.99))
def test_symmetries(seed, angle, shift, share):
    jet = random_jet(seed)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    versions = [
        jet,
        np.c_[jet[:, 0], jet[:, 1:] @ rotation],
        jet * [1, -1, 1],
        jet * [3, 1, -1] + [0, shift, 0],
        np.c_[jet[:, :2], np.angle(np.exp(1j * (jet[:, 2] + np.pi)))],  # across the seam
        np.c_[jet[:, :2], (jet[:, 2] + shift) % (2 * np.pi)],
        np.random.default_rng(seed).permutation(jet),
        np.r_[jet * [share, 1, 1], jet * [1 - share, 1, 1]],
        np.r_[jet, [[0, 0, 0]]],  # padding
    ]
    first, *others = embed_jets(jets_of(*versions))
    np.testing.assert_allclose(others, [first] * len(others), rtol=0, atol=1e-8)


@given(
    st.lists(
        st.tuples(st.integers(1, 4), st.integers(-2, 2), st.integers(-2, 2)),
        min_size=1,
        max_size=30,
    )
)
def test_cost_is_optimal_with_ties_everywhere(particles):
    pt, x, y = np.array(particles, float).T.copy()
    weight = pt / pt.sum()
    centres = compute_barycentres(weight, x, y, np.array([0, len(pt)]))[0]
    cost = UNIFORM @ (GRID**2 - 2 * GRID * centres).sum(axis=1) + weight @ (x**2 + y**2)
    assert cost == pytest.approx(ot.emd2(UNIFORM, weight, ot.dist(GRID, np.c_[x, y])), abs=1e-9)
    np.testing.assert_allclose(UNIFORM @ centres, [weight @ x, weight @ y], atol=1e-9)


def test_one_and_two_particles_are_deterministic():
    pair = [(67, 0.1, 0.2), (33, 0.4, -0.2)]
    turned = [(33, 1.0, 0.5), (67, 1.0, 0.0)]
    single, *pairs = embed_jets(jets_of([(5, 1, 2)], pair, pair[::-1], turned, pair))
    assert not single.any()
    np.testing.assert_allclose(pairs[1:], [pairs[0]] * 3, atol=1e-9)
    assert np.array_equal(pairs[0], pairs[-1])


def test_bad_input():
    assert embed_jets(ak.Array([])).shape == (0, 200)
    with pytest.raises(InputError, match="jet 1 has no constituent"):
        embed_jets(jets_of([(1, 0, 0)], []))
    with pytest.raises(InputError, match="entry 0 has NaN"):
        embed_jets(jets_of([(1, np.nan, 0)]))
    with pytest.raises(InputError, match="lists of pt, eta and phi"):
        embed_jets([[{"px": 1.0}]])


def test_pot_solves_any_reference():
    jets = bundled_jets(20)
    np.testing.assert_allclose(embed_jets(jets, points=3 * GRID + 1), embed_jets(jets), atol=1e-9)
    # Two points along the principal axis take the lower 30% of the pT and the upper 70%.
    jet = jets_of([(3, -0.7, 0), (7, 0.3, 0)])
    centres = embed_jets(jet, [[0, -1], [0, 1]], [7, 3]).reshape(2, 2) / np.sqrt([[0.7], [0.3]])
    np.testing.assert_allclose(centres, [[0, -0.3], [0, 0.7]], atol=1e-12)
    with pytest.raises(InputError, match="2 weights above 0"):
        embed_jets(jet, [[0, -1], [0, 1]], [1, 0])


def test_the_check_against_pot_sees_a_wrong_plan():
    jets, reference = Constituents.from_awkward(bundled_jets(20)), Reference.of()
    right = embed(jets, reference)
    assert compute_cost_gaps(jets, right.astype(np.float32), reference).max() < 1e-6
    assert compute_cost_gaps(jets, np.roll(right, 2, axis=1), reference).min() > 1e-3
