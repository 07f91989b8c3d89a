"""YAML and JSON, read into nodes that know their place."""

from contextlib import suppress

from sselint.model import InputError, Source
from sselint.model.regexes import lazy_regex
from sselint.sources.nodes import Node

__all__ = ["Node", "read_documents"]

_JSON_START = lazy_regex(r"\s*[{\[]")


def read_documents(source: Source) -> list[Node]:
    """Each document in a file. Raises InputError."""
    if not _JSON_START.match(source.text):
        return _read_yaml(source)
    from sselint.sources.json_nodes import read_json

    try:
        return list(read_json(source))
    except InputError:
        # YAML may start with a brace as well.
        if source.name.lower().endswith((".yaml", ".yml")):
            return _read_yaml(source)
        if source.name.lower().endswith(".template"):
            with suppress(InputError):
                return _read_yaml(source)
        raise


def _read_yaml(source: Source) -> list[Node]:
    from sselint.sources.yaml_nodes import read_yaml

    return read_yaml(source)
