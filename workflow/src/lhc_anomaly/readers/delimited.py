"""CSV or space-separated text with a header, as programs and spreadsheets save it."""

import csv
import re
from collections.abc import Iterator
from itertools import islice, product

import pandas as pd

from lhc_anomaly.errors import InputError
from lhc_anomaly.readers.events import BATCH_ROWS, Batch
from lhc_anomaly.readers.names import map_column_names
from lhc_anomaly.readers.source import Source
from lhc_anomaly.runtime.files import open_text

SEPARATORS = ",;\t|"
SAMPLE_LINES, MAX_LINE_LENGTH = 200, 1 << 20
NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")


def _split_cells(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _detect_layout(lines: list[str]) -> tuple[int, str, str]:
    """Find the header's line, the separator and the decimal mark.

    The header is the fullest line above the first row of numbers, so titles and comments may
    stand before it.
    """
    if any("\0" in line or len(line) == MAX_LINE_LENGTH for line in lines):
        raise InputError("holds NUL bytes or a line of over 1 MiB; save it as CSV in UTF-8")

    def filled(line: str, separator: str) -> int:
        return sum(map(bool, _split_cells(line, separator)))

    def numbers(line: str, separator: str) -> list[str]:
        return [cell for cell in _split_cells(line, separator) if NUMBER.fullmatch(cell)]

    def is_row(line: str) -> bool:
        mostly = (2 * len(numbers(line, s)) >= max(filled(line, s), 1) for s in SEPARATORS)
        return not line.startswith("#") and (any(mostly) or is_spaced_row(line))

    def is_spaced_row(line: str) -> bool:
        return len(numbers(line, " ")) == filled(line, " ") > 1 and not re.search("[,;|]", line)

    first = next((at for at, line in enumerate(lines) if is_row(line)), len(lines))
    if first == 0:
        raise InputError(
            "line 1 holds numbers; the first row must name the columns, such as `mass events`"
        )
    separators = [s for s in SEPARATORS if first == len(lines) or s in lines[first]] or [","]
    if first < len(lines) and is_spaced_row(lines[first]) and " " in lines[first].strip():
        separators = separators if "\t" in separators else [" "]
        if separators == [" "]:  # a title has spaces too, so the header is the last line of text
            return max(k for k in range(first) if not k or lines[k].strip("# \r\n")), " ", "."
    header, separator = max(
        product(range(first), separators), key=lambda at: filled(lines[at[0]], at[1])
    )
    values = [cell for line in lines[first:] for cell in numbers(line, separator)]
    commas = [cell for cell in values if "," in cell]
    if commas and all(THOUSANDS.fullmatch(cell) for cell in commas):
        raise InputError(
            f"{commas[0]!r} may have a decimal comma or thousands; save it with points"
        )
    return header, separator, "," if commas and not any("." in cell for cell in values) else "."


def read_batches(source: Source) -> Iterator[Batch]:
    """Stream the table. Entries count its rows from 0, less the header and the empty ones."""
    with open_text(source.path) as file:
        lines = list(islice(iter(lambda: file.readline(MAX_LINE_LENGTH), ""), SAMPLE_LINES))
        if not "".join(lines).strip():
            return
        header, separator, decimal = _detect_layout(lines)
        theirs = _split_cells(lines[header].lstrip("#"), separator)
        names = map_column_names(filter(None, theirs), source.columns)
        file.seek(0)
        for _ in range(header + 1):
            file.readline()
        frames = pd.read_csv(
            file,
            sep=r"\s+" if separator == " " else separator,
            decimal=decimal,
            header=None,
            names=range(len(theirs) + 1),  # one more, for a separator that ends each row
            comment="#" if any(line.startswith("#") for line in lines[: header + 1]) else None,
            skipinitialspace=True,
            chunksize=BATCH_ROWS,
            low_memory=False,
        )
        start = 0
        for frame in frames:
            frame = frame.dropna(how="all")
            if not pd.api.types.is_integer_dtype(frame.index) or frame[len(theirs)].notna().any():
                entry = start + frame[len(theirs)].notna().argmax()
                raise InputError(f"entry {entry} has more values than the header has names")
            values = {ours: frame[theirs.index(name)].to_numpy() for ours, name in names.items()}
            yield Batch(start, len(frame), values)
            start += len(frame)
