"""The Ingress that a chart makes of the usual `ingress` block, where the chart itself is not in the checkout."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from sselint.model import Span
from sselint.model.regexes import lazy_regex
from sselint.platforms.kubernetes.manifests import Manifest
from sselint.platforms.kubernetes.templates import manifest_value
from sselint.sources.gotemplate.data import Table, Unknown, origin_of
from sselint.sources.nodes import Node
from sselint.sources.values import LazyEntries, Value, unknown

_BLOCK = lazy_regex(r"\w*[iI]ngress(?:es)?")
_CLASS_KEYS = ("className", "ingressClassName", "class", "ingressClass")
_HOST_KEYS = ("host", "hostname", "name")
_INGRESS_KEYS = frozenset({*_CLASS_KEYS, "annotations", "hosts", "host", "hostname", "rules"})
_DEEPEST = 4


def value_of(table: Table, default: Span) -> Value:
    """Merged values, each with its own place. A key is added to the strongest of the files."""

    def entry(key: str) -> Value:
        data = table[key]
        nodes = [node.entries[key] for node in table.nodes if key in node.entries]
        return below(data, manifest_value(nodes[-1]) if nodes else Value(None, place))

    def below(data: Any, written: Value) -> Value:
        if isinstance(data, Table):
            return value_of(data, written.span)
        if isinstance(data, Unknown):
            return unknown(written.place, data.why)
        if isinstance(data, list):
            return written.but(data=[below(item, written[index]) for index, item in enumerate(data)])
        # A parameter sets a value in another place than its mapping's.
        own = origin_of([data])
        return manifest_value(own.syntax) if own is not None and isinstance(own.syntax, Node) else written

    place = table.nodes[-1].span if table.nodes else default
    value = Value(LazyEntries(table, entry), place)
    value.syntax = table.nodes[-1] if table.nodes else None
    return value


def ingresses_in(values: Value, path: tuple[str, ...], unread: str = "") -> Iterator[tuple[Manifest, bool]]:
    """Each with whether it is enabled. `path` begins with the release's name; `unread` says why more may be set."""
    for key, block in values.entries.items():
        if not block.is_mapping or (block["enabled"].flag is False and not _BLOCK.fullmatch(key)):
            continue
        if not _BLOCK.fullmatch(key):
            yield from ingresses_in(block, (*path, key), unread) if len(path) < _DEEPEST else ()
        elif _INGRESS_KEYS & block.entries.keys():
            yield _ingress(block, (*path, key), unread)
        elif block["enabled"].flag is not False:
            named = ((name, one) for name, one in block.entries.items() if _INGRESS_KEYS & one.entries.keys())
            yield from (_ingress(one, (*path, key, name), unread) for name, one in named)


def _first(block: Value, keys: tuple[str, ...]) -> Value:
    return next(filter(None, (block[key] for key in keys)), block[keys[0]])


def _ingress(block: Value, path: tuple[str, ...], unread: str) -> tuple[Manifest, bool]:
    span: Span = getattr(block.syntax, "key_span", block.span)
    # The chart's Service is taken to be named for the release, or for the key that the block is under.
    service = "-".join(step for step in path if step and not _BLOCK.fullmatch(step))

    def made(data: Any, at: Value = block) -> Value:
        if isinstance(data, Mapping):
            return Value({key: made(value, at) for key, value in data.items()}, at.place)
        return data if isinstance(data, Value) else Value(data, at.place)

    def route(entry: Value) -> Value:
        holder, named = entry if entry.is_mapping else block, entry["service"]["name"] or entry["serviceName"]
        own = (entry["path"] if entry.is_mapping else entry) or Value("/", block.place)
        # The chart's own default is not known, and only this one goes with a regex.
        kind = holder["pathType"] or ("ImplementationSpecific" if re.search("[(*$]", own.partial) else "Prefix")
        return made({"path": own, "pathType": kind, "backend": {"service": {"name": named or service}}}, entry or block)

    def rule(host: Value) -> Value:
        if host["http"]:
            return host
        paths = host["paths"].items or host["path"].items if host.is_mapping else ()
        paths = paths or block["paths"].items or [block["path"]]
        name = _first(host, _HOST_KEYS) if host.is_mapping else host
        # The chart may well have a host of its own.
        return made(
            {"host": name or unknown(span, "the chart names it"), "http": {"paths": list(map(route, paths))}}, host
        )

    hosts = [*_first(block, ("hosts", "rules", "host", "hostname")).items, *block["extraHosts"].items]
    annotations, tls = block["annotations"], block["tls"]
    if unread:
        annotations = annotations.but(data=annotations.entries, rest=unknown(span, unread))
    spec = {"ingressClassName": _first(block, _CLASS_KEYS), "rules": list(map(rule, hosts or [Value(None, span)]))}
    has_tls = tls.is_list or tls.flag or (tls.is_mapping and tls.entries and tls["enabled"].flag is not False)
    metadata = {"name": ".".join(filter(None, path)), "annotations": annotations}
    body = made({"metadata": metadata, "spec": {**spec, **({"tls": tls} if has_tls else {})}})
    region = span._replace(end=block.span.end) if block.span.source is span.source else span
    is_enabled = block["enabled"].flag if block["enabled"].known else bool(hosts or block["enabled"].unknown)
    return Manifest("Ingress", body, span, region, is_values=True), bool(is_enabled)
