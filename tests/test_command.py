"""What the command shows, on a small workflow that Snakemake really runs."""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from helpers import ROOT
from lhc_anomaly.cli.arguments import build_snakemake_arguments
from lhc_anomaly.cli.progress import Progress
from lhc_anomaly.report.index import write_index

SNAKEFILE = """
import atexit, sys
onsuccess:
    atexit.register(print, "The answer.", file=sys.stderr)
rule all:
    input: expand("{k}.txt", k=range(30))
rule write_one:
    output: "{k}.txt"
    log: "logs/{k}.log"
    resources: estimated_core_seconds=360, estimated_disk_mb=50
    shell: "echo 'Warning: few events' >{log}; touch {output}"
rule crash:
    output: "never"
    log: "logs/crash.log"
    shell: "seq 100 >{log}; exit 1"
rule refuse:
    output: "refused"
    log: "logs/refuse.log"
    shell: "printf 'Error: a.csv has no column mjj\\\\n\\\\n' >{log}; exit 1"
rule flaky:
    output: "second"
    log: "logs/flaky.log"
    retries: 1
    shell: "test -e first && touch {output} || ! touch first"
"""


def run_with_logger(directory, *arguments):
    (directory / "Snakefile").write_text(SNAKEFILE)
    command = [sys.executable, "-m", "snakemake", *arguments, "-c2", "--logger", "lhc-anomaly"]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    return process.returncode, (process.stdout + process.stderr).splitlines()


def run_command(directory, *arguments):
    command = [f"{sys.prefix}/bin/lhc-anomaly", *arguments]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True)


def test_a_run_shows_a_few_lines_and_then_the_answer(tmp_path):
    status, lines = run_with_logger(tmp_path)
    assert status == 0
    assert len(lines) < 16
    assert lines.count("Warning: few events") == 1
    assert any("of 31 jobs, about" in line and line.endswith("write one") for line in lines)
    assert lines[-2].startswith("Done: 31 job(s)")
    assert lines[-1] == "The answer."
    assert "Nothing to be done" in run_with_logger(tmp_path)[1][0]


@pytest.mark.parametrize(("rule", "cause"), [("crash", "100"), ("refuse", "Error: a.csv has no")])
def test_a_failure_shows_its_cause_and_its_log(tmp_path, rule, cause):
    status, lines = run_with_logger(tmp_path, rule)
    assert status == 1
    assert len(lines) < 20
    assert any(line.startswith(cause) for line in lines)
    assert f"The job {rule} failed. Its log is logs/{rule}.log" in lines


def test_a_job_that_succeeds_on_retry_is_no_failure(tmp_path):
    status, lines = run_with_logger(tmp_path, "flaky")
    assert status == 0
    assert lines[-2].startswith("Done: 1 job(s)")


def test_a_dry_run_sums_the_estimates_by_rule(tmp_path):
    rows = [line.split() for line in run_with_logger(tmp_path, "--dry-run")[1]]
    assert rows[1] == ["write_one", "30", "3.00", "1.50", "-"]
    assert rows[3][:2] == ["total", "31"]


def test_the_plan_of_the_reproduction_agrees_with_its_measured_cost(tmp_path):
    lines = run_command(tmp_path, "all", "--dry-run").stdout.splitlines()
    core_hours, _, download_gb = map(float, lines[-3].split()[2:])
    assert len(lines) < 70
    assert core_hours == pytest.approx(22, rel=0.2)
    assert download_gb == 5.81


@pytest.mark.parametrize("option", [["--executor=absent"], ["--profile", "cluster"]])
def test_a_missing_executor_gets_its_install_command(tmp_path, option):
    (tmp_path / "cluster").mkdir()
    (tmp_path / "cluster/config.yaml").write_text("executor: absent")
    process = run_command(tmp_path, "aqgc", *option)
    assert process.returncode == 1
    assert re.search(r"pip install.* snakemake-executor-plugin-absent$", process.stderr)


def test_the_time_left_follows_each_rules_own_jobs():
    progress, clock = Progress(Counter(quick=2, slow=5)), 1.0
    for job_id, (rule, seconds) in enumerate([("quick", 1), ("quick", 1), ("slow", 100)]):
        progress.start_job(job_id, rule, clock)
        progress.finish_job(job_id, clock := clock + seconds)
    assert progress.estimate_remaining_seconds(clock) == pytest.approx(400)


def test_files_after_search_become_a_study_beneath_the_users_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = ["run 1: {é}.csv", "more/*.csv"]
    arguments = build_snakemake_arguments(["search", *files, "outliers", "--configfile", "my.yaml"])
    assert arguments[:3] == ["search", "outliers", "--configfile"] and arguments[4] == "my.yaml"
    settings = json.loads(Path(arguments[3]).read_text("utf-8"))
    assert settings["study"] == "run_1_é" and settings["samples"]["data"]["files"] == files


def test_the_version_is_the_same_everywhere():
    said = subprocess.check_output([f"{sys.prefix}/bin/lhc-anomaly", "--version"], text=True)
    version = said.removeprefix("lhc-anomaly ").strip()
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
    assert re.search(r"\n## (\d\S+)", (ROOT / "CHANGELOG.md").read_text("utf-8"))[1] == version


def test_the_index_links_to_what_is_there_and_keeps_text_as_text(tmp_path):
    made = ["search/summary.html", "search/a b.parquet", "figures/search_spectrum.png"]
    for name in [*made, "search/answer.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("<b>No</b> excess")
    page = write_index(
        tmp_path, {"search_spectrum": "Spectrum", "search_other": "Other"}
    ).read_text()
    assert all(f"href='{name.replace(' ', '%20')}'" in page for name in made)
    assert "&lt;b&gt;No&lt;/b&gt; excess" in page and "Other" not in page


def test_different_files_never_share_a_study(tmp_path, monkeypatch):
    def get_study(name):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
        return json.loads(Path(build_snakemake_arguments(["search", name])[2]).read_bytes())[
            "study"
        ]

    monkeypatch.chdir(tmp_path)
    Path("results/demo").mkdir(parents=True)
    names = ["2017/events.csv", "2018/events.csv", "old/2018/events.csv", "данные.csv", "demo.csv"]
    studies = [get_study(name) for name in names]
    assert studies[:2] == ["events", "2018_events"]
    assert studies[3] == "данные"
    assert len({*studies, "demo"}) == len(names) + 1
    assert [get_study(f"./{name}") for name in names] == studies


def test_a_yaml_syntax_error_has_its_file_and_line(tmp_path):
    (tmp_path / "my.yaml").write_text("study: a\nsearch: {toys: 100\nseed: 1\n")
    process = run_command(tmp_path, "search", "--configfile", "my.yaml")
    assert process.stderr.startswith("Error: my.yaml, line 2: while parsing a flow mapping; line 3")
