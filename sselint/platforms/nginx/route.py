"""A proxying location as a hop."""

import re
from collections.abc import Sequence
from functools import lru_cache
from sys import intern
from typing import NamedTuple, TypeVar

from sselint.model import Hop, Origin, Setting, Span
from sselint.model.duration import parse_duration
from sselint.model.regexes import lazy_regex
from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.locations import REGEX_MODIFIERS, selector_of
from sselint.platforms.nginx.reading.syntax import HOLE, Directive, arguments
from sselint.platforms.nginx.reading.templates import placeholders
from sselint.platforms.nginx.servers import Server
from sselint.platforms.nginx.settings import Reader, flag, resolve, words
from sselint.platforms.nginx.tree import PASSES
from sselint.sources.patterns import literal_prefixes

T = TypeVar("T")
COMPRESSORS = ("gzip", "brotli")
HTTP_1_1_BY_DEFAULT = (1, 29, 7)
DEFAULT_READ_TIMEOUT = 60.0
DEFAULT_TCP_TIMEOUT = 600.0
DEFAULT_KEEP_ALIVE = 75.0
# A variable may give the scheme.
_TARGET = lazy_regex(rf"(?:([\w${{}}{HOLE}]+)://)?(unix:[^:]*|[^/]*):?(/.*)?", re.DOTALL)


class Address(NamedTuple):
    """A pass directive's argument."""

    scheme: str
    # `host:port`, an upstream's name, or `unix:path`.
    authority: str
    uri: str | None


@lru_cache(maxsize=4096)
def split_target(text: str) -> Address:
    match = _TARGET.fullmatch(text)
    return Address((match[1] or "").lower(), match[2], match[3]) if match else Address("", text, None)


def duration(args: list[str]) -> float | None:
    return parse_duration(args[0]) if len(args) == 1 else None


def _first_duration(args: list[str]) -> float | None:
    return duration(args[:1])


def http_version(args: list[str]) -> str | None:
    return args[0] if args in (["1.0"], ["1.1"], ["2"]) else None


class Route(Hop):
    platform = "nginx"
    is_named_by_path = True

    def __init__(self, block: Block, server: Server, pass_directive: Directive) -> None:
        self.block = block
        self.server = server
        self.pass_directive = pass_directive
        self.family = PASSES[pass_directive.name]
        self.selector = selector_of(block)
        self.span = (block.directive or pass_directive).span
        self.name = self._name()

    def _name(self) -> str:
        directive = self.block.directive or self.pass_directive
        name = " ".join([directive.name, *(placeholders(directive) or arguments(directive.raw))])
        # An address can hold a password or a key.
        return intern(name) if self.block.directive else re.sub(r"(?<=//)[^/]*@|\?.*", "", name)

    @property
    def context(self) -> str:
        return self.server.label

    @property
    def sample_path(self) -> str | None:
        """A path that the location matches, where it spells one."""
        modifier, path = self.selector
        return path if modifier in ("", "=", "^~") and path.startswith("/") and HOLE not in path else None

    @property
    def prefixes(self) -> list[str]:
        modifier, path = self.selector
        return literal_prefixes(path) if modifier in REGEX_MODIFIERS else [path] if self.sample_path else []

    def regions(self) -> Sequence[Span]:
        directive = self.block.directive
        if directive is None:
            document = self.pass_directive.document
            return (Span(document.source, document.start, document.directives[-1].end),)
        edges = [directive.start]
        for child in directive.children or ():
            if child.name == "location" and child.children is not None:
                # Short of the comments above a nested location, which are that one's.
                edges += [max(edges[-1], child.span.with_comments().start - 1), child.close + 1]
        edges.append(directive.close + 1)
        return [Span(directive.document.source, *edges[i : i + 2]) for i in range(0, len(edges), 2)]

    def setting(self, name: str, read: Reader[T], default: T) -> Setting[T]:
        return resolve(self.block, name, read, default)

    def sets(self, name: str) -> bool:
        """Whether this block or one around it has the directive."""
        return self.block.owner(name) is not None

    @property
    def buffering(self) -> Setting[bool]:
        if self.family == "grpc":
            return Setting("grpc_pass", False, Origin.DEFAULT)
        return self.setting(f"{self.family}_buffering", flag, True)

    @property
    def idle_limit(self) -> Setting[float]:
        return self.setting(f"{self.family}_read_timeout", duration, DEFAULT_READ_TIMEOUT)

    @property
    def http_version(self) -> Setting[str] | None:
        """Of requests to the upstream. None for the families that do not speak HTTP/1."""
        if self.family != "proxy":
            return None
        version = self.server.tree.version
        setting = self.setting(
            "proxy_http_version", http_version, "1.1" if version.number >= HTTP_1_1_BY_DEFAULT else "1.0"
        )
        if setting.origin is not Origin.DEFAULT:
            return setting
        release = f"nginx {version}" if version.number else "nginx before 1.29.7"
        return setting._replace(provenance=f"no proxy_http_version here or further out: the default of {release}")

    @property
    def keep_alive(self) -> Setting[float] | None:
        return self.setting("keepalive_timeout", _first_duration, DEFAULT_KEEP_ALIVE)

    @property
    def aliases(self) -> list[str]:  # type: ignore[override]
        return self.server.names

    def listed(self, name: str) -> frozenset[str]:
        """The words of a list directive, in lower case. Empty if it is unset or unknown."""
        return (self.setting(name, words, frozenset[str]()).value if self.sets(name) else None) or frozenset()

    def header_directive(self, name: str, header: str) -> Directive | None:
        """The effective `add_header` or `proxy_set_header` for a header, which is given in lower case."""
        directives = self.block.inherited(name)
        if directives and name == "add_header" and "merge" in self.listed("add_header_inherit"):
            directives = [directive for block in self.block.lineage() for directive in block.all(name)]
        for directive in directives:
            if header in directive.raw.lower() and directive.value.lower() == header:
                return directive
        return None

    def upstream_addresses(self, authority: str) -> list[str]:
        """The servers of the upstream block of that name, else the authority itself."""
        upstream = self.server.tree.upstreams.get(authority.lower())
        if upstream is None:
            return [authority]
        return [server.value for server in upstream.all("server") if "down" not in arguments(server.raw)]


class TcpRoute(Route):
    """A server in `stream {}`. It forwards bytes and holds none."""

    def _name(self) -> str:
        return f"stream server {self.server.label}".strip()

    @property
    def context(self) -> str:
        return ""

    @property
    def sample_path(self) -> str | None:
        return None

    @property
    def buffering(self) -> Setting[bool]:
        return Setting("proxy_pass", False, Origin.DEFAULT)

    @property
    def idle_limit(self) -> Setting[float]:
        return self.setting("proxy_timeout", duration, DEFAULT_TCP_TIMEOUT)

    @property
    def keep_alive(self) -> Setting[float] | None:
        return None

    @property
    def http_version(self) -> Setting[str] | None:
        return None
