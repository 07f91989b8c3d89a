"""The tree of C# in the shared kinds. An object's initialiser counts among the keywords of its construction."""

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
    keyword,
    leaf,
    member,
    parameter,
    part,
    parts,
    returning,
    spliced,
)


def _call(raw: Raw) -> Shape:
    callee = field(raw, "function") or field(raw, "type") or field(raw, "name")
    args: list[Part] = [*parts(part(raw, "argument_list", "attribute_argument_list"))]
    # As in `UseMiddleware<Headers>()`, where the type is all that the call is given.
    args = args or [*parts(part(field(callee, "name"), "type_argument_list"))]
    for one in parts(part(raw, "initializer_expression")):
        args.append(keyword(one, field(one, "left"), field(one, "right") or one))
    if generic := part(field(callee, "name"), "identifier"):
        return call(raw, member(part(callee), generic), args)
    return call(raw, callee or Shape("identifier", (raw.start_byte, raw.start_byte + len("new"))), args)


def _argument(raw: Raw) -> Part:
    value = next(reversed(parts(raw)), None)
    if raw.type == "attribute_argument" and value and value.type == "assignment_expression":
        return keyword(raw, field(value, "left"), field(value, "right"))
    return keyword(raw, field(raw, "name"), value)


def _decorators(raw: Raw) -> list[Shape]:
    return [decorator(_call(one)) for listed in parts(raw, "attribute_list") for one in parts(listed, "attribute")]


def _function(raw: Raw) -> Shape:
    listed, body = field(raw, "parameters"), field(raw, "body")
    parameters = [parameter(listed, listed)] if listed and listed.type == "implicit_parameter" else []
    for one in parts(listed, "parameter"):
        name, last = field(one, "name"), parts(one)[-1]
        parameters.append(parameter(one, name, None if last == name else last))
    block = returning(body, parts(body)) if body and body.type == "arrow_expression_clause" else body
    return function(raw, field(raw, "name"), parameters, block, *_decorators(raw))


def _class(raw: Raw) -> Shape:
    inside: list[Part] = [*_decorators(raw), *parts(field(raw, "body"))]
    return Shape("class_declaration", raw, *inside, name=field(raw, "name"), bases=part(raw, "base_list"))


def _variable(raw: Raw) -> Shape:
    name, last = field(raw, "name"), parts(raw)[-1] if parts(raw) else None
    return Shape("assignment", raw, left=name, right=None if last == name else last)


_RULES: dict[str, Rule] = {
    **dict.fromkeys(("invocation_expression", "object_creation_expression"), _call),
    "implicit_object_creation_expression": _call,
    **dict.fromkeys(("argument", "attribute_argument"), _argument),
    **dict.fromkeys(("member_access_expression", "qualified_name"), lambda raw: member(part(raw), parts(raw)[-1])),
    **dict.fromkeys(("generic_name", "member_binding_expression"), part),
    **dict.fromkeys(("method_declaration", "constructor_declaration", "local_function_statement"), _function),
    "lambda_expression": _function,
    **dict.fromkeys(("class_declaration", "record_declaration", "struct_declaration"), _class),
    "variable_declarator": _variable,
    "property_declaration": becomes("assignment", left="name", right="value"),
    "arrow_expression_clause": spliced,
    "implicit_parameter": leaf("identifier"),
    **dict.fromkeys(("verbatim_string_literal", "interpolated_string_expression"), becomes("string")),
    "interpolation": lambda raw: interpolation(raw, next((one for one in parts(raw) if "brace" not in one.type), None)),
    "using_directive": leaf("import_statement"),
    "collection_expression": becomes("list"),
    "conditional_expression": becomes("ternary_expression"),
    "do_statement": becomes("while_statement"),
    "foreach_statement": becomes("for_in_statement"),
}
GRAMMAR = Grammar(_RULES)
