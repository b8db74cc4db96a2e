"""The shared library lies below the analyses, and they never import one another."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from helpers import ROOT

PACKAGE = ROOT / "workflow/src/lhc_anomaly"
# Each part may import those before it.
LAYERS = [
    *("errors", "runtime", "kinematics", "tables", "samples", "repeats", "readers", "dilepton"),
    *("stats", "learn", "dijet", "simulation", "report", "config", "analyses", "cli"),
]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_imports_point_downwards():
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        for package, *module in imports_of(path):
            assert package != "snakemake", path
            if package == "lhc_anomaly":
                assert LAYERS.index(module[0]) <= LAYERS.index(parts[0]), (path, module)
                assert module[0] != "analyses" or module[1] == parts[1], (path, module)


def test_no_modules_import_each_other():
    """Imports inside functions and under TYPE_CHECKING count too."""
    paths = {}
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        paths[parts[:-1] if parts[-1] == "__init__" else parts] = path
    graph = {
        module: {name if name in paths else name[:-1] for name in map(tuple, imports_of(path))}
        for module, path in paths.items()
    }
    assert set(TopologicalSorter(graph).static_order()) >= paths.keys()  # or CycleError


@pytest.mark.parametrize("analysis", ["benchmark", "aqgc", "search", "outliers"])
def test_scripts_use_their_own_analysis_alone(analysis):
    scripts = list((ROOT / "workflow/scripts" / analysis).glob("*.py"))
    used = {name[2] for path in scripts for name in imports_of(path) if name[1:2] == ["analyses"]}
    assert used == {analysis}


def test_planning_loads_no_numerical_library():
    modules = (
        "lhc_anomaly.config.locations, lhc_anomaly.config.loading, lhc_anomaly.analyses.figures"
    )
    job = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", job], capture_output=True, text=True
    ).stdout.split()
    assert "pydantic" in loaded and "numpy" not in loaded
