"""Which file defines a name, in the languages whose imports name no file. Patterns tell, so none is parsed in vain."""

import os
import re
from collections.abc import Iterator

from sselint.app.files import CSHARP, ELIXIR, KOTLIN, PHP, RUBY, RUST, Codebase, SourceFile, nearest
from sselint.app.syntax import Node, syntax_of

# A name of several words, such as streamAnswer, is seldom given to two unrelated things.
_DISTINCTIVE = re.compile(r"(?=.{8}).*(?:[a-z][A-Z]|[a-zA-Z]_[a-zA-Z]|[A-Z]{2}[a-z])")
# What stands before a name where it is defined.
_DEFINES = {
    CSHARP: rb"(?:\b(?:public|private|internal|protected|static|const)\b[^\n=;:({]*[\w>\]?]|class) \Z",
    ELIXIR: rb"\bdefp? \Z|\bdefmodule [\w.]*\Z",
    KOTLIN: rb"\bfun (?:<[^\n(]*> )?(?:[\w.<>]+\.)?\Z|\b(?:class|object|const val) \Z|^(?:\w+ )?val \Z",
    PHP: rb"\b(?:function|class|trait|const(?: \w+)?) \Z",
    RUBY: rb"\bdef (?:self\.)?\Z|\b(?:class|module) [\w:]*\Z",
    RUST: rb"\b(?:fn|const|static) \Z",
}
_TYPES = re.compile(
    rb"(?m)^[ \t]*(?:\w+ ){0,4}?(?:class|object|module|defmodule|trait|struct|mod(?= \w+ \{)) ([\w.:]+)"
)
_OWN = frozenset({"self", "this", "static", "Self", "__MODULE__", "self.class"})
_LOOK_BACK = 160
_MAX_FILES = 40


def is_distinctive(name: str) -> bool:
    return bool(_DISTINCTIVE.match(name))


def plain(name: str) -> str:
    """The same for a class, its file and a variable that is named after it."""
    return name.lower().replace("_", "")


class Namesakes:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._definers: dict[tuple[str, str], list[SourceFile]] = {}
        self._homes: dict[SourceFile, set[str]] = {}
        self._spelt: dict[SourceFile, set[str]] = {}
        self._known: dict[tuple[SourceFile, str, str], SourceFile | None] = {}

    def mentions(self, name: Node) -> Iterator[Node]:
        """The names that may stand for a definition, also under the name that Rust's `use` gives it."""
        own, word = name.file, name.text
        files = self._codebase.mentioning(own.language, word)
        if len(files) > _MAX_FILES or self._defining(own.language, word)[1:]:
            related = [file for file in files if file is own or self._is_known_to(file, own)]
            files = nearest(related or files, own)[:_MAX_FILES]
        for file in files:
            yield from syntax_of(file).named(word)
            for found in re.finditer(rb"\b%s as (\w+)" % re.escape(word.encode()), file.data):
                if own.language == RUST and self._imported(file, word, found.start()) & self._homes_of(own):
                    yield from syntax_of(file).named(found[1].decode())

    def home_of(self, use: Node) -> SourceFile | None:
        key = use.file, use.text, use.owner.text[-_LOOK_BACK:] if use.owner else "self"
        if key not in self._known:
            self._known[key] = self._home(*key)
        return self._known[key]

    def _home(self, user: SourceFile, word: str, owner: str) -> SourceFile | None:
        files = self._defining(user.language, word)
        if owner in _OWN and user in files:
            return user
        if owner not in _OWN:
            meant = self._owned(user, owner, files)
        elif user.language == RUST:
            meant = [file for file in files if self._homes_of(file) & self._imported(user, word)]
        else:
            meant = [file for file in files if plain(word) in self._homes_of(file) or self._is_known_to(user, file)]
        is_global = owner in _OWN and user.language == KOTLIN
        meant = meant or (files if len(files) == 1 and (is_global or is_distinctive(word)) else [])
        return next(iter(nearest(meant, user)), None)

    def _owned(self, user: SourceFile, owner: str, files: list[SourceFile]) -> list[SourceFile]:
        """Those whose class or module the owner names, is named after, or is declared with."""
        words = re.findall(r"\w+", re.sub(r"(?s)(?<=\w)\((?!\w+::class).*?\)|\.new\b|::(?:class|new)\b", "", owner))
        if not words:
            return []
        renamed = re.search(rb"(\w+)(?: as|, as:) %s\b" % re.escape(words[-1].encode()), user.data)
        last = plain(renamed[1].decode() if renamed else words[-1])
        if named := [file for file in files if last in self._homes_of(file)]:
            depths = {file: sum(f"/{plain(one)}/" in plain(file.path) for one in words[:-1]) for file in named}
            return [file for file in named if depths[file] == max(depths.values())]
        variable = re.escape(words[-1].encode())
        declared = rb"(\w+)>?\?? \$?%s\b|\b%s(?::| =) (?:new |&|Arc<)*(?:\w+::)*(\w+)" % (variable, variable)
        types = {plain((one or other).decode()) for one, other in re.findall(declared, user.data)}
        types |= {kind.removeprefix("i").removesuffix("interface") for kind in types}
        types |= {kind + "impl" for kind in types}
        if typed := [file for file in files if types & self._homes_of(file)]:
            return typed
        # A Rust module passes on the names of the files in its directory.
        return [file for file in files if user.language == RUST and os.path.basename(file.directory) == words[-1]]

    def _imported(self, user: SourceFile, word: str, at: int | None = None) -> set[str]:
        """The modules from which a Rust file takes a name."""
        modules: set[str] = set()
        for statement in re.finditer(rb"\buse [\w\s:{},*]+;", user.data):
            stack, path = [""], ""
            for token in re.finditer(rb"\w+|[{},*]", statement[0]):
                text = token[0].decode()
                if text in (word, "*") and at in (None, statement.start() + token.start()):
                    modules.add(plain(os.path.basename(user.directory) if path == "super" else path))
                stack = [*stack, path] if text == "{" else (stack[:-1] or [""]) if text == "}" else stack
                path = stack[-1] if text in "{},*" else text
        return modules

    def _is_known_to(self, user: SourceFile, file: SourceFile) -> bool:
        """Whether a file spells a class or a module of another."""
        if user.language == RUST and os.path.basename(file.directory).encode() in user.words:
            return True
        if user not in self._spelt:
            self._spelt[user] = {plain(word.decode("utf-8", "replace")).removeprefix("i") for word in user.words}
        return any(home.removesuffix("impl").removeprefix("i") in self._spelt[user] for home in self._homes_of(file))

    def _homes_of(self, file: SourceFile) -> set[str]:
        """The names of its classes and modules."""
        if file not in self._homes:
            stem = file.name.partition(".")[0]
            if file.language == RUST and stem in ("mod", "lib"):
                stem = os.path.basename(file.directory.removesuffix(os.sep + "src")).replace("-", "_")
            names = [re.split(r"[.:]", name.decode())[-1] for name in _TYPES.findall(file.data)]
            # In Ruby the modules before the last are namespaces, which many files share.
            self._homes[file] = set(map(plain, [stem, *names[-1 if file.language == RUBY else 0 :]]))
        return self._homes[file]

    def _defining(self, language: str, word: str) -> list[SourceFile]:
        if (language, word) not in self._definers:
            files = self._codebase.mentioning(language, word)
            self._definers[language, word] = [file for file in files if _defines(file, word)]
        return self._definers[language, word]


def _defines(file: SourceFile, word: str) -> bool:
    for found in re.finditer(re.escape(word.encode()) + rb"(?![\w.:]\w|\w|::)( = )?", file.data):
        line = file.data[max(0, found.start() - _LOOK_BACK) : found.start()].rpartition(b"\n")[2]
        is_constant = file.language == RUBY and found[1] and word[0].isupper() and not line.strip()
        if is_constant or re.search(_DEFINES[file.language], line):
            return True
    return False
