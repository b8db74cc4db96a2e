import awkward as ak
import numpy as np
import pytest

from lhc_anomaly.simulation.pile_up import add_pile_up


def test_events_keep_their_particles_and_gain_a_varying_number_of_collisions():
    hard = ak.Array([[{"pt": 900.0, "eta": 0.0, "phi": 1.0}]] * 4000)
    soft = ak.Array([[{"pt": 1.0, "eta": 0.5, "phi": 0.0}] * 2])
    events, vertices = add_pile_up(hard, soft, 30, np.random.default_rng(0))
    collisions = (ak.to_numpy(ak.num(events)) - 1) / 2
    assert ak.all(events.pt[:, 0] == 900) and collisions.mean() == pytest.approx(30, rel=0.02)
    assert collisions.var() == pytest.approx(30 + 10**2, rel=0.1)
    assert np.corrcoef(collisions, vertices)[0, 1] > 0.9
    assert abs(ak.mean(np.cos(events.phi[:, 1:]))) < 0.01
