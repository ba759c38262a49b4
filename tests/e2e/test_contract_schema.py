"""The parser, the JSON Schema and the reference page know the same keys."""

import json
import re

import jsonschema
import pytest
import yaml

from harness.program import ROOT

SCHEMA = json.loads((ROOT / "docs" / "contract.schema.json").read_text())
REFERENCE = (ROOT / "docs" / "contract.md").read_text()
SIDES = {"source": "sqlite:a.db", "dest": "sqlite:b.db"}
SECTIONS = ("source", "dest", "chunk", "partition", "schedule", "hooks")


def properties(schema):
    """Of the one alternative of `schema` that is a map or a list of maps."""
    if "$ref" in schema:
        return properties(SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]])
    alternatives = [schema["items"]] if "items" in schema else schema.get("anyOf", [])
    return schema.get("properties") or next(filter(None, map(properties, alternatives)), {})


def check(dbsync, contract):
    path = dbsync.folder / "contract.json"
    path.write_text(json.dumps(contract))
    return dbsync("check", "--offline", path)


@pytest.mark.parametrize("section", [None, "tables", *SECTIONS])
def test_the_schema_has_the_keys_that_the_parser_lists(dbsync, section):
    unknown = {"zzz": 1}
    keys = {section: [unknown] if section == "tables" else unknown} if section else unknown
    listed = re.search(r"The keys here are (.*)\.", check(dbsync, {**SIDES, **keys}).expect(2).stderr)[1]
    assert set(listed.split(", ")) == set(properties(SCHEMA["properties"][section] if section else SCHEMA))


def test_the_reference_has_a_row_for_each_key_of_the_schema():
    rows = re.findall(r"^\| (`.*?) \|", "".join(re.findall(r"^\| Key \|.*?\n\n", REFERENCE, re.M | re.S)), re.M)
    documented = set(re.findall("`(.*?)`", "".join(rows)))
    nested = {f"{section}.{key}" for section in SECTIONS for key in properties(SCHEMA["properties"][section])}
    assert documented | {"$schema", *SECTIONS} == nested | set(SCHEMA["properties"])


@pytest.mark.parametrize("keys, valid", [
    ({"tables": ["a", {"table": "b", "where": None, "mask": {"x": None, "y": {"value": 1}}}]}, True),
    ({"maxDeletes": "2.5%", "idColumns": "id", "cursor": "at", "cursorOverlap": "1h30m"}, True),
    ({"partition": ["day"], "chunk": {"threads": "${UNSET:-2}"}, "schedule": {"every": "1mo"}}, True),
    ({"mode": "merge"}, False),
    ({"mask": {"x": "scramble"}}, False),
    ({"maxDeletes": -1}, False),
    ({"chunk": {"threads": 257}}, False),
    ({"tables": []}, False),
    ({"timeout": "soon"}, False),
    ({"schedule": {"cron": "@daily", "every": "1h"}}, False),
    ({"dest": {"table": "t"}}, False),
])
def test_the_schema_and_the_parser_agree_on_values(dbsync, keys, valid):
    contract = {**SIDES, **keys}
    assert jsonschema.Draft202012Validator(SCHEMA).is_valid(contract) == valid
    check(dbsync, contract).expect(0 if valid else 2)


def test_the_examples_fit_the_schema():
    for path in set((ROOT / "contracts").iterdir()) - {ROOT / "contracts" / "viant.yaml"}:
        jsonschema.validate(yaml.safe_load(path.read_text()), SCHEMA)


def test_the_references_example_is_a_contract(dbsync):
    path = dbsync.folder / "contract.yaml"
    path.write_text(re.search("```yaml\n(.*?)```", REFERENCE, re.S)[1])
    dbsync("check", "--offline", path, DB_PASSWORD="p@ss/word").expect(0)
