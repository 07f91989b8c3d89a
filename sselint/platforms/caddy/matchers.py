"""Whether a matcher takes a request. None where the files and the request do not say."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from urllib.parse import parse_qsl

from sselint.model import Request
from sselint.model.http import OTHER_PROTOCOL
from sselint.model.logic import all_of, any_of, negated
from sselint.platforms.caddy.syntax import UNKNOWN, Directive
from sselint.sources.patterns import glob_matches, literal_prefixes, search


class Matcher:
    """The conditions of one matcher. With none, it takes every request."""

    def __init__(self, conditions: Sequence[Directive] = ()) -> None:
        self.conditions = conditions
        self.paths = [path for one in conditions if one.name == "path" for path in one.args]
        # Lines of one kind are alternatives. For a header, that goes by the header's name.
        self._kinds: dict[object, list[Directive]] = {}
        for one in conditions:
            kind = one.args[:1] if one.name.startswith("header") else [id(one)] * (one.name == "not")
            self._kinds.setdefault((one.name, *kind), []).append(one)

    @classmethod
    def written_in(cls, directive: Directive) -> "Matcher":
        """From a definition or a `not`: the rest of its line, or its block."""
        return cls([directive._replace(tokens=directive.tokens[1:])] if directive.args else directive.block or ())

    @property
    def prefixes(self) -> list[str]:
        """The beginnings of the paths that it takes."""
        patterns = (pattern for one in self.conditions if one.name == "path_regexp" for pattern in one.args[-1:])
        spelled = (re.split(rf"[*?[{{{UNKNOWN}]", path)[0] for path in self.paths)
        return [*filter(None, spelled), *(prefix for pattern in patterns for prefix in literal_prefixes(pattern))]

    @property
    def starts(self) -> list[str]:
        """A path that it takes starts with one of these, in lower case."""
        return [re.split(rf"[*?[{{{UNKNOWN}]|//", path.lower())[0] for path in self.paths] or [""]

    def takes(self, request: Request) -> bool | None:
        """Raises InputError."""
        return all_of(any_of(_holds(one, request) for one in kind) for kind in self._kinds.values())


def _holds(condition: Directive, request: Request) -> bool | None:
    name, args, path = condition.name, condition.args, request.path
    if name == "not":
        return negated(Matcher.written_in(condition).takes(request))
    if name == "path":
        return any_of(None if path is None or UNKNOWN in one or "{" in one else _is_path(one, path) for one in args)
    if not args or UNKNOWN in "".join(args):
        return None
    if name == "path_regexp" and path is not None:
        return search(args[-1], path, condition.span) is not None
    if name == "method" and request.method:
        return request.method in map(str.upper, args)
    if name == "host" and request.asked_host:
        return any(is_host(one.lower(), request.asked_host) for one in args)
    if name == "query" and request.is_declared:
        sent = parse_qsl(request.query, keep_blank_values=True)
        return any(one in (f"{key}={value}", f"{key}=*") for one in args for key, value in sent)
    if name in ("header", "header_regexp", "protocol") and OTHER_PROTOCOL.search(" ".join(args)):
        return args[0].startswith("!")
    if name == "header" and (value := request.headers.get(args[0].lower())) and args[1:]:
        return glob_matches(args[1], value)
    return None


def _is_path(pattern: str, path: str) -> bool:
    """A wildcard at either end crosses slashes. One in the middle does not."""
    pattern, path = pattern.lower(), path.lower() if "//" in pattern else re.sub("/+", "/", path.lower())
    core = pattern.strip("*")
    if "*" not in core and core != pattern:
        return fnmatchcase(path, re.sub(r"[?[]", r"[\g<0>]", pattern))
    globs, steps = pattern.replace("[^", "[!").split("/"), path.split("/")
    return len(globs) == len(steps) and all(map(fnmatchcase, steps, globs))


def is_host(pattern: str, host: str) -> bool:
    """A wildcard stands for one label."""
    wanted, labels = pattern.split("."), host.split(".")
    return len(wanted) == len(labels) and all(one in ("*", label) for one, label in zip(wanted, labels, strict=True))
