"""Which file an import means, in Python and JavaScript. Patterns read them, so no file is parsed in vain."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from sselint.app.files import PYTHON, SCRIPT, SCRIPTS, Codebase, SourceFile, nearest
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex

# What an import takes, where it is not a name: the module itself, or all its names.
MODULE, EVERYTHING, DEFAULT = "", "*", "default"
_ASKED_BEFORE_INDEX = 30
_PYTHON_FROM = lazy_regex(r"from[ \t]+([\w.]+)[ \t]+import[ \t]*(\([^()]*\)|(?:[^\n\\]|\\\r?\n)*)")
_PYTHON_IMPORT = lazy_regex(r"(?m)^[ \t]*import[ \t]+([\w.]+)(?:[ \t]+as[ \t]+(\w+))?")
_SCRIPT_FROM = lazy_regex(r"""(?:import|export)\s+([\w$\s,*{}]{1,2000}?)\s*from\s*["']([^"'\n]+)["']""")
_SCRIPT_REQUIRE = lazy_regex(
    r"""(?:const|let|var)\s+([\w$]+|\{[^{}]*\})\s*=\s*(?:require|await import)"""
    r"""\(\s*["']([^"'\n]+)["']\s*\)(?:\.(\w+))?"""
)
_RENAMED = lazy_regex(r"([\w$*]+)(?:(?:\s+as\s+|\s*:\s*)([\w$]+))?")
_NAMELESS = lazy_regex(r"(?:[./]|index(?:\.\w+)?)$")
_PACKAGE_FILES = ("__init__.", "index.")


class Import(NamedTuple):
    module: str
    name: str
    alias: str


def stem_of(file: SourceFile) -> str:
    """The last word of an import of this file."""
    return os.path.basename(file.directory) if file.name.startswith(_PACKAGE_FILES) else file.name.rpartition(".")[0]


def _python_imports(text: str) -> Iterator[Import]:
    for module, names in _PYTHON_FROM.findall(text):
        for name, alias in _RENAMED.findall(re.sub(r"#.*", "", names)):
            yield Import(module, name, alias or name)
    for module, alias in _PYTHON_IMPORT.findall(text):
        yield Import(module, MODULE, alias or module)


def _script_imports(text: str) -> Iterator[Import]:
    for clause, module in _SCRIPT_FROM.findall(text):
        outside, _, inside = clause.partition("{")
        for name, alias in _RENAMED.findall(outside):
            yield Import(module, DEFAULT if name != "*" else MODULE if alias else EVERYTHING, alias or name)
        for name, alias in _RENAMED.findall(inside):
            yield Import(module, name, alias or name)
    for target, module, member in _SCRIPT_REQUIRE.findall(text) if "require(" in text or "import(" in text else ():
        if target.startswith("{"):
            yield from (Import(module, name, alias or name) for name, alias in _RENAMED.findall(target))
        else:
            yield Import(module, member or DEFAULT, target)


class Modules:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._resolved: dict[tuple[str, str, str], SourceFile | None] = {}
        self._by_ending: dict[str, dict[tuple[str, ...], list[tuple[str, SourceFile]]]] = {}
        self._by_target: dict[tuple[SourceFile, str], dict[SourceFile, list[Import]]] = {}
        self._imports: dict[SourceFile, list[Import]] = {}
        # By language and stem: how often its importers were asked for, and who imports each file.
        self._asked = Counter[tuple[str, str]]()
        self._importing: dict[tuple[str, str], dict[SourceFile, list[SourceFile]]] = {}

    def imports(self, file: SourceFile) -> list[Import]:
        if file not in self._imports:
            read = {PYTHON: _python_imports, SCRIPT: _script_imports}.get(file.language)
            self._imports[file] = list(read(file.data.decode("utf-8", "replace"))) if read else []
        return self._imports[file]

    def resolve(self, importer: SourceFile, module: str) -> SourceFile | None:
        key = importer.directory, importer.language, module
        if key not in self._resolved:
            self._resolved[key] = self._resolve(importer, module)
        return self._resolved[key]

    def _resolve(self, importer: SourceFile, module: str) -> SourceFile | None:
        """Search paths and aliases are set in many ways, so the nearest file whose path ends alike is taken."""
        if importer.language == PYTHON:
            name = module.lstrip(".")
            dots = len(module) - len(name)
            module = ("./" + "../" * (dots - 1) if dots else "") + name.replace(".", "/")
        else:
            module = module.rpartition(".")[0] if module.endswith(SCRIPTS) else module
            if "/" not in module and not module.startswith("."):
                return None
            module = re.sub(r"^(?:[@~#$]+|@(?:app|src))/|^[@~#$]", "", module).removesuffix("/index")
        relative = module.startswith(".")
        wanted = os.path.normpath(os.path.join(importer.directory, module) if relative else os.sep + module)
        alike = self._ending_like(importer.language, wanted)
        found = [file for path, file in alike if path == wanted or (not relative and path.endswith(wanted))]
        return nearest(found, importer)[0] if found else None

    def _ending_like(self, language: str, wanted: str) -> list[tuple[str, SourceFile]]:
        """Files with the paths that import them, by the last two parts of a path, or by its only one."""
        if language not in self._by_ending:
            index = self._by_ending[language] = {}
            for file in self._codebase.files(language):
                path = file.directory if file.name.startswith(_PACKAGE_FILES) else file.path.rpartition(".")[0]
                for parts in (1, 2):
                    index.setdefault(tuple(path.split(os.sep)[-parts:]), []).append((path, file))
        return self._by_ending[language].get(tuple(wanted.split(os.sep)[1:][-2:]), [])

    def target(self, importer: SourceFile, entry: Import) -> tuple[SourceFile, str] | None:
        """The file that an import reads, and the name that it takes from it."""
        if importer.language == PYTHON and entry.name not in (MODULE, EVERYTHING):
            submodule = entry.module + ("" if entry.module.endswith(".") else ".") + entry.name
            if file := self.resolve(importer, submodule):
                return file, MODULE
        file = self.resolve(importer, entry.module)
        return (file, entry.name) if file else None

    def importers(self, file: SourceFile, name: str) -> Iterator[tuple[SourceFile, Import]]:
        """The imports of a file by those that may use a name from it. Their `name` is as `target` gives it."""
        stem, word = stem_of(file), b"" if name == DEFAULT else name.encode()
        candidates = self._naming(file, stem)
        if stem == os.path.basename(file.directory):
            # `from . import x` and `from "./index"` do not spell the package's name.
            candidates = candidates + self._codebase.below(file.language, file.directory)
        for other in dict.fromkeys(candidates):
            # An index can pass a name on without spelling it.
            if other is file or not (word in other.data or other.name.startswith(_PACKAGE_FILES)):
                continue
            yield from ((other, entry) for entry in self._imports_by_target(other, stem).get(file, ()))

    def _naming(self, file: SourceFile, stem: str) -> list[SourceFile]:
        """At least the files that import one by its stem. A monorepo can have thousands that are called `app`."""
        key, mentioning = (file.language, stem), self._codebase.mentioning(file.language, stem)
        self._asked[key] += 1
        if self._asked[key] <= _ASKED_BEFORE_INDEX:
            return mentioning
        if key not in self._importing:
            pairs = ((target, one) for one in mentioning for target in self._imports_by_target(one, stem))
            self._importing[key] = grouped(pairs)
        return self._importing[key].get(file, [])

    def _imports_by_target(self, importer: SourceFile, stem: str) -> dict[SourceFile, list[Import]]:
        """Only those that may mean a file of this stem, since resolving is the costly part."""
        if (importer, stem) not in self._by_target:
            found = self._by_target[importer, stem] = {}
            for entry in self.imports(importer):
                may_fit = stem in entry.module or stem == entry.name or _NAMELESS.search(entry.module)
                if may_fit and (target := self.target(importer, entry)):
                    found.setdefault(target[0], []).append(entry._replace(name=target[1]))
        return self._by_target[importer, stem]
