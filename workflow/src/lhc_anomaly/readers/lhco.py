"""LHCO text, plain or gzipped: a `0` row opens each event, and a row follows for each object."""

import codecs
import gzip
import re
from collections.abc import Iterator
from pathlib import Path

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.events import (
    MAX_ETA,
    MAX_PARTICLES,
    Batch,
    assemble_events,
    build_checked_lists,
)
from lhc_anomaly.readers.source import Source
from lhc_anomaly.runtime.arrays import Array
from lhc_anomaly.runtime.files import PathLike

COLUMNS = 8  # later ones are counted and checked, but not kept
BLOCK_BYTES = 1 << 20  # also the longest line
MAX_EXPANSION = 100  # real files unpack to 4 to 10 times their size
ROW, TYPE, ETA, PHI, PT, MASS, TRACKS, BTAG = range(COLUMNS)
HEADER_WEIGHT = 3  # after the event number and the trigger word
PHOTON, ELECTRON, MUON, TAU, JET, MET = TYPES = 0, 1, 2, 3, 4, 6

COMMENT = re.compile(rb"#[^\n]*")
NUMBER = r"[-+]?(\d{1,99}\.?|\d{0,99}\.\d+)([eEdD][-+]?0*\d\d?)?"  # Fortran writes 1.0D+02
NUMBERS = rf"^{NUMBER}(\s+{NUMBER})*$"
MARKER = re.compile(r"(Begin|End)[A-Z]\w*[\s\d]*")  # PGS wraps events in these
DATA = re.compile(r"[-+.\d]+([\s,;]+[-+.\d]\S*){2}")


def _blocks(path: PathLike) -> Iterator[bytes]:
    """Yield the file in pieces that end with a line."""
    rest = b""
    with Path(path).open("rb") as stored:
        file = gzip.open(stored) if str(path).lower().endswith(".gz") else stored  # noqa: SIM115
        while block := file.read(BLOCK_BYTES):
            if file.tell() > MAX_EXPANSION * stored.tell() + 8 * BLOCK_BYTES:
                raise InputError(f"unpacks to over {MAX_EXPANSION} times its size, the limit")
            if b"\0" in block:
                raise InputError("holds NUL bytes; save it as plain text (ASCII or UTF-8)")
            block = (rest + block).replace(codecs.BOM_UTF8, b"")
            end = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
            rest = block[end:]
            if re.match(rb"[^\r\n]{%d}" % (BLOCK_BYTES + 1), block):  # later lines are shorter
                raise InputError(f"has a line of over {BLOCK_BYTES:,} bytes, the limit")
            yield block[:end]
    yield rest + b"\n"


def _refuse(fault: Array, lines: Array, cause: str) -> None:
    if fault.any():
        raise InputError(f"line {lines[fault.argmax()]}: {cause}")


def _numbers(lines: pa.Array) -> tuple[Array, Array]:
    """Split lines of numbers, and return the first `COLUMNS` of each and how many it has."""
    words = pc.ascii_split_whitespace(lines)
    flat = pc.cast(words.flatten(), pa.float64()).to_numpy()
    fields, starts = words.value_lengths().to_numpy(), words.offsets.to_numpy()[:-1]
    if not np.isfinite(flat).all():
        raise pa.ArrowInvalid("nan or inf")
    values = np.r_[flat, np.zeros(COLUMNS)][starts[:, None] + np.arange(COLUMNS)]
    short = np.flatnonzero(fields < COLUMNS)
    values[short] *= np.arange(COLUMNS) < fields[short, None]
    return values, fields


def _split(block: bytes) -> tuple[Array, Array, Array, dict[int, str], int]:
    """Return the rows' values, field counts and line numbers; the text; and the count of lines."""
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    text = pa.array([COMMENT.sub(b"", block).decode("utf-8", "replace")])
    lines = pc.ascii_trim_whitespace(pc.split_pattern(text, "\n").flatten())
    rows, words = np.flatnonzero(pc.binary_length(lines).to_numpy()), {}
    try:
        values, fields = _numbers(lines.take(rows))
    except pa.ArrowInvalid:  # the slower way, for a block with anything but plain numbers
        is_row = pc.match_substring_regex(lines, NUMBERS).to_numpy(False)[rows]
        words, rows = {int(at): lines[at].as_py() for at in rows[~is_row]}, rows[is_row]
        values, fields = _numbers(pc.replace_substring_regex(lines.take(rows), "[dD]", "e"))
    return values, fields, rows, words, len(lines) - 1


def _rows(path: PathLike) -> tuple[Array, Array, Array]:
    """Return the values, field counts and line numbers of all event and object rows."""
    kept, first_line, first_row, banner = [], 1, np.inf, None
    for block in _blocks(path):
        values, fields, lines, words, count = _split(block)
        keep = (fields > 1) | (values[:, ROW] != 0)  # PGS writes lone zeros
        kept.append((values[keep], fields[keep], first_line + lines[keep]))
        _check_rows(*kept[-1])
        first_row = min([first_row, *kept[-1][2][:1]])
        for at, line in words.items():
            if MARKER.fullmatch(line):
                continue
            shown = f"line {first_line + at}: {line[:200]!r}"
            if first_line + at > first_row or DATA.match(line):
                raise InputError(f"{shown} is not a row of finite numbers between spaces or tabs")
            banner = banner or shown
        first_line += count
    if banner and first_row == np.inf:
        raise InputError(f"{banner} is not LHCO text, and no event follows")
    values, fields, lines = (np.concatenate(column) for column in zip(*kept, strict=True))
    return values, fields, lines


def _check_rows(values: Array, fields: Array, lines: Array) -> None:
    row, kind = values[:, ROW], values[:, TYPE]
    header = row == 0
    _refuse(
        (row < 0) | (row != np.rint(row)),
        lines,
        "the row number is not a whole number; this dialect of LHCO is not supported",
    )
    _refuse(header & (fields > 4), lines, "an event's `0` row must have at most 4 columns")
    _refuse(
        ~header & ((fields < 9) | (fields > 11)),
        lines,
        "an object's row must have 9 to 11 columns; is the file cut off?",
    )
    _refuse(~header & ~np.isin(kind, TYPES), lines, f"the object type is none of {TYPES}")
    _refuse(~header & (values[:, PT] < 0), lines, "pt is negative")
    lepton = ~header & ((kind == ELECTRON) | (kind == MUON))
    _refuse(lepton & (values[:, TRACKS] == 0), lines, "ntrk is 0, so the lepton has no charge")
    far = (lepton | (~header & (kind == JET))) & (np.abs(values[:, ETA]) > MAX_ETA)
    _refuse(far, lines, f"|eta| is above {MAX_ETA:g}")


def read_objects(source: Source) -> ak.Array:
    """Read jets, leptons and MET. Entries count events in file order, whatever their numbers."""
    if source.columns:
        raise InputError(
            f"LHCO text has no names, so columns.{min(source.columns)} cannot be mapped"
        )
    values, fields, lines = _rows(source.path)
    header = values[:, ROW] == 0
    _refuse(~header[:1], lines, "an object comes before the first event's `0` row")
    event, events = np.cumsum(header) - 1, int(header.sum())
    kind = np.where(header, -1, values[:, TYPE])

    def count(rows: Array) -> Array:
        return np.bincount(event[rows], minlength=events)

    def lists(rows: Array, **more: Array) -> ak.Array:
        columns = {"pt": values[rows, PT], "eta": values[rows, ETA], "phi": values[rows, PHI]}
        return build_checked_lists(columns | more, count(rows), 0)

    sizes, is_met, opening = count(~header), kind == MET, lines[header]
    _refuse(sizes > MAX_PARTICLES, opening, f"over {MAX_PARTICLES:,} objects, the limit")
    _refuse(count(is_met) > 1, opening, "this event has two MET rows; is a `0` row missing?")
    _refuse(
        (count(is_met) == 0) & (sizes > 0),
        opening,
        "this event has no MET row (type 6); is the file cut off?",
    )
    met = np.zeros((events, COLUMNS))
    met[event[is_met]] = values[is_met]
    jet, lepton = np.flatnonzero(kind == JET), np.flatnonzero((kind == ELECTRON) | (kind == MUON))
    flavour = np.where(kind[lepton] == ELECTRON, 11, 13)
    return assemble_events(
        lists(jet, mass=values[jet, MASS], btag=values[jet, BTAG]),
        lists(lepton, charge=np.sign(values[lepton, TRACKS]), flavour=flavour),
        met[:, PT],
        met[:, PHI],
        np.where(fields[header] > HEADER_WEIGHT, values[header, HEADER_WEIGHT], 1.0),
    )


def read_batches(source: Source) -> Iterator[Batch]:
    """Give the jets as the file lists them."""
    events = read_objects(source)
    yield Batch(0, len(events), {"weight": ak.to_numpy(events.weight)}, jets=events.jets)
