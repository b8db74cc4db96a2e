"""Atomic writes, and reads of text that may be compressed."""

import gzip
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

PathLike = str | os.PathLike[str]


@contextmanager
def write_atomically(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that takes the name `path` only once it is written in full."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".partial.{target.name}")
    scratch.unlink(missing_ok=True)  # of a job that was killed
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Write a UTF-8 text file."""
    with write_atomically(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def open_text(path: PathLike) -> IO[str]:
    """Open a UTF-8 file, with gzip if its name ends in .gz."""
    opener = gzip.open if str(path).lower().endswith(".gz") else open
    return opener(Path(path), "rt", encoding="utf-8-sig", errors="replace")
