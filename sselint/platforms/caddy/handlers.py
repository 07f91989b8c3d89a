"""A site's directives in the order in which Caddy runs them, and a request's way through them."""

import re
from bisect import bisect_right
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import groupby
from typing import NamedTuple

from sselint.model import InputError, Request
from sselint.model.index import ByPrefix
from sselint.model.regexes import lazy_regex
from sselint.platforms.caddy.matchers import Matcher
from sselint.platforms.caddy.syntax import UNKNOWN, Directive, Token
from sselint.sources.patterns import search, with_groups

# Those that matter to a stream, from caddyconfig/httpcaddyfile/directives.go in Caddy 2.11.2.
ORDER = (
    *("header", "redir", "rewrite", "uri", "encode", "invoke", "handle", "route", "abort", "error", "respond"),
    *("metrics", "reverse_proxy", "php_fastcgi", "php_server", "file_server", "acme_server"),
)
PROXIES = ("reverse_proxy", "php_fastcgi")
_CONTAINERS = ("invoke", "handle", "route")
_MODIFIERS = ("header", "rewrite", "uri", "encode")
# Of these, only the first that matches runs.
_EXCLUSIVE = ("rewrite", "handle")
_MAX_DEPTH = 50
MAX_INVOKED = 100_000
_WHOLE_PATH = lazy_regex(r"\{(?:http\.request\.)?(?:uri|uri\.path|path)\}")


@dataclass(eq=False, repr=False)
class Handler:
    name: str
    directive: Directive
    matcher: Matcher
    # Those after the matcher.
    args: Sequence[str]
    inner: "Handlers" = field(default_factory=lambda: Handlers())

    @property
    def stripped(self) -> str:
        """The prefix that it takes off the path."""
        if self.directive.name == "handle_path":
            return "".join(self.matcher.paths[:1]).removesuffix("*").removesuffix("/")
        return "/" + self.args[1].removeprefix("/") if self.args[:1] == ["strip_prefix"] and self.args[1:] else ""


class Handlers(list[Handler]):
    """Those of one block, in the order in which they run."""

    @cached_property
    def _fitting(self) -> Callable[[str], list[int]]:
        starts = ByPrefix((start, at) for at, handler in enumerate(self) for start in handler.matcher.starts)
        return lru_cache(maxsize=1)(starts.starting)

    def after(self, position: int, path: str | None) -> int | None:
        """The next whose matcher may take a path."""
        fitting = range(len(self)) if path is None else self._fitting(re.sub("/+", "/", path.lower()))
        return fitting[at] if (at := bisect_right(fitting, position)) < len(fitting) else None


class Passed(NamedTuple):
    """A request as the handlers so far have left it."""

    request: Request
    # The `encode` and `header` handlers that wrap its response, each with whether it surely does.
    wrappers: tuple[tuple[Handler, bool], ...] = ()
    # A handler that may or may not have taken it.
    doubt: Handler | None = None


class Builder:
    def __init__(self, options: Directive | None, named_routes: Mapping[str, Directive]) -> None:
        self._named_routes = named_routes
        self._invoked = 0
        self._order = order = list(ORDER)
        for name, place, other in ([*one.args, "", "", ""][:3] for one in (options.all("order") if options else ())):
            if name in order and name != other and (other in order or place in ("first", "last")):
                order.remove(name)
                order.insert(
                    order.index(other) + (place == "after") if other in order else 99 * (place == "last"), name
                )

    def handlers(self, parent: Directive, outer: Mapping[str, Matcher], depth: int = 0) -> Handlers:
        """Raises InputError."""
        self._invoked += len(parent.block or ()) if parent.name.startswith("&") else 0
        if depth > _MAX_DEPTH or self._invoked > MAX_INVOKED:
            raise InputError(f"routes go past the limit of {_MAX_DEPTH} levels or {MAX_INVOKED:,} lines", parent.span)
        named = {one.name: Matcher.written_in(one) for one in parent.block or () if one.name.startswith("@")}
        matchers, handlers = {**outer, **named} if named else outer, []
        for directive in parent.block or ():
            name = "handle" if directive.name == "handle_path" else directive.name
            if name in ORDER:
                handlers.append(handler := Handler(name, directive, *_matcher(directive, matchers)))
                inner = self._named_routes.get("".join(handler.args)) if name == "invoke" else directive
                handler.inner = (
                    self.handlers(inner, matchers, depth + 1) if inner and name in _CONTAINERS else Handlers()
                )
        return Handlers(handlers if parent.name == "route" else self._sorted(handlers))

    def _sorted(self, handlers: list[Handler]) -> list[Handler]:
        """The longer path goes first, but does not pass a matcher that has no single path."""
        handlers.sort(key=lambda one: (self._order.index(one.name), not one.matcher.conditions))
        runs = groupby(handlers, lambda one: (one.name, len(one.matcher.paths) == 1))
        return [one for (_, has_path), run in runs for one in (sorted(run, key=_by_path) if has_path else run)]


def _by_path(handler: Handler) -> tuple[int, str, int]:
    path = handler.matcher.paths[0]
    return -len(path.removesuffix("*")), path.removesuffix("*"), len(path)


def _matcher(directive: Directive, named: Mapping[str, Matcher]) -> tuple[Matcher, list[str]]:
    first, *rest = directive.args or [""]
    if first.startswith("@"):
        return named.get(first) or Matcher([directive._replace(tokens=directive.tokens[1:2])]), rest
    # A lone path is where these send the request.
    is_target = directive.name in ("rewrite", "redir") and not rest
    if (first.startswith("/") and not is_target) or (
        UNKNOWN in first and directive.name.startswith(("handle", "route"))
    ):
        return Matcher([directive._replace(tokens=[Token("path", directive.span), directive.tokens[1]])]), rest
    return Matcher(), rest if first == "*" else directive.args


def run(handlers: Handlers, passed: Passed) -> Generator[tuple[Handler, Passed], None, Passed | None]:
    """Each proxy that can get a request. Returns the request if it goes on. Raises InputError."""
    done: set[str] = set()
    at: int | None = -1
    while at is not None and (at := handlers.after(at, passed.request.path)) is not None:
        handler = handlers[at]
        if handler.name in done or (takes := handler.matcher.takes(passed.request)) is False:
            continue
        done.update([handler.name] if takes and handler.name in _EXCLUSIVE else ())
        if handler.name in _MODIFIERS:
            passed = applied(handler, passed, is_sure=bool(takes))
        elif not takes:
            # What only answers some clients itself, such as a block list, takes nothing from the others.
            if reached := list(_enter(handler, passed._replace(doubt=handler))):
                yield from reached
                passed = passed._replace(doubt=handler)
        elif (onward := (yield from _enter(handler, passed))) is None:
            return None
        else:
            passed = onward
    return passed


def _enter(handler: Handler, passed: Passed) -> Generator[tuple[Handler, Passed], None, Passed | None]:
    if handler.name in _CONTAINERS:
        return (yield from run(handler.inner, applied(handler, passed, is_sure=True)))
    if handler.name in PROXIES:
        yield handler, passed
    return passed if "pass_thru" in (one.name for one in handler.directive.block or ()) else None


def applied(handler: Handler, passed: Passed, *, is_sure: bool) -> Passed:
    """With what one handler does to the request before it passes it on. Raises InputError."""
    if handler.name in ("encode", "header"):
        return passed._replace(wrappers=(*passed.wrappers, (handler, is_sure)))
    path = passed.request.path
    return (
        passed._replace(request=passed.request._replace(path=_rewritten(handler, path))) if path and is_sure else passed
    )


def _rewritten(handler: Handler, path: str) -> str | None:
    prefix, (how, old, new) = handler.stripped, [*handler.args, "", "", ""][:3]
    if prefix:
        path = "/" + path[len(prefix) :].removeprefix("/") if path.lower().startswith(prefix.lower()) else path
    elif handler.name == "rewrite":
        path = _WHOLE_PATH.sub(lambda _: path, how.partition("?")[0]) or path
    elif handler.name == "uri" and how == "strip_suffix":
        path = path.removesuffix(old)
    elif handler.name == "uri" and how == "replace" and old:
        path = path.replace(old, new)
    elif handler.name == "uri" and how == "path_regexp" and (found := search(old, path, handler.directive.span)):
        new = with_groups(new, found, r"\$\{?([0-9])\}?")
        path = path[: found.start()] + new + path[found.end() :]
    return None if "{" in path or UNKNOWN in path or len(path) > 8192 else path


Nesting = tuple[tuple[Sequence[Handler], Handler], ...]


def nestings(handlers: Sequence[Handler]) -> Iterator[Nesting]:
    """For each proxy, the handlers that lead to it, each with the modifiers that run before it."""
    modifiers: tuple[Handler, ...] = ()
    for handler in handlers:
        modifiers += (handler,) * (handler.name in _MODIFIERS)
        for inner in [()] if handler.name in PROXIES else nestings(handler.inner):
            yield ((modifiers, handler), *inner)
