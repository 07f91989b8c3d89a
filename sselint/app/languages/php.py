"""PHP's tree in the shared kinds. An array is a list or an object, by whether it has keys."""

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
    spliced,
)


def _call(raw: Raw) -> Shape:
    name = field(raw, "name") or field(raw, "function") or part(raw)
    callee = member(field(raw, "object") or field(raw, "scope"), name) if name else None
    return call(raw, callee, parts(part(raw, "arguments")))


def _decorators(raw: Raw) -> list[Shape]:
    groups = parts(field(raw, "attributes"), "attribute_group")
    return [decorator(_call(one)) for group in groups for one in parts(group, "attribute")]


def _function(raw: Raw) -> Shape:
    listed = parts(field(raw, "parameters"))
    parameters = [parameter(one, field(one, "name"), field(one, "default_value")) for one in listed]
    body = field(raw, "body")
    block = Shape("block", body, *body.named_children) if body and body.type == "compound_statement" else body
    return function(raw, field(raw, "name"), parameters, block, *_decorators(raw))


def _class(raw: Raw) -> Shape:
    inside: list[Part] = [*_decorators(raw), *parts(field(raw, "body"))]
    return Shape("class_declaration", raw, *inside, name=field(raw, "name"), bases=part(raw, "base_clause"))


def _array(raw: Raw) -> Shape:
    items = [(one, parts(one)) for one in parts(raw)]
    if not any(sides[1:] for _, sides in items):
        return Shape("list", raw, *(sides[0] for _, sides in items if sides))
    pairs = (Shape("pair", one, key=sides[0], value=sides[1]) if sides[1:] else part(one) for one, sides in items)
    return Shape("object", raw, *pairs)


def _string(raw: Raw) -> Shape:
    inside: list[Part] = []
    for one in parts(raw):
        if one.type not in ("string_content", "escape_sequence"):
            braced = bool(one.prev_sibling and one.prev_sibling.type == "{")
            inside.append(interpolation((one.start_byte - braced, one.end_byte + braced), one))
    return Shape("string", raw, *inside)


_CALLS = "function_call member_call nullsafe_member_call scoped_call object_creation"
_ACCESSES = "member_access nullsafe_member_access class_constant_access scoped_property_access"
_RULES: dict[str, Rule] = {
    **{f"{kind}_expression": _call for kind in _CALLS.split()},
    **{f"{kind}_expression": lambda raw: member(part(raw), parts(raw)[-1]) for kind in _ACCESSES.split()},
    "argument": lambda raw: keyword(raw, field(raw, "name"), next(reversed(parts(raw)), None)),
    **dict.fromkeys(("function_definition", "method_declaration", "anonymous_function", "arrow_function"), _function),
    **dict.fromkeys(("class_declaration", "trait_declaration", "enum_declaration"), _class),
    "array_creation_expression": _array,
    "encapsed_string": _string,
    "name": leaf("identifier"),
    "variable_name": leaf("identifier", 1),
    "qualified_name": lambda raw: member(part(raw, "namespace_name"), parts(raw)[-1]),
    "const_element": becomes("assignment", left=0, right=1),
    "property_element": becomes("assignment", left=0, right=1),
    "namespace_use_declaration": leaf("import_statement"),
    "array_element_initializer": spliced,
    "conditional_expression": becomes("ternary_expression"),
    "if_statement": becomes("if_statement", consequence="body"),
    "do_statement": becomes("while_statement"),
    "foreach_statement": becomes("for_in_statement"),
    **dict.fromkeys(
        ("require_expression", "require_once_expression", "include_expression", "include_once_expression"),
        becomes("require"),
    ),
}
GRAMMAR = Grammar(_RULES)
