"""The tutorials, as they are written."""

import re
import shlex
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from hepdata_validator.full_submission_validator import FullSubmissionValidator

from helpers import ROOT
from lhc_anomaly.tables import read_frame


def follow(page, folder, until="\0"):
    """Save the blocks that start with a file's name, run the others, and list what they print."""
    outputs = []
    for language, text in re.findall(
        r"```(\w+)\n(.*?)```", (ROOT / "docs" / page).read_text().partition(until)[0], re.S
    ):
        if name := re.match(r"# (\S+\.\w+)\n", text):
            (folder / name[1]).write_text(
                text.rstrip(), "utf-8-sig", newline="\r\n"
            )  # as Notepad does
        elif language == "python":
            outputs.append(command(shlex.join(["python", "-c", text]), folder))
        elif language == "bash":
            outputs.append(command(text, folder))
    return outputs


def command(text, folder):
    program, *arguments = shlex.split(text)
    done = subprocess.run(
        [f"{sys.prefix}/bin/{program}", *arguments],
        cwd=folder,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert done.returncode == 0, done.stdout[-3000:]
    return done.stdout


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # from the validator
def test_from_a_blinded_run_to_a_workspace(tmp_path):
    _, blind, unblinded, confirmed, limit, from_pyhf = follow("tutorial.md", tmp_path)
    assert re.search(r"^Blinded: only the control region.* No significant excess", blind, re.M)
    assert re.search(r"^Blinded: expected .*\n.*\nxy: [\d.]+ fb expected", blind, re.M)
    assert "There is an excess above" in unblinded and "The excess is there again" in confirmed
    assert "agrees with the luminosity" in limit and re.search(r"xy: [\d.]+ fb observed", limit)
    assert float(re.search(r"CLs = ([\d.]+)", from_pyhf)[1]) == pytest.approx(0.05, abs=0.01)

    results = tmp_path / "results/blind"
    for page in (*results.glob("search/*.html"), *results.glob("search/*answer.txt")):
        assert "Blinded" in page.read_text("utf-8"), page
    tables = [read_frame(path) for path in results.rglob("*.parquet")]
    own = [table for table in tables if "delta_eta" in table]
    assert own and min(table.delta_eta.min() for table in own) >= 1.3
    assert read_frame(results / "search/limits.parquet").observed_fb.isna().all()

    results = tmp_path / "results/both"
    excess = read_frame(results / "search/excess.parquet").iloc[0]
    masses = excess[["mjj_gev", "light_mass_gev", "heavy_mass_gev"]].tolist()
    assert masses == pytest.approx([3450, 98, 490], rel=0.05)
    top = read_frame(results / "search/top_events.parquet").head(20)
    truth = read_frame(ROOT / "resources/search/spectrum.parquet").label.to_numpy()
    assert truth[top.entry + 70_100 * (top.file == "my events/2018.csv")].mean() > 0.7
    ours, plain = read_frame(results / "search/limits.parquet").itertuples()
    assert ours.expected_fb < plain.expected_fb / 5
    assert ours.best_fit_fb == pytest.approx(truth.sum() / 54, rel=0.25)
    assert ours.observed_fb > truth.sum() / 54  # what is there is not excluded
    archive = results / "search/limits_hepdata.tar.gz"
    assert FullSubmissionValidator().validate(archive=str(archive))
    with tarfile.open(archive) as files:
        names = {Path(name).stem for name in files.getnames()}
    assert {"category_1_of_the_tag", "fit_of_all_events", "excess_by_period", "xy"} <= names


def test_a_new_feature_and_a_new_classifier_reach_an_si_plot(tmp_path):
    follow("own-ideas.md", tmp_path, until="## Scores and templates")
    level = tmp_path / "results/ideas/dijet/rnd1/sb4"
    best = read_frame(level / "si_max.parquet").groupby(["classifier", "features"]).max_si.median()
    assert list(best.index) == [("bdt", "baseline"), ("bdt", "mine"), ("extra", "mine")]
    assert (best > 2).all() and (level / "si_curves.png").stat().st_size > 5000

    plan = f"lhc-anomaly {level.relative_to(tmp_path)}/si_curves.png --configfile ideas.yaml -n"
    with (tmp_path / "my_features.py").open("a") as file:
        file.write("\n# a remark\n")
    assert "Nothing to be done" in command(plan, tmp_path)
    with (tmp_path / "my_features.py").open("a") as file:
        file.write("EDITED = True\n")
    jobs = dict(re.findall(r"^(\w+) +(\d+) ", command(plan, tmp_path), re.MULTILINE))
    assert (jobs["measure"], jobs["train"]) == ("2", "2") and "jets" not in jobs
