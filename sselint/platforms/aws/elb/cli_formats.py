"""The AWS CLI's JSON, YAML and text output, as the keys and values of the responses in it."""

import re
from collections.abc import Iterator

from sselint.model import Source, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.documents import read_documents
from sselint.sources.values import Value, document_value

# Stands for a row of rules or listeners, whose columns cannot be told apart.
TEXT_ROUTING = "routing as text"
# With --query, a row has no label.
_TEXT_ROW = lazy_regex(r"(?:^|(?<=\r))[ \t]*+(?:([A-Z]+)[ \t]+)?(\S+)[ \t]*(\S*)[^\r\n]*", re.MULTILINE)
_TEXT_START = lazy_regex(
    r"^[ \t]*+(?:(?:ATTRIBUTES|CONNECTIONSETTINGS|LOADBALANCER|LISTENERS|RULES|TARGETGROUPS)\S*\s|[a-z_]+\.[\w.]+\t)",
    re.MULTILINE,
)


def response_parts(source: Source) -> Iterator[tuple[str, Value]]:
    """Raises InputError."""
    return _text_parts(source) if _TEXT_START.search(source.text) else _document_parts(source)


def _document_parts(source: Source) -> Iterator[tuple[str, Value]]:
    for document in read_documents(source):
        # `--query Attributes` leaves a bare list, and `--output yaml-stream` wraps each page in one.
        if document.get(0, "Key") or document.get("Key"):
            yield "Attributes", document_value(document)
            continue
        for page in document.items or [document]:
            yield from ((key.text or "", document_value(value)) for key, value in page.pairs if not value.is_null)


def _text_parts(source: Source) -> Iterator[tuple[str, Value]]:
    """Columns shift with the keys that are present, so only rows with a fixed shape are read."""
    attributes: dict[str, Value] = {}
    classic: dict[str, Value] = {}
    for row in _TEXT_ROW.finditer(source.text):
        place = Span(source, row.start(1 if row[1] else 2), row.end())
        first, second = (Value(row[column], Span(source, *row.span(column))) for column in (2, 3))
        if row[1] == "ATTRIBUTES" or (not row[1] and "." in row[2]):
            if row[2] in attributes:
                yield "Attributes", _listed(attributes)
                attributes = {}
            attributes[row[2]] = Value({"Key": first, "Value": second}, place)
        elif row[1] == "CONNECTIONDRAINING":
            classic["ConnectionDraining"] = Value({"Enabled": first, "Timeout": second}, place)
        elif row[1] == "CONNECTIONSETTINGS":
            classic["ConnectionSettings"] = Value({"IdleTimeout": first}, place)
            yield "LoadBalancerAttributes", Value(classic, place)
            classic = {}
        elif row[1] == "LOADBALANCERS":
            yield "LoadBalancers", _text_balancer(row[0].split(), place)
        elif row[1] in ("RULES", "LISTENERS"):
            yield TEXT_ROUTING, Value(row[1], place)
    if attributes:
        yield "Attributes", _listed(attributes)


def _listed(attributes: dict[str, Value]) -> Value:
    items = list(attributes.values())
    return Value(items, items[0].place)


def _text_balancer(words: list[str], place: Span) -> Value:
    arn = next((word for word in words if ":loadbalancer/" in word), "")
    kind = next((word for word in reversed(words) if word in ("application", "network", "gateway")), None)
    fields = {"LoadBalancerArn": arn, "LoadBalancerName": "".join(arn.split("/")[2:3]), "Type": kind}
    return Value({name: Value(text, place) for name, text in fields.items()}, place)
