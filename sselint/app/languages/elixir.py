"""Elixir's tree in the shared kinds. Its grammar has only calls and operators, so these are told apart by name."""

from sselint.app.languages.shapes import (
    Grammar,
    Part,
    Raw,
    Rule,
    Shape,
    becomes,
    call,
    field,
    function,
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

_OPERATORS = {"=": "assignment", "|>": "pipeline", "when": "guard"}


def _call(raw: Raw) -> Part:
    target, block = field(raw, "target"), part(raw, "do_block")
    args = parts(part(raw, "arguments"))
    name = text(target) if target and target.type == "identifier" else ""
    if name == "defmodule" and args and args[0].type == "alias":
        last = args[0].start_byte + (args[0].text or b"").rfind(b".") + 1
        scope = Shape("identifier", (args[0].start_byte, last - 1)) if last > args[0].start_byte else None
        return Shape("class_declaration", raw, block, name=Shape("identifier", (last, args[0].end_byte)), scope=scope)
    if name in ("def", "defp") and args:
        return _function(raw, args, block)
    if name in ("if", "unless") and args:
        return Shape("if_statement", raw, *args[1:], condition=args[0], consequence=block and Shape("do", block, block))
    if target and target.type == "dot" and not (block or part(raw, "arguments")):
        return target
    return call(raw, target, [*args, block and Shape("do", block, block)])


def _function(raw: Raw, args: list[Raw], block: Raw | None) -> Shape:
    head = field(args[0], "left") if args[0].type == "binary_operator" else args[0]
    parameters = [parameter(one, one) for one in parts(part(head, "arguments"))]
    short = field(part(args[-1]), "value") if args[1:] else None
    body = returning(block, parts(block)) if block else short and returning(short, [short])
    return function(raw, field(head, "target") or head, parameters, body)


def _attribute(raw: Raw) -> Part:
    """`@name value` defines a constant, and `@name` is its use."""
    operand = field(raw, "operand")
    if text(field(raw, "operator")) != "@" or operand is None:
        return kept(raw, raw.type)
    value = part(part(operand, "arguments"))
    return Shape("assignment", raw, left=field(operand, "target"), right=value) if value else operand


def _pair(raw: Raw) -> Part:
    key = field(raw, "key")
    name = key and Shape("key", (key.start_byte, key.start_byte + (key.text or b"").rfind(b":")))
    return keyword(raw, name, field(raw, "value"))


_RULES: dict[str, Rule] = {
    "call": _call,
    "dot": lambda raw: member(field(raw, "left"), field(raw, "right") or Shape("", raw)),
    "unary_operator": _attribute,
    "binary_operator": lambda raw: kept(raw, _OPERATORS.get(text(field(raw, "operator")), "binary_expression")),
    "pair": _pair,
    **dict.fromkeys(("keywords", "do_block"), spliced),
    "alias": leaf("identifier"),
    "atom": leaf("symbol", 1),
    "sigil": becomes("string"),
    "anonymous_function": lambda raw: function(raw, None, [], Shape("block", raw, *parts(raw))),
    "block": becomes("parenthesized_expression"),
}
GRAMMAR = Grammar(_RULES)
