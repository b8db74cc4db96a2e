"""The networks on particles. All but the first tests need PyTorch."""

import sys
from functools import cache
from importlib.util import find_spec

import awkward as ak
import numpy as np
import pyarrow as pa
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score

from helpers import bundled
from lhc_anomaly.config.classifiers import Network as NetworkSettings
from lhc_anomaly.config.classifiers import PretrainedNetwork as PretrainedSettings
from lhc_anomaly.dijet.clustering import cluster
from lhc_anomaly.dijet.particles import convert_jets_to_table, convert_table_to_jets
from lhc_anomaly.errors import InputError
from lhc_anomaly.kinematics import (
    compute_four_momentum,
    compute_invariant_mass,
    compute_pt_eta_phi,
    wrap_phi,
)
from lhc_anomaly.learn.bdt import Bdt
from lhc_anomaly.learn.ensemble import Ensemble
from lhc_anomaly.learn.networks import inputs
from lhc_anomaly.learn.networks.estimators import Network, PretrainedNetwork
from lhc_anomaly.learn.networks.weights import find_bundled_weights, write_weights

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")


def summed(particles):
    flat = (ak.to_numpy(ak.flatten(particles[k])).astype(float) for k in ("pt", "eta", "phi"))
    counts = ak.to_numpy(ak.num(particles))
    return np.add.reduceat(compute_four_momentum(*flat), np.cumsum(counts) - counts, axis=1)


def dijets(particles):
    """Events from a list of jets' particles, two by two."""
    momentum = summed(particles)
    jets = compute_pt_eta_phi(*momentum[1:]) | {
        "mass": compute_invariant_mass(momentum),
        "particles": particles,
    }
    return ak.unflatten(ak.zip(jets, depth_limit=1), 2)


@cache
def events(name, count):
    jets = dijets(ak.flatten(cluster(bundled(name, count), 1.0)[1])[["pt", "eta", "phi"]])
    return jets[ak.argsort(jets.mass)]


def weak_task():
    """A reference, data that is a fifth signal, and other events to test on."""
    qcd, signal = events("qcd", 2000), events("two_prong", 400)
    test = ak.concatenate([qcd[1800:], signal[200:]])
    return qcd[:1000], ak.concatenate([qcd[1000:1800], signal[:200]]), test


def test_particles_survive_the_plain_table():
    jets = ak.values_astype(events("qcd", 2000)[:20], np.float32)
    table = convert_jets_to_table(jets)
    assert table["particles2_eta"][7].as_py() == jets[7, 1].particles.eta.tolist()
    assert convert_table_to_jets(pa.concat_tables([table[:5], table[5:]])).tolist() == jets.tolist()


def test_inputs_against_a_direct_calculation(monkeypatch):
    monkeypatch.setattr(inputs, "BLOCK", 7)
    jets = events("two_prong", 400)[:30]
    measured = inputs.Inputs.of(jets)
    assert measured.particles.nbytes == 12 * ak.count(jets.particles.pt)  # nothing is padded
    batch = measured.take(np.array([23, 4]))
    rows = np.split(batch.particles.astype(float), np.cumsum(batch.counts)[:-1])
    for jet, ours, about in zip(
        ak.flatten(jets[[23, 4]]), rows, batch.jets.reshape(4, -1), strict=True
    ):
        pt, eta, phi = (ak.to_numpy(jet.particles[k]) for k in ("pt", "eta", "phi"))
        places, share = np.c_[eta, wrap_phi(phi - jet.phi)], pt / pt.sum()
        nearest = np.where(pt[:, None] > pt, cdist(places, places), 1).min(axis=0)
        assert ours[:, 0] == pytest.approx(share, rel=1e-3)
        assert np.exp(ours[:, 3] - 2.5) == pytest.approx(nearest + 0.01, rel=3e-3)
        moments = np.cov(np.sinh(ours[:, 4]), np.sinh(ours[:, 5]), aweights=share, ddof=0)
        widths = np.linalg.eigvalsh(np.cov(places.T, aweights=share, ddof=0))
        assert moments[0, 0] == pytest.approx(widths[1] / (widths.sum() ** 0.5 + 0.01) ** 2, 0.01)
        hard_mass = compute_invariant_mass(summed(jet.particles[share > 0.005][None]))[0]
        assert 200 * np.exp(about[3] / 2) - 10 == pytest.approx(hard_mass, rel=0.03)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_impossible_jets_are_refused():
    jets = events("two_prong", 400)[:5]
    with pytest.raises(InputError, match="event 0 has a jet without particles"):
        inputs.Inputs.of(ak.with_field(jets, jets.particles[:, :, :0], "particles"))
    with pytest.raises(InputError, match="event 0 has a jet whose momentum"):
        inputs.Inputs.of(ak.with_field(jets, -jets.pt, "pt"))


def test_the_settings_have_the_estimators_defaults():
    for settings, estimator in (NetworkSettings, Network), (PretrainedSettings, PretrainedNetwork):
        defaults = settings().model_dump(exclude={"weights", "library_epochs"})
        assert defaults.items() <= estimator().get_params().items()


def test_without_pytorch_one_line_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"^Network needs PyTorch.*pip install.* torch`$"):
        Ensemble(Network(), 1).fit(*weak_task()[:2], seed=0)


def test_trees_refuse_particles():
    with pytest.raises(InputError, match="Bdt takes columns of numbers"):
        Ensemble(Bdt(), 1).fit(*weak_task()[:2], seed=0)


@needs_torch
def test_sums_and_their_gradients():
    import torch

    from lhc_anomaly.learn.networks.layers import Sums

    values, weights = (torch.tensor(np.random.default_rng(0).random((6, k))) for k in (3, 2))
    counts = torch.tensor([3, 1, 2])
    assert Sums.apply(values, weights, counts)[2].allclose(weights[4:].T @ values[4:])
    assert torch.autograd.gradcheck(Sums.apply, (values.requires_grad_(), weights, counts))


@needs_torch
@pytest.mark.parametrize(
    ("network", "auc"),
    [(Network(batch_size=64, max_epochs=4), 0.9), (PretrainedNetwork(max_epochs=1), 0.97)],
)
def test_weak_labels_teach_it_the_signal_in_any_order_of_particles(network, auc):
    reference, data, test = weak_task()
    model = Ensemble(network, 1).fit(reference, data, seed=0)
    scores = model.predict_proba(test)[:, 1]
    assert roc_auc_score(np.arange(400) >= 200, scores) > auc

    particles = ak.flatten(test.particles)[:, ::-1]
    turned = ak.with_field(particles, wrap_phi(particles.phi + 2), "phi")
    assert model.predict_proba(dijets(turned))[:, 1] == pytest.approx(scores, abs=1e-3)
    assert model.predict_proba(test[7:9])[:, 1] == pytest.approx(scores[7:9], abs=1e-6)


@needs_torch
def test_the_seed_decides_the_result_and_threads_do_not():
    reference, data, test = (part[:300] for part in weak_task())
    one, two, other = (
        Ensemble(Network(max_epochs=1), 2, threads).fit(reference, data, seed).predict_proba(test)
        for threads, seed in ((1, 0), (2, 0), (1, 1))
    )
    assert (one == two).all() and (one != other).any()


@needs_torch
def test_pretraining_makes_weights_that_can_be_tuned(tmp_path):
    from lhc_anomaly.learn.networks.pretraining import pretrain_encoder

    jets = ak.concatenate([events("qcd", 2000)[:400], events("two_prong", 400)])
    weights, loss = pretrain_encoder(jets, np.repeat([0, 1], 400), epochs=8, seed=0)
    assert loss < 0.8 * np.log(2)
    write_weights(path := tmp_path / "own.parquet", weights, {})
    reference, data, test = (part[:100] for part in weak_task())

    def scores(**options):
        network = PretrainedNetwork(max_epochs=1, **options)
        return Ensemble(network, 1).fit(reference, data, 0).predict_proba(test)

    assert (scores(weights=str(path)) != scores()).any()
    write_weights(path, dict(list(weights.items())[1:]), {})
    with pytest.raises(InputError, match=r"own\.parquet: does not hold the weights"):
        scores(weights=str(path))


@needs_torch
def test_a_network_refuses_columns():
    with pytest.raises(InputError, match="takes the feature set 'particles' alone"):
        Network().fit(np.eye(4), [0, 0, 1, 1])


def test_the_shipped_weights_are_small():
    assert find_bundled_weights().stat().st_size < 2e6
