"""Frozen dataclasses of numbers as JSON values, under names that a schema fixes.

A stored file holds only the schema's names, so classes and fields can be renamed and moved freely.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, is_dataclass
from importlib import import_module
from typing import Any

import numpy as np


@dataclass(frozen=True)
class RecordType:
    """How one class is stored."""

    reference: str  # `module.Class`, which is imported only when a record of it is read
    fields: str  # the stored names, separated by spaces
    attributes: Mapping[str, str] = field(default_factory=dict)  # by stored name, where they differ

    def map_fields(self) -> dict[str, str]:
        """Return the attribute behind each stored name."""
        return {name: self.attributes.get(name, name) for name in self.fields.split()}

    def load_class(self) -> Any:
        module, _, name = self.reference.rpartition(".")
        return getattr(import_module(module), name)


type Schema = Mapping[str, RecordType]  # by the stored `kind`


def serialise_record(value: Any, schema: Schema) -> Any:
    """Turn the schema's dataclasses, arrays and mappings into dictionaries that name their kind."""
    if is_dataclass(value):
        reference = f"{type(value).__module__}.{type(value).__qualname__}"
        kind = {entry.reference: kind for kind, entry in schema.items()}[reference]
        fields = schema[kind].map_fields().items()
        return {"kind": kind} | {k: serialise_record(getattr(value, v), schema) for k, v in fields}
    if isinstance(value, np.ndarray):
        layout = {"dtype": value.dtype.name, "shape": value.shape}
        return {"kind": "array", **layout, "values": value.ravel().tolist()}
    if isinstance(value, dict):
        return {"kind": "mapping", "items": serialise_record(list(value.items()), schema)}
    if isinstance(value, list | tuple):
        return [serialise_record(entry, schema) for entry in value]
    return value.item() if isinstance(value, np.generic) else value


def deserialise_record(value: Any, schema: Schema) -> Any:
    """Build the objects that `serialise_record` stored. Lists become tuples.

    Raises:
        KeyError: For a kind or a field that is not in the schema. No other class can be made.
    """
    if isinstance(value, list):
        return tuple(deserialise_record(entry, schema) for entry in value)
    if not isinstance(value, dict):
        return value
    if (kind := value["kind"]) == "array":
        return np.array(value["values"], value["dtype"]).reshape(value["shape"])
    if kind == "mapping":
        return dict(deserialise_record(value["items"], schema))
    attributes = schema[kind].map_fields()
    fields = {attributes[k]: deserialise_record(v, schema) for k, v in value.items() if k != "kind"}
    return schema[kind].load_class()(**fields)
