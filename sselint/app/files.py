"""Which files are the application's own source, and quick searches in their bytes."""

from __future__ import annotations

import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import compress, repeat
from operator import attrgetter
from typing import Any

from stringzilla import contains, find

from sselint.model import InputError, Span, Stream
from sselint.model.index import grouped
from sselint.model.problem import SkippedInputError
from sselint.model.regexes import lazy_regex
from sselint.sources.programs import MANIFESTS, TEST_DIRECTORY
from sselint.sources.project import STDIN, Project
from sselint.sources.walk import ancestors, is_within

PYTHON, SCRIPT, GO, JAVA, OTHER = "python", "script", "go", "java", "other"
# Each is also the name of its module under `languages` and under `routers`.
TRANSLATED = CSHARP, ELIXIR, KOTLIN, PHP, RUBY, RUST = "c_sharp", "elixir", "kotlin", "php", "ruby", "rust"
JVM = (JAVA, KOTLIN)
# Markup whose <script> elements are read.
PAGES = (".vue", ".svelte", ".astro", ".html", ".htm", ".ejs", ".erb", ".twig", ".jinja", ".gohtml", ".cshtml")
SCRIPTS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts")
_OTHERS = ".fs .scala .groovy .clj .erl .pl .pm .swift .dart .cr .c .cc .cpp .hpp .lua .hs"
_LANGUAGES = {
    ".py": PYTHON,
    ".go": GO,
    ".java": JAVA,
    ".cs": CSHARP,
    ".ex": ELIXIR,
    ".kt": KOTLIN,
    ".php": PHP,
    ".rb": RUBY,
    ".ru": RUBY,
    ".rs": RUST,
    **dict.fromkeys(SCRIPTS + PAGES, SCRIPT),
    **dict.fromkeys(_OTHERS.split(), OTHER),
}
# Larger source files are generated or bundled.
MAX_SOURCE_BYTES = 2 * 2**20
NOT_SEARCHED = ", so it was not searched for streams"
_MINIFIED_LINE = 1000
_WEBPACK = b"__webpack_require__"
_LARGE_BYTES = 2**16
_NOT_OWN_DIRECTORY = lazy_regex(
    rf"(?:^|/)(?:{TEST_DIRECTORY}|vendors?|vendored|third[-_]?party|bower_components|venv|dist|target|coverage"
    r"|\.(?:nuxt|output|svelte-kit|wrangler|vercel|yarn|storybook))/",
    re.IGNORECASE,
)
_NOT_OWN_FILE = lazy_regex(
    r"^(?:test_|[mM]ock[-_A-Z]|conftest\.|tests?\.)|[-_.](?:test|spec|cy|mock|stories|min|bundle|d)\.\w+$|Tests?\.\w+$"
    # A development server's own proxy.
    r"|^(?:(?:vite|vue|webpack|rsbuild)\.config|setupProxy)\."
)
# Below these a directory's name is part of a URL, so `app/api/test/route.ts` is no test.
_ROUTED_BY_NAME = lazy_regex(r"/(?:app|pages)/api/.*")
# Parts that many needles share. One search for such a part leaves few files for the others.
_STEMS = b"tream mcp sse SSE EventSource Response( fetch imeout uffering ransform ncoding ompress".split()
_DATA = attrgetter("data")
_WORD_BREAKS = bytes(byte if chr(byte).isalnum() or byte == ord("_") else ord(" ") for byte in range(256))
# Splitting every file into words costs about as much as this many searches through them, and so does indexing those.
_SEARCHES_BEFORE_WORDS = 100
_SEARCHES_BEFORE_INDEX = 400


def codebase_of(project: Project) -> Codebase:
    """One for each project, so that discovery and the relay checks read and parse a file once."""
    return project.once(Codebase)


def searched_in(project: Project) -> Codebase:
    """The configs in a subfolder serve the checkout's app, unless the subfolder holds an app of its own."""
    own = codebase_of(project)
    is_whole = project.sole_platform or not project.whole_checkout or own.stands_alone
    return own if is_whole else own.with_checkout


class SourceFile:
    def __init__(self, codebase: Codebase, path: str, language: str, data: bytes) -> None:
        self.codebase = codebase
        self.path = path
        self.language = language
        # UTF-8, whatever the file's own encoding.
        self.data = data if b"\n" in data else data.replace(b"\r", b"\n")
        self.directory, _, self.name = path.rpartition(os.sep)
        # Its tree, once `syntax_of` is asked for it.
        self.parsed: Any = None

    @cached_property
    def words(self) -> frozenset[bytes]:
        return frozenset(self.data.translate(_WORD_BREAKS).split())

    @cached_property
    def is_minified(self) -> bool:
        return len(self.data) > _MINIFIED_LINE * (self.data.count(b"\n") + 5) or contains(self.data, _WEBPACK)

    @property
    def service(self) -> str:
        return self.codebase.service_of(self.path)

    @property
    def path_in_service(self) -> str:
        """With a slash before each part."""
        return self.path[len(self.service) :].replace(os.sep, "/")

    def service_files(self, *needles: bytes) -> list[SourceFile]:
        """The files of the same service and language that hold any of the needles."""
        return [file for file in self.codebase.holding(self.language, *needles) if file.service == self.service]

    def span(self, start: int, end: int) -> Span:
        """From offsets in `data`."""
        source = self.codebase.project.read(self.path)
        if not self.data.isascii():
            start, end = (len(self.data[:offset].decode("utf-8", "surrogateescape")) for offset in (start, end))
        return Span(source, start, end)


class Codebase:
    def __init__(self, project: Project, *, whole_checkout: bool = False) -> None:
        self.project = project
        self._whole_checkout = whole_checkout
        self._files: dict[str, list[SourceFile]] = {}
        self._held: dict[tuple[str, bytes], list[SourceFile]] = {}
        self._mentions: dict[tuple[str, str], list[SourceFile]] = {}
        self._searches: dict[str, int] = {}
        self._services: dict[str, str] = {}
        self._by_path = cache(lambda own: sorted((file.path, place) for place, file in enumerate(self.files(own))))
        self._by_word = cache(lambda own: grouped((word, file) for file in self.files(own) for word in file.words))

    @cached_property
    def _tops(self) -> dict[str, list[str]]:
        """The files to search, by the directory under which they were found."""
        project = self.project
        tops: dict[str, list[str]] = {}
        for path in project.options.app_paths:
            real = os.path.realpath(path)
            if os.path.isdir(real):
                tops[real] = list(project.walk(real))
            elif os.path.isfile(real):
                tops[real] = [real]
            else:
                project.fail(InputError("no such file or directory", path))
        if not project.sole_platform:
            tops |= {project.real_path(path): [path] for path in project.named if path != STDIN}
            for top in project.directories:
                tops[top] = [path for path in project.found if path.startswith(top) and is_within(path, top)]
        if self._whole_checkout and project.whole_checkout:
            tops[project.root] = project.whole_checkout.found
        return tops

    @cached_property
    def with_checkout(self) -> Codebase:
        return Codebase(self.project, whole_checkout=True)

    @cached_property
    def declared(self) -> list[Stream]:
        """The streams that the user has named."""
        return [stream for options in self.project.all_options() for stream in options.streams or ()]

    @cached_property
    def stands_alone(self) -> bool:
        """Whether the inputs are a project of their own, with a manifest and source, or only a test's data."""
        below = (top[len(self.project.root) :].replace(os.sep, "/") + "/" for top in self.project.directories)
        if all(map(_NOT_OWN_DIRECTORY.search, below)):
            return True
        homes = {directory for directory in self.by_directory if self._builds_program(directory)}
        code = (path for language, paths in self._paths_by_language.items() if language for path in paths)
        return any(not path.endswith(PAGES) and not homes.isdisjoint(ancestors(path)) for path in code)

    def _builds_program(self, directory: str) -> bool:
        manifests = MANIFESTS.intersection(self.by_directory[directory])
        if manifests == {"Dockerfile"}:
            return not re.search("nginx|openresty", self.text_of(os.path.join(directory, "Dockerfile")))
        return bool(manifests)

    @cached_property
    def paths(self) -> list[str]:
        """Files of every kind, less tests and other people's code. What the user names is never left out."""
        own: dict[str, None] = {}
        # Many directories have files of the same names.
        is_foreign = cache(_NOT_OWN_FILE.search)
        for top, paths in self._tops.items():
            verdicts: dict[str, bool] = {}
            for path in paths:
                directory, _, name = path.rpartition(os.sep)
                if directory not in verdicts:
                    below = _ROUTED_BY_NAME.sub("/", directory[len(top) :].replace(os.sep, "/") + "/")
                    verdicts[directory] = not _NOT_OWN_DIRECTORY.search(below)
                if path == top or (verdicts[directory] and not is_foreign(name)):
                    own[path] = None
        return list(own)

    @cached_property
    def _paths_by_language(self) -> dict[str | None, list[str]]:
        return grouped((_LANGUAGES.get(path[path.rfind(".") :].lower()), path) for path in self.paths)

    def files(self, language: str) -> list[SourceFile]:
        if language not in self._files:
            read = ((path, self._source_bytes(path)) for path in self._paths_by_language.get(language, ()))
            self._files[language] = [SourceFile(self, path, language, data) for path, data in read if data]
        return self._files[language]

    def below(self, language: str, directory: str) -> list[SourceFile]:
        """The files under a directory, in the order of `files`."""
        by_path = self._by_path(language)
        start, end = (bisect_left(by_path, (directory + mark,)) for mark in (os.sep, chr(ord(os.sep) + 1)))
        return list(map(self.files(language).__getitem__, sorted(place for _, place in by_path[start:end])))

    def _source_bytes(self, path: str) -> bytes:
        try:
            return self.content(path)
        except InputError as error:
            if path in self.project.named:
                self.project.fail(error)
            else:
                self.project.skip_for(error, NOT_SEARCHED)
            return b""

    def content(self, path: str) -> bytes:
        """A file as UTF-8. Raises InputError, also if it is too large to be written by hand."""
        project = self.project
        data = project.read_bytes(path, MAX_SOURCE_BYTES + 1)
        if len(data) > MAX_SOURCE_BYTES:
            limit = f"larger than the limit of {MAX_SOURCE_BYTES // 2**20} MB for source"
            raise SkippedInputError(limit, project.name_of(path))
        if not data[:1].isascii() or b"\0" in data[:4] or path in project.overlay:
            return project.read(path).text.encode("utf-8", "surrogateescape")
        return data

    def text_of(self, path: str) -> str:
        """A settings file that only adds detail. Empty if it cannot be read."""
        try:
            return self.content(path).decode("utf-8", "replace")
        except InputError:
            return ""

    def holding(self, language: str, *needles: bytes) -> list[SourceFile]:
        found = dict.fromkeys(file for needle in needles for file in self._holders(language, needle))
        return [file for file in found if not file.is_minified]

    def _holders(self, language: str, needle: bytes) -> list[SourceFile]:
        if (language, needle) not in self._held:
            stem = next((stem for stem in _STEMS if stem in needle), needle)
            files = self._searched(language) if stem == needle else self._holders(language, stem)
            self._held[language, needle] = list(compress(files, map(contains, map(_DATA, files), repeat(needle))))
        return self._held[language, needle]

    def _searched(self, language: str) -> list[SourceFile]:
        """Less the large minified files, which can be most of the bytes. A small one is told only once it matches."""
        if (language, b"") not in self._held:
            files = self.files(language)
            self._held[language, b""] = [one for one in files if len(one.data) < _LARGE_BYTES or not one.is_minified]
        return self._held[language, b""]

    def mentioning(self, language: str, word: str) -> list[SourceFile]:
        """At least the files that have this whole word."""
        if (language, word) not in self._mentions:
            needle = max(word.encode().translate(_WORD_BREAKS).split(), key=len, default=b"")
            searches = self._searches[language] = self._searches.get(language, 0) + 1
            if searches > _SEARCHES_BEFORE_INDEX:
                found = self._by_word(language).get(needle, [])
            elif searches > _SEARCHES_BEFORE_WORDS:
                found = [file for file in self._searched(language) if needle in file.words]
            else:
                found = [file for file in self._holders(language, needle) if _has_word(file.data, needle)]
            self._mentions[language, word] = [file for file in found if not file.is_minified]
        return self._mentions[language, word]

    @cached_property
    def by_directory(self) -> dict[str, list[str]]:
        """The names of the files in each directory."""
        names: dict[str, list[str]] = {}
        for path in self.paths:
            directory, _, name = path.rpartition(os.sep)
            names.setdefault(directory, []).append(name)
        return names

    @cached_property
    def _roots(self) -> set[str]:
        """Where a program starts even without a manifest. A subfolder of configs is no such place."""
        return set(self._tops).difference(self.project.directories if self._whole_checkout else ())

    def is_service(self, directory: str) -> bool:
        return not MANIFESTS.isdisjoint(self.by_directory.get(directory, ()))

    def service_of(self, path: str) -> str:
        """The directory of the program that a file is part of: the nearest one with a manifest."""
        directory = os.path.dirname(path)
        if directory not in self._services:
            found = (above for above in ancestors(directory) if above in self._roots or self.is_service(above))
            self._services[directory] = next(found, directory)
        return self._services[directory]


def offsets_of(needle: bytes, data: bytes) -> Iterator[int]:
    """For a name that is looked for once, compiling a regex costs more than the search."""
    offset = find(data, needle)
    while offset >= 0:
        yield offset
        offset = find(data, needle, offset + max(len(needle), 1))


def _has_word(data: bytes, word: bytes) -> bool:
    around = (data[max(at - 1, 0) : at + len(word) + 1] for at in offsets_of(word, data))
    return any(text.translate(_WORD_BREAKS).strip() == word for text in around)


def nearest(files: list[SourceFile], to: SourceFile) -> list[SourceFile]:
    above = [directory + os.sep for directory in ancestors(to.directory)] if files[1:] else []
    return sorted(files, key=lambda file: -sum(map(file.path.startswith, above)))
