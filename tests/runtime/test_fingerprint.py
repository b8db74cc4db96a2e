import os
import subprocess
import sys

import pytest

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.checksums import compute_md5, get_checksum
from lhc_anomaly.runtime.fingerprint import PACKAGE, collect_source_files, compute_fingerprint
from lhc_anomaly.runtime.imports import Code


@pytest.mark.parametrize(
    "statement",
    [
        "from lhc_anomaly.learn import isolation_scores",
        "from lhc_anomaly.learn import forest as trees",
        "import lhc_anomaly.learn.forest",
        "import numpy, lhc_anomaly.learn.forest as trees",
        "def f():\n    from lhc_anomaly.learn.forest import (\n        Forest,\n    )",
    ],
)
def test_every_way_to_import_is_followed(tmp_path, statement):
    (tmp_path / "mine.py").write_text("import helper")
    (tmp_path / "helper.py").write_text(statement)
    assert {PACKAGE / "learn/forest.py", PACKAGE / "runtime/seeds.py"} < collect_source_files(
        tmp_path / "mine.py"
    )


def test_only_what_runs_counts(tmp_path):
    versions = [
        "def f(x):\n    return x + 'a'\n",
        '"""Why."""\n\n\ndef f(x):  # how\n    """What."""\n    return (\n        x + "a"\n    )\n',
        "def f(x):\n    return x + 'b'\n",
    ]
    for number, text in enumerate(versions):
        (tmp_path / f"{number}.py").write_text(text)
    plain, explained, changed = (
        compute_fingerprint(tmp_path / f"{number}.py") for number in range(3)
    )
    assert plain == explained != changed


def test_a_cached_kernel_follows_a_constant_from_another_file(tmp_path):
    job = "from lhc_anomaly.runtime.jit import compile_kernel\nfrom sizes import N\n"
    job += "@compile_kernel\ndef f():\n    return N\n"
    (tmp_path / "job.py").write_text(job + "print(f(), len(f.stats.cache_hits))")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    seen = []
    for size in (40, 40, 80):
        (tmp_path / "sizes.py").write_text(f"N = {size}")
        seen.append(
            subprocess.check_output([sys.executable, "job.py"], cwd=tmp_path, env=environment)
        )
    assert seen == [b"40 0\n", b"40 1\n", b"80 0\n"]


def test_a_checksum_follows_a_file_of_the_same_size_and_date(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path, seen = tmp_path / "a", []
    for text in ("one", "two"):
        path.write_text(text)
        os.utime(path, (0, 0))
        seen += [get_checksum(path), compute_md5(path)]
    assert seen[0] == seen[1] != seen[2] == seen[3]


def test_wrong_references_are_named(tmp_path):
    (tmp_path / "broken.py").write_text("\ndef f(:")
    (tmp_path / "fine.py").write_text("g = 1")
    for reference, message in [
        ("broken.py:f", r"broken\.py, line 2"),
        ("absent.py:f", "no such file"),
        ("fine.py", r"must read file\.py:name"),
        ("fine.py:f", "defines no 'f'"),
    ]:
        with pytest.raises(InputError, match=message):
            Code.of(f"{tmp_path}/{reference}").load()


def test_no_fit_of_the_search_depends_on_its_wording_or_its_plots():
    report = PACKAGE / "analyses/search/report"
    for script in ("scan", "signal_limits", "trial", "answer"):
        used = collect_source_files(PACKAGE.parents[1] / f"scripts/search/{script}.py")
        assert any(path.is_relative_to(report) for path in used) == (script == "answer")
        assert any(path.name == "two_jets.py" for path in used) == (script != "answer")
