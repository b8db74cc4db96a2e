"""The md5 of a file, read once and remembered for as long as the file stays as it is."""

import hashlib
from pathlib import Path

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.files import PathLike, write_text

REMEMBERED = Path(".snakemake", "checksums")


def compute_md5(path: PathLike) -> str:
    """Read the whole file."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "md5").hexdigest()


def get_checksum(path: PathLike) -> str:
    """Return the md5. Any write, copy or renaming sets the change time, whatever the date says."""
    status = Path(path).stat()
    state = Path(path).resolve(), status.st_ino, status.st_size, status.st_ctime_ns
    note = REMEMBERED / hashlib.sha256(repr(state).encode()).hexdigest()[:32]
    if not note.exists():
        write_text(note, compute_md5(path))
    return note.read_text("utf-8")


def verify_checksum(path: PathLike, found: str, expected: str) -> None:
    """Refuse a file that stands in the place of a public one."""
    if found != expected:
        raise InputError(
            f"{path} has the md5 checksum {found}, not {expected}. "
            "Move it away to have it downloaded again."
        )
