"""Ruby's tree in the shared kinds. A block becomes its call's last argument."""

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
    leaf,
    member,
    parameter,
    parts,
    returning,
    spliced,
    text,
)


def _call(raw: Raw) -> Part:
    receiver, name = field(raw, "receiver"), field(raw, "method")
    arguments, block = field(raw, "arguments"), field(raw, "block")
    if text(name) == "freeze":
        return receiver
    if block and receiver is None and text(name) == "loop":
        return Shape("while_statement", raw, body=Shape("do", block, field(block, "body")))
    callee = member(receiver, name) if name else receiver
    return call(raw, callee, [*parts(arguments), block]) if arguments or block else callee


def _function(raw: Raw) -> Shape:
    listed = parts(field(raw, "parameters"))
    parameters = [parameter(one, field(one, "name") or one, field(one, "value")) for one in listed]
    body = field(raw, "body")
    body = field(body, "body") if raw.type == "lambda" else body
    statements = parts(body) if body and body.type in ("body_statement", "block_body") else [body] if body else []
    block = returning(body or (raw.end_byte, raw.end_byte), statements)
    return function(raw, field(raw, "name"), parameters, block)


def _class(raw: Raw) -> Shape:
    path = field(raw, "name")
    name, scope = field(path, "name") or path, field(path, "scope")
    return Shape("class_declaration", raw, field(raw, "body"), name=name, scope=scope, bases=field(raw, "superclass"))


def _pair(raw: Raw) -> Shape:
    key = field(raw, "key")
    is_named = key and key.type in ("hash_key_symbol", "simple_symbol")
    return kept(raw, "pair") if not (key and is_named) else Shape("pair", raw, key=_key(key), value=field(raw, "value"))


def _key(raw: Raw) -> Shape:
    return Shape("key", (raw.start_byte + (raw.type == "simple_symbol"), raw.end_byte))


_RULES: dict[str, Rule] = {
    "call": _call,
    **dict.fromkeys(("method", "singleton_method", "block", "do_block", "lambda"), _function),
    **dict.fromkeys(("class", "module"), _class),
    "pair": _pair,
    "hash": becomes("object"),
    "body_statement": spliced,
    "constant": leaf("identifier"),
    "instance_variable": leaf("identifier"),
    "simple_symbol": leaf("symbol", 1),
    # The items of `%i[]` and `%w[]`.
    **dict.fromkeys(("bare_symbol", "bare_string"), leaf("symbol")),
    **dict.fromkeys(("symbol_array", "string_array"), becomes("list")),
    "scope_resolution": lambda raw: member(field(raw, "scope"), field(raw, "name") or Shape("", raw)),
    "binary": becomes("binary_expression"),
    "conditional": becomes("ternary_expression"),
    "parenthesized_statements": becomes("parenthesized_expression"),
    **dict.fromkeys(("if", "elsif", "unless"), becomes("if_statement")),
    **dict.fromkeys(("if_modifier", "unless_modifier"), becomes("if_statement", consequence="body")),
    **dict.fromkeys(("while", "until", "while_modifier", "until_modifier"), becomes("while_statement")),
    "for": becomes("for_in_statement"),
}
GRAMMAR = Grammar(_RULES)
