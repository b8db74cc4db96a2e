"""The JSON schema of a configuration file: `python -m lhc_anomaly.config.schema` prints it."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from lhc_anomaly.config.loading import read_settings
from lhc_anomaly.config.study import Config
from lhc_anomaly.runtime.root import workflow_root


class PartialSchemaGenerator(GenerateJsonSchema):
    """Describes a file that is merged over the defaults, so that no key is required."""

    def field_is_required(self, field: Any, total: bool) -> bool:
        return False

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: Any) -> dict[str, Any]:
        return super().str_schema(schema) | {"type": ["string", "number"]}

    def function_before_schema(self, schema: Any) -> dict[str, Any]:
        """Accept a single value for a list, as `Several` and `Some` do."""
        result = super().function_before_schema(schema)
        return {"anyOf": [result, result["items"]]} if "items" in result else result


def _inline_definitions(node: Any, definitions: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return [_inline_definitions(entry, definitions) for entry in node]
    if not isinstance(node, dict):
        return node
    inlined = {k: _inline_definitions(v, definitions) for k, v in node.items() if k != "$ref"}
    target = definitions[node["$ref"].rpartition("/")[2]] if "$ref" in node else None
    return _inline_definitions(target, definitions) | inlined if target else inlined


def _add_defaults(schema: dict[str, Any], defaults: Any) -> None:
    if "properties" not in schema:
        schema["default"] = defaults
        return
    for key in defaults:
        _add_defaults(schema["properties"][key], defaults[key])


def build_schema() -> dict[str, Any]:
    """Return the schema of `Config`, without references and with the defaults of config.yaml."""
    schema = Config.model_json_schema(schema_generator=PartialSchemaGenerator)
    definitions = schema.pop("$defs")
    schema = _inline_definitions(schema, definitions)
    _add_defaults(schema, read_settings([workflow_root() / "config/config.yaml"]))
    schema["properties"]["pathvars"] = {"type": "object"}  # Snakemake's own key
    return {"$schema": PartialSchemaGenerator.schema_dialect, **schema}


if __name__ == "__main__":
    print(json.dumps(build_schema(), indent=1))
