"""What a grammar calls the few things that sselint looks at."""

from collections.abc import Mapping
from typing import Any, NamedTuple

# By kind of node, the fields that hold its two sides.
Sides = Mapping[str, tuple[str, str]]
_NONE: Mapping[str, Any] = {}


class Kinds(NamedTuple):
    """The first seven are kinds of node, with spaces between them."""

    functions: str = ""
    classes: str = ""
    strings: str = ""
    names: str = ""
    # Nodes that have the value of their first child.
    wrappers: str = ""
    lists: str = ""
    conditionals: str = ""
    members: Sides = _NONE
    pairs: Sides = _NONE
    assignments: Sides = _NONE
    # By kind of call, the field that holds what is called.
    callees: Mapping[str, str] = _NONE
