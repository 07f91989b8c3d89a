"""The tree of JavaScript and TypeScript, which is read as it is."""

import re

from sselint.app.languages.kinds import Kinds
from sselint.model.regexes import lazy_regex

KINDS = Kinds(
    functions="function_declaration function_expression arrow_function generator_function_declaration"
    " generator_function method_definition",
    classes="class_declaration class interface_declaration",
    strings="string template_string",
    names="identifier property_identifier type_identifier shorthand_property_identifier"
    " shorthand_property_identifier_pattern private_property_identifier",
    wrappers="parenthesized_expression await_expression as_expression satisfies_expression non_null_expression",
    lists="array",
    conditionals="ternary_expression",
    members={"member_expression": ("object", "property")},
    pairs={"pair": ("key", "value")},
    assignments={
        "assignment_expression": ("left", "right"),
        "variable_declarator": ("name", "value"),
        "public_field_definition": ("name", "value"),
    },
    callees={"call_expression": "function", "new_expression": "constructor"},
)
_SCRIPT_ELEMENT = lazy_regex(rb"<script\b[^<>]*>(.*?)(?:</script|\Z)", re.DOTALL | re.IGNORECASE)


def scripts_only(page: bytes) -> bytes:
    """Of the same length, so that offsets stay those of the file."""
    kept = bytearray(b" " * len(page))
    for element in _SCRIPT_ELEMENT.finditer(page):
        kept[element.start(1) - 1 : element.end(1)] = b"\n" + element[1]
    return bytes(kept)
