"""What the ROOT formats share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import uproot

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.files import PathLike


@contextmanager
def open_root_file(path: PathLike) -> Iterator[Any]:
    """Open a whole file."""
    # A file object, since uproot would read a colon in a name as the start of a tree's path.
    with Path(path).open("rb") as stream, uproot.open(stream, array_cache=None) as file:
        size, expected = Path(path).stat().st_size, file.file.fEND
        if size < expected:
            raise InputError(f"cut off after {size:,} of {expected:,} bytes")
        yield file
