"""One module a language.

The trees of Python, JavaScript, Go and Java are alike enough to be read as they are, so their modules only name their
kinds of node. Each other module translates its language's tree into those kinds, and is imported when a file needs it.
"""

from functools import cache
from importlib import import_module

import tree_sitter

from sselint.app.files import PAGES, SCRIPT, TRANSLATED, SourceFile
from sselint.app.languages import go, java, python, script
from sselint.app.languages.kinds import Kinds
from sselint.app.languages.shapes import Shape, Translation

# A symbol is Ruby's or Elixir's `:name`, without the colon. It may name a function, and has its own text as its value.
_ALL = (python.KINDS, script.KINDS, go.KINDS, java.KINDS, Kinds(names="symbol"))
FUNCTIONS = frozenset(kind for one in _ALL for kind in one.functions.split())
CLASSES = frozenset(kind for one in _ALL for kind in one.classes.split())
STRINGS = frozenset(kind for one in _ALL for kind in one.strings.split())
NAMES = frozenset(kind for one in _ALL for kind in one.names.split())
WRAPPERS = frozenset(kind for one in _ALL for kind in one.wrappers.split())
LISTS = frozenset(kind for one in _ALL for kind in one.lists.split())
CONDITIONALS = frozenset(kind for one in _ALL for kind in one.conditionals.split())
DECORATORS = frozenset({"decorator"})
COMMENTS = frozenset({"comment", "line_comment", "block_comment"})
MEMBERS = {kind: sides for one in _ALL for kind, sides in one.members.items()}
PAIRS = {kind: sides for one in _ALL for kind, sides in one.pairs.items()}
ASSIGNMENTS = {kind: sides for one in _ALL for kind, sides in one.assignments.items()}
CALLEES = {kind: field for one in _ALL for kind, field in one.callees.items()}
# The packages that hold several grammars.
_PACKAGES = {"typescript": "typescript", "tsx": "typescript", "php": "php"}


@cache
def _language(grammar: str) -> tree_sitter.Language:
    package = import_module(f"tree_sitter_{_PACKAGES.get(grammar, grammar)}")
    return tree_sitter.Language(getattr(package, f"language_{grammar}" if grammar in _PACKAGES else "language")())


def parse(file: SourceFile) -> tree_sitter.Node | Shape:
    """The root of a file's tree."""
    grammar, name = file.language, file.name.lower()
    if grammar in TRANSLATED:
        return Translation(import_module(f"{__name__}.{grammar}").GRAMMAR, _language(grammar), file.data).root()
    if grammar == SCRIPT:
        grammar = "tsx" if name.endswith(("js", "sx")) else "typescript"
    data = script.scripts_only(file.data) if name.endswith(PAGES) else file.data
    return tree_sitter.Parser(_language(grammar)).parse(data).root_node
