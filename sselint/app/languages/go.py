"""Go's tree, which is read as it is."""

from sselint.app.languages.kinds import Kinds

KINDS = Kinds(
    functions="function_declaration method_declaration func_literal",
    strings="interpreted_string_literal raw_string_literal",
    names="identifier field_identifier type_identifier",
    wrappers="parenthesized_expression expression_list literal_element",
    members={"selector_expression": ("operand", "field")},
    assignments={
        **dict.fromkeys(("assignment_statement", "short_var_declaration"), ("left", "right")),
        **dict.fromkeys(("const_spec", "var_spec"), ("name", "value")),
    },
    callees={"call_expression": "function"},
)
