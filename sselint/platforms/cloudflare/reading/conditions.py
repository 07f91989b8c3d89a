"""When a rule applies: its expression, or a page rule's URL pattern as one."""

import re

from sselint.model.regexes import lazy_regex
from sselint.platforms.cloudflare.expressions.evaluation import host_test
from sselint.platforms.cloudflare.expressions.literals import encoded
from sselint.platforms.cloudflare.expressions.parser import parse
from sselint.platforms.cloudflare.expressions.syntax import (
    HOLE_START,
    Access,
    Comparison,
    Expression,
    Open,
    Partial,
    hole,
    joined,
    negation,
)
from sselint.platforms.cloudflare.reading.actions import hidden_by, is_one_of
from sselint.sources.values import UNKNOWN_PART, Value

PATH = Access("http.request.uri.path")
_INTERPOLATION = lazy_regex(r"(?<!\$)\$\{~?\s*([^{}]*?)\s*~?\}")
_REFERENCE = lazy_regex(r"[A-Za-z_][\w.-]*")
_URL_PATTERN = lazy_regex(
    r"(?:(?P<scheme>https?|http\*|\*)://)?(?P<host>[^/:]*)(?::(?P<port>[0-9*]+))?(?P<rest>.*)", re.I | re.S
)


def unknown(value: Value) -> Open:
    return Open(hidden_by(value), value)


def text_with_holes(value: Value) -> str:
    """Each unknown part is named as it is written, so that two uses of one variable are known to be equal."""
    first, *rest = value.partial.split(UNKNOWN_PART) if value.unknown else [value.partial]
    if not rest:
        return first
    names = _INTERPOLATION.findall(value.span.text) or [value.span.text]
    if len(names) != len(rest) or not all(_REFERENCE.fullmatch(name) for name in names):
        names = [f"an unknown part of line {value.span.line}"] * len(rest)
    return first + "".join(hole(name) + text for name, text in zip(names, rest, strict=True))


def expression_of(value: Value) -> Expression:
    """Raises ExpressionError."""
    return unknown(value) if value.unknown and not value.template else parse(text_with_holes(value))


def switch(value: Value, on: bool | None) -> Expression:
    return unknown(value) if on is None or value.unknown else on


def is_active(status: Value) -> Expression:
    """A page rule's status."""
    return switch(status, is_one_of(status, ["active"], ["disabled"]))


def host_condition(pattern: str) -> Expression:
    pattern = pattern if HOLE_START in pattern else pattern.lower()
    if HOLE_START in pattern:
        return Comparison(Access("http.host"), "wildcard" if "*" in pattern else "eq", Partial(pattern))
    return pattern.strip("*") == "" or host_test(encoded(pattern))


def url_condition(target: Value) -> Expression:
    """`[scheme://]host[:port]/path[?query]`. A pattern without a query ignores the request's."""
    parts = _URL_PATTERN.fullmatch(text_with_holes(target).strip())
    if parts is None or (target.unknown and not target.template):
        return unknown(target)
    scheme = (parts["scheme"] or "*").lower()
    secure: Expression = "*" in scheme or (Access("ssl") if scheme == "https" else negation(Access("ssl")))
    port: Expression = parts["port"] in (None, "*", "443", "80") or Open("the port")
    rest = parts["rest"] or ("/*" if parts["host"].endswith("*") else "/")
    return joined("and", [secure, host_condition(parts["host"]), port, _path_condition(rest)])


def _path_condition(pattern: str) -> Expression:
    subject = Access("http.request.uri") if "?" in pattern else PATH
    if HOLE_START in pattern:
        return Comparison(subject, "wildcard", Partial(pattern))
    if pattern == "/*":
        return True
    literal = encoded(re.sub(r"\*+", "*", pattern).replace("\\", "\\\\"))
    # Cloudflare does not say whether letter case counts.
    other_case = joined("and", [Comparison(subject, "wildcard", literal), Open("whether letter case counts")])
    return joined("or", [Comparison(subject, "strict wildcard", literal), other_case])
