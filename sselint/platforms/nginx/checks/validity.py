"""Faults in the directives that we judge, whatever streams: those that nginx refuses, and a lost semicolon."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from crossplane.analyzer import CONTEXTS, DIRECTIVES, NGX_CONF_1MORE, NGX_CONF_2MORE, NGX_CONF_ANY

from sselint.model import Finding, Label, Severity, Span, Verdict
from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.checks.nesting import Refusal, refused_blocks
from sselint.platforms.nginx.locations import REGEX_MODIFIERS, selector_of
from sselint.platforms.nginx.reading.syntax import HOLE, Directive, Document, arguments
from sselint.platforms.nginx.reading.templates import placeholders
from sselint.platforms.nginx.route import COMPRESSORS, duration, http_version, split_target
from sselint.platforms.nginx.settings import flag, is_placeholder
from sselint.platforms.nginx.tree import FAMILIES, Tree

_HTTP_2_UPSTREAM = (1, 29, 4)
_Syntax = tuple[Callable[[list[str]], object], str]
_FLAG: _Syntax = flag, "on or off"
_TIME: _Syntax = duration, "one time, such as 300s, 5m or 1h30m"
_ONE: _Syntax = (lambda args: args[0] if len(args) == 1 else None), "one value"
_LIST: _Syntax = (lambda args: args or None), "at least one value"
_PER_FAMILY = {
    "buffering": _FLAG,
    "read_timeout": _TIME,
    "cache": _ONE,
    "cache_lock": _FLAG,
    "intercept_errors": _FLAG,
    "ignore_client_abort": _FLAG,
    "ignore_headers": _LIST,
    "pass": _ONE,
}
_JUDGED: dict[str, _Syntax] = {
    **{
        name: syntax
        for family in FAMILIES
        for end, syntax in _PER_FAMILY.items()
        if (name := f"{family}_{end}") in DIRECTIVES
    },
    **dict.fromkeys(COMPRESSORS, _FLAG),
    **{f"{module}_types": _LIST for module in COMPRESSORS},
    "proxy_http_version": (http_version, "1.0 or 1.1"),
    "proxy_timeout": _TIME,
    "worker_shutdown_timeout": _TIME,
    "chunked_transfer_encoding": _FLAG,
}
_JUDGED_NAMES = frozenset(_JUDGED)
_KNOWN = _JUDGED_NAMES.union(DIRECTIVES)
_REFUSED = "nginx refuses to start or reload with this config"


def file_findings(documents: Sequence[Document], trees: Sequence[Tree]) -> Iterator[Finding]:
    reported: set[Directive] = set()
    for document in documents:
        source = document.source
        if source.encoding != "utf-8" and document.key is None and source.path:
            yield _bom(document)
        for directive in document.multiline:
            if finding := _lost_semicolon(directive):
                reported.add(directive)
                yield finding
    for tree in trees:
        for block in tree.blocks:
            for directive, message, related in _refusals(block, tree):
                if directive not in reported:
                    reported.add(directive)
                    yield Finding(
                        Severity.ERROR,
                        Verdict.CUT,
                        message,
                        directive.span,
                        consequence=_REFUSED,
                        related=(Label(related.span, "the first"),) if related else (),
                        subject=directive.name,
                        rule="nginx-invalid-directive",
                    )


def _bom(document: Document) -> Finding:
    utf_8 = document.source.encoding == "utf-8-sig"
    message = "the file starts with a byte order mark (BOM)" if utf_8 else "the file is saved as UTF-16 or UTF-32"
    advice = "save it as UTF-8 without a byte order mark"
    return Finding(Severity.ERROR, Verdict.CUT, message, Span(document.source), "", _REFUSED, advice, rule="nginx-bom")


def _lost_semicolon(directive: Directive) -> Finding | None:
    spans = directive.arg_spans
    for position, span in enumerate(spans[1:-1], 1):
        before = span.source.text[spans[position - 1].end : span.start]
        takes_block = span.text == "location" and directive.children is not None
        if "\n" in before and (takes_block or (span.text in _JUDGED and HOLE not in directive.raw)):
            takes_any = not takes_block and any(
                mask & (NGX_CONF_ANY | NGX_CONF_1MORE | NGX_CONF_2MORE) for mask in DIRECTIVES.get(directive.name, ())
            )
            return Finding(
                Severity.WARNING if takes_any else Severity.ERROR,
                Verdict.FRAGILE,
                f'{directive.name} has no ";", so it swallows the {span.text} that follows',
                # Any directive can lose its ";", so its values may be anything.
                Span(span.source, directive.start, directive.end - 1 - len(directive.raw)),
                'a ";" is missing after its values',
                f"nginx reads {span.text} as one more argument and does not apply it" if takes_any else _REFUSED,
                'end the directive with ";"',
                (Label(span, "swallowed"),),
                regions=(Span(span.source, directive.start, spans[position - 1].end),),
                subject=span.text,
                rule="nginx-lost-semicolon",
            )
    return None


def _refusals(block: Block, tree: Tree) -> Iterator[Refusal]:
    own = block.own
    if block.children:
        yield from refused_blocks(block)
    if not _KNOWN.issuperset(own):
        yield from (Refusal(own[name], message) for name in own.keys() - _KNOWN if (message := _misspelling(name)))
    if not _JUDGED_NAMES.isdisjoint(own):
        context = _context(block, tree)
        seen: dict[str, Directive] = {}
        for directive in block.entries:
            name = directive.name
            if name not in _JUDGED:
                continue
            if name.endswith("_pass") and directive.document.source.is_rendered and placeholders(directive):
                # A default for an address is often a note that one has to be given.
                continue
            if message := _fault(directive, context, tree):
                yield Refusal(directive, message)
            elif _JUDGED[name] is not _LIST and not (block.guards and directive in block.guards):
                if name in seen:
                    yield Refusal(directive, f"{name} is set twice in one block", seen[name])
                seen[name] = directive
    if block.pass_directive and block.kind == "location" and (message := _target_fault(block.pass_directive, block)):
        yield Refusal(block.pass_directive, message)


def _target_fault(directive: Directive, location: Block) -> str:
    if directive.name != "proxy_pass" or "$" in directive.raw or is_placeholder(directive) or placeholders(directive):
        return ""
    scheme, _, address = directive.value.partition("://")
    if scheme.lower() not in ("http", "https"):
        return "the address of proxy_pass must start with http:// or https://"
    if (
        "/" in address
        and selector_of(location).modifier in (*REGEX_MODIFIERS, "@")
        and split_target(directive.value).uri
    ):
        return "proxy_pass cannot have a URI in a regex or named location"
    return ""


@lru_cache(maxsize=4096)
def _misspelling(name: str) -> str:
    """Any other unknown name may be a third-party module's."""
    if name == "grpc_buffering":
        return "there is no grpc_buffering: grpc_pass never buffers"
    meant, rest = re.fullmatch(r"(?s)([\w-]*)(.*)", name, re.ASCII).groups()  # type: ignore[union-attr]
    meant = meant.lower().replace("-", "_")
    if rest[:1].isspace() and meant in _JUDGED:
        return f"{meant} is followed by an odd space"
    if rest[:1] in ("", ":", "=", ",") and meant in _KNOWN and HOLE not in name:
        return f'{meant} takes no "{rest[0]}" after its name' if rest else f"the directive's name is {meant}"
    from difflib import get_close_matches

    # One slipped letter in a long name.
    close = get_close_matches(meant, _JUDGED, n=1, cutoff=0.95) if not rest else []
    return f"there is no {meant}: write {close[0]}" if close else ""


def _context(block: Block, tree: Tree) -> int:
    """crossplane's bit for the block's context. 0 where the input does not show it."""
    parent = block.parent
    if block.kind == "location":
        return int(CONTEXTS["http", "location"])
    if parent is None or block.kind == "fragment":
        return int(CONTEXTS[()]) if block.kind == "main" else 0
    if block.kind in ("if", "limit_except"):
        return int(CONTEXTS.get(("http", parent.kind, block.kind), 0))
    top = "stream" if parent.kind == "stream" or (block.pass_directive and block.kind == "server") else "http"
    return int(CONTEXTS.get((block.kind,) if parent.kind == "main" else (top, block.kind), 0))


def _fault(directive: Directive, context: int, tree: Tree) -> str:
    name = directive.name
    if context and not context & _allowed_in(name):
        return f"{name} is not allowed in this block"
    if not (_is_valid(name, directive.raw) or is_placeholder(directive)):
        return f'"{directive.shown}" is not valid: it takes {_JUDGED[name][1]}'
    if name == "proxy_http_version" and directive.value == "2" and () < tree.version.number < _HTTP_2_UPSTREAM:
        return f"proxy_http_version 2 needs nginx 1.29.4, and this is {tree.version}"
    return ""


@lru_cache(maxsize=4096)
def _is_valid(name: str, raw: str) -> bool:
    read, _ = _JUDGED[name]
    return read(list(arguments(raw))) is not None


@lru_cache
def _allowed_in(name: str) -> int:
    """The contexts of a directive, as bits. Brotli's are those of gzip."""
    allowed = 0
    for mask in DIRECTIVES[name.replace("brotli", "gzip")]:
        allowed |= mask
    return allowed
