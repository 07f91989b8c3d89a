"""All the streams that a codebase shows, each once."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from sselint.app.files import NOT_SEARCHED, SCRIPT, Codebase, searched_in
from sselint.app.frameworks import BROWSER_CLIENTS
from sselint.app.signals import sightings
from sselint.model import InputError
from sselint.model.endpoint import Address, Endpoint, ends_alike
from sselint.model.http import EVENT_STREAM
from sselint.model.regexes import lazy_regex
from sselint.sources.candidates import DOCUMENT_SUFFIXES, holding, opening_bytes
from sselint.sources.project import Project

_HEAD_BYTES = 2048
_MAX_SEGMENTS = 8
_API_DOCUMENT = lazy_regex(r"(?i)api|swagger|spec")


def endpoints_of(project: Project) -> list[Endpoint]:
    return project.once(_search)


def _search(project: Project) -> list[Endpoint]:
    codebase = searched_in(project)
    seen = list(sightings(codebase))
    pages = [file for file in codebase.holding(SCRIPT, b"EventSource", b"SSE(") if BROWSER_CLIENTS.search(file.data)]
    pages += codebase.holding(SCRIPT, b"sse-connect=")
    served: list[Endpoint] = []
    opened: list[Endpoint] = []
    if seen or pages:
        from sselint.app.browser import opened_in
        from sselint.app.served import servers_of

        servers = servers_of(project)
        served = _distinct(codebase, [endpoint for sighting in seen for endpoint in servers.endpoints(sighting)])
        opened = _distinct(codebase, [endpoint for file in pages for endpoint in opened_in(file, servers.constants)])
    index = ByLastWord(served)
    for relay in (one for one in served if one.pipes and not one.heartbeat):
        origins = index.like(relay.at(Address(re.sub(r"^\w+://[^/]*|\?.*", "", relay.pipes))))
        beats = [one.heartbeat or 0 for one in origins if one is not relay]
        relay.heartbeat = max(beats) if beats and all(beats) else None
    served += [endpoint for endpoint in _distinct(codebase, list(_documented(codebase))) if not index.like(endpoint)]
    return _joined_with_browsers(served, opened)


def _documented(codebase: Codebase) -> Iterator[Endpoint]:
    project = codebase.project
    documents = [path for path in codebase.paths if path.endswith(DOCUMENT_SUFFIXES)]
    # Those in memory are quicker to search whole than to tell by their name and head.
    kept = set(filter(project.keeps, documents))
    silent = kept.difference(holding(project, kept, [EVENT_STREAM.encode()]))
    for path in documents:
        if path not in silent and _may_describe_api(project, path):
            try:
                data = opening_bytes(project, path)
                if EVENT_STREAM.encode() in data and (b"openapi" in data or b"swagger" in data):
                    from sselint.app.openapi import documented_in

                    # Parsing is slow, so the limit for source holds here too.
                    codebase.content(path)
                    yield from documented_in(project.read(path), path)
            except InputError as error:
                project.skip_for(error, NOT_SEARCHED)


def _may_describe_api(project: Project, path: str) -> bool:
    """Generators that sort keys put the version last, so the name counts too."""
    if _API_DOCUMENT.search(os.sep.join(path.rsplit(os.sep, 2)[1:])):
        return True
    try:
        head = project.read_bytes(path, _HEAD_BYTES).replace(b"\0", b"")
    except InputError:
        return False
    return b"openapi" in head or b"swagger" in head


def _distinct(codebase: Codebase, endpoints: list[Endpoint]) -> list[Endpoint]:
    """One for each route. That a service streams somewhere adds nothing once one of its routes is known."""
    routed = {codebase.service_of(endpoint.file) for endpoint in endpoints if endpoint.path}
    routed |= {span.source.path or "" for e in endpoints if e.path for _, span, _ in e.evidence if span}
    kept: dict[object, Endpoint] = {}
    for endpoint in endpoints:
        service = codebase.service_of(endpoint.file)
        # In Go, each MCP server can be followed to an http.Server of its own.
        is_server = endpoint.file.endswith(".go") and endpoint.code and endpoint.code.start.text.startswith("New")
        if endpoint.path or is_server or routed.isdisjoint((service, endpoint.file)):
            # In Remix and React Router, a file is a route even where its path was not worked out.
            route = endpoint.path or ((is_server or "/app/routes/" in endpoint.file) and endpoint.file)
            key = (service, route, endpoint.method if endpoint.path else None, endpoint.whole)
            # The same response is often seen twice: by its class and by its media type.
            if key not in kept or _known_of(endpoint) > _known_of(kept[key]):
                kept[key] = endpoint
    return list(kept.values())


def _known_of(endpoint: Endpoint) -> tuple[bool, int]:
    return endpoint.content_type == EVENT_STREAM, len(endpoint.headers) + bool(endpoint.heartbeat)


class ByLastWord:
    def __init__(self, endpoints: list[Endpoint]) -> None:
        self._endpoints = endpoints
        # By last word and distance from the end: the positions of the paths, under the segment that each has there.
        self._at: dict[tuple[str, int], dict[str, list[int]]] = {}
        for position, endpoint in enumerate(endpoints):
            for key, segment in self._segments(endpoint):
                self._at.setdefault(key, {}).setdefault(segment, []).append(position)

    @staticmethod
    def _segments(endpoint: Endpoint) -> list[tuple[tuple[str, int], str]]:
        """An empty one fits any other: it is a parameter, or lies before the path's start."""
        own = ["" if "{" in one else one for one in reversed((endpoint.path or "").split("/")) if one]
        word = next(filter(None, own), "")
        return [((word, depth), one) for depth, one in enumerate([*own, *[""] * _MAX_SEGMENTS][:_MAX_SEGMENTS])]

    def like(self, endpoint: Endpoint) -> list[Endpoint]:
        """Only those that fit its rarest segment are compared, since thousands of paths can end in one word."""
        levels = ((self._at.get(key, {}), segment) for key, segment in self._segments(endpoint) if segment)
        choices = ((level.get(segment, []), level.get("", [])) for level, segment in levels)
        same, open_ended = min(choices, key=lambda choice: sum(map(len, choice)), default=([], []))
        others = (self._endpoints[position] for position in sorted(same + open_ended))
        return [other for other in others if ends_alike(endpoint.path or "", other.path or "")]


def _joined_with_browsers(served: list[Endpoint], opened: list[Endpoint]) -> list[Endpoint]:
    """The browser knows the URL and the server knows the response, so a stream that both show takes from each."""
    index = ByLastWord(served)
    found = dict.fromkeys(served)
    for call in opened:
        matches = index.like(call)
        if not matches:
            found[call] = None
            continue
        server = min(matches, key=lambda match: (abs(_depth(match) - _depth(call)), _known_of(match)))
        if _depth(call) > _depth(server) or (call.whole and (_depth(call) < _depth(server) or not server.whole)):
            both = replace(server, evidence=server.evidence + call.evidence, method=server.method or call.method)
            found[replace(both, path=call.path, whole=call.whole, public=True)] = None
            if call.whole and not server.whole:
                found.pop(server, None)
    return list(found)


def _depth(endpoint: Endpoint) -> int:
    return (endpoint.path or "").rstrip("/").count("/")
