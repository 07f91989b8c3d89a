"""The effective settings of an nginx location that a controller writes, and the values that fail to take effect."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sselint.model import Finding, Origin, Setting
from sselint.model.regexes import lazy_regex
from sselint.platforms.kubernetes.changes import UNCLEAR, Change, Remedy
from sselint.platforms.kubernetes.controllers import BUFFERING, NGINX_CONTROLLERS, NginxController, meaning
from sselint.platforms.kubernetes.hops import refusal
from sselint.platforms.kubernetes.manifests import Manifest, entry_span
from sselint.sources.nodes import Node
from sselint.sources.values import Value

# What kubectl's YAML 1.1 reads as a number or a boolean.
_NOT_A_STRING = lazy_regex(r"[-+]?[0-9][0-9_]*(?:\.[0-9]*)?|[yn]|yes|no|on|off|true|false", re.IGNORECASE)


class Slot(NamedTuple):
    """A place where a setting can be written."""

    manifest: Manifest
    mapping: Value
    key: str
    # How the route comes by it. Empty for its own.
    inherited: str = ""
    # False for a ConfigMap that may be another program's.
    is_sure: bool = True

    @property
    def value(self) -> Value:
        return self.mapping[self.key]

    @property
    def is_shared(self) -> bool:
        """Whether it is the controller's own config."""
        return self.manifest.kind not in ("Ingress", "VirtualServer", "VirtualServerRoute")

    @property
    def is_snippet(self) -> bool:
        return self.key.endswith(("-snippet", "-snippets"))

    @property
    def is_boolean(self) -> bool:
        """A VirtualServer's switch is a real boolean, where annotations and ConfigMaps hold only strings."""
        return self.key == "buffering"

    def change(self, controller: NginxController, key: str, value: float) -> Change:
        """Write the setting `key` here, in the controller's spelling."""
        text = controller.options[key].spelling.write(value)
        return Change(self.mapping, self.key, text, strength(key, value), self.is_boolean)


class Ignored(NamedTuple):
    """A value that has no effect."""

    slot: Slot
    reason: str
    meant: float | None
    # Meant for the other controller, as in a manifest that is written for both.
    is_foreign: bool = False


class Resolved(NamedTuple):
    setting: Setting[float]
    ignored: list[Ignored]
    refusals: list[tuple[Finding, Remedy]]


def strength(key: str, value: float) -> float:
    """The higher, the better for a stream."""
    return -value if key == BUFFERING else value


def resolve(controller: NginxController, key: str, slots: Sequence[Slot], default_note: str) -> Resolved:
    """The first slot with a value that the controller takes wins."""
    default, spelling, _ = controller.options[key]
    ignored: list[Ignored] = []
    refusals: list[tuple[Finding, Remedy]] = []
    for slot in slots:
        value = slot.value
        if value.unknown:
            return Resolved(Setting(key, None, Origin.UNKNOWN, value.span, value.provenance), ignored, refusals)
        if value.absent:
            continue
        text = value.text or ""
        taken, meant = _read(controller, key, slot), meaning(key, text)
        reason = f"{controller.name} takes {spelling.expected}"
        is_rejected = taken is None and controller.rejects and not slot.is_shared
        if is_rejected or _is_of_another_type(slot):
            change = None if meant is None else slot.change(controller, key, meant)
            refusals.append(_refused(slot, reason if is_rejected else "", change))
            taken = meant
        elif taken is None and _is_pasted(controller, key, slot):
            taken = meant
        elif taken is None:
            ignored.append(Ignored(slot, reason, meant))
        if taken is not None:
            origin = Origin.INHERITED if slot.inherited else Origin.EXPLICIT
            return Resolved(
                Setting(key, taken, origin, entry_span(value), slot.inherited or value.provenance), ignored, refusals
            )
    return Resolved(Setting(key, default, Origin.DEFAULT, None, default_note), ignored, refusals)


def _read(controller: NginxController, key: str, slot: Slot) -> float | None:
    text = slot.value.text or ""
    # nginx reads its switches in any case.
    text = text.lower() if _is_pasted(controller, key, slot) else text
    return meaning(key, text) if slot.is_boolean else controller.options[key].spelling.read(text)


def _is_pasted(controller: NginxController, key: str, slot: Slot) -> bool:
    return controller.options[key].is_pasted and slot.is_shared and slot.is_sure


def refused_by_nginx(controller: NginxController, key: str, slots: Sequence[Slot]) -> Iterator[tuple[Finding, Remedy]]:
    """No annotation helps, since the controller's default server gets these values too."""
    for slot in slots:
        value = slot.value
        if not (value.known and _is_pasted(controller, key, slot)) or _is_of_another_type(slot):
            continue
        if _read(controller, key, slot) is None:
            meant, expected = meaning(key, value.partial), controller.options[key].spelling.expected
            change = None if meant is None else slot.change(controller, key, meant)
            finding = refusal(
                f'{key} is "{value.partial}", which {controller.name} pastes into a directive that takes {expected}',
                entry_span(value),
                "nginx refuses the config, so no change to any Ingress goes live",
                f'write "{change.text}", with the quotes' if change else "correct the value",
                f"{slot.manifest.title} {key}",
            )
            yield finding, Remedy(note="the controller's config serves every route, so change it by hand")


def _is_of_another_type(slot: Slot) -> bool:
    """Whether the API server gets a string for a boolean, or the reverse. Helm and Terraform convert it themselves."""
    node = slot.value.syntax
    if slot.manifest.is_terraform or slot.manifest.is_values or not isinstance(node, Node):
        return False
    if slot.is_boolean:
        return node.is_string
    is_plain = not (node.is_string or node.tag)
    return (
        slot.manifest.kind in ("Ingress", "ConfigMap") and is_plain and bool(_NOT_A_STRING.fullmatch(node.text or ""))
    )


def _refused(slot: Slot, reason: str, change: Change | None) -> tuple[Finding, Remedy]:
    """With no `reason`, it is the API server that refuses the value, for its type."""
    manifest, shown = slot.manifest, slot.value.text or ""
    wrong_type = f'"{shown}", which is not a boolean' if slot.is_boolean else f"{shown}, which is not a string"
    message = f'{slot.key} is "{shown}", and {reason}' if reason else f"{slot.key} is {wrong_type}"
    consequence = f"{'the controller' if reason else 'the API server'} rejects the whole {manifest.kind}"
    advice, remedy = "correct the value", UNCLEAR
    if change:
        advice = (
            f"write {change.text}, with no quotes" if slot.is_boolean else f'write "{change.text}", with the quotes'
        )
        remedy = Remedy([change], annotated=manifest if manifest.kind == "Ingress" else None)
    return refusal(message, entry_span(slot.value), consequence, advice, f"{manifest.title} {slot.key}"), remedy


def misplaced(controller: NginxController, key: str, ingress: Manifest) -> Iterator[Ignored]:
    """The setting under a prefix that this controller does not read."""
    given = ingress.annotations
    prefixes = [other.prefix for other in NGINX_CONTROLLERS if other is not controller] + ["ingress.kubernetes.io/"]
    for slot in (Slot(ingress, given, prefix + key) for prefix in prefixes if prefix + key in given.entries):
        if slot.value.known:
            reason = f"{controller.name} reads only {controller.prefix}{key}"
            yield Ignored(slot, reason, meaning(key, slot.value.text or ""), is_foreign=True)
