"""Kubernetes objects, however they are written, and finding one from another."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain

from sselint.model import Span
from sselint.sources.values import Value
from sselint.sources.walk import ancestors

# Helm values, under this kind, stand for the ConfigMap that the controller's chart makes of them.
HELM_VALUES = "HelmValues"
_TERRAFORM_BLOCKS = {"rules": "rule", "paths": "path"}

Labels = frozenset[tuple[str, str | None]]


@dataclass(eq=False, repr=False)
class Manifest:
    """One object, as one overlay or release deploys it."""

    kind: str
    body: Value
    # The line that names it, and its whole text.
    span: Span
    region: Span
    # Written as a typed Terraform resource, which spells the fields its own way.
    is_terraform: bool = False
    # False for one that was read only because it lies beside a named file.
    in_input: bool = True
    # Made up from the values of a chart that is elsewhere.
    is_values: bool = False
    # The Helm release that deploys it, and the directory of its chart.
    deployment: str = ""
    chart: str = ""
    # The Kustomize overlay that makes it, if that patches it. For a release, its environment.
    overlay: str = ""
    # The outermost kustomization or the release that deploys it, if any.
    graph: str = ""
    # The files that a generated ConfigMap is made of, each with its key.
    files: Sequence[tuple[str, str]] = ()
    # More of it is written where it was not read.
    is_partial: bool = False
    # Labels that kustomizations add. They do not count as a patch.
    added_labels: Labels = frozenset()
    # Terraform's names for it.
    aliases: frozenset[str] = frozenset()

    @cached_property
    def name(self) -> str:
        return self.body["metadata"]["name"].partial

    @cached_property
    def namespace(self) -> str:
        """Empty where it is left to whoever applies the file."""
        return self.body["metadata"]["namespace"].text or ""

    @cached_property
    def annotations(self) -> Value:
        return self.body["metadata"]["annotations"]

    @cached_property
    def directory(self) -> str:
        if self.deployment:
            return self.chart or os.path.dirname(self.graph)
        return self.overlay or os.path.dirname(self.span.source.path or "")

    @property
    def overlay_name(self) -> str:
        return f"overlay {os.path.basename(self.overlay)}" if self.overlay and not self.deployment else ""

    @property
    def spec(self) -> Value:
        return self.body["spec"]

    @property
    def title(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}".strip()

    def label(self, name: str) -> str:
        return self.body["metadata"]["labels"][name].text or ""

    def field(self, value: Value, *path: str) -> Value:
        """A field below `value`, by its names in the Kubernetes API."""
        if not self.is_terraform:
            return value.get(*path)
        return value.get(*(_TERRAFORM_BLOCKS.get(key) or re.sub("([A-Z])", r"_\1", key).lower() for key in path))


class Cluster:
    """All the objects in the input. They may describe several environments."""

    def __init__(self, manifests: Iterable[Manifest]) -> None:
        self._by_kind: dict[str, list[Manifest]] = {}
        self._by_name: dict[tuple[str, str], list[Manifest]] = {}
        self._places = cache(self._named)
        for manifest in manifests:
            self._by_kind.setdefault(manifest.kind, []).append(manifest)
            for name in (manifest.name, *manifest.aliases):
                self._by_name.setdefault((manifest.kind, name), []).append(manifest)

    def all(self, *kinds: str) -> list[Manifest]:
        return [manifest for kind in kinds for manifest in self._by_kind.get(kind, ())]

    def all_but(self, kinds: Collection[str]) -> list[Manifest]:
        return self.all(*(kind for kind in self._by_kind if kind not in kinds))

    def find(self, kind: str, name: Value, near: Manifest, namespace: str = "") -> Manifest | None:
        """The object that `name` points at, from `near`."""
        return next(iter(self.find_all(kind, name, near, namespace)), None)

    def find_all(self, kind: str, name: Value, near: Manifest, namespace: str = "") -> Sequence[Manifest]:
        return self._places(kind, frozenset(name.links), namespace).nearest(near)

    def _named(self, kind: str, links: frozenset[str], namespace: str) -> "Places":
        named = (manifest for link in sorted(links) for manifest in self._by_name.get((kind, link), ()))
        return Places(manifest for manifest in named if not namespace or manifest.namespace in ("", namespace))


class Places:
    """Manifests by kustomization, then by directory: the two ways in which a repository keeps environments apart."""

    def __init__(self, manifests: Iterable[Manifest]) -> None:
        self._under: dict[object, list[Manifest]] = {}
        for manifest in manifests:
            for directory in {*ancestors(manifest.directory), "", (manifest.graph,)}:
                self._under.setdefault(directory, []).append(manifest)

    def nearest(self, near: Manifest) -> Sequence[Manifest]:
        for place in chain([(near.graph or "-",)], ancestors(near.directory), [""]) if self._under else ():
            found = self._under.get(place, ())
            if near.deployment:
                found = [one for one in found if one.graph == near.graph or not _are_alternatives(one, near)]
            if found:
                return found
        return ()


def _are_alternatives(one: Manifest, other: Manifest) -> bool:
    """Whether they are of two releases of one chart, or of two environments."""
    is_apart = one.overlay and other.overlay and one.overlay != other.overlay
    return bool(one.deployment and (is_apart or (one.chart and one.chart == other.chart)))


def label_set(mapping: Value) -> Labels:
    return frozenset((name, value.text) for name, value in mapping.entries.items())


def first_line(span: Span) -> Span:
    return span._replace(end=span.start + len(span.text.partition("\n")[0].rstrip()))


def entry_span(value: Value) -> Span:
    """A value with its key, where it has one."""
    span, key = value.span, getattr(value.syntax, "key_span", None)
    return span._replace(start=key.start) if key and key.start <= span.start else span
