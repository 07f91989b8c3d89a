"""Where a name is defined, and where what it names is used, across files."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache

from sselint.app.files import GO, JAVA, PYTHON, SCRIPT, TRANSLATED, Codebase, SourceFile, nearest
from sselint.app.imports import DEFAULT, EVERYTHING, MODULE, Modules, stem_of
from sselint.app.namesakes import Namesakes, is_distinctive
from sselint.app.syntax import CLASSES, FUNCTIONS, NAMES, Node, syntax_of
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex

_BLOCKS = frozenset({"block", "statement_block"})
_IMPORTS = frozenset({"import_statement", "import_from_statement", "import_declaration"})
_SCOPES = FUNCTIONS | CLASSES
# Filling a router does not pass it on, and there can be thousands of such uses.
_REGISTERS = r"\.(?:include_router|get|post|put|patch|delete|use|GET|POST|PUT|PATCH|DELETE)\("
_REQUIRE = lazy_regex(rb"require\([^()]*\)(?:\.\w+)?")
_INLINE_IMPORT = lazy_regex(rb"""[,(:>]\s*+(?:require|import)\(\s*["']([^"'\n]+)["']\s*(\))""")
_PYTHON_FUNCTION = lazy_regex(rb"\n( *+)(?:async )?def .*+(?:\n(?:\1[ )].*+|(?=\r?\n)\r?))*+")
_MAX_REEXPORTS = 4
# A method whose name is in more files than this cannot be followed by its name alone.
_MAX_FILES_A_NAME = 40


def value_of(name: Node) -> Node | None:
    """What a defining name stands for: the function, the class or the assigned value. None for a parameter."""
    parent = name.parent
    if parent and (parent.kind == "expression_list" or name.owner):
        parent = parent.parent
    if parent is None:
        return None
    if parent.kind in _SCOPES and parent.field("name") is name:
        return parent
    sides = parent.assignment
    return sides[1] if sides and sides[0].holds(name) else None


def function_taking(name: Node) -> Node | None:
    """The function of which a name is a parameter."""
    function = name.enclosing(FUNCTIONS)
    return function if function and name in function.parameters else None


def name_of(definition: Node) -> Node | None:
    """The name that a function, a class or a value is given."""
    if definition.kind in _SCOPES and (name := definition.field("name")):
        return name
    parent = next((node for node in definition.ancestors() if node.bare is not definition.bare), None)
    if parent and (sides := parent.assignment) and sides[1] is definition.bare:
        name = sides[0].member[1] if sides[0].member else sides[0]
        return name if name.kind in NAMES else None
    return parent.field("key") if parent and parent.kind == "pair" else None


def scope_of(name: Node) -> Node | None:
    """The function, class or block that a defining name belongs to. None for a file's own names."""
    kinds = _SCOPES if name.file.language == PYTHON else _SCOPES | _BLOCKS
    return next((node for node in name.ancestors() if node.kind in kinds and node.field("name") is not name), None)


def is_default_export(value: Node) -> bool:
    parent = value.parent
    if parent and parent.kind == "export_statement":
        return bool(re.match(rb"export\s+default\b", value.file.data[parent.start : value.start]))
    sides = parent.assignment if parent else None
    return bool(sides and sides[1] is value and sides[0].text == "module.exports")


class Symbols:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self.modules = Modules(codebase)
        self.namesakes = Namesakes(codebase)
        self._definitions: dict[tuple[SourceFile, str], dict[Node | None, list[Node]]] = {}
        self._local_uses: dict[tuple[SourceFile, str], dict[Node | None, list[Node]]] = {}
        self._meant: dict[tuple[SourceFile, str], dict[object, list[Node]]] = {}
        self._uses: dict[Node, list[Node]] = {}
        self._mentions_by_service = cache(self._by_service)
        self._outside_functions = cache(_outside_functions)
        self._inline = cache(self._find_inline)

    def _defined(self, file: SourceFile, name: str) -> dict[Node | None, list[Node]]:
        """By scope."""
        if (file, name) not in self._definitions:
            self._definitions[file, name] = _by_scope(syntax_of(file).named(name, unless=r"\."))
        return self._definitions[file, name]

    def defined_in(self, file: SourceFile, name: str) -> list[Node]:
        """A file's own functions, constants and methods of a name."""
        if file.language in TRANSLATED:
            # Looking at every use would have whole functions translated.
            nodes = map(syntax_of(file).at, self.namesakes.definitions(file, name))
            by_scope = _by_scope(node for node in nodes if node.kind in NAMES and node.text == name)
        else:
            by_scope = self._defined(file, name)
        return [node for scope, nodes in by_scope.items() if scope is None or scope.kind in CLASSES for node in nodes]

    def local(self, use: Node) -> Node | None:
        """The name in the same file that defines an identifier."""
        by_scope = self._defined(use.file, use.text)
        for scope in (*use.ancestors(), None) if by_scope else ():
            if names := by_scope.get(scope):
                before = bisect_right(names, use.start, key=lambda name: name.start)
                nearest_first = (names[index] for index in (*range(before - 1, max(before - 3, -1), -1), 0))
                if found := next((name for name in nearest_first if not _initialises(name, use)), None):
                    return found
        return None

    def definition(self, use: Node) -> Node | None:
        """The name that defines an identifier or `owner.name`, in whichever file."""
        if use.file.language in TRANSLATED:
            return self._by_name(use.member[1] if use.member else use)
        if use.member:
            return self._member(*use.member)
        if use.kind not in NAMES:
            return None
        local = self.local(use)
        value = value_of(local) if local else None
        if local and not (value and _REQUIRE.fullmatch(value.file.data, value.start, value.end)):
            return local
        if use.file.language in (GO, JAVA):
            return self._anywhere(use)
        return self.exported(use.file, use.text, imported_only=True)

    def _by_name(self, use: Node) -> Node | None:
        """For the languages whose imports name no file."""
        if use.kind not in NAMES:
            return None
        if not use.owner and (local := self.local(use)):
            return local
        home = self.namesakes.home_of(use.file, use.text, use.owner.text if use.owner else "")
        names = self.defined_in(home, use.text) if home else []
        owner = use.owner.text.lower() if use.owner else ""
        own = (name for name in names if _holder_of(name).holds(use) or _type_of(name).lower() in owner)
        return next(own, None) or next(iter(names), None)

    def _users(self, name: Node) -> Iterator[Node]:
        for file in self.namesakes.users_of(name):
            renamed = (use for alias in self.namesakes.aliases(file, name) for use in syntax_of(file).named(alias))
            for use in (*self._meanings(file, name.text).get(_identity(name), ()), *renamed):
                yield use.parent if use.owner and use.parent else use

    def _meanings(self, file: SourceFile, word: str) -> dict[object, list[Node]]:
        """A file's uses of a word, by what they stand for."""
        if (file, word) not in self._meant:
            by_identity = self._meant[file, word] = {}
            for use in syntax_of(file).named(word):
                if not value_of(use) and (name := self._by_name(use)):
                    by_identity.setdefault(_identity(name), []).append(use)
        return self._meant[file, word]

    def exported(self, file: SourceFile, name: str, depth: int = 0, *, imported_only: bool = False) -> Node | None:
        if not imported_only and (names := self._defined(file, name).get(None)):
            return names[-1]
        if name == DEFAULT:
            default = re.search(rb"(?:export default|module\.exports =)\s+(?:async\s+)?(?:function\s+)?(\w)", file.data)
            return self.local(syntax_of(file).at(default.start(1))) if default else None
        for entry in self.modules.imports(file) if depth < _MAX_REEXPORTS else ():
            if (entry.alias == name or entry.name == EVERYTHING) and (target := self.modules.target(file, entry)):
                wanted = name if entry.name == EVERYTHING else target[1]
                if wanted != MODULE and (found := self.exported(target[0], wanted, depth + 1)):
                    return found
        return None

    def _member(self, owner: Node, name: Node) -> Node | None:
        """Types are not known, so it is a field of that name in the owner's file."""
        homes = [name.file] if owner.text in ("self", "this", "cls") else []
        for entry in self.modules.imports(name.file):
            if entry.alias == owner.text and (target := self.modules.target(name.file, entry)):
                homes.append(target[0])
        if owner.kind in NAMES and (defined := self.definition(owner)) and not function_taking(defined):
            homes.append(defined.file)
        for home in homes:
            if found := next((node for node in syntax_of(home).named(name.text) if _gives_value(node)), None):
                return found
        return self._anywhere(name) if name.text.isupper() or is_distinctive(name.text) else None

    def _anywhere(self, name: Node) -> Node | None:
        pattern = re.compile(re.escape(name.text.encode()) + rb"\b[^\n=(]{0,30}=[^=]")
        files = self.codebase.mentioning(name.file.language, name.text)
        for file in nearest(files, name.file)[:_MAX_FILES_A_NAME]:
            may_define = pattern.search(file.data) and pattern.search(self._outside_functions(file))
            for node in syntax_of(file).named(name.text) if may_define else ():
                if value_of(node) and not node.enclosing(FUNCTIONS):
                    return node
        return None

    def uses(self, name: Node) -> list[Node]:
        """The expressions that stand for what a defining name names."""
        if name not in self._uses:
            self._uses[name] = [use for use in dict.fromkeys(self._find_uses(name)) if not use.holds(name)]
        return self._uses[name]

    def _find_uses(self, name: Node) -> Iterator[Node]:
        file, scope, parent = name.file, scope_of(name), name.parent
        if file.language in TRANSLATED and not name.owner and (scope is None or scope.kind in CLASSES):
            yield from self._users(name)
            return
        on_module = name.owner and name.owner.text in ("exports", "module.exports")
        in_object = parent and parent.kind in ("pair", "method_definition", "method_declaration")
        if in_object and parent and parent.parent and is_default_export(parent.parent):
            yield from self.imported_uses(file, name.text)
        if not on_module and (name.owner or in_object or (scope and scope.kind in CLASSES)):
            yield from self._uses_by_name(name, _type_of(name))
            return
        yield from self._uses_in(file, name.text).get(name, ())
        if scope is None and file.language in (GO, JAVA):
            yield from self._uses_by_name(name, os.path.basename(file.directory))
        elif scope is None:
            yield from self.imported_uses(file, name.text)

    def _uses_in(self, file: SourceFile, word: str) -> dict[Node | None, list[Node]]:
        """By the name that defines them."""
        if (file, word) not in self._local_uses:
            by_name = self._local_uses[file, word] = {}
            for node in syntax_of(file).named(word, unless=_REGISTERS):
                if not node.owner:
                    by_name.setdefault(self.local(node), []).append(node)
        return self._local_uses[file, word]

    def imported_uses(self, file: SourceFile, name: str, depth: int = 0) -> Iterator[Node]:
        """Uses in other files of what a file exports under a name."""
        if file.language == SCRIPT:
            for call in self._inline_imports(file):
                member = call.parent.member if call.parent else None
                if name == (member[1].text if member else DEFAULT):
                    yield call.parent if member and call.parent else call
        for other, entry in self.modules.importers(file, name) if depth < _MAX_REEXPORTS else ():
            if entry.name in (name, EVERYTHING):
                alias = name if entry.name == EVERYTHING else entry.alias
                for node in syntax_of(other).named(alias, unless=_REGISTERS):
                    if not node.owner and not node.enclosing(_IMPORTS) and not value_of(node):
                        yield node
                if other.language == PYTHON or other.name.startswith("index."):
                    yield from self.imported_uses(other, alias, depth + 1)
            elif entry.name in (MODULE, DEFAULT) and f"{entry.alias}.{name}".encode() in other.data:
                for node in syntax_of(other).named(name, after=f"{entry.alias}."):
                    if node.owner and node.owner.text == entry.alias and node.parent:
                        yield node.parent

    def _inline_imports(self, file: SourceFile) -> Iterator[Node]:
        """As in `app.use("/chat", require("./chat"))`."""
        for other in self.codebase.mentioning(SCRIPT, stem_of(file)):
            yield from filter(None, (syntax_of(other).at(end).parent for end in self._inline(other).get(file, ())))

    def _find_inline(self, importer: SourceFile) -> dict[SourceFile | None, list[int]]:
        """Where each such call ends, by the file that it reads."""
        if b"require(" not in importer.data and b"import(" not in importer.data:
            return {}
        calls = ((one[1].decode("utf-8", "replace"), one.start(2)) for one in _INLINE_IMPORT.finditer(importer.data))
        return grouped((self.modules.resolve(importer, module), end) for module, end in calls)

    def _uses_by_name(self, name: Node, home: str) -> Iterator[Node]:
        """For methods and for Go, where an import does not tell. `home` is the name's type or package."""
        word, own = name.text, name.file
        files = self.codebase.mentioning(own.language, word)
        trusted = is_distinctive(word) and len(files) <= _MAX_FILES_A_NAME
        if not trusted:
            by_service = self._mentions_by_service(own.language, word) if len(files) > _MAX_FILES_A_NAME else {}
            # A name that so many programs have is each one's own.
            files = by_service.get(own.service, []) if len(by_service) > _MAX_FILES_A_NAME else files
            related = (f for f in files if f is own or home.encode() in f.data or _same_package(f, own))
            files = nearest(list(related), own)[:_MAX_FILES_A_NAME]
        for file in files:
            for node in syntax_of(file).named(word):
                if value_of(node) or node.parent is None or node.enclosing(_IMPORTS):
                    continue
                if node.owner:
                    if trusted or self._may_be(node.owner, home, own):
                        yield node.parent
                elif _same_package(file, own) or (own.language == JAVA and (file is own or word.isupper())):
                    yield node

    def _by_service(self, language: str, word: str) -> dict[str, list[SourceFile]]:
        return grouped((file.service, file) for file in self.codebase.mentioning(language, word))

    def _may_be(self, owner: Node, home: str, own: SourceFile) -> bool:
        """Whether an expression looks like an instance of a type, or like a package."""
        if owner.text in ("self", "this", "cls"):
            return owner.file is own
        last = owner.member[1] if owner.member and not owner.call else owner
        if home.lower() in last.text.lower().replace("_", ""):
            return True
        # Where it is declared, a variable or a field stands on one line with its type.
        variable, kind = re.escape(last.text.encode()), re.escape(home.encode())
        lines = (line for line in owner.file.data.splitlines() if home.encode() in line and len(line) < 500)
        return any(re.search(rb"\b%s\b[^,()]*%s|%s\w*\s+%s\b" % (variable, kind, kind, variable), x) for x in lines)


def _by_scope(names: Iterable[Node]) -> dict[Node | None, list[Node]]:
    """Those of some names that define something."""
    defining = (name for name in names if not name.owner and (value_of(name) or function_taking(name)))
    return grouped((scope_of(name), name) for name in defining)


def _outside_functions(file: SourceFile) -> bytes:
    """At least the text that is in no function."""
    return _PYTHON_FUNCTION.sub(b"", file.data) if file.language == PYTHON else file.data


def _same_package(file: SourceFile, other: SourceFile) -> bool:
    return file.language == GO and file.directory == other.directory


def _holder_of(name: Node) -> Node:
    return scope_of(name) or name


def _identity(name: Node) -> object:
    """Overloads and clauses of a function count as one."""
    value = value_of(name)
    return (name.file, scope_of(name)) if value and value.kind in FUNCTIONS else name


def _gives_value(name: Node) -> bool:
    return bool(value_of(name) or (name.parent and name.parent.kind == "pair" and name.parent.field("key") is name))


def _initialises(name: Node, use: Node) -> bool:
    """In `r := r.Group("/a")` the second `r` is an earlier one."""
    value = value_of(name)
    # In JavaScript a callback sees the variable that its own call fills.
    is_later = name.file.language == SCRIPT and use.enclosing(FUNCTIONS) is not name.enclosing(FUNCTIONS)
    return bool(value and value.kind not in _SCOPES and value.holds(use) and not is_later)


def _type_of(method: Node) -> str:
    """The name of what a method belongs to, as its users spell it."""
    if method.parent and (receiver := re.findall(r"\w+", method.parent.field_text("receiver"))):
        return str(receiver[-1])
    holder = method.enclosing(CLASSES | {"object"})
    name = name_of(holder) if holder else None
    return name.text.removesuffix("Impl") if name else stem_of(method.file)
