"""Removes the locks that a killed run left behind, once nothing of that run is alive.

Snakemake's locks are plain files. Each of our runs and jobs also holds a shared lock of the
operating system, which ends with its process.
"""

import fcntl
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

STATE_DIRECTORY = Path(".snakemake")


@cache
def _open_lock_file() -> int:
    STATE_DIRECTORY.mkdir(exist_ok=True)
    return os.open(STATE_DIRECTORY / "running.lock", os.O_RDWR | os.O_CREAT, 0o666)


def mark_running() -> None:
    """Hold the shared lock until this process ends."""
    fcntl.flock(_open_lock_file(), fcntl.LOCK_SH)


def remove_stale_locks(results: str) -> None:
    """Delete Snakemake's locks on files under `results`, unless a run or a job is alive."""
    with suppress(BlockingIOError):
        fcntl.flock(_open_lock_file(), fcntl.LOCK_EX | fcntl.LOCK_NB)
        for path in STATE_DIRECTORY.glob("locks/*.lock"):
            if any(line.startswith(f"{results}/") for line in path.read_text().splitlines()):
                path.unlink()
    mark_running()
