"""Compose files, read into services. Each file is a deployment of its own, merged with the files that it builds on."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import TYPE_CHECKING

from sselint.model import InputError, Service, Span
from sselint.model.regexes import lazy_regex
from sselint.model.service import Build, ContainerLabel, PublishedPort
from sselint.sources.documents import Node, read_documents
from sselint.sources.project import Project
from sselint.sources.walk import beside

if TYPE_CHECKING:
    from sselint.sources.compose_variables import Interpolation

_BASE = lazy_regex(r"(?i)(?:docker[-_])?compose\.ya?ml")
_OVERRIDE = lazy_regex(r"(?i).*[-_.]override\.ya?ml")
_WORKING_DIRECTORY = lazy_regex(r"^\$(?:PWD\b|\{PWD\})")
_VARIABLE = lazy_regex(r"\$\$|\$(\w+)|\$\{(\w+)(?:(:?[-?+])((?:[^{}]|\{[^{}]*\}){0,1000}))?\}")
_SHORT_PORT = lazy_regex(r"(?:(?:(\[[^\]]*\]|[^:]*):)?([^:]*):)?([0-9]{1,5})(?:-([0-9]{1,5}))?(?:/tcp)?")
_EVERY_INTERFACE = ("", "0.0.0.0", "::", "[::]")
_MAX_DEPTH = 10
# What one file says of a service, the file's whole document, and the directory that its paths start from.
Part = tuple[Node, Node, str]


class _Values:
    """Most runs ask for none, and so read no env file."""

    def __init__(self, project: Project, path: str, env_files: Sequence[str]) -> None:
        self._project, self.path, self._env_files = project, path, env_files

    @cached_property
    def of(self) -> "Interpolation":
        from sselint.sources.compose_variables import Interpolation

        return Interpolation(self._project, self.path, self._env_files)

    def span(self, span: Span) -> Span:
        return self.of.span(span) if "$" in span.text else span


class ComposeFiles:
    def __init__(self, project: Project, paths: Sequence[str]) -> None:
        self._project = project
        self._paths = paths
        self._documents: dict[str, Node | None] = {}
        self._included: set[str] = set()
        # By file, the env files of the projects that it includes.
        self._env_files: dict[str, list[str]] = {}

    def services(self) -> Iterator[Service]:
        defined = {path: self._parts(path, 0) for path in self._paths}
        bases = {os.path.dirname(path): path for path in defined if _BASE.fullmatch(os.path.basename(path))}
        overridden = {bases.get(os.path.dirname(path)) for path in defined if _OVERRIDE.fullmatch(path)}
        for path, own in defined.items():
            base = bases.get(os.path.dirname(path), path)
            # A service with neither an image nor a build only makes sense on top of the base file.
            is_partial = not all(
                any(node.get("image") or node.get("build") for node, _, _ in parts) for parts in own.values()
            )
            under = defined[base] if base != path and (is_partial or _OVERRIDE.fullmatch(path)) else {}
            if path not in overridden and path not in self._included:
                env_files = [*self._env_files.get(base if under else path, ()), beside(os.path.dirname(base), ".env")]
                values = _Values(self._project, path, env_files)
                yield from (_service(name, under.get(name, []) + own.get(name, []), values) for name in under | own)

    def _document(self, path: str) -> Node | None:
        if path not in self._documents:
            self._documents[path] = None
            try:
                self._documents[path] = next(iter(read_documents(self._project.read(path))), None)
            except InputError as error:
                self._project.skip_for(error, ", so its services were not used")
        return self._documents[path]

    def _parts(self, path: str, depth: int) -> dict[str, list[Part]]:
        document, home = self._document(path), os.path.dirname(path)
        parts: dict[str, list[Part]] = {}
        if document is None or depth > _MAX_DEPTH:
            return parts
        for entry in document.items_at("include"):
            for written in _one_or_more(entry.get("path") or entry):
                if (included := beside(home, _text(written))) not in self._included and os.path.isfile(included):
                    self._included.add(included)
                    parts |= self._parts(included, depth + 1)
                    given = [beside(home, one.text or "") for one in _one_or_more(entry.get("env_file"))]
                    own = given or [beside(os.path.dirname(included), ".env")]
                    self._env_files.setdefault(path, []).extend([*self._env_files.get(included, ()), *own])
        services = document.get("services")
        return parts | {name: self._extended(path, name, 0) for name in (services.entries if services else ())}

    def _extended(self, path: str, name: str, depth: int) -> list[Part]:
        document = self._document(path) if os.path.isfile(path) else None
        node = document.get("services", name) if document else None
        if document is None or node is None or depth > _MAX_DEPTH:
            return []
        home, parent = os.path.dirname(path), _text(node, "extends") or _text(node, "extends", "service")
        file = _text(node, "extends", "file")
        inherited = self._extended(beside(home, file) if file else path, parent, depth + 1) if parent else []
        return [*inherited, (node, document, home)]


def _one_or_more(node: Node | None) -> Sequence[Node]:
    return () if node is None else node.items or [node]


def _text(node: Node, *keys: str) -> str:
    """With each variable at its default, or as a lone $ where it has none."""
    written = _WORKING_DIRECTORY.sub(".", node.text_at(*keys) or "")
    return _with_defaults(written, "$") if "$" in written else written


def _with_defaults(written: str, unset: str = "${{{}}}") -> str:
    """`unset` spells a variable that has no default, from its name."""

    def value(found: re.Match[str]) -> str:
        if found[3] in ("-", ":-"):
            return _with_defaults(found[4], unset)
        return "$" if found[0] == "$$" else unset.format(found[1] or found[2])

    return _VARIABLE.sub(value, written)


def _service(name: str, parts: Sequence[Part], values: _Values) -> Service:
    """A later part replaces single values, and adds to lists and mappings."""
    service = Service(name, graph=(graph := values.path), interpolate=values.span)
    service.variables = cache(lambda: values.of.environment([(node, home) for node, _, home in parts]))
    service.arguments = cache(lambda: values.of.listed([node.get("build", "args") for node, _, _ in parts]))
    hosts, mounts, environment, words = {name}, dict[str, str](), dict[str, str | None](), dict[str, list[str]]()
    for node, document, home in parts:
        service.span = node.key_span
        networks = node.get("networks")
        for network in networks.entries.values() if networks else ():
            hosts.update(map(_text, network.items_at("aliases")))
        hosts |= {_text(node, "container_name"), _text(node, "hostname")}
        service.image = _text(node, "image") or service.image
        service.published = [*service.published, *(port for one in node.items_at("ports") for port in _published(one))]
        if node.get("build"):
            service.build = _build(node, home, service.build)
        for key in ("entrypoint", "command"):
            if written := node.get(key):
                words[key], service.command_span = _words(written, values), values.span(written.span)
        environment.update(_variables(node.get("environment")))
        service.labels = {**service.labels, **_labels(node.get("labels")), **_labels(node.get("deploy", "labels"))}
        mounts.update({os.path.normpath(there): beside(home, here) for here, there in _volumes(node, document)})
        for config in node.items_at("configs"):
            if content := document.get("configs", _text(config, "source") or _text(config), "content"):
                service.embedded = [*service.embedded, content.span]
        if (shared := _text(node, "network_mode")).startswith("service:"):
            service.pod = graph, shared.removeprefix("service:")
    service.pod = service.pod or (graph, name)
    service.hosts, service.mounts, service.environment = {host.lower() for host in hosts if host}, mounts, environment
    service.command = [*words.get("entrypoint", ()), *words.get("command", ())]
    return service


def _build(node: Node, home: str, earlier: Build | None) -> Build:
    written, name = _text(node, "build") or _text(node, "build", "context"), _text(node, "build", "dockerfile")
    context = beside(home, written) if written or not earlier else earlier.context
    dockerfile = earlier.dockerfile if earlier and not (name or written) else beside(context, name or "Dockerfile")
    return Build(context, dockerfile, _text(node, "build", "target") or (earlier.stage if earlier else ""))


def _words(node: Node, values: _Values) -> list[str]:
    def text(one: Node) -> str:
        known = values.of.value(one).text if "$" in (one.text or "") else None
        return _text(one) if known is None else known

    with suppress(ValueError):
        return list(map(text, node.items)) if node.is_list else shlex.split(text(node))
    return []


def _variables(node: Node | None) -> Iterator[tuple[str, str | None]]:
    pairs = [(name, _text(value)) for name, value in node.entries.items()] if node else []
    pairs += [_text(item).partition("=")[::2] for item in node.items] if node and node.is_list else []
    return ((name, value if value and "$" not in value else None) for name, value in pairs)


def _labels(node: Node | None) -> dict[str, ContainerLabel]:
    labels = {}
    for name, value in node.entries.items() if node else ():
        key, span = value.key_span, value.span
        labels[name] = ContainerLabel(_with_defaults(value.text or ""), span._replace(start=min(key.start, span.start)))
    for item in node.items if node else ():
        name, _, text = _with_defaults(item.text or "").partition("=")
        labels[name] = ContainerLabel(text, item.span)
    return labels


def _volumes(service: Node, document: Node) -> Iterator[tuple[str, str]]:
    """Each path on the host, and its path in the container."""
    for volume in service.items_at("volumes"):
        parts = [_text(volume, "source"), _text(volume, "target")] if volume.is_mapping else _text(volume).split(":")
        # A bare word names a volume that Docker keeps.
        if len(parts) > 1 and (parts[0].startswith(".") or "/" in parts[0]):
            yield parts[0], parts[1]
    for config in service.items_at("configs"):
        if file := _text(document, "configs", _text(config, "source"), "file"):
            yield file, _text(config, "target")


def _published(entry: Node) -> Iterator[PublishedPort]:
    written = _text(entry)
    if entry.is_mapping:
        interface, protocol = _text(entry, "host_ip"), _text(entry, "protocol") or "tcp"
        interface = f"[{interface}]" if ":" in interface else interface
        written = f"{interface}:{_text(entry, 'published')}:{_text(entry, 'target')}/{protocol}"
    if found := _SHORT_PORT.fullmatch(written.strip()):
        interface, published, first, last = found.groups("")
        number = int(published) if re.fullmatch("[0-9]{1,5}", published) else None
        targets = range(int(first), max(int(first), int(last or first)) + 1)
        yield PublishedPort(number, targets, interface in _EVERY_INTERFACE, entry.span)
