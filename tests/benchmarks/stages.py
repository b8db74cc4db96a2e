"""Time each stage beside its peer, in one run and on one core.

    python tests/benchmarks/stages.py [STAGE ...] [--events FOLDER]

The ensembles take their events from one S/B level of a finished run: that of `make benchmark`,
or the results/<study>/dijet/rnd1/sb<level> that FOLDER names. The other stages run on the bundled
events.
"""

import argparse
import gzip
import platform
import tempfile
import time
import warnings
from collections import Counter
from functools import cache, partial
from pathlib import Path

import awkward as ak
import fastjet
import h5py
import hdf5plugin
import lightgbm as lgb
import numpy as np
import ot
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import uproot
from coniferest.isoforest import IsolationForest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from finished import first_task
from lhc_anomaly.analyses.aqgc.mixture import Mixture
from lhc_anomaly.dijet import embed_jets
from lhc_anomaly.dijet.clustering import cluster
from lhc_anomaly.dijet.constituents import Constituents
from lhc_anomaly.dijet.embedding import aligned
from lhc_anomaly.dijet.measurements import measure_both_jets, wrap_builtin_measurement
from lhc_anomaly.dijet.selection import Selection, generate_selected_events
from lhc_anomaly.dijet.shapes import compute_shape_columns
from lhc_anomaly.dijet.subjettiness import BETAS, compute_tau_columns
from lhc_anomaly.learn import ensemble_scores, isolation_scores
from lhc_anomaly.learn.averaging import Training
from lhc_anomaly.learn.bdt import Bdt
from lhc_anomaly.learn.mlp import Mlp
from lhc_anomaly.learn.recommended import Recommended
from lhc_anomaly.readers import read_objects, read_particles
from lhc_anomaly.readers.files import read_event_batches
from lhc_anomaly.readers.source import Source
from lhc_anomaly.stats.improvement import compute_efficiencies, compute_max_improvement

ROOT = Path(__file__).resolve().parents[2]
BUNDLED_LEVEL = ROOT / "results/bundled/dijet/rnd1/sb2"


def seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def row(stage, case, ours, peer, theirs):
    print(
        f"| {stage} | {case} | {ours:.3g} s | {peer} | {theirs:.3g} s | {theirs / ours:.1f}x |",
        flush=True,
    )


@cache
def events():
    return ak.concatenate(list(read_particles(ROOT / "resources/dijet/qcd.parquet")))


def embedding(_):
    grid = np.array([(x, y) for x in np.linspace(-1, 1, 10) for y in np.linspace(-1, 1, 10)])

    def peer(jets):
        flat = Constituents.from_awkward(jets)
        parts = (
            np.split(a, flat.offsets[1:-1]) for a in (flat.share, np.column_stack(aligned(flat)))
        )
        return [
            ot.emd(np.full(100, 0.01), w, ot.dist(grid, x)) @ x for w, x in zip(*parts, strict=True)
        ]

    jets = ak.flatten(cluster(events()[:2500], 1.0)[1])
    embed_jets(jets[:2])
    for size in (500, 5000):
        row(
            "Embedding",
            f"{size:,} jets",
            seconds(embed_jets, jets[:size]),
            "ot.emd",
            seconds(peer, jets[:size]),
        )


def jets(_):
    definition = fastjet.JetDefinition(fastjet.antikt_algorithm, 1.0)

    def ours(path):
        table = pa.concat_tables(generate_selected_events(Source(path), Selection(), Counter()))
        return measure_both_jets(table, wrap_builtin_measurement(compute_tau_columns))

    def peer(path):
        with h5py.File(path) as file:
            slots = pd.DataFrame(file["df/block0_values"][:]).to_numpy().reshape(-1, 700, 3)
        pt, eta, phi = slots[slots[:, :, 0] > 0].T
        vectors = dict(
            px=pt * np.cos(phi), py=pt * np.sin(phi), pz=pt * np.sinh(eta), E=pt * np.cosh(eta)
        )
        particles = ak.unflatten(
            ak.zip(vectors, with_name="Momentum4D"), (slots[:, :, 0] > 0).sum(1)
        )
        sequence = fastjet.ClusterSequence(particles, definition)
        found = sequence.inclusive_jets()
        leading = sequence.constituents()[
            ak.argsort(np.hypot(found.px, found.py), ascending=False)[:, :2]
        ]
        again = fastjet.ClusterSequence(ak.to_packed(ak.flatten(leading)), definition)
        return [
            again.njettiness("UnnormalizedMeasure", njets=list(range(1, 10)), beta=b) for b in BETAS
        ]

    for size in (10, 200, 2000):  # the first warms both up
        padded = [
            ak.fill_none(ak.pad_none(events()[:size][k], 700, clip=True), 0)
            for k in ("pt", "eta", "phi")
        ]
        with tempfile.NamedTemporaryFile(suffix=".h5") as path:
            with h5py.File(path.name, "w") as file:
                data = np.stack([column.to_numpy() for column in padded], 2).reshape(size, -1)
                file.create_dataset("df/block0_values", data=data, **hdf5plugin.Blosc())
            times = seconds(ours, path.name), seconds(peer, path.name)
        if size > 10:
            row("File to jets and tau56", f"{size:,} events", times[0], "fastjet", times[1])


def forest(_):
    peers = {
        "coniferest": lambda x, n: (
            IsolationForest(n, len(x), 1000, n_jobs=1).fit(x).score_samples(x)
        )
    }
    try:
        import isotree

        options = dict(ndim=1, max_depth=None, nthreads=1, missing_action="fail")
        peers["isotree"] = lambda x, n: (
            isotree.IsolationForest(len(x), n, **options).fit(x).predict(x)
        )
    except ImportError:
        print("isotree is not installed, so coniferest is the only peer")
    paths = {
        k: ROOT / f"resources/aqgc/{v}.parquet"
        for k, v in dict(sm="sm", ttbar="ttbar", signal="V3").items()
    }
    pools = Mixture.read(paths, "tuning", 50, 0).events
    everything = np.random.default_rng(0).permutation(np.concatenate(list(pools.values())))
    isolation_scores(everything[:9], 1)
    for size in (4000, 40_550, 90_000):
        x = everything[:size]
        times = {name: seconds(peer, x, 20) / 20 for name, peer in peers.items()}
        best = min(times, key=times.get)
        row(
            "Isolation forest",
            f"a tree, {size:,} x 18",
            seconds(isolation_scores, x, 200) / 200,
            best,
            times[best],
        )


def text(_):
    def peer(path):
        events = []
        with Path(path).open() as file:
            for line in file:
                fields = line.split()
                if not fields or fields[0].startswith("#"):
                    continue
                if fields[0] == "0":
                    events.append([])
                else:
                    events[-1].append([float(field) for field in fields[1:]])
        return events

    sample = gzip.decompress((ROOT / "tests/data/objects.lhco.gz").read_bytes())
    read_objects(ROOT / "tests/data/objects.lhco.gz")
    for copies in (50, 500):
        with tempfile.NamedTemporaryFile(suffix=".lhco") as file:
            Path(file.name).write_bytes(sample * copies)
            row(
                "LHCO text",
                f"{200 * copies:,} events",
                seconds(read_objects, file.name),
                "line loop",
                seconds(peer, file.name),
            )


def tables(_):
    small = pd.read_parquet(ROOT / "resources/search/spectrum.parquet").iloc[:, :20]
    frame = pd.concat([small] * 8, ignore_index=True)[:1_000_000]

    def to_root(path):
        with uproot.recreate(path) as file:
            file.mktree("events", dict(frame.dtypes))
            for start in range(0, len(frame), 100_000):
                file["events"].extend(
                    {k: frame[k].to_numpy()[start : start + 100_000] for k in frame}
                )

    formats = {
        "parquet": (frame.to_parquet, "pq.read_table", pq.read_table),
        "csv": (partial(frame.to_csv, index=False), "pd.read_csv", pd.read_csv),
        "h5": (partial(frame.to_hdf, key="events"), "pd.read_hdf", pd.read_hdf),
        "root": (to_root, "uproot", lambda path: uproot.open(path)["events"].arrays(library="np")),
    }
    for suffix, (write, name, peer) in formats.items():
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, f"events.{suffix}"))
            for _ in range(2):  # the first warms both up
                ours = seconds(
                    lambda path: sum(batch.size for batch in read_event_batches(Source(path))), path
                )
                theirs = seconds(peer, path)
        row("Table", f"{len(frame):,} x 20, {suffix}", ours, name, theirs)


def compare_members(stage, name, folder, blocks, classifier, ensemble, peers, runs):
    """Time our whole ensemble, and `runs` members of each peer."""
    (reference, data, test), background = first_task(folder, blocks)
    x, label = np.r_[reference, data], np.repeat([0, 1], (len(reference), len(data)))
    task = Training(x, label, len(x) / 2 / np.bincount(label)[label])
    ensemble_scores(reference[:99], data[:99], test[:9], 1, classifier=classifier)

    def measure(function, members):
        start = time.process_time()
        scores = function()
        spent = (time.process_time() - start) / members
        return spent, compute_max_improvement(
            *compute_efficiencies(scores[:background], scores[background:])
        )

    def members_of(peer):
        halves = (task.halves(np.random.default_rng(k)) for k in range(runs))
        return np.mean([peer(task, x, test, *own) for own in halves], axis=0)

    ours, our_si = measure(
        partial(ensemble_scores, reference, data, test, ensemble, 0, 1, classifier), ensemble
    )
    times = {"ours": ours}
    for label, peer in peers.items():
        times[label], si = measure(partial(members_of, peer), runs)
        case = f"a member, {name}, {len(x):,} events (max SI {our_si:.1f} and {si:.1f})"
        row(stage, case, ours, label, times[label])
    return times


def bdt(folder):
    def lightgbm(task, x, test, fit, held):
        model = lgb.LGBMClassifier(
            n_estimators=200, class_weight="balanced", n_jobs=1, verbosity=-1
        )
        validation = dict(
            eval_X=x[held], eval_y=task.label[held], eval_sample_weight=[task.weight[held]]
        )
        model.fit(
            x[fit], task.label[fit], callbacks=[lgb.early_stopping(10, verbose=False)], **validation
        )
        return model.predict_proba(test)[:, 1]

    def histogram(task, x, test, fit, held):
        model = HistGradientBoostingClassifier(
            max_iter=200, class_weight="balanced", early_stopping=True
        )
        return model.fit(
            x[fit], task.label[fit], X_val=x[held], y_val=task.label[held]
        ).predict_proba(test)[:, 1]

    peers = {"LGBMClassifier": lightgbm, "HistGradientBoosting": histogram}
    sets = {"baseline": ["masses", "tau21"]}
    sets |= {
        name: ["masses", "tau21", name]
        for name in ("ot3", "ot4", "ot5", "ot6", "ot100", "ot5_per_jet")
    }
    if (folder.parents[1] / "samples/main/taus").exists():
        sets["tau56"] = ["masses", "taus"]
    totals = Counter()
    for name, blocks in sets.items():
        totals.update(compare_members("BDT", name, folder, blocks, Bdt(), 50, peers, runs=2))
    for label in peers:
        row("BDT", "summed over these sets", totals["ours"], label, totals[label])


def mlp(folder):
    def scikit_learn(task, x, test, fit, held):
        mean, spread = x.mean(0), x.std(0)
        x, model = (
            (x - mean) / spread,
            MLPClassifier((64, 64, 64), alpha=0, batch_size=128, random_state=0),
        )
        losses, states = [], []
        while len(losses) < 100 and len(losses) - np.argmin([np.inf, *losses]) < 10:
            model.partial_fit(x[fit], task.label[fit], task.weight[fit], classes=[0, 1])
            losses.append(
                log_loss(
                    task.label[held],
                    model.predict_proba(x[held])[:, 1],
                    sample_weight=task.weight[held],
                )
            )
            states.append(
                [[a.copy() for a in arrays] for arrays in (model.coefs_, model.intercepts_)]
            )
        model.coefs_, model.intercepts_ = states[np.argmin(losses)]
        return model.predict_proba((test - mean) / spread)[:, 1]

    compare_members(
        "MLP",
        "ot5",
        folder,
        ["masses", "tau21", "ot5"],
        Mlp(),
        10,
        {"MLPClassifier": scikit_learn},
        1,
    )


def recommended(folder):
    table = next(
        generate_selected_events(
            Source(ROOT / "resources/dijet/qcd.parquet"), Selection(), Counter()
        )
    )
    for events in (table[:9], table):  # the first warms both up
        ours, theirs = (
            seconds(measure_both_jets, events, wrap_builtin_measurement(f))
            for f in (compute_shape_columns, compute_tau_columns)
        )
    row("Recommended features", f"{len(table):,} events", ours, "our tau56", theirs)
    if not (folder.parents[1] / "samples/main/taus").exists():
        return
    task, other = (first_task(folder, blocks)[0] for blocks in (["shapes"], ["masses", "taus"]))
    for members in (1, 50):  # so does this
        ours = seconds(ensemble_scores, *task, 1, 0, 1, Recommended())
        theirs = seconds(ensemble_scores, *other, members)
    row(
        "Recommended classifier",
        f"{len(task.reference) + len(task.data):,} events",
        ours,
        "our tau56",
        theirs,
    )


STAGES = {s.__name__: s for s in (embedding, jets, forest, text, tables, bdt, mlp, recommended)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "stages", nargs="*", default=STAGES, metavar="STAGE", help=", ".join(STAGES)
    )
    parser.add_argument("--events", type=Path, default=BUNDLED_LEVEL, metavar="FOLDER")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"{platform.machine()}, Python {platform.python_version()}; CPU time on one core\n")
    print("| Stage | Case | Ours | Peer | Theirs | Ratio |\n|---|---|---|---|---|---|")
    with threadpool_limits(1):
        for name in options.stages:
            STAGES[name](options.events)
