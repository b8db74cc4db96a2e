"""What reruns, what does not, and what a failure leaves behind."""

import os
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
import yaml

from helpers import ROOT, Study, bundled, lhco_rows, write_hdf5
from lhc_anomaly.tables import read_frame

LEVEL = "results/small/dijet/rnd1/sb10"
TARGET = f"{LEVEL}/si_curves.png"
CONFIG = {
    "study": "small",
    "samples": {"main": {"files": ["my events.h5"]}},
    "bdt": {"members": 3},
    "dijet": {
        "reference_sample": "main",
        "sizes": {"a1": 1000, "a2": 1000, "b1": 900, "b2": 200},
        "ensembles": 2,
        "features": ["baseline", "ot2_per_jet"],
    },
}
AFTER_TRAINING = {"evaluate": 1, "level_figure": 1}


def write_events(folder):
    rows = np.r_[lhco_rows(bundled("qcd", 3000)), lhco_rows(bundled("two_prong", 400))]
    return write_hdf5(folder / "my events.h5", np.c_[rows, np.arange(3400) >= 3000])


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A finished run from a copy of the workflow, which tests may edit."""
    folder, root = tmp_path_factory.mktemp("run"), tmp_path_factory.mktemp("a copy")
    for name in ("config", "profiles", "workflow"):
        shutil.copytree(ROOT / name, root / name)
    shutil.copy(ROOT / "Snakefile", root)
    (root / "resources").symlink_to(ROOT / "resources")
    write_events(folder)
    study = Study(folder, CONFIG, root)
    study.run(TARGET)
    return study


def test_one_level_finds_the_signal_and_computes_only_what_it_needs(finished):
    assert read_frame(finished.folder / LEVEL / "si_max.parquet").max_si.median() > 2
    tables = {path.name for path in (finished.results / "dijet/samples/main").iterdir()}
    assert tables == {"jets", "ratios", "embedding"}
    assert finished.planned(TARGET) == {}
    another = finished.planned(TARGET.replace("sb10", "sb7.5"))
    assert another == {"inject": 1, "pca": 1, "train": 2} | AFTER_TRAINING


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"mlp": {"members": 1}, "aqgc": {"trees": 5}, "dijet": {"sb_percent": [1]}}, {}),
        ({"label": "Mine"}, {"level_figure": 1}),
        ({"bdt": {"leaves": 7}}, {"train": 2} | AFTER_TRAINING),
        (
            {"feature_sets": {"baseline": ["masses", "taus"]}},
            {"measure": 1, "train": 1} | AFTER_TRAINING,
        ),
    ],
)
def test_a_changed_setting_reruns_what_depends_on_it(finished, changes, expected):
    assert finished.planned(TARGET, **changes) == expected


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("learn/mlp.py", {}),
        ("report/style.py", {"level_figure": 1}),
        ("learn/trees.py", {"train": 2} | AFTER_TRAINING),
        (
            "dijet/transport.py",
            {"measure": 1, "background_moments": 1, "pca": 1, "train": 1} | AFTER_TRAINING,
        ),
    ],
)
def test_a_changed_module_reruns_what_depends_on_it(finished, module, expected):
    path = finished.root / "workflow/src/lhc_anomaly" / module
    source, stat = path.read_text(), path.stat()
    path.write_text(source + "\nEDITED = True\n")
    try:
        assert finished.planned(TARGET) == expected
    finally:
        path.write_text(source)
        os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


def test_comments_and_new_table_entries_rerun_nothing(finished):
    package = finished.root / "workflow/src/lhc_anomaly"
    edits = {
        "readers/hdf5.py": lambda text: text.replace('"""Stream', '"""Read') + "# a remark\n",
        "readers/lhco.py": lambda text: text + "EDITED = True\n",
        "readers/formats.py": lambda text: text + 'FORMATS["New"] = Format("new", (".new",))\n',
        "dijet/blocks.py": lambda text: text + 'MEASUREMENTS["new"] = "new.columns"\n',
        "learn/classifiers.py": lambda text: text + 'CLASSIFIERS["new"] = "new.New"\n',
    }
    for name, edit in edits.items():
        (package / name).write_text(edit((package / name).read_text()))
    assert finished.planned(TARGET) == {}


def test_killed_runs_in_other_chunks_end_with_the_same_numbers(finished, tmp_path):
    size = write_events(tmp_path).stat().st_size
    study = Study(tmp_path, CONFIG | {"chunk_mb": size / 2.5e6}, finished.root)
    target = f"{LEVEL}/si_max.parquet"
    for moment in (
        "dijet/samples/main/jets/.partial*",
        "dijet/samples/main/embedding/*",
        "logs/train/*/*/*/*",
    ):
        options = study.options | {"stdout": subprocess.DEVNULL, "start_new_session": True}
        with subprocess.Popen(study.command(target), **options) as process:
            while not list(study.results.glob(moment)):
                assert process.poll() is None
                time.sleep(0.005)
            os.killpg(process.pid, signal.SIGKILL)
    study.run(target, cores=1)
    assert len(list(study.results.glob("dijet/samples/main/jets/*"))) == 3
    for name in ("bdt/baseline", "bdt/ot2_per_jet", "si_max"):
        ours, first = (read_frame(s.folder / LEVEL / f"{name}.parquet") for s in (study, finished))
        assert ours.equals(first)


@pytest.mark.parametrize(
    ("fault", "message", "stage"),
    [
        ("cut", "my events.h5: cut off", "samples/main/jets"),
        ("nan", "my events.h5: entry 2500 has NaN", "samples/main/jets"),
        ("few", "but dijet.sizes.a1 + dijet.sizes.a2 + dijet.sizes.b1 asks for 2,900", "."),
    ],
)
def test_bad_input_gives_a_message_and_no_output(tmp_path, fault, message, stage):
    rows = lhco_rows(bundled("qcd", 3000))[: 50 if fault == "few" else None]
    rows[2500:2501, 0] = np.nan if fault == "nan" else 1
    path = write_hdf5(tmp_path / "my events.h5", rows)
    if fault == "cut":
        os.truncate(path, 10**6)
    study = Study(tmp_path, CONFIG)
    assert message in study.run("results/small/dijet/split.parquet", fails=True)
    assert not list((study.results / "dijet" / stage).glob("*.parquet"))


def test_recommended_beats_the_bdts_where_signal_is_scarce(tmp_path):
    demo = yaml.safe_load((ROOT / "config/demo.yaml").read_text())
    dijet = {
        "signal_region_gev": [3400, 3600],
        "sizes": {"a1": 8500, "a2": 7500, "b1": 8000, "b2": 1000},
        "features": ["ot5_per_jet", "recommended"],
    }
    table = "results/demo/dijet/rnd1/sb2/si_max.parquet"
    Study(tmp_path, demo).run(table, dijet=dijet)
    median = read_frame(tmp_path / table).groupby("features").max_si.median()
    assert median["recommended"] > median["ot5_per_jet"]


def test_a_bad_key_gives_one_message_without_a_traceback(tmp_path):
    output = Study(tmp_path, {"bdt": {"member": 1}}).run("--dry-run", fails=True)
    assert "bdt.member: unknown key" in output and "Traceback" not in output


def test_the_full_reproduction_plans_offline(tmp_path):
    planned = Study(tmp_path, {}).planned()
    assert planned["download"] == 3 and sum(name.startswith("draw_") for name in planned) == 9
    assert planned["train"] == 2 * 12 * 9 + 12 * 6 + 12 and "detector" not in planned
    simulated = Study(tmp_path, {"aqgc": {"source": "simulate"}}).planned("aqgc")
    assert (simulated["gridpack"], simulated["weighted_events"]) == (
        7,
        8,
    ) and "download" not in simulated
