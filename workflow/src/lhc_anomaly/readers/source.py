"""What a reader is asked to read, and errors that name the file."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.object_cuts import ObjectCuts
from lhc_anomaly.runtime.files import PathLike


def _normalise_collection(name: str) -> str:
    return name.lower().removesuffix("s")


@dataclass(frozen=True)
class Source:
    """One of `parts` equal shares of a file."""

    path: PathLike
    part: int = 0
    parts: int = 1
    columns: Mapping[str, str] = field(default_factory=dict)  # ours: theirs
    ignore_weights: bool = False
    master_key: PathLike | None = None
    wanted: tuple[str, ...] = ()  # further columns, where a format has too many to keep all
    golden_json: tuple[PathLike, ...] = ()  # only their luminosity blocks are selected
    triggers: tuple[str, ...] = ()  # of which any must have fired
    has_generated_total: bool = False  # from the user, in place of the file's own
    variable: str = "mjj"  # the mass. Any other is a column, and needs no jets
    objects: ObjectCuts = field(default_factory=ObjectCuts)  # for NanoAOD
    most: int | None = None  # of the events, where the first objects are enough
    version: str = ""  # of the files' contents and of the readers: a change reruns the job

    def ranges(self, entries: int, size: int) -> Iterator[tuple[int, int]]:
        """Cut this share of a file into batches."""
        first, last = (entries * part // self.parts for part in (self.part, self.part + 1))
        for start in range(first, last, size):
            yield start, min(start + size, last)

    def stop(self, entries: int) -> int:
        """Return how many of a file's events to read as objects."""
        return min(entries, self.most or entries)

    def collection(self, usual: str) -> str:
        """Name a collection as this file does. In `columns`, `jets` will do for `Jet`."""
        names = {_normalise_collection(ours): theirs for ours, theirs in self.columns.items()}
        return names.get(_normalise_collection(usual), usual)

    def split_columns(self, collections: Iterable[str]) -> tuple[dict[str, str], dict[str, str]]:
        """Split `columns` into the entries that rename one of `collections`, and the others."""
        known = set(map(_normalise_collection, collections))
        renamed = {k: v for k, v in self.columns.items() if _normalise_collection(k) in known}
        return renamed, {k: v for k, v in self.columns.items() if k not in renamed}


@contextmanager
def attach_path_to_errors(path: PathLike) -> Iterator[None]:
    """Put the file's name on errors. Libraries report damaged files with all kinds of them."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file")
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except MemoryError, ImportError, PermissionError:
        raise  # not the file's contents
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"{path}: cut off, damaged or of another format ({cause})") from error
