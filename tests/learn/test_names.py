from itertools import permutations

import numpy as np
import pytest

from lhc_anomaly.analyses.benchmark.tasks import arrange_columns, generate_tasks
from lhc_anomaly.dijet.blocks import Block
from lhc_anomaly.errors import InputError
from lhc_anomaly.learn.pairs.names import find_mass_feature, order_mass_first
from lhc_anomaly.learn.recommended import Recommended
from lhc_anomaly.tables import write_table


@pytest.mark.parametrize("groomed", ["groomed_mass", "msoftdrop", "m_SD", "SoftDropMass"])
def test_a_groomed_mass_is_preferred_in_any_order(groomed):
    orders = permutations(["mass_dropped", "mass", groomed, "tau21"])
    assert {find_mass_feature(names) for names in orders} == {groomed}


def test_an_unknown_mass_must_be_named():
    with pytest.raises(InputError, match=r"none of the features tau21, mass_dropped, x .*jet_mass"):
        find_mass_feature(["tau21", "mass_dropped", "x"])
    assert find_mass_feature(["mass", "x"], "jet1_X") == "x"
    with pytest.raises(InputError, match="'y' is not among the features mass, x"):
        find_mass_feature(["mass", "x"], "y")


@pytest.mark.parametrize(
    "names",
    [
        ["JET1_TAU2", "JET2_MASS", "JET2_TAU2", "JET1_MASS"],
        ["tau2_1", "m_2", "tau2_2", "m_1"],
        ["tau2j1", "mj2", "tau2j2", "mj1"],
    ],
)
def test_the_jets_are_paired_by_their_numbers(names):
    assert order_mass_first(names) == [3, 0, 1, 2]


def test_names_that_come_twice_are_two_jets_and_others_are_refused():
    assert order_mass_first(["tau21", "mass", "tau21", "mass"]) == [1, 0, 3, 2]
    with pytest.raises(InputError, match="each feature must come for both jets"):
        order_mass_first(["jet1_mass", "jet2_mass", "jet1_a", "jet2_b"])


def test_the_benchmark_hands_the_mass_over_first(tmp_path):
    columns = {
        f"jet{k}_{name}": np.full(3, v * k) for k in (1, 2) for name, v in (("a", 1), ("m", 9))
    }
    write_table(tmp_path / "a", columns | {"entry": np.arange(3)}, {"file": "a"})
    sets = dict.fromkeys(("a1", "a2", "b1", "b2", "injected0"), np.arange(3))
    source, blocks = dict.fromkeys(sets, "s"), [Block("jets", "a"), Block("jets", "m")]
    (task,) = generate_tasks({"s": {"jets": [tmp_path / "a"]}}, source, sets, blocks, [None])
    assert arrange_columns(task, Recommended()).test.iloc[0].tolist() == [9, 1, 18, 2]
