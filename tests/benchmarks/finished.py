"""The events behind one S/B level of a finished run, for the benchmarks."""

import numpy as np

from lhc_anomaly.analyses.benchmark.splitting import parse_sets
from lhc_anomaly.analyses.benchmark.tasks import Task, generate_tasks
from lhc_anomaly.dijet.blocks import expand_feature_set, list_block_tables
from lhc_anomaly.dijet.pca import read_modes
from lhc_anomaly.tables import read_columns

SIGNAL_SAMPLE = {"rnd1": "two_prong", "rnd2": "three_prong"}


def level_tasks(level, blocks, ensembles, supervised=False):
    """Yield each ensemble's task, and the size of B1. Supervised, its data is all spare signal."""
    blocks = expand_feature_set("these", {"these": blocks})
    folder, signal = level.parents[1], level.parent.name
    samples = {path.name: path for path in (folder / "samples").iterdir()}
    wanted = dict(a1="extra", a2="main", b1="extra", b2=SIGNAL_SAMPLE.get(signal, signal))
    source = {key: name if name in samples else "main" for key, name in wanted.items()}
    tables = {
        name: {
            kind.name: sorted(kind.iterdir(), key=lambda path: int(path.stem))
            for kind in samples[name].iterdir()
        }
        for name in source.values()
    }
    sets = parse_sets(read_columns([folder / "split.parquet", level / "injection.parquet"]))
    if supervised:
        is_signal = read_columns(tables[source["b2"]]["jets"], ["label"])["label"] == 1
        spare = np.setdiff1d(np.flatnonzero(is_signal), sets["b2"])
        sets |= {"a2": sets["a2"][:0], "injected0": spare}
    has_modes = "embedding" in list_block_tables(blocks)
    fits = read_modes(level / "pca.parquet")[:ensembles] if has_modes else [None] * ensembles
    for task in generate_tasks(tables, source, sets, blocks, fits):
        yield Task(*(frame.to_numpy() for frame in task)), len(sets["b1"])


def first_task(level, blocks, supervised=False):
    return next(level_tasks(level, blocks, 1, supervised))
