"""Kotlin's tree in the shared kinds. A trailing lambda becomes its call's last argument."""

import re
from itertools import pairwise

from sselint.app.languages.shapes import (
    Grammar,
    Masked,
    Part,
    Raw,
    Rule,
    Shape,
    becomes,
    call,
    decorator,
    field,
    function,
    interpolation,
    kept,
    keyword,
    leaf,
    member,
    parameter,
    part,
    parts,
    returning,
    spliced,
    text,
)
from sselint.model.regexes import lazy_regex

_TEXT = rb'"""(?s:.){0,5000}?"""|"(?:[^"\\\n]|\\.)*+"|[^()"]'
_ANNOTATION = rb"@[\w.]{3,}+(?:\((?:%s|\((?:%s|\((?:%s|\((?:%s)*+\))*+\))*+\))*+\))?+" % ((_TEXT,) * 4)
_ANNOTATIONS = lazy_regex(
    rb"(?m)^[ \t]*((?:%s(?:\s|//[^\n]*)*+)++)((?:[a-z]+ ){0,4}?(?:class|fun|object|interface)\b)?" % _ANNOTATION
)
# Kotlin 2.2's `$$"..."`, which is newer than the grammar.
_MANY_DOLLARS = lazy_regex(rb'(?<=[ (])\$\$+(?:"""(?s:.){0,5000}?"""|"(?:[^"\\\n]|\\.)*+")')
_TEMPLATE = lazy_regex(rb"(?<!\\)\$[A-Za-z_]\w*")


def _mask(data: bytes) -> bytes:
    """The grammar often takes an annotated class for an expression. A modifier holds each annotation's place."""

    def marked(run: re.Match[bytes]) -> bytes:
        if run[2] is None:
            return run[0]
        return re.sub(
            rb"//[^\n]*|(%s)" % _ANNOTATION, lambda one: (b"open" if one[1] else b"").ljust(len(one[0])), run[0]
        )

    return _ANNOTATIONS.sub(marked, _MANY_DOLLARS.sub(lambda found: found[0].replace(b"$", b" "), data))


def _decorators(raw: Raw) -> list[Part]:
    modifiers = part(raw, "modifiers")
    if modifiers is None:
        return []
    starts = [one.start_byte for one in (*modifiers.children, modifiers.next_sibling) if one]
    return [Masked(at, b"@", _annotation) for at in pairwise(starts)]


def _annotation(raw: Raw) -> Shape:
    return decorator(_call(raw) if raw.type == "call_expression" else call(raw, raw, []))


def _call(raw: Raw) -> Shape:
    callee, args = parts(raw)[0], [*parts(part(raw, "value_arguments")), part(raw, "annotated_lambda")]
    if callee.type == "call_expression" and not part(raw, "value_arguments"):
        callee, args = parts(callee)[0], [*parts(part(callee, "value_arguments")), *args]
    return call(raw, callee, args)


def _argument(raw: Raw) -> Part:
    given = parts(raw)
    return keyword(raw, given[0] if given[1:] else None, given[-1] if given else None)


def _function(raw: Raw) -> Shape:
    listed, name, body = part(raw, "function_value_parameters"), field(raw, "name"), part(part(raw, "function_body"))
    parameters = [parameter(one, part(one)) for one in parts(listed, "parameter")]
    types = {
        bool(listed and one.start_byte > listed.start_byte): one for one in parts(raw, "user_type", "nullable_type")
    }
    block = body if body is None or body.type == "block" else returning(body, [body])
    return function(raw, name, parameters, block, *_decorators(raw), receiver=types.get(False), type=types.get(True))


def _lambda(raw: Raw) -> Shape:
    parameters = [parameter(one, part(one)) for one in parts(part(raw, "lambda_parameters"))]
    statements = [one for one in parts(raw) if one.type != "lambda_parameters"]
    start = parameters[-1].end_byte if parameters else raw.start_byte
    return function(raw, None, parameters, Shape("block", (start, raw.end_byte), *statements))


def _class(raw: Raw) -> Shape:
    members = parts(part(raw, "class_body", "enum_class_body"))
    bases = part(raw, "delegation_specifiers")
    return Shape("class_declaration", raw, *_decorators(raw), *members, name=field(raw, "name"), bases=bases)


def _property(raw: Raw) -> Shape:
    variable, last = part(raw, "variable_declaration"), parts(raw)[-1]
    if variable is None or last == variable:
        return kept(raw, raw.type)
    return Shape("assignment", raw, left=part(variable), right=last)


def _string(raw: Raw) -> Shape:
    """The grammar knows `${name}`, and not `$name`."""
    inside = [interpolation(one, part(one)) for one in parts(raw, "interpolation")]
    for found in _TEMPLATE.finditer(raw.text or b""):
        start, end = (raw.start_byte + offset for offset in found.span())
        if not any(one.start_byte <= start < one.end_byte for one in inside[-50:]):
            inside.append(interpolation((start, end), Shape("identifier", (start + 1, end))))
    return Shape("string", raw, *inside)


def _binary(raw: Raw) -> Shape:
    """The grammar reads `get<Resource> { }` as two comparisons."""
    left, right = field(raw, "left"), field(raw, "right")
    if right and right.type == "lambda_literal" and text(field(left, "operator")) == "<":
        return call(raw, field(left, "left"), [field(left, "right"), right])
    return kept(raw, raw.type)


_RULES: dict[str, Rule] = {
    "call_expression": _call,
    "value_argument": _argument,
    "navigation_expression": lambda raw: member(part(raw), parts(raw)[-1]),
    **dict.fromkeys(("function_declaration", "anonymous_function"), _function),
    "lambda_literal": _lambda,
    **dict.fromkeys(("class_declaration", "object_declaration"), _class),
    "companion_object": lambda raw: [*parts(part(raw, "class_body"))],
    "property_declaration": _property,
    **dict.fromkeys(("string_literal", "multiline_string_literal"), _string),
    "binary_expression": _binary,
    **dict.fromkeys(("annotated_lambda", "callable_reference"), spliced),
    "import": leaf("import_statement"),
    "collection_literal": becomes("list"),
    "return_expression": becomes("return_statement"),
    "if_expression": becomes("if_statement", consequence=1),
    "while_statement": becomes("while_statement", body=-1),
    "do_while_statement": becomes("while_statement", body=0),
    "for_statement": becomes("for_in_statement", body=-1),
}
GRAMMAR = Grammar(_RULES, _mask)
