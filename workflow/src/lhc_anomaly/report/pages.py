"""Text, tables and figures for people to read, as one self-contained HTML page and as Markdown."""

import os
import re
from base64 import b64encode
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from lhc_anomaly.runtime.files import PathLike, write_text

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 80rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem }
p { max-width: 60rem; white-space: pre-line }
img { max-width: 100% }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .7rem; text-align: left; border-bottom: 1px solid #ddd }
td { overflow-wrap: break-word }
tbody tr:hover { background: #f4f4f4 }
"""
WORDS = {"gev": "[GeV]", "fb": "[fb]", "mjj": "mJJ", "z": "Z", "p": "p-value"}


class Section(NamedTuple):
    """A heading, a paragraph, and perhaps a table or a PNG file. Text is shown as plain text."""

    heading: str
    text: str
    table: pd.DataFrame | None = None
    figure: PathLike | None = None


def figure_sections(entries: Sequence[Any], paths: Sequence[PathLike]) -> list[Section]:
    """Give figures the titles and captions of their entries."""
    pairs = zip(entries, paths, strict=True)
    return [Section(entry.title, entry.caption, figure=path) for entry, path in pairs]


def shown(value: object) -> str:
    """Write a cell: three significant digits, whole counts, and nothing for a missing value.

    >>> [shown(value) for value in (0.0058123, 37390.0, float("nan"), 306.61)]
    ['0.00581', '37390', '', '307']
    """
    if not isinstance(value, float):
        return "" if value is None else str(value)
    return "" if pd.isna(value) else f"{value:.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def header(name: str) -> str:
    """Put a column's name in words.

    >>> [header(name) for name in ("global_p", "centre_gev", "reason1")]
    ['Global p-value', 'Centre [GeV]', 'Reason 1']
    """
    text = " ".join(
        WORDS.get(word, word) for word in re.sub(r"(?<=[a-z])(\d+)$", r"_\1", name).split("_")
    )
    return text if text.startswith("mJJ") else text[:1].upper() + text[1:]


def html_page(title: str, sections: Sequence[Section]) -> str:
    """Render the sections as HTML."""
    head = f"<meta charset='utf-8'><title>{escape(title)}</title><style>{STYLE}</style>"
    body = ""
    for heading, text, table, figure in sections:
        body += f"<h2>{escape(heading)}</h2><p>{escape(text)}</p>"
        if table is not None:
            body += table.map(shown).to_html(index=False, border=0)
        if figure:
            image = b64encode(Path(figure).read_bytes()).decode()
            body += f"<img alt='{escape(heading)}' src='data:image/png;base64,{image}'>"
    return f"<!doctype html><html lang='en'>{head}<h1>{escape(title)}</h1>{body}</html>\n"


def markdown_page(title: str, sections: Sequence[Section], folder: PathLike = ".") -> str:
    """Render the sections as Markdown that is stored in `folder`."""

    def plain(value: object) -> str:
        return re.sub(r"([\\|*<\[`$])", r"\\\1", " ".join(shown(value).split()))

    lines = [f"# {plain(title)}"]
    for heading, text, table, figure in sections:
        lines += ["", f"## {plain(heading)}", "", plain(text)]
        if table is not None:
            rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
            lines += ["", *("| " + " | ".join(map(plain, row)) + " |" for row in rows)]
        if figure:
            lines += ["", f"![{plain(heading)}]({os.path.relpath(figure, folder)})"]
    return "\n".join(lines) + "\n"


def write_pages(
    title: str, sections: Sequence[Section], *paths: PathLike, in_words: bool = False
) -> None:
    """Write the sections to each path, as Markdown or HTML according to its suffix."""
    if in_words:
        sections = [
            s if s.table is None else s._replace(table=s.table.rename(columns=header))
            for s in sections
        ]
    for path in map(Path, paths):
        if path.suffix == ".md":
            write_text(path, markdown_page(title, sections, path.parent))
        else:
            write_text(path, html_page(title, sections))
