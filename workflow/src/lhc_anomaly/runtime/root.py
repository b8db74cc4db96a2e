"""Where the workflow and its resources are."""

from pathlib import Path


def workflow_root() -> Path:
    """Find the Snakefile's folder: inside an installed package, or above a checkout's."""
    package = Path(__file__).resolve().parents[1]
    return package / "bundle" if (package / "bundle").is_dir() else package.parents[2]
