import numpy as np
import pytest
from sklearn.decomposition import PCA

from lhc_anomaly.analyses.benchmark.splitting import split_background, split_signal
from lhc_anomaly.dijet.blocks import Block, expand_feature_set, list_block_tables
from lhc_anomaly.dijet.features import generate_feature_columns
from lhc_anomaly.dijet.pca import Modes, accumulate_moments, project_onto_modes
from lhc_anomaly.errors import InputError
from lhc_anomaly.tables import write_table

MIXED = {"label": np.arange(3000) % 3 // 2, "weight": np.ones(3000)}  # 2000 background, 1000 signal
ONE_SOURCE = dict.fromkeys(("a1", "a2", "b1"), "main")


def split(**sizes):
    return split_background({"main": MIXED}, ONE_SOURCE, sizes, seed=0)


def test_sets_are_disjoint_and_pure():
    sets = split(a1=900, a2=500, b1=600)
    test, draws = split_signal("main", MIXED, 400, 100, ensembles=3, seed=0)
    background = np.concatenate(list(sets.values()))
    assert len(set(background)) == 2000 and not MIXED["label"][background].any()
    for draw in draws:
        assert len({*test, *draw}) == 500 and MIXED["label"][[*test, *draw]].all()
    assert len({tuple(draw) for draw in draws}) == 3


def test_a_small_shortfall_is_said_and_a_large_one_refused(caplog):
    assert len(split(a1=900, a2=500, b1=610)["b1"]) == 600
    assert "b1 has 600 instead of 610" in caplog.text
    with pytest.raises(InputError, match=r"2,000 background events .* asks for 2,100"):
        split(a1=900, a2=500, b1=700)
    with pytest.raises(InputError, match="1,000 signal events"):
        split_signal("main", MIXED, 400, 601, 1, 0)


def test_weights_are_refused_by_name():
    with pytest.raises(InputError, match="sample 'main' has event weights"):
        split_signal("main", MIXED | {"weight": np.arange(3000.0)}, 1, 1, 1, 0)


def test_feature_sets():
    sets = {
        "ot<k>": ["ratios", "ot<k>"],
        "ot7": ["taus"],
        "mine": ["mass", "girth"],
        "bad": ["label"],
    }
    ratios = [Block("ratios", "tau21"), Block("ratios", "tau32")]
    assert expand_feature_set("ot12", sets) == [*ratios, Block("embedding", modes=12)]
    assert list_block_tables(expand_feature_set("ot7", sets)) == ["jets", "taus"]
    assert expand_feature_set("mine", sets, own=["girth"]) == [
        Block("jets", "mass"),
        Block("girth"),
    ]
    for name, message in [("bad", "must not hold the column 'label'"), ("x", "set 'x'")]:
        with pytest.raises(InputError, match=message):
            expand_feature_set(name, sets)


@pytest.fixture(scope="module")
def embedding():
    rng = np.random.default_rng(0)
    return (1 + rng.normal(size=(9000, 400)) * rng.permutation(0.9 ** np.arange(400))).astype("f4")


def in_parts(folder, matrix, edges):
    paths = [folder / f"{len(edges)}_{k}.parquet" for k in range(len(edges) + 1)]
    for path, part in zip(paths, np.split(matrix, edges), strict=True):
        write_table(path, {f"c{k}": column for k, column in enumerate(part.T)})
    return paths


def test_modes_equal_scikit_learns(tmp_path, embedding):
    paths, rows = in_parts(tmp_path, embedding, []), np.arange(0, 9000, 2)
    fit = Modes.fit(accumulate_moments(paths, [rows])[0])
    columns = next(
        generate_feature_columns(
            {"embedding": paths}, expand_feature_set("x", {"x": ["ot3", "ot3_per_jet"]}), [fit]
        )
    )
    for prefix, span in (("", slice(400)), ("jet1_", slice(200)), ("jet2_", slice(200, 400))):
        x = embedding[:, span].astype(float)
        expected = PCA(3, svd_solver="covariance_eigh").fit(x[rows]).transform(x)
        ours = np.column_stack([columns[f"{prefix}mode{k}"] for k in (1, 2, 3)])
        np.testing.assert_allclose(ours, expected, atol=1e-4)


def test_chunking_changes_no_bit(tmp_path, embedding):
    results = []
    for edges in ([], [17, 17, 8500]):
        paths = in_parts(tmp_path, embedding, edges)
        fit = Modes.fit(accumulate_moments(paths, [np.arange(9000)])[0])
        results.append(project_onto_modes(paths, [(fit, fit.leading(5, False))])[0])
    assert np.array_equal(*results)
