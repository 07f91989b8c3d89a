"""Rust's tree in the shared kinds. An attribute becomes a decorator of the item below it."""

import re
from collections.abc import Iterator

from sselint.app.languages.shapes import (
    Grammar,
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
    text,
)
from sselint.model.regexes import lazy_regex

# A macro's input is only tokens to the grammar. These take plain code, so they are masked as a call, a list or a block.
_AS_CALL = lazy_regex(rb"!\((?<=\b(?:format|concat|routes)!\()")
_AS_BRACKETS = lazy_regex(
    rb"\b(?:\w+::){0,3}+(?:(?:vec|routes|openapi_get_routes)!(?=\s*\[)|(?:try_stream|stream|EventStream|select)!(?=\s*\{))"
)
_SELECT_ARM = lazy_regex(rb"(?m)^([ \t]*[\w(), ]{1,60} = [^\n=]{1,200}?)(?:, if [^\n]{1,100}?)?=>")
# Those two are slow, so each is tried only on the lines that have what it ends in.
_BRACKETS_END = lazy_regex(rb"!\s*[\[{]")
_ARM_END = lazy_regex(rb"=>")
_PLACEHOLDER = lazy_regex(rb"\{\{|\{(\w*)[^{}]*\}")


def _mask(data: bytes) -> bytes:
    masked = bytearray(_AS_CALL.sub(b" (", data))
    for found in _on_lines(_AS_BRACKETS, _BRACKETS_END, data):
        masked[found.start() : found.end()] = b" " * len(found[0])
    for found in _on_lines(_SELECT_ARM, _ARM_END, bytes(masked)) if b"select" in data else ():
        masked[found.start() : found.end()] = (found[1] + b";").ljust(len(found[0]))
    return bytes(masked)


def _on_lines(pattern: re.Pattern[bytes], ending: re.Pattern[bytes], data: bytes) -> Iterator[re.Match[bytes]]:
    done = 0
    for end in ending.finditer(data):
        yield from pattern.finditer(data, max(done, data.rfind(b"\n", done, end.start()) + 1), end.end())
        done = end.end()


def _attributes(item: Raw) -> list[Raw]:
    found: list[Raw] = []
    above = item.prev_named_sibling
    while above and (above.type == "attribute_item" or above.type.endswith("comment")):
        found[:0] = parts(above, "attribute")
        above = above.prev_named_sibling
    return found


def _decorator(attribute: Raw) -> Shape:
    args: list[Part] = []
    for token in parts(field(attribute, "arguments")):
        before, after = token.prev_sibling, token.next_sibling
        if before and before.type == "=":
            args.append(keyword(token, before.prev_sibling, token))
        elif not (after and after.type == "="):
            args.append(token)
    return decorator(call(attribute, part(attribute), args))


def _function(raw: Raw) -> Shape:
    attributes = _attributes(raw) if raw.type == "function_item" else []
    listed = (one for one in parts(field(raw, "parameters")) if one.type != "self_parameter")
    parameters = [parameter(one, field(one, "pattern") or one) for one in listed]
    body = field(raw, "body")
    block = returning(body, parts(body)) if body and body.type == "block" else body
    at = (attributes[0] if attributes else raw).start_byte, raw.end_byte
    marks = map(_decorator, attributes)
    return function(at, field(raw, "name"), parameters, block, *marks, type=field(raw, "return_type"))


def _module(raw: Raw) -> Shape:
    """Tests stand in the same file as the code, and are left out like a comment."""
    is_test = any(re.match(r"cfg\((?:all\()?test\b", text(one)) for one in _attributes(raw))
    return Shape("comment", raw) if is_test else Shape("mod_item", raw, field(raw, "body"), module=field(raw, "name"))


def _implementation(raw: Raw) -> Shape:
    name = field(raw, "type")
    return Shape("class_declaration", raw, *parts(field(raw, "body")), name=field(name, "type") or name)


def _call(raw: Raw) -> Shape:
    callee, args = field(raw, "function"), parts(field(raw, "arguments"))
    if callee and callee.type == "identifier" and text(callee) == "format" and args:
        return _format(args[0], args[1:])
    return call(raw, callee, args)


def _format(template: Raw, args: list[Raw]) -> Shape:
    inside, given = [], iter(args)
    for found in _PLACEHOLDER.finditer(template.text or b""):
        start, end = (template.start_byte + offset for offset in found.span())
        if found[1] is not None:
            named = Shape("identifier", (start + 1, start + 1 + len(found[1])))
            inside.append(interpolation((start, end), named if found[1] else next(given, named)))
    return Shape("string", template, *inside)


def _assignment(raw: Raw) -> Shape:
    """`app = app.route(...)` goes on building the same router, so it defines nothing."""
    left, right = field(raw, "left"), field(raw, "right")
    is_rebuilt = re.match(rf"{re.escape(text(left))}\s*\.", text(right))
    return kept(raw, "rebuilding" if is_rebuilt else "assignment")


_RULES: dict[str, Rule] = {
    "call_expression": _call,
    "field_expression": becomes("member_expression", object="value", property="field"),
    "scoped_identifier": lambda raw: member(field(raw, "path"), parts(raw)[-1]),
    **dict.fromkeys(("generic_function", "generic_type_with_turbofish"), part),
    **dict.fromkeys(("function_item", "closure_expression"), _function),
    "attribute_item": lambda raw: None,
    "mod_item": _module,
    "impl_item": _implementation,
    "let_declaration": becomes("assignment", left="pattern", right="value"),
    **dict.fromkeys(("const_item", "static_item"), becomes("assignment", left="name", right="value")),
    "assignment_expression": _assignment,
    "use_declaration": leaf("import_statement"),
    "reference_expression": lambda raw: Shape("parenthesized_expression", raw, field(raw, "value")),
    "try_expression": becomes("parenthesized_expression"),
    "array_expression": becomes("list"),
    "return_expression": becomes("return_statement"),
    "if_expression": becomes("if_statement"),
    **dict.fromkeys(("loop_expression", "while_expression"), becomes("while_statement")),
    "for_expression": becomes("for_in_statement"),
}
GRAMMAR = Grammar(_RULES, _mask)
