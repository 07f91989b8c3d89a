"""What middlewares do to a request's path."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sselint.model import Span
from sselint.model.regexes import lazy_regex
from sselint.platforms.traefik.options import VARIABLE, Option
from sselint.sources.patterns import literal_prefixes, search

_LONGEST_PATH = 8192
_CAPTURE = lazy_regex(r"\$(?:\{(\w+)\}|(\w+))")


class Middleware(NamedTuple):
    name: str
    # Not set where no file defines it.
    options: Option
    # Where a router, an entry point or a service names it, or names its chain.
    used_at: Span


def passed_on(middlewares: Sequence[Middleware], path: str | None, *, is_v2: bool) -> str | None:
    """Where a prefix is the whole path, Traefik 2 leaves a slash and Traefik 3 nothing. Raises InputError."""
    for _, options, _ in middlewares:
        path = None if path is None else _rewritten(options, path)
        if path is None or VARIABLE.search(path) or len(path) > _LONGEST_PATH:
            return None
        path = "/" + path.removeprefix("/") if path or is_v2 else ""
    return "/" if path == "" else path


def _rewritten(options: Option, path: str) -> str | None:
    strip, strip_regex = options["stripprefix.prefixes"], options["stripprefixregex.regex"]
    regex = options["replacepathregex.regex"]
    if strip.is_unknown or strip_regex.is_unknown or regex.is_unknown:
        return None
    matched = (found[0] for one in strip_regex.words if (found := search(one, path, strip_regex.span)))
    for prefix in (*strip.words, *matched):
        if prefix and path.startswith(prefix):
            return path[len(prefix) :]
    if regex.text and (found := search(regex.text.strip(), path, regex.span)):
        groups = {**found.groupdict(""), **{str(n): text for n, text in enumerate([found[0], *found.groups("")])}}
        new = options["replacepathregex.replacement"].text or ""
        new = _CAPTURE.sub(lambda one: groups.get(one[1] or one[2], one[0] if VARIABLE.match(one[0]) else ""), new)
        return path[: found.start()] + new + path[found.end() :]
    return options["replacepath.path"].text or (options["addprefix.prefix"].text or "") + path


def swaps(options: Option, prefixes: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Beginnings of a path, each with what the middleware makes of it. `prefixes` are its router's."""
    patterns = options["stripprefixregex.regex"].words
    for prefix in (*options["stripprefix.prefixes"].words, *(own for one in patterns for own in literal_prefixes(one))):
        yield prefix.removesuffix("/"), ""
    if added := options["addprefix.prefix"].text:
        yield "", added
    if whole := options["replacepath.path"].text:
        yield from ((prefix, whole) for prefix in prefixes)
    if pattern := options["replacepathregex.regex"].text:
        new = (options["replacepathregex.replacement"].text or "").partition("$")[0]
        yield from ((prefix.removesuffix("/"), new.removesuffix("/")) for prefix in literal_prefixes(pattern) or [""])
