"""The inputs of one run: which files there are, their text, and what could not be read."""

import os
import re
import stat
import sys
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cache, cached_property
from json import detect_encoding
from typing import Any, TypeVar

from sselint.model import InputError, Options, Problem, Source, Span
from sselint.model.index import grouped
from sselint.model.problem import SkippedInputError
from sselint.sources.config_files import CONFIG_NAMES, ConfigFiles, Load
from sselint.sources.exclusion import exclusion
from sselint.sources.walk import INERT_SUFFIXES, ancestors, ask_git, checkout_of, is_within, walk

T = TypeVar("T")
STDIN = "-"
MAX_FILE_BYTES = 256 * 2**20
_TOO_LARGE = f"larger than the limit of {MAX_FILE_BYTES // 2**20} MB"
# Asking for more than this at once costs a memory mapping for each file.
_USUAL_BYTES = 2**16
# Several platforms look into the same files, so this much of them is kept in memory.
_KEPT_BYTES = 64 * 2**20
# A directory is resolved from its parent, which recurses.
_LONGEST_STEPPED = 400
NOT_CHECKED = "not checked: "
LEADS_OUT = "leads out of the checkout, so it is not read"


def decode(name: str, data: bytes, path: str | None = None) -> Source:
    encoding = detect_encoding(data)
    try:
        return Source(name, data.decode(encoding, "surrogateescape"), path, encoding)
    except UnicodeError:
        raise InputError("not a text file", name) from None


def shown_path(path: str, cwd: str) -> str:
    """Relative to the working directory when under it."""
    return path[len(cwd.rstrip(os.sep)) + 1 :] or "." if is_within(path, cwd) else path


def path_from(root: str, source: Source) -> str:
    """As fingerprints and baselines name a file, on any machine."""
    return shown_path(source.path, root).replace(os.sep, "/") if source.path else source.name


def _first_bytes(path: str, limit: int) -> bytes:
    """A file object would cost more than the reading, and a run can open a hundred thousand files."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        data = b""
        while len(data) < limit and (more := os.read(descriptor, min(limit - len(data), _USUAL_BYTES + len(data)))):
            data += more
        return data
    finally:
        os.close(descriptor)


def _extension(path: str) -> str:
    return path.rpartition(".")[2].lower()


class Project:
    """Platforms pick their files from `named` and `found`, `read` them, and `claim` those that they judge."""

    def __init__(
        self,
        paths: Sequence[str],
        options: Options,
        *,
        stdin: bytes | None = None,
        overlay: Mapping[str, str] | None = None,
        load: Load | None = None,
    ) -> None:
        """With `load`, each file is governed by the nearest config file. Otherwise `options` govern all."""
        self._load = load
        self._governed: dict[str, Options] = {}
        self._exclusions: dict[int, Callable[[str], bool]] = {}
        self.options = options
        self.paths = paths
        # Text to use in place of a file's own, by real path: how edits are checked before they are written.
        self.overlay = overlay or {}
        self.stdin = stdin
        self.cwd = os.getcwd()
        self.problems: list[Problem] = []
        # Inputs that were recognised and not judged, such as a chart that is not rendered.
        self.skipped: list[Problem] = []
        # The links and submodules that a search could not enter, by path. They are skipped too.
        self.unentered: dict[str, Problem] = {}
        # Named files that a platform could not read as its own. Each is a problem unless another platform takes it.
        self.unrecognised: dict[Source, Problem] = {}
        self.notices: list[str] = []
        self.claimed: dict[str, Source] = {}
        # Files that the user named, STDIN among them, and directories. All are absolute.
        self.named: list[str] = []
        self.directories: list[str] = []
        # Set when one platform is asked for, so that a named file is taken to be that platform's.
        self.sole_platform: str | None = None
        self._found_with: dict[tuple[str, ...], list[str]] = {}
        self._shared: dict[object, Any] = {}
        self._memos: dict[object, dict[Any, Any]] = {}
        self._sources: dict[str, Source] = {}
        # What the same inputs read as before the overlay.
        self._earlier: dict[str, Source] = {}
        self._pipes: dict[str, bytes] = {}
        self._kept: dict[str, bytes] = {}
        self._room = _KEPT_BYTES
        # What a search has seen to be a regular file, with no link on the way to it.
        self._regular: set[str] = set()
        self._real: dict[str, str] = {}
        self._real_directories: dict[str, str] = {}
        self._checkout_of = cache(checkout_of)
        self._ask_git = cache(ask_git)
        self._reading = _Reading(self)
        for path in dict.fromkeys(paths):
            if path == STDIN:
                self.named.append(path)
            elif os.path.isdir(path):
                self.directories.append(os.path.realpath(path))
            elif os.path.lexists(path):
                self.named.append(os.path.abspath(path))
            else:
                self.problems.append(Problem("no such file or directory", path))

    def once(self, make: "Callable[[Project], T]") -> T:
        """What several readers need alike, made when it is first asked for."""
        if make not in self._shared:
            self._shared[make] = make(self)
        made: T = self._shared[make]
        return made

    def memo(self, owner: object) -> dict[Any, Any]:
        """Where a function or a class keeps its results for this project."""
        return self._memos.setdefault(owner, {})

    def with_overlay(self, overlay: Mapping[str, str]) -> "Project":
        """The same inputs, unread, with other text for some files."""
        project = Project(
            self.paths, self.options, stdin=self.stdin, overlay={**self.overlay, **overlay}, load=self._load
        )
        project.cwd, project._pipes, project._real = self.cwd, self._pipes, self._real
        project._earlier, project._ask_git = self._sources, self._ask_git
        return project

    @cached_property
    def whole_checkout(self) -> "Project | None":
        """For a run in a subfolder, the checkout around it. What that project records is in no report."""
        if not self.directories or self.root in self.directories or self._checkout_of(self.root) != self.root:
            return None
        project = Project([self.root], self.options, overlay=self.overlay)
        project.cwd, project.sole_platform, project._sources = self.cwd, self.sole_platform, self._sources
        return project

    @cached_property
    def root(self) -> str:
        """The checkout that holds the inputs; else the working directory, if it does; else their common directory."""
        if self.options.confine_to:
            return os.path.realpath(self.options.confine_to)
        places = self.directories + [os.path.realpath(os.path.dirname(path)) for path in self.named if path != STDIN]
        common = os.path.commonpath(places or [self.cwd])
        inside_cwd = is_within(common, self.cwd) and os.path.dirname(self.cwd) != self.cwd
        return checkout_of(common) or (self.cwd if inside_cwd else common)

    def start_search(self) -> None:
        """For a caller that will ask for `found`, and has other work to do while git answers."""
        for top in self.directories[:1]:
            self._ask_git(top)

    @cached_property
    def found(self) -> list[str]:
        """The files under the directories, less those that are excluded or ignored by git."""
        files = dict.fromkeys(path for top in self.directories for path in self.walk(top))
        for path in self.named:
            files.pop(path, None)
            self.unentered.pop(path, None)
        self._note_empty_submodules(path for path in files if path.endswith(os.sep + ".gitmodules"))
        return list(files)

    def found_with(self, suffixes: tuple[str, ...]) -> list[str]:
        """Those of `found` that end in one of the suffixes, in whichever case. Each suffix has a dot."""
        if suffixes not in self._found_with:
            places: list[int] = []
            for last, own in grouped((_extension(suffix), suffix) for suffix in suffixes).items():
                found, ends = self._by_extension.get(last, ()), tuple(own)
                places += found if f".{last}" in own else [at for at in found if self.found[at].lower().endswith(ends)]
            self._found_with[suffixes] = list(map(self.found.__getitem__, sorted(places)))
        return self._found_with[suffixes]

    @cached_property
    def _by_extension(self) -> dict[str, list[int]]:
        return grouped((_extension(path), place) for place, path in enumerate(self.found))

    def walk(self, top: str) -> Iterator[str]:
        """The files under a directory, and under the other directories of its checkout that it links to."""
        tops, links = [top], set[str]()

        def report(path: str, error: OSError) -> None:
            self.fail(InputError(f"cannot be listed: {error.strerror}", self.name_of(path)))

        def follow(link: str) -> list[str]:
            target = os.path.realpath(link)
            if not self.may_read(link, link):
                self._note_link(link, f"this link {LEADS_OUT}")
            elif os.path.isfile(target):
                links.add(link)
                return [link]
            elif not os.path.isdir(target):
                self._note_link(link, "this link leads to no file")
            elif not (any(is_within(target, known) for known in tops + self.directories) or self.is_excluded(target)):
                if self._checkout_of(top) and not is_within(top, target):
                    tops.append(target)
                else:
                    self._note_link(link, "this link to a directory is not followed; name it to have it read")
            return []

        for directory in tops:
            for path in walk(directory, self._ask_git(directory)(), self._exclusion_in, report, follow):
                if directory in self.directories and path not in links:
                    self._regular.add(path)
                yield path

    def glance(self, top: str) -> Iterator[str]:
        """The files under a directory, where what cannot be listed or entered is no loss."""
        ignored = self._ask_git(top)()
        return walk(top, ignored, self._exclusion_in, lambda *_: None, lambda link: filter(os.path.isfile, [link]))

    def _note_link(self, link: str, reason: str) -> None:
        # A site's file is named after its host, which can end like any kind of file.
        is_site = os.path.basename(os.path.dirname(link)).startswith("sites-")
        if (is_site or os.path.splitext(link)[1].lower() not in INERT_SUFFIXES) and not self.is_excluded(link + os.sep):
            self.unentered[link] = Problem(NOT_CHECKED + reason, self.name_of(link))

    def _note_empty_submodules(self, listings: Iterable[str]) -> None:
        for listing in dict.fromkeys([os.path.join(self.root, ".gitmodules"), *listings]):
            with suppress(InputError, OSError):
                for name in re.findall(r"(?m)^[ \t]*path[ \t]*=(.*)", self.read(listing).text):
                    path = self.real_path(os.path.join(os.path.dirname(listing), name.strip().strip('"')))
                    if any(is_within(path, top) for top in self.directories) and not self.is_excluded(path + os.sep):
                        # The copy of a commit that a review makes has no directory for a submodule.
                        is_empty = not os.listdir(path) if os.path.isdir(path) else self.options.confine_to
                        if is_empty:
                            reason = "this submodule is not checked out"
                            self.unentered[path] = Problem(NOT_CHECKED + reason, self.name_of(path))

    def is_excluded(self, path: str) -> bool:
        """Raises InputError."""
        test = self._exclusion_in(path[: path.rfind(os.sep, 0, -1)] or os.sep)
        return bool(test and test(path))

    def _exclusion_in(self, directory: str, listed: Container[str] = CONFIG_NAMES) -> Callable[[str], bool] | None:
        options = self._configs.of(directory, listed) if self._configs else self.options
        if options.exclude and id(options) not in self._exclusions:
            self._exclusions[id(options)] = exclusion(options.exclude, os.path.realpath(options.directory))
        return self._exclusions[id(options)] if options.exclude else None

    @cached_property
    def _configs(self) -> ConfigFiles | None:
        return self._load and ConfigFiles(self.paths, self.options, self._load, self.fail)

    def options_for(self, path: str | None) -> Options:
        """Those that govern a file or a directory."""
        if not (self._configs and path and os.path.isabs(path)):
            return self.options
        if path not in self._governed:
            is_directory = path not in self._sources and os.path.isdir(path)
            self._governed[path] = self._configs.of(path if is_directory else path[: path.rfind(os.sep)] or os.sep)
        return self._governed[path]

    def all_options(self) -> list[Options]:
        """Those of each config file that the run has come upon, the first path's first."""
        return list(self._configs.by_file.values()) if self._configs else [self.options]

    def upwards(self, directory: str) -> Iterator[str]:
        """A directory and those above it, as far as the checkout goes."""
        return (above for above in ancestors(directory) if is_within(above, self.root))

    def holds(self, path: str) -> bool:
        return is_within(path if path in self._regular else os.path.realpath(path), self.root)

    def has_say(self, path: str) -> bool:
        """Whether a file of values is in the checkout, and neither excluded nor ignored by git."""
        if path in self._regular:
            return True
        if "\0" in path or not (self.holds(path) and os.path.isfile(path)) or self.is_excluded(path):
            return False
        ignored = self._ask_git(self.root)()
        return ignored.isdisjoint(above for one in (path, self.real_path(path)) for above in ancestors(one))

    def files_in(self, directory: str) -> list[str]:
        with suppress(OSError):
            paths = sorted(entry.path for entry in os.scandir(directory) if entry.is_file())
            return [path for path in paths if not self.is_excluded(path)]
        return []

    def may_read(self, path: str, origin: str | None = None) -> bool:
        """Nothing in a checkout leads out of it. `origin` is the file that leads to `path`, where that is known."""
        real = self.real_path(path)
        if self.options.confine_to:
            return is_within(real, self.root)
        if real in self._asked_for:
            return True
        # Git's own files can hold a token.
        if real.startswith(self._git_directories):
            return False
        if real.startswith(self._open_directories) or real in self._checkouts:
            return True
        if self._checkouts and not origin:
            return False
        checkout = self._checkout_of(os.path.dirname(os.path.normpath(origin or path)))
        return checkout is None or is_within(real, checkout)

    @cached_property
    def _asked_for(self) -> set[str]:
        return {os.path.realpath(path) for path in (*self.paths, *self.options.app_paths) if path != STDIN}

    @cached_property
    def _checkouts(self) -> set[str]:
        """Those that hold an input. What is piped in counts as lying in the working directory."""
        homes = (os.path.realpath(os.path.dirname(path)) if os.path.isfile(path) else self.cwd for path in self.named)
        return set(filter(None, map(self._checkout_of, (*self.directories, *homes))))

    @cached_property
    def _open_directories(self) -> tuple[str, ...]:
        return tuple(os.path.join(top, "") for top in (*self._checkouts, *filter(os.path.isdir, self._asked_for)))

    @cached_property
    def _git_directories(self) -> tuple[str, ...]:
        return tuple(os.path.join(checkout, ".git", "") for checkout in self._checkouts)

    def name_of(self, path: str) -> str:
        return "<stdin>" if path == STDIN else shown_path(path, self.cwd)

    def real_path(self, path: str) -> str:
        """`os.path.realpath`, with one system call for a file in a directory that was seen before."""
        if path in self._regular:
            return path
        if path not in self._real:
            self._real[path] = self._resolved(path)
        return self._real[path]

    def _resolved(self, path: str) -> str:
        if "\0" in path:
            raise InputError("a path cannot hold a zero byte", self.name_of(path))
        directory, _, name = path.rpartition(os.sep)
        if os.path.islink(path) or name in ("", ".", ".."):
            return os.path.realpath(path)
        if directory not in self._real_directories:
            is_shallow = directory.count(os.sep) < 2 or len(directory) > _LONGEST_STEPPED
            real = os.path.realpath(directory + os.sep) if is_shallow else self.real_path(directory)
            self._real_directories[directory] = real.rstrip(os.sep) + os.sep
        return self._real_directories[directory] + name

    def is_link(self, path: str) -> bool:
        return path not in self._regular and os.path.islink(path)

    def is_claimed(self, path: str) -> bool:
        """Whether a platform has already judged this file, under this name or through a link."""
        return path in self.claimed or (path != STDIN and self.real_path(path) in self.claimed)

    def read_bytes(self, path: str, limit: int | None = None, *, origin: str | None = None) -> bytes:
        """A file's bytes, or its first `limit`: for a quick look before `read`. Raises InputError."""
        if path == STDIN:
            if self.stdin is None:
                self.stdin = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
            if len(self.stdin) > MAX_FILE_BYTES:
                raise InputError(_TOO_LARGE, self.name_of(path))
            return self.stdin[:limit]
        is_regular = path in self._regular and not self.options.confine_to
        if not (is_regular or self.may_read(path, origin)):
            raise SkippedInputError(LEADS_OUT, self.name_of(os.path.normpath(path)))
        if path in self._kept:
            return self._kept[path][:limit]
        try:
            # A pipe that the user names, as in <(helm template .), can be read only once.
            if not (is_regular and limit):
                status = os.stat(path)
                if not stat.S_ISREG(status.st_mode):
                    return self._piped(path, status.st_mode)[:limit]
                if limit is None and status.st_size > MAX_FILE_BYTES:
                    raise InputError(_TOO_LARGE, self.name_of(path))
            data = _first_bytes(path, limit or MAX_FILE_BYTES)
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", self.name_of(path)) from None
        if limit and len(data) < min(limit, self._room):
            self._kept[path] = data
            self._room -= len(data)
        return data

    def keeps(self, path: str) -> bool:
        """Whether a file that was looked into is in memory."""
        return path in self._kept

    def _piped(self, path: str, mode: int) -> bytes:
        if not (stat.S_ISFIFO(mode) and path in self.named and path.startswith(("/dev/", "/proc/"))):
            raise InputError("is not a regular file", self.name_of(path))
        if path not in self._pipes:
            with open(path, "rb") as pipe:
                self._pipes[path] = pipe.read(MAX_FILE_BYTES + 1)
        if len(self._pipes[path]) > MAX_FILE_BYTES:
            raise InputError(_TOO_LARGE, self.name_of(path))
        return self._pipes[path]

    def read(self, path: str, *, origin: str | None = None) -> Source:
        """A file's text, named by its real path. The same Source each time. Raises InputError."""
        real = path if path == STDIN or path.startswith("/dev/") else self.real_path(path)
        source = self._sources.get(real)
        # What one config may read, another may not.
        if source is None or (origin and not self.may_read(path, origin)):
            if (earlier := self._earlier.get(real)) and self.may_read(path, origin):
                source = Source(earlier.name, earlier.text, earlier.path, earlier.encoding)
            else:
                on_disk = None if real == STDIN or real.startswith("/dev/") else real
                source = decode(self.name_of(real), self.read_bytes(path, origin=origin), on_disk)
            source.text = self.overlay.get(real, source.text)
            self._sources[real] = source
        return source

    def claim(self, source: Source) -> None:
        """Count a file as judged. For rendered text, that is its template."""
        source = source.in_file(0, 0).source if source.is_rendered else source
        self.claimed[source.path or (STDIN if source.name == "<stdin>" else source.name)] = source

    def fail(self, error: InputError) -> None:
        if isinstance(error, SkippedInputError):
            self.skip_for(error)
        else:
            self.problems.append(error.problem)

    def skip(self, reason: str, where: Span | str) -> None:
        """List an input that was recognised and is not judged."""
        self.skip_for(InputError(reason, where))

    def skip_for(self, error: InputError, consequence: str = "") -> None:
        """List the input that an error is about as skipped."""
        self.unentered.pop(os.path.join(self.cwd, error.problem.file or ""), None)
        self.skipped.append(error.problem._replace(message=NOT_CHECKED + error.problem.message + consequence))

    def reading(self) -> AbstractContextManager[None]:
        """Record bad or unreadable input as a problem and go on, so that one bad file does not hide the others."""
        return self._reading


class _Reading:
    """A class, since `contextmanager` would cost more than the look at a small file that this stands around."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        if error is None:
            return False
        if isinstance(error, OSError) and isinstance(error.filename, str):
            error = InputError(f"cannot be read: {error.strerror}", self._project.name_of(error.filename))
        if isinstance(error, InputError):
            self._project.fail(error)
        return isinstance(error, InputError)
