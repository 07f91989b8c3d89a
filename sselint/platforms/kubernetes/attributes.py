"""Load balancer attributes: `key=value` lists in annotations, and lists of pairs in custom resources."""

import re
from typing import NamedTuple

from sselint.model import Finding, Origin, Setting
from sselint.model.duration import parse_duration
from sselint.model.regexes import lazy_regex
from sselint.platforms.aws.elb.model import Bounds
from sselint.platforms.kubernetes.changes import UNCLEAR, Change, Remedy
from sselint.platforms.kubernetes.hops import refusal
from sselint.platforms.kubernetes.manifests import Manifest, entry_span
from sselint.sources.values import UNKNOWN_PART, Value

_ITEM = lazy_regex(r"(?:[^,\\]|\\.)+", re.DOTALL)
NOT_APPLIED = "the controller fails to reconcile the load balancer, so no change to it goes live"


class Attribute(NamedTuple):
    """One attribute in one place, where it may be unset."""

    manifest: Manifest
    mapping: Value
    # The annotation that lists it, or "value" in a pair.
    key: str
    name: str

    @property
    def holder(self) -> Value:
        return self.mapping[self.key]

    @property
    def items(self) -> list[str]:
        if self.key == "value":
            return [f"{self.name}={self.holder.partial}"]
        return [item.strip() for item in _ITEM.findall(self.holder.partial) if item.strip()]

    @property
    def text(self) -> str | None:
        """None where it is not set. A hidden item could be this one."""
        values = {name.strip(): value.strip() for name, _, value in (item.partition("=") for item in self.items)}
        hidden = self.holder.unknown and any(re.search(r"[$#{<]|__", name) for name in values)
        return values.get(self.name, UNKNOWN_PART if hidden else None)

    @property
    def seconds(self) -> float | None:
        """What is written or was meant."""
        return parse_duration(self.text or "")

    def setting(self, provenance: str = "") -> Setting[float]:
        span = entry_span(self.holder)
        if self.seconds is None:
            return Setting(self.name, None, Origin.UNKNOWN, span, self.holder.provenance or "not a number")
        origin = Origin.INHERITED if provenance else Origin.EXPLICIT
        return Setting(self.name, self.seconds, origin, span, provenance or self.holder.provenance)

    def change(self, seconds: float) -> Change:
        """The other attributes stay as they are written."""
        new, old = str(int(seconds)), self.holder.text or ""
        if self.key != "value":
            own = re.compile(rf"(?<![^,\s])({re.escape(self.name)}\s*=\s*)[^,\s]*")
            added = ",".join(filter(None, [old.strip().rstrip(","), f"{self.name}={new}"]))
            new = own.sub(rf"\g<1>{new}", old) if self.text is not None else added
        return Change(self.mapping, self.key, new, seconds)

    def refusals(self, bounds: Bounds) -> list[tuple[Finding, Remedy]]:
        text, span, subject = self.text, entry_span(self.holder), f"{self.manifest.title} {self.key}"
        if not self.holder.known:
            return []
        if bare := next((item for item in self.items if "=" not in item), None):
            message = f'"{bare}" in {self.key} is not key=value'
            return [(refusal(message, span, NOT_APPLIED, "write key=value, with commas between", subject), UNCLEAR)]
        if text is None or (re.fullmatch("[0-9]{1,9}", text) and bounds.least <= int(text) <= bounds.most):
            return []
        message = f'{self.name} is "{text}", and AWS takes whole seconds from {bounds.least} to {bounds.most}'
        if not self.seconds or self.seconds < bounds.least:
            return [(refusal(message, span, NOT_APPLIED, "correct the value", subject), UNCLEAR)]
        seconds = min(int(self.seconds), bounds.most)
        remedy = Remedy([self.change(seconds)], annotated=None if self.key == "value" else self.manifest)
        return [(refusal(message, span, NOT_APPLIED, f"write {seconds}", subject), remedy)]


def annotated(manifest: Manifest, annotation: str, name: str) -> Attribute:
    return Attribute(manifest, manifest.annotations, annotation, name)


def listed(manifest: Manifest | None, name: str) -> list[Attribute]:
    """In the `loadBalancerAttributes` of an IngressClassParams or a LoadBalancerConfiguration."""
    if manifest is None:
        return []
    pairs = manifest.spec["loadBalancerAttributes"].items
    return [Attribute(manifest, pair, "value", name) for pair in pairs if pair.unknown or pair["key"].text == name]


def unset(name: str, bounds: Bounds, unless: str = "") -> Setting[float]:
    return Setting(name, bounds.default, Origin.DEFAULT, None, f"not set, so the default applies{unless}")
