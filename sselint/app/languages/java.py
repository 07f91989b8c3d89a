"""Java's tree, which is read as it is."""

from sselint.app.languages.kinds import Kinds

KINDS = Kinds(
    functions="method_declaration constructor_declaration lambda_expression",
    classes="class_declaration interface_declaration",
    strings="string_literal",
    names="identifier type_identifier",
    wrappers="parenthesized_expression",
    lists="element_value_array_initializer",
    conditionals="ternary_expression",
    members={"field_access": ("object", "field"), "method_invocation": ("object", "name")},
    pairs={"element_value_pair": ("key", "value")},
    assignments={"assignment_expression": ("left", "right"), "variable_declarator": ("name", "value")},
    callees={
        "object_creation_expression": "type",
        **dict.fromkeys(("method_invocation", "annotation", "marker_annotation"), "name"),
    },
)
