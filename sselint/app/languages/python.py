"""Python's tree, which is read as it is."""

from sselint.app.languages.kinds import Kinds

KINDS = Kinds(
    functions="function_definition lambda",
    classes="class_definition",
    strings="string",
    names="identifier",
    wrappers="parenthesized_expression await expression_list",
    lists="list tuple set",
    conditionals="conditional_expression",
    members={"attribute": ("object", "attribute")},
    pairs={"pair": ("key", "value"), "keyword_argument": ("name", "value")},
    assignments={"assignment": ("left", "right")},
    callees={"call": "function"},
)
