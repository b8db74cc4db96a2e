"""The Feynman rules that MadGraph is given, against the Lagrangian's tensors."""

import os
import re
import shutil
import subprocess
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from lhc_anomaly.simulation.vertices import (
    build_lorentz_structure,
    compute_coupling,
    render_model_additions,
)

METRIC = np.diag([1.0, -1, -1, -1])
W_MASS = 80.419  # in MadGraph's sm model
PB_PER_INVERSE_GEV2 = 3.8938e8
VERTICES = ["V0", "V1", "V2", "V3", "V4"]


def lagrangian(vertex, p, e):
    """Eq. 2 for plane waves, in matrices with one index up and one down."""
    f1, f2, w3, w4 = (
        -1j * (np.outer(k, v) - np.outer(v, k)) @ METRIC for k, v in zip(p, e, strict=True)
    )
    terms = {
        "V0": lambda a, b: -np.trace(a @ b) * (e[2] @ METRIC @ e[3]),
        "V1": lambda a, b: (a @ e[2]) @ METRIC @ (b @ e[3]),
        "V2": lambda a, b: np.trace(a @ b) * np.trace(w3 @ w4),
        "V3": lambda a, b: np.trace(a @ b @ w3 @ w4),
        "V4": lambda a, b: np.trace(a @ w3) * np.trace(b @ w4),
    }
    return terms[vertex](f1, f2) + terms[vertex](f2, f1)


def feynman_rule(vertex, p, e):
    """Evaluate the UFO text, for alpha = 1 in powers of GeV."""
    text = re.sub(
        r"P\(-\d,(\d)\)\*P\(-\d,(\d)\)", r"dot(p[\1-1],p[\2-1])", build_lorentz_structure(vertex)
    )
    text = re.sub(r"P\((\d),(\d)\)", r"dot(e[\1-1],p[\2-1])", text)
    text = re.sub(r"Metric\((\d),(\d)\)", r"dot(e[\1-1],e[\2-1])", text)
    value = eval(text, {"dot": lambda a, b: a @ METRIC @ b, "p": p, "e": e})
    return value * compute_coupling(vertex, 1e6 if vertex in ("V0", "V1") else 1e12)


def cross_section_pb(vertex, alpha_gev, energy):
    """gamma gamma -> W W through the vertex alone, summed over polarisations."""
    half = energy / 2
    k, total = np.sqrt(half**2 - W_MASS**2), 0
    photon = [np.eye(4)[1], np.eye(4)[2]]
    for cos, weight in zip(*np.polynomial.legendre.leggauss(6), strict=True):
        sin = np.sqrt(1 - cos**2)
        axis = np.array([sin, 0, cos])
        p = [np.array([half, 0, 0, s * half]) for s in (1, -1)] + [
            -np.r_[half, s * k * axis] for s in (1, -1)
        ]
        w = [
            [np.array([0, cos, 0, -sin]), np.eye(4)[2], np.r_[k, s * half * axis] / W_MASS]
            for s in (1, -1)
        ]
        total += weight * sum(
            abs(lagrangian(vertex, p, e)) ** 2 for e in product(photon, photon, *w)
        )
    return alpha_gev**2 * total / 4 * (k / half) / (32 * np.pi * energy**2) * PB_PER_INVERSE_GEV2


@pytest.mark.parametrize("vertex", VERTICES)
def test_rule_is_i_times_the_lagrangian_and_gauge_invariant(vertex):
    p, e = np.random.default_rng(0).normal(size=(2, 4, 4))
    assert feynman_rule(vertex, p, e) == pytest.approx(1j * lagrangian(vertex, p, e))
    for photon in (0, 1):
        gauged = e.copy()
        gauged[photon] += 3 * p[photon]
        assert feynman_rule(vertex, p, gauged) == pytest.approx(feynman_rule(vertex, p, e))


@pytest.mark.parametrize("vertex", VERTICES)
def test_cross_section_grows_as_s_cubed(vertex):
    ratio = cross_section_pb(vertex, 1, 20_000) / cross_section_pb(vertex, 1, 10_000)
    assert ratio == pytest.approx(4**3, rel=0.01)


def test_v0_equals_its_closed_form():
    # |M| = 2 alpha s e3.e4 for the two states of equal photon helicity.
    s = 1000.0**2
    beta, polarisations = np.sqrt(1 - 4 * W_MASS**2 / s), 2 + (s / (2 * W_MASS**2) - 1) ** 2
    expected = s * beta * polarisations / (8 * np.pi) * PB_PER_INVERSE_GEV2
    assert cross_section_pb("V0", 1, 1000) == pytest.approx(expected)


@pytest.mark.skipif(not shutil.which("mg5_aMC"), reason="MadGraph is not on the PATH")
@pytest.mark.parametrize("vertex", VERTICES)
def test_madgraph_gives_the_same_cross_section(tmp_path, vertex):
    madgraph = Path(os.path.realpath(shutil.which("mg5_aMC")))
    model = shutil.copytree(
        madgraph.parents[1] / "models/sm",
        tmp_path / "model",
        ignore=shutil.ignore_patterns("*.pkl"),
    )
    for name, text in render_model_additions(vertex, 1.0).items():
        (model / name).write_text((model / name).read_text() + text)
    (tmp_path / "run.mg5").write_text(
        "set automatic_html_opening False\nset auto_update 0\nimport model ./model\n"
        "generate a a > w+ w- QED=0 NP=1\noutput process -nojpeg\nlaunch\n"
        "set lpp 0\nset ebeam 500\nset nevents 1000\nset use_syst False\ndone\n"
    )
    output = subprocess.run(["mg5_aMC", "run.mg5"], cwd=tmp_path, capture_output=True, text=True)
    found = float(re.search(r"Cross-section :\s+(\S+)", output.stdout)[1])
    assert found == pytest.approx(
        cross_section_pb(vertex, abs(compute_coupling(vertex, 1.0)), 1000), rel=0.01
    )
