"""Which file defines a name, in the languages whose imports name no file. Patterns tell, so none is parsed in vain."""

import os
import re
from functools import cache

from sselint.app.files import CSHARP, ELIXIR, KOTLIN, PHP, RUBY, RUST, Codebase, SourceFile, nearest, offsets_of
from sselint.app.syntax import Node
from sselint.model.regexes import lazy_regex

# A name of several words, such as streamAnswer, is seldom given to two unrelated things.
_DISTINCTIVE = lazy_regex(r"(?=.{8}).*(?:[a-z][A-Z]|[a-zA-Z]_[a-zA-Z]|[A-Z]{2}[a-z])")
# What stands before a name where it is defined.
_DEFINES = {
    CSHARP: rb"(?:\b(?:public|private|internal|protected|static|const)\b[^\n=;:({]*[\w>\]?]"
    rb"|class|void|Task(?:<.*>)?|IResult) \Z",
    ELIXIR: rb"\bdefp? \Z|\bdefmodule [\w.]*\Z|^\s*@\Z",
    KOTLIN: rb"\bfun (?:<[^\n(]*> )?(?:[\w.<>]+\.)?\Z|\b(?:class|object|(?:const|private) val) \Z|^(?:\w+ )?val \Z",
    PHP: rb"\b(?:function|class|trait|const(?: \w+)?) \Z",
    RUBY: rb"\bdef (?:self\.)?\Z|\b(?:class|module) [\w:]*\Z",
    RUST: rb"\b(?:fn|const|static) \Z",
}
_TYPES = lazy_regex(
    rb"\n[ \t]*+(?:\[[^\n]*\] )?(?:\w++ ){0,4}?(?:class|object|module|defmodule|trait|struct|mod(?= \w+ \{)) ([\w.:]+)"
)
_NAME_ENDS = lazy_regex(rb"(?![\w.:]\w|\w|::)( = )?")
_OWN = frozenset({"", "self", "this", "static", "Self", "__MODULE__", "self.class"})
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
        self.definitions = cache(_definitions)
        self.home_of = cache(self._home_of)
        self._homes_of = cache(_homes_of)
        self._spelt = cache(_spelt)
        self._defining = cache(self._find_definers)
        self._knowing = cache(self._find_knowers)

    def users_of(self, name: Node) -> list[SourceFile]:
        """The files that may use a definition."""
        own, word = name.file, name.text
        files = self._codebase.mentioning(own.language, word)
        if len(files) <= _MAX_FILES and not self._defining(own.language, word).get("", [])[1:]:
            return files
        homes = [*self._homes_of(own), *([plain(os.path.basename(own.directory))] if own.language == RUST else [])]
        related = (file for home in homes for file in self._knowing(own.language, word).get(_bare(home), ()))
        return nearest(list(dict.fromkeys([own, *related])), own)[:_MAX_FILES]

    def aliases(self, user: SourceFile, name: Node) -> list[str]:
        """The other names that Rust's `use` gives to a definition."""
        renamed = re.finditer(rb"%s as (\w+)" % re.escape(name.text.encode()), user.data)
        homes = self._homes_of(name.file) if user.language == RUST else set()
        return [one[1].decode() for one in renamed if homes & self._imported(user, name.text, one.start())]

    def _home_of(self, user: SourceFile, word: str, owner: str) -> SourceFile | None:
        """`owner` is what stands before the dot, or empty."""
        by_home, is_bare = self._defining(user.language, word), owner in _OWN
        if is_bare and self.definitions(user, word):
            return user
        if not is_bare:
            meant = self._owned(user, owner[-_LOOK_BACK:], by_home)
        elif user.language == RUST:
            meant = [file for home in self._imported(user, word) for file in by_home.get(home, ())]
        else:
            meant = [file for home in by_home if home and _bare(home) in self._spelt(user) for file in by_home[home]]
        files, is_global = by_home.get("", []), is_bare and user.language == KOTLIN
        meant = meant or (files if len(files) == 1 and (is_global or is_distinctive(word)) else [])
        return next(iter(nearest(sorted(meant, key=lambda file: file.path), user)), None)

    def _owned(self, user: SourceFile, owner: str, by_home: dict[str, list[SourceFile]]) -> list[SourceFile]:
        """Those whose class or module the owner names, is named after, or is declared with."""
        words = re.findall(r"\w+", re.sub(r"(?s)(?<=\w)\((?!\w+::class).*?\)|\.new\b|::(?:class|new)\b", "", owner))
        if not words or not by_home:
            return []
        variable = re.escape(words[-1].encode())
        renamed = (
            None if plain(words[-1]) in by_home else re.search(rb"\b(\w+)(?: as|, as:) %s\b" % variable, user.data)
        )
        if named := by_home.get(plain(renamed[1].decode() if renamed else words[-1])):
            depths = {file: sum(f"/{plain(one)}/" in plain(file.path) for one in words[:-1]) for file in named}
            return [file for file in named if depths[file] == max(depths.values())]
        declared = rb"\b(\w+)>?\?? \$?%s\b|\b%s(?::| =) (?:new |&|Arc<)*(?:\w+::)*(\w+)" % (variable, variable)
        types = {plain((one or other).decode()) for one, other in re.findall(declared, user.data)}
        types |= {kind.removeprefix("i").removesuffix("interface") for kind in types}
        types |= {kind + "impl" for kind in types}
        if typed := [file for kind in types if kind for file in by_home.get(kind, ())]:
            return typed
        # A Rust module passes on the names of the files in its directory.
        return [file for file in by_home[""] if user.language == RUST and os.path.basename(file.directory) == words[-1]]

    def _find_definers(self, language: str, word: str) -> dict[str, list[SourceFile]]:
        """By each of their classes and modules, and all of them under the empty name."""
        by_home: dict[str, list[SourceFile]] = {}
        for file in self._codebase.mentioning(language, word):
            for home in {"", *self._homes_of(file)} if self.definitions(file, word) else ():
                by_home.setdefault(home, []).append(file)
        return by_home

    def _find_knowers(self, language: str, word: str) -> dict[str, list[SourceFile]]:
        """The files that have a word, by the classes and modules of its definers that they spell."""
        definers = self._defining(language, word).get("", [])
        homes = {_bare(home) for file in definers for home in self._homes_of(file)}
        homes |= {_bare(plain(os.path.basename(file.directory))) for file in definers if language == RUST}
        by_home: dict[str, list[SourceFile]] = {}
        for file in self._codebase.mentioning(language, word):
            for home in homes & self._spelt(file):
                by_home.setdefault(home, []).append(file)
        return by_home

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


def _bare(name: str) -> str:
    """The same for an interface and the class that is named after it."""
    return name.removesuffix("impl").removesuffix("interface").removeprefix("i")


def _spelt(file: SourceFile) -> set[str]:
    return {_bare(plain(word.decode("utf-8", "replace"))) for word in file.words}


def _homes_of(file: SourceFile) -> set[str]:
    """The names of a file's classes and modules."""
    stem = file.name.partition(".")[0]
    if file.language == RUST and stem in ("mod", "lib"):
        stem = os.path.basename(file.directory.removesuffix(os.sep + "src")).replace("-", "_")
    names = [re.split(r"[.:]", name.decode())[-1] for name in _TYPES.findall(b"\n" + file.data)]
    # In Ruby the modules before the last are namespaces, which many files share.
    return set(map(plain, [stem, *names[-1 if file.language == RUBY else 0 :]]))


def _definitions(file: SourceFile, word: str) -> list[int]:
    """Where a file gives a name to a function, a class or a constant."""
    offsets = []
    for start in offsets_of(needle := word.encode(), file.data):
        if not (found := _NAME_ENDS.match(file.data, start + len(needle))):
            continue
        line = file.data[max(0, start - _LOOK_BACK) : start].rpartition(b"\n")[2]
        is_constant = file.language == RUBY and found[1] and word[0].isupper() and not line.strip()
        if is_constant or re.search(_DEFINES[file.language], line):
            offsets.append(start)
    return offsets
