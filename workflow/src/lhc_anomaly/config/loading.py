"""Settings from YAML files and `--config`, with the user's text kept as it was typed."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from lhc_anomaly.errors import InputError

TAG = "tag:yaml.org,2002:"


class Loader(yaml.SafeLoader):
    """Leaves `010`, `1.10`, `2024_01`, `no` and dates as text, for each key's type to read."""

    def as_typed(self, node: yaml.ScalarNode) -> Any:
        with suppress(ValueError):
            value = yaml.SafeLoader.yaml_constructors[node.tag](self, node)
            if isinstance(value, int | float) and str(value).lower() == node.value.lower():
                return value
        return node.value

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for at, (key, _) in enumerate(node.value):
            if key.value in keys[:at]:
                place = f"{key.start_mark.name}, line {key.start_mark.line + 1}"
                raise InputError(f"{place}: {key.value} is set twice; join the two")
            if key.tag != f"{TAG}merge":
                key.tag = f"{TAG}str"
        return super().construct_mapping(node, deep)


for kind in ("int", "float", "bool", "timestamp"):
    Loader.add_constructor(TAG + kind, Loader.as_typed)


def merge_settings(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Merge mappings and replace all else. A heading with nothing under it changes nothing."""
    result = dict(base)
    for key, value in changes.items():
        if isinstance(base.get(key), dict) and isinstance(value, dict | None):
            value = merge_settings(base[key], value or {})
        result[key] = value
    return result


def read_yaml(path: Any) -> dict[str, Any]:
    """Read one file of settings, or name the line of its syntax error."""
    with Path(path).open("rb") as file:
        try:
            settings = yaml.load(file, Loader) or {}
        except yaml.MarkedYAMLError as error:
            marks = [(error.context, error.context_mark), (error.problem, error.problem_mark)]
            causes = [f"line {mark.line + 1}: {text}" for text, mark in marks if text and mark]
            raise InputError(f"{path}, {'; '.join(causes)}") from None
        except yaml.reader.ReaderError as error:
            raise InputError(
                f"{path}, byte {error.position}: {error.reason}; save it as UTF-8"
            ) from None
    if not isinstance(settings, dict):
        raise InputError(f"{path}: expected `key: value` lines, found {str(settings)[:40]!r}")
    return settings


def read_settings(files: Iterable[Any], arguments: Iterable[str] = ()) -> dict[str, Any]:
    """Merge the files in order, and then the `key=value` arguments."""
    settings: dict[str, Any] = {}
    for path in files:
        settings = merge_settings(settings, read_yaml(path))
    for argument in arguments:
        key, _, text = argument.partition("=")
        value: Any = text
        if not isinstance(settings.get(key), str):
            with suppress(yaml.YAMLError):
                value = yaml.load(text, Loader)
        elif text[:1] == text[-1:] and text[:1] in ("'", '"'):
            value = text[1:-1]
        settings = merge_settings(settings, {key: value})
    return settings
