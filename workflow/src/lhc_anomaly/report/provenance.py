"""What a study was made from: its settings, the software's versions and the inputs' checksums."""

import json
import platform
import re
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import requires, version
from typing import Any

import pandas as pd

from lhc_anomaly.report.pages import Section


def get_versions() -> dict[str, str]:
    """List the versions of Python, of this package and of what it requires."""
    required = [line for line in requires("lhc-anomaly") or [] if "extra ==" not in line]
    names = ["lhc-anomaly", *(re.split(r"[^\w-]", line)[0] for line in required)]
    return {"python": platform.python_version()} | {name: version(name) for name in names}


def _flatten_settings(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, Mapping) and value:
            yield from _flatten_settings(value, f"{prefix}{key}.")
        else:
            yield prefix + key, json.dumps(value, ensure_ascii=False)


def build_sections(record: Mapping[str, Any]) -> list[Section]:
    """Lay a record with `inputs`, `versions` and `config` out for reading."""

    def table(rows: Iterable[tuple[str, str]], *columns: str) -> pd.DataFrame:
        return pd.DataFrame(rows, columns=list(columns))

    method = table(_flatten_settings(record.get("method", {})), "Setting", "Value")
    return [
        Section("Inputs", "", table(record["inputs"].items(), "File", "md5")),
        Section("Versions", "", table(record["versions"].items(), "Package", "Version")),
        Section("Configuration", "", table(_flatten_settings(record["config"]), "Key", "Value")),
        *([Section("The method's own numbers", "", method)] if len(method) else []),
    ]
