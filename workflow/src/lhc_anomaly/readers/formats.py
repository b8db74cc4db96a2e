"""The table of input formats.

A format's module has `read_batches(source)` for the dijet analyses, `read_objects(source)` if it
holds jets, leptons and MET, `count_generated(source)` if it counts events from before a skim, and
`recognises_file(path)` if a later format has the same suffix.
"""

import re
import zlib
from pathlib import Path
from typing import NamedTuple

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.files import PathLike, open_text


class Format(NamedTuple):
    module: str
    suffixes: tuple[str, ...]
    divisible: bool = True  # among several jobs
    substructure: bool = True  # as constituents or as columns


TEXT = (".lhco", ".lhco.gz", ".txt", ".txt.gz", ".dat", ".dat.gz")
FORMATS = {
    "HDF5": Format("lhc_anomaly.readers.hdf5", (".h5", ".hdf5", ".hdf")),
    "Delphes": Format("lhc_anomaly.readers.delphes", (".root",)),
    "NanoAOD": Format("lhc_anomaly.readers.nanoaod", (".root",)),
    "A flat ROOT tree": Format("lhc_anomaly.readers.flat_tree", (".root",)),
    "Parquet": Format("lhc_anomaly.readers.parquet", (".parquet", ".pq")),
    "HEPData": Format("lhc_anomaly.readers.hepdata", (".csv", ".csv.gz"), divisible=False),
    "CSV": Format("lhc_anomaly.readers.delimited", (".csv", ".csv.gz", ".tsv"), divisible=False),
    "LHCO text": Format("lhc_anomaly.readers.lhco", TEXT, divisible=False, substructure=False),
}
SNIFFED_CHARACTERS = 65_536
LHCO_FIELD_COUNTS = range(9, 12)  # of an object's row


def _is_text_table(path: Path) -> bool:
    """Tell a table from LHCO text, in which each row of numbers opens an event or is an object."""
    try:
        with open_text(path) as file:
            lines = file.read(SNIFFED_CHARACTERS).splitlines()
    except OSError, EOFError, zlib.error:  # its reader reports the cause
        return False
    rows = [line.split() for line in lines if re.fullmatch(r"\s*[-+.]*\d[-+\d.,;|eE\s]*", line)]
    lengths = {len(row) for row in rows[:-1]}  # the last line may be cut off
    is_objects = all(len(row) in LHCO_FIELD_COUNTS and row[0].isdigit() for row in rows)
    return len(lengths) == 1 and not is_objects and any(row[0] != "0" for row in rows)


def find_formats(path: PathLike) -> dict[str, Format]:
    """List the formats that a file's name allows. The contents decide for .txt and .dat.

    >>> list(find_formats("run 1/Events.LHCO.gz"))
    ['LHCO text']
    """
    name = re.sub(r"(?<=\.root)\.\d+$", "", Path(path).name.lower())  # ATLAS's grid adds a number
    if name.removesuffix(".gz").endswith((".txt", ".dat")) and _is_text_table(Path(path)):
        return {"CSV": FORMATS["CSV"]}
    if found := {key: kind for key, kind in FORMATS.items() if name.endswith(kind.suffixes)}:
        return found
    known = ", ".join(dict.fromkeys(end for kind in FORMATS.values() for end in kind.suffixes))
    raise InputError(f"{path}: unknown file type; the name must end in one of {known}")
