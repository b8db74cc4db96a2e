"""Keeps a study's blinded and unblinded results apart."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from lhc_anomaly.runtime.files import write_text

MANIFEST = ".blinded"  # lists the files that blinded runs made, relative to the study
RESULT_PREFIXES = (
    "search/",
    "outliers/",
    "figures/search_",
    "figures/limits_",
    "figures/outliers_",
)
INTERMEDIATE_PREFIXES = ("search/samples/", "search/features/")


def read_blinded_files(results: Path) -> set[Path]:
    """Return the files whose current contents a blinded run made."""
    manifest = results / MANIFEST
    lines = manifest.read_text("utf-8").splitlines() if manifest.exists() else []
    return {results / line for line in lines}


def register_outputs(results: Path, outputs: Iterable[str], is_blinded: bool) -> None:
    """Record who makes `outputs`. Before a blinded run, move those that exist to `unblinded/`."""
    blinded = read_blinded_files(results)
    paths = {path for path in map(Path, outputs) if path.is_relative_to(results)}
    for path in paths - blinded if is_blinded else ():
        name = path.relative_to(results).as_posix()
        is_result = name.startswith(RESULT_PREFIXES) and not name.startswith(INTERMEDIATE_PREFIXES)
        if is_result and path.is_file():
            (target := results / "unblinded" / name).parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)
    if is_blinded or blinded:
        blinded = blinded | paths if is_blinded else blinded - paths
        names = sorted(path.relative_to(results).as_posix() for path in blinded)
        write_text(results / MANIFEST, "\n".join(names))


def remove_signal_region_tables(results: Path) -> None:
    """Delete the real events that a failed run had selected for its pseudo-data."""
    for name in ("samples", "features"):
        shutil.rmtree(results / "signal_region" / name, ignore_errors=True)
