"""Users' file names with `{signal}`, `{sb}` and `{ensemble}` in them."""

import glob
import re
from itertools import takewhile
from pathlib import Path

from lhc_anomaly.errors import InputError

PLACEHOLDER = re.compile(r"{(.*?)}")


def validate_pattern(pattern: str) -> str:
    """Refuse a placeholder that is none of ours."""
    if unknown := set(PLACEHOLDER.findall(pattern)) - {"signal", "sb", "ensemble"}:
        raise ValueError(f"{{{min(unknown)}}} is none of {{signal}}, {{sb}} and {{ensemble}}")
    return pattern


def fill_pattern(pattern: str, signal: str, sb: str, ensemble: int = 0) -> str:
    """Name one file.

    >>> fill_pattern("scores/{signal}_{sb}_{ensemble}.csv", "rnd1", "0.5", 2)
    'scores/rnd1_0.5_2.csv'
    """
    values = {"signal": signal, "sb": sb, "ensemble": str(ensemble)}
    return str(Path(PLACEHOLDER.sub(lambda match: values[match[1]], pattern)).expanduser())


def list_level_files(pattern: str, signal: str, sb: str, ensembles: int) -> list[str]:
    """List one level's files, for the ensembles from 0 on that have one, or its only file.

    A level may have none, as long as another level has.
    """
    paths = list(dict.fromkeys(fill_pattern(pattern, signal, sb, k) for k in range(ensembles)))
    found = list(takewhile(lambda path: Path(path).is_file(), paths))
    anywhere = PLACEHOLDER.sub("*", glob.escape(str(Path(pattern).expanduser())))
    has_gap = any(Path(path).is_file() for path in paths[len(found) :])
    if has_gap or not glob.glob(anywhere):  # noqa: PTH207
        raise InputError(f"{paths[len(found)]}: no such file (looked from {Path.cwd()})")
    return found
