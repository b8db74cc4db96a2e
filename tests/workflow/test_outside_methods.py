"""The second part of docs/own-ideas.md as it is written, and the example of low-level methods."""

import re
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.stats import mannwhitneyu

from helpers import ROOT, Study, spectrum
from lhc_anomaly.tables import read_frame, read_notes

LEVEL = "results/outside/dijet/rnd1/sb4"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Save the blocks that start with a file's name, and run the others."""
    folder = tmp_path_factory.mktemp("outside")
    page = (ROOT / "docs/own-ideas.md").read_text().partition("## Scores and templates")[2]
    for language, text in re.findall(r"```(\w+)\n(.*?)```", page, re.S):
        if name := re.match(r"# (\S+\.\w+)\n", text):
            (folder / name[1]).write_text(text)
        elif language == "python":
            subprocess.run([sys.executable, "-c", text], cwd=folder, check=True)
        else:
            program, *arguments = shlex.split(text)
            subprocess.run([f"{sys.prefix}/bin/{program}", *arguments], cwd=folder, check=True)
    return folder


def test_an_outside_score_and_a_template_reach_an_si_plot(folder):
    best = read_frame(folder / LEVEL / "si_max.parquet")
    runs = best.groupby(["features", "template"], sort=False).size().to_dict()
    assert runs == {("simple", ""): 2, ("simple", "sidebands"): 2, ("neighbours", ""): 1}
    assert (best.max_si > 2).all() and (folder / LEVEL / "si_curves.png").stat().st_size > 5000
    header = read_notes(folder / LEVEL / "si_curves.parquet")["method"]
    assert "2 × 5 BDTs; 1 run of neighbours" in header and "in place of A1: sidebands" in header

    theirs = pd.read_csv(folder / "scores_4_0.csv").score
    pairs = mannwhitneyu(theirs[6500:], theirs[:6500]).statistic / (1500 * 6500)
    assert best.auc.iloc[-1] == pytest.approx(pairs)


def test_exported_sets_are_disjoint_and_lead_back_to_their_files(folder):
    sets = {
        name: pd.read_parquet(folder / LEVEL / f"sets/simple/ensemble0/{name}.parquet")
        for name in ("a1", "a2", "b1", "b2")
    }
    assert [len(own) for own in sets.values()] == [6500, 6760, 6500, 1500]
    assert pd.concat(sets.values()).event_id.is_unique and "label" not in sets["a2"]
    is_qcd = sets["a2"].file.str.endswith("spectrum.parquet")
    assert (~is_qcd).sum() == 260 and is_qcd[-260:].mean() > 0.9
    ours = sets["a2"][is_qcd]
    source = spectrum().iloc[ours.entry]
    assert np.allclose(ours.mjj, source.mjj) and not source.label.any()
    both = ["jet1_groomed_mass", "jet2_groomed_mass"]
    assert np.allclose(np.sort(ours[both]), np.sort(source[both]))


def test_the_real_a1_as_a_template_gives_the_real_curve(folder):
    """So only A1 is replaced. The file's rows are put back in the order that they were drawn."""
    a1 = pd.read_parquet(folder / LEVEL / "sets/simple/ensemble0/a1.parquet").sort_values("entry")
    a1.to_parquet(folder / "a1.parquet")
    study = Study(folder, yaml.safe_load((folder / "outside.yaml").read_text()))
    templates = {"same": {"features": "simple", "file": "a1.parquet"}}
    study.run(f"{LEVEL}/from-template/same.parquet", dijet={"templates": templates})
    same, real = (
        read_frame(folder / LEVEL / f"{name}.parquet")
        for name in ("from-template/same", "bdt/simple")
    )
    assert same.equals(real)


def test_the_example_adds_both_networks_or_says_what_to_install(tmp_path):
    study = Study(tmp_path, yaml.safe_load((ROOT / "config/examples/low_level.yaml").read_text()))
    target = "results/paper/dijet/rnd1/sb1/mlp_curves.png"
    probe = [sys.executable, "-c", "from importlib.util import *; exit(not find_spec('torch'))"]
    if subprocess.run(probe, **study.options).returncode == 0:
        assert study.planned(target)["train"] == 6 + 2
    else:
        assert "pip install torch`" in study.run(target, "--dry-run", fails=True)
