import json

import jsonschema
import pytest
import yaml

from helpers import ROOT
from lhc_anomaly.config.schema import build_schema

SCHEMA = json.loads((ROOT / "workflow/schemas/config.schema.json").read_text())


def test_the_stored_schema_is_current():
    assert build_schema() == SCHEMA, "run `make schema`"


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/**/*.yaml")), ids=lambda path: path.name)
def test_every_shipped_configuration_is_valid(path):
    jsonschema.validate(yaml.safe_load(path.read_text()), SCHEMA)


def test_a_single_value_is_valid_for_a_list():
    jsonschema.validate({"study": 2018, "samples": {"data": {"files": "a.root"}}}, SCHEMA)


@pytest.mark.parametrize("config", [{"bdt": {"member": 3}}, {"bdt": {"leaves": 400}}, {"seed": -1}])
def test_invalid_settings_are_refused(config):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(config, SCHEMA)
