"""The schema for editors must take and refuse what the loader does."""

import json
from importlib.resources import files

import pytest
import yaml
from jsonschema import Draft7Validator

from sselint.engine import config_file
from sselint.model import InputError, Source

TEXT = files("sselint").joinpath("sselint.schema.json").read_text()
SCHEMA = json.loads(TEXT)
STREAM, SUPPRESSION = (SCHEMA["definitions"][name]["properties"] for name in ("describedStream", "suppression"))
# Only the loader knows which rules there are, so no value here is a mere word.
VALUES = [
    *(None, True, 0, 90, 1.26, "", "0s", "90s", "1h30m", "500ms", "5 minutes", "1.5h", "1.29.7", "a b", "nginx-gzip"),
    *("/mcp", "POST /mcp", "https://a.example:8443/x?y", "mcp/x", [], ["/mcp"], ["nginx"], [["/a"]], [None], {}),
    *({"A": "b"}, {"A": ["b"]}, {"url": "/a"}, [{"url": "/a", "nope": 1}], [{"rule": "nginx"}], [{"reason": "none"}]),
]
WORDS = {"fail_on": ["note", "Error", "fatal"], "method": ["POST", "post", "FETCH"]}
PLACES = {
    "top": (SCHEMA["properties"], lambda fields: fields),
    "stream": (STREAM, lambda fields: {"streams": [{"url": "/a", **fields}]}),
    "suppression": (SUPPRESSION, lambda fields: {"suppress": [{"rule": "nginx", **fields}]}),
}


def loads(document):
    try:
        config_file.read_config(Source(".sselint.yaml", yaml.safe_dump(document)), ".", {})
    except InputError:
        return False
    return True


def test_it_is_a_schema_with_the_loaders_keys(workspace):
    Draft7Validator.check_schema(SCHEMA)
    assert SCHEMA["properties"].keys() == config_file._TOP_LEVEL.keys()
    assert STREAM.keys() == config_file._STREAM.keys()
    assert SUPPRESSION.keys() == config_file._SUPPRESSION.keys()
    assert workspace.run("schema").stdout == TEXT


@pytest.mark.parametrize("place", PLACES)
def test_it_agrees_with_the_loader_on_every_key(place):
    keys, wrap = PLACES[place]
    fields = [{key: value} for key in (*keys, "unknown") for value in (*VALUES, *WORDS.get(key, ()))]
    validator = Draft7Validator(SCHEMA)
    assert [one for one in fields if validator.is_valid(wrap(one)) != loads(wrap(one))] == []
