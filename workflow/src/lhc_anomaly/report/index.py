"""One page that leads to all that a study's runs have made."""

from collections.abc import Mapping, Set
from html import escape
from pathlib import Path
from urllib.parse import quote

from lhc_anomaly.report.pages import STYLE
from lhc_anomaly.runtime.files import write_text
from lhc_anomaly.tables import read_row_count

GALLERY = "figure { display: inline-block; width: 24rem; margin: .5rem; vertical-align: top }"
GALLERY += " .answer { white-space: pre-line }"
ANALYSES = {"search": "Search", "limits": "Limits", "outliers": "Outliers"}
ANALYSES |= {"dijet": "Dijet paper", "aqgc": "aQGC paper"}


def _format_link(path: Path, results: Path, text: str = "") -> str:
    relative = path.relative_to(results).as_posix()
    return f"<a href='{quote(relative)}'>{text or escape(relative)}</a>"


def _is_drawn(figure: Path) -> bool:
    """An empty table gives an empty figure."""
    table = figure.with_suffix(".parquet")
    return not table.exists() or read_row_count(table) > 0


def _format_figure(path: Path, results: Path, title: str, made: list[Path]) -> str:
    picture = f"<img alt='{escape(title)}' src='figures/{quote(path.name)}'>"
    others = [own for own in map(path.with_suffix, (".pdf", ".parquet")) if own in made]
    links = ", ".join(_format_link(own, results, own.suffix[1:]) for own in others)
    caption = f"<figcaption>{escape(title)} ({links})</figcaption>"
    return f"<figure>{_format_link(path, results, picture)}{caption}</figure>"


def _format_list(heading: str, paths: list[Path], results: Path) -> str:
    items = "".join(f"<li>{_format_link(path, results)}{'/' * path.is_dir()}" for path in paths)
    return f"<h2>{heading}</h2><ul>{items}</ul>" if paths else ""


def write_index(results: Path, titles: Mapping[str, str], allowed: Set[Path] | None = None) -> Path:
    """Write `index.html`, with the answers first.

    Args:
        results: The study's directory.
        titles: Of the figures, by name.
        allowed: In a blinded run, the only files that may be shown or linked.
    """
    index = results / "index.html"
    made = sorted([*results.glob("[!.]*"), *results.glob("[!.]*/[!.]*")])
    made = [path for path in made if allowed is None or path in allowed]
    answers = [path for path in reversed(made) if path.name.endswith("answer.txt")]
    body = "".join(f"<p class='answer'>{escape(path.read_text('utf-8'))}</p>" for path in answers)
    body += _format_list(
        "Pages", [own for own in made if own.suffix == ".html" and own != index], results
    )
    for analysis, heading in ANALYSES.items():
        own = [
            results / f"figures/{name}.png" for name in titles if name.startswith(f"{analysis}_")
        ]
        own = [path for path in own if path in made and _is_drawn(path)]
        figures = [_format_figure(path, results, titles[path.stem], made) for path in own]
        body += f"<h2>{heading}</h2>{''.join(figures)}" if figures else ""
    files = [own for own in made if own.parent.name in ANALYSES or own.parent == results]
    files = [own for own in files if own.suffix != ".html" and own.name not in ANALYSES]
    body += _format_list("Tables and other files", files, results)
    title = f"Study {escape(results.name)}"
    head = f"<meta charset='utf-8'><title>{title}</title><style>{STYLE}{GALLERY}</style>"
    write_text(index, f"<!doctype html><html lang='en'>{head}<h1>{title}</h1>{body}</html>\n")
    return index
