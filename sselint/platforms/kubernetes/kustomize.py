"""Applying Kustomize's patches, so that a base is judged as each overlay deploys it."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from sselint.model import InputError
from sselint.model.regexes import lazy_regex
from sselint.platforms.kubernetes.installations import is_controller_config, sets_admission
from sselint.platforms.kubernetes.manifests import Manifest
from sselint.platforms.kubernetes.names import KUSTOMIZATION_NAMES
from sselint.platforms.kubernetes.replacements import field_steps, may_change_routes
from sselint.platforms.kubernetes.templates import is_templated, manifest_value
from sselint.platforms.kubernetes.workloads import KINDS
from sselint.sources.documents import read_documents
from sselint.sources.patterns import search
from sselint.sources.project import LEADS_OUT, Project
from sselint.sources.values import Value
from sselint.sources.walk import real_beside

MAX_DEPTH = 30
MAX_INCLUSIONS = 100_000
_REMOTE = lazy_regex(r"://|^git@|^(?:github\.com|gitlab\.com|bitbucket\.org)/|\?ref=")
# These run a chart or a plugin.
_NOT_RUN = ("helmCharts", "helmChartInflationGenerator", "generators", "transformers")
# A patch on these alone gives the routes no context of their own, which would change their fingerprints.
_BESIDE_ROUTES = (*KINDS, "ClientTrafficPolicy", "ListenerSet")
_BUILD_IT = "pipe `kustomize build` to sselint check -"
# Gives the manifests in a file, the same ones each time.
Loader = Callable[[str], list[Manifest]]


def apply_overlays(project: Project, paths: Sequence[str], manifests: list[Manifest], load: Loader) -> list[Manifest]:
    """What each outermost of the kustomizations at `paths` builds, and the manifests that none of them uses."""
    overlays = _Overlays(project, load)
    built: list[Manifest] = []
    for directory in overlays.outermost([os.path.dirname(project.real_path(path)) for path in paths]):
        with project.reading():
            own = overlays.build(directory, directory, [], 0)
            is_patched = any(
                manifest.overlay
                for manifest in own
                if manifest.kind not in _BESIDE_ROUTES
                and (manifest.kind != "ConfigMap" or is_controller_config(manifest.body["data"]))
            )
            built += [replace(manifest, overlay=directory * is_patched, graph=directory) for manifest in own]
    # A patch for the controller's ConfigMap tells of it even where its base is remote.
    found = {manifest.name for manifest in built if manifest.kind == "ConfigMap"}
    patches = [manifest for manifest in manifests if manifest.kind == "ConfigMap" and manifest.name not in found]
    for patch in patches:
        patch.is_partial = patch.span.source.path in overlays.used
    unused = [manifest for manifest in manifests if manifest.span.source.path not in overlays.used]
    return list(dict.fromkeys(built + patches + unused))


class _Overlays:
    def __init__(self, project: Project, load: Loader) -> None:
        self._project = project
        self._load = load
        self._inclusions = 0
        self._kustomizations: dict[str, Value | None] = {}
        self._member_paths: dict[str, list[str]] = {}
        self.used: set[str] = set()

    def _documents(self, path: str) -> list[Value]:
        if not os.path.isfile(path) or self._project.is_excluded(path):
            return []
        source = self._project.read(path)
        try:
            return [manifest_value(node) for node in read_documents(source)]
        except InputError:
            if is_templated(source):
                self._project.skip("this is an unrendered template", source.name)
                return []
            raise

    def _kustomization(self, directory: str) -> Value | None:
        if directory not in self._kustomizations:
            self._kustomizations[directory] = None
            with self._project.reading():
                bodies = (
                    body for name in KUSTOMIZATION_NAMES for body in self._documents(os.path.join(directory, name))
                )
                self._kustomizations[directory] = next(bodies, None)
        return self._kustomizations[directory]

    def _members(self, directory: str) -> list[str]:
        if directory not in self._member_paths:
            body = self._kustomization(directory)
            names = [name for key in ("bases", "resources", "components") for name in body[key].items] if body else []
            self._member_paths[directory] = list(filter(None, (self._path(directory, name) for name in names)))
        return self._member_paths[directory]

    def _path(self, directory: str, name: Value) -> str | None:
        """What a kustomization names. None, and listed as skipped, where that cannot be read."""
        path = real_beside(directory, name.text or "")
        if name.text is None:
            reason = "a template fills in this path" if name else ""
        elif _REMOTE.search(name.text):
            # An address can hold a token, so it is not quoted.
            reason = f"this remote base is not fetched; {_BUILD_IT}"
        elif not self._project.may_read(path, os.path.join(directory, KUSTOMIZATION_NAMES[0])):
            reason = f"{name.text} {LEADS_OUT}"
        elif not os.path.exists(path):
            reason = f"{name.text} was not found"
        else:
            return path
        if reason:
            self._project.skip(reason, name.span)
        return None

    def outermost(self, directories: Sequence[str]) -> list[str]:
        inner = {member for directory in directories for member in self._members(directory)}
        return [directory for directory in directories if directory not in inner]

    def build(self, directory: str, overlay: str, manifests: list[Manifest], depth: int) -> list[Manifest]:
        """`manifests` are those that a component is given to work on. Raises InputError."""
        body = self._kustomization(directory)
        if not body:
            return manifests
        self._inclusions += 1
        if depth > MAX_DEPTH or self._inclusions > MAX_INCLUSIONS:
            limit = f"{MAX_DEPTH} levels and {MAX_INCLUSIONS:,} inclusions"
            raise InputError(f"kustomizations include each other, or go past the limit of {limit}", body.span)
        for member in self._members(directory):
            inner = self._kustomization(member) if os.path.isdir(member) else None
            if inner is None:
                self.used.add(member)
                manifests = manifests + self._load(member)
            elif inner["kind"].text == "Component":
                manifests = self.build(member, overlay, manifests, depth + 1)
            else:
                manifests = manifests + self.build(member, overlay, [], depth + 1)
        manifests = manifests + list(_generated(body, directory, overlay))
        for target, patch in self._patches(directory, body):
            manifests = [
                patched
                for manifest in manifests
                for patched in (_patched(manifest, patch, overlay) if _aims_at(target, manifest) else [manifest])
            ]
        if labels := _added_labels(body):
            manifests = [
                replace(one, added_labels=frozenset((dict(one.added_labels) | labels).items())) for one in manifests
            ]
        for key in _NOT_RUN:
            if body[key].items:
                self._project.skip(f"{key} are not run; {_BUILD_IT}", body[key].span)
        for replacement in self._replacements(directory, body):
            for target in filter(may_change_routes, replacement["targets"].items):
                if (changed := _replaced(manifests, replacement["source"], target, overlay)) is None:
                    self._project.skip(f"this replacement is not applied; {_BUILD_IT}", target.span)
                else:
                    manifests = changed
        return manifests

    def _replacements(self, directory: str, body: Value) -> Iterator[Value]:
        for entry in body["replacements"].items:
            if not entry["path"]:
                yield entry
            elif path := self._path(directory, entry["path"]):
                for document in self._documents(path):
                    yield from document.items if document.is_list else [document]

    def _patches(self, directory: str, body: Value) -> Iterator[tuple[Value, Value]]:
        """Each with what names its target."""
        if common := body["commonAnnotations"]:
            yield Value({}, body.span), _nested(common, "metadata", "annotations")
        for entry in (
            item for key in ("patchesStrategicMerge", "patches", "patchesJson6902") for item in body[key].items
        ):
            text = entry["patch"] if entry.is_mapping else entry
            name = entry["path"] if entry.is_mapping else entry
            if name.text and "\n" not in name.text:
                if not (path := self._path(directory, name)):
                    continue
                self.used.add(path)
                patches = self._documents(path)
            else:
                patches = [Value(text.partial, text.place).decoded()]
            for patch in patches:
                own = {"kind": patch["kind"], "name": patch["metadata"]["name"]}
                yield entry["target"] or Value(own, patch.span), patch


def _added_labels(kustomization: Value) -> dict[str, str | None]:
    mappings = (kustomization["commonLabels"], *(entry["pairs"] for entry in kustomization["labels"].items))
    return {name: value.text for mapping in mappings for name, value in mapping.entries.items()}


def _generated(kustomization: Value, directory: str, overlay: str) -> Iterator[Manifest]:
    """The ConfigMaps of literals that can be a controller's or a container's variables, and those of files."""
    for generator in kustomization["configMapGenerator"].items:
        pairs = [(literal, *(literal.text or "").partition("=")[::2]) for literal in generator["literals"].items]
        data = Value({key: Value(text.strip("\"'"), literal.place) for literal, key, text in pairs}, generator.place)
        named = (text.rpartition("=")[::2] for text in generator["files"].texts)
        files = [(key or os.path.basename(path), real_beside(directory, path)) for key, path in named]
        has_variables = generator["envs"] or generator["env"] or any(map(str.isupper, data.entries))
        if files or has_variables or is_controller_config(data) or sets_admission(data):
            body = Value({"metadata": generator, "data": data}, generator.place)
            span, merges = generator.span, generator["behavior"].text == "merge"
            yield Manifest("ConfigMap", body, span, span, overlay=overlay, files=files, is_partial=merges)


def _nested(value: Value, *path: str) -> Value:
    for key in reversed(path):
        value = Value({key: value}, value.place)
    return value


def _aims_at(target: Value, manifest: Manifest) -> bool:
    if target["kind"].text not in (None, manifest.kind):
        return False
    if (name := target["name"].text) and not search(f"^(?:{name})$", manifest.name, target.span):
        return False
    selectors = {"labelSelector": manifest.body["metadata"]["labels"], "annotationSelector": manifest.annotations}
    return all(
        (values[key].text == wanted) != bool(negated)
        for selector, values in selectors.items()
        for key, negated, wanted in re.findall(r"([\w./-]+) *(!?)==? *([\w./-]*)", target[selector].text or "")
    )


def _patched(manifest: Manifest, patch: Value, overlay: str) -> list[Manifest]:
    if patch["$patch"].text == "delete":
        return []
    body = manifest.body
    if patch.is_list:
        for operation in patch.items:
            steps = (operation["path"].text or "").split("/")[1:]
            if steps and operation["op"].text in ("add", "replace", "remove"):
                body = _operated(
                    body, [step.replace("~1", "/").replace("~0", "~") for step in steps[:MAX_DEPTH]], operation
                )
    else:
        # A patch that has a target cannot rename it.
        body = _merged(_merged(body, patch), _nested(body["metadata"]["name"], "metadata", "name"))
    return [replace(manifest, body=body, overlay=overlay)]


def _replaced(manifests: list[Manifest], source: Value, target: Value, overlay: str) -> list[Manifest] | None:
    """The manifests with a field of one copied to those of others. None for all but the plain forms."""
    origins = [manifest for manifest in manifests if _aims_at(source, manifest)]
    if len(origins) != 1 or source["options"] or target["reject"] or set(target["options"].entries) - {"create"}:
        return None
    steps = field_steps(origins[0].body, source["fieldPath"].text or "metadata.name")
    if steps is None or not (value := origins[0].body.get(*steps)):
        return None
    # Other targets may share the value, so a fix must not edit it where it is written.
    operation = Value({"value": value.but(syntax=None)}, target.place)
    changed = []
    for manifest in manifests:
        for path in target["fieldPaths"].texts or ["metadata.name"] if _aims_at(target["select"], manifest) else ():
            if (steps := field_steps(manifest.body, path)) is None:
                return None
            if manifest.body.get(*steps) or target["options"]["create"].flag:
                body = _operated(manifest.body, [str(step) for step in steps[:MAX_DEPTH]], operation)
                manifest = replace(manifest, body=body, overlay=overlay)
        changed.append(manifest)
    return changed


def _merged(base: Value, patch: Value) -> Value:
    """Mappings are merged. The lists that matter here are replaced whole."""
    if not (base.is_mapping and patch.is_mapping):
        return patch
    entries = {**base.entries, **{key: _merged(base[key], value) for key, value in patch.entries.items()}}
    return base.but(data=entries)


def _operated(base: Value, steps: Sequence[str], operation: Value) -> Value:
    """`base` after one operation of a JSON patch."""
    if not steps:
        return operation["value"] or Value(None, operation.place)
    step, rest = steps[0], steps[1:]
    if not base.is_list:
        return base.but(data={**base.entries, step: _operated(base[step], rest, operation)}, unknown=False)
    items = list(base.items)
    index = int(step) if re.fullmatch("[0-9]{1,9}", step) else len(items)
    inserts = not rest and operation["op"].text == "add"
    items[index : index + (not inserts)] = [_operated(base[index], rest, operation)]
    return base.but(data=items)
