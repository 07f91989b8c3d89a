"""Reading one limit, with the edit that would change it and the faults in how it is written."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sselint.model import Edit, Finding, Setting, Severity, Verdict
from sselint.model.regexes import lazy_regex
from sselint.platforms.aws.attributes import DRAIN_KEY, IDLE_KEY, TCP_IDLE_KEY
from sselint.platforms.aws.elb.model import TCP_IDLE, Bounds, Condition
from sselint.sources.editing import NotEditable, append_item
from sselint.sources.uses import set_setting
from sselint.sources.values import Value

_JUDGED_KEYS = (IDLE_KEY, TCP_IDLE_KEY, DRAIN_KEY)
_NEAR_MISS = 0.85
# What a template engine or a deploy script fills in before AWS sees the file.
_PLACEHOLDER = lazy_regex(r"\{\{|<%|\$[{(A-Z]|^\W?(?:__|%%|@@|<)\w")


class WrittenLimit(NamedTuple):
    """A limit as it is written, or the place where it would be."""

    name: str
    value: Value
    bounds: Bounds
    # The list of Key and Value pairs that holds it, in the formats that have one.
    attributes: Value | None = None

    @property
    def setting(self) -> Setting[float]:
        return self.value.setting(self.name, self.bounds.default)

    @property
    def change(self) -> str:
        return f"set {self.setting.name} to {{seconds}}"

    def edit(self, seconds: int) -> Edit:
        """Raises NotEditable."""
        if self.attributes is None:
            return set_setting(self.value, seconds)
        if self.value.absent and not any(item["Key"].text == self.name for item in self.attributes.items):
            self._refuse_a_second_entry(self.attributes)
            return append_item(self.attributes, {"Key": self.name, "Value": str(seconds)})
        return set_setting(self.value, str(seconds))

    def _refuse_a_second_entry(self, attributes: Value) -> None:
        if any(_meant_by(item["Key"].partial) == self.name for item in attributes.items):
            raise NotEditable("a misspelt key was meant to set this, so correct that")
        written = attributes.syntax.items if attributes.syntax else ()
        if any(not item.get("Key") and self.name in item.span.text for item in written):
            raise NotEditable("other parameters set this through Fn::If, and a second entry would clash with theirs")

    def faults(self) -> list[Finding]:
        return [*self._out_of_range(), *misspelt_keys(self.attributes)]

    def _out_of_range(self) -> Iterator[Finding]:
        number, (_, least, most) = self.value.number, self.bounds
        if not self.value.known or _PLACEHOLDER.search(self.value.text or self.value.span.text):
            return
        if number is None or not number.is_integer() or not least <= number <= most:
            yield Finding(
                Severity.ERROR,
                Verdict.UNKNOWN,
                f"{self.name} must be a whole number of seconds from {least} to {most}",
                self.value.span,
                self.value.provenance,
                "AWS refuses the value, so the deployment fails and the old limit stays",
                f"write a bare number from {least} to {most}",
                subject=self.name,
                written=self.setting.written,
                rule="alb-invalid-value",
            )

    def without_effect(self, where: str, advice: str) -> list[Finding]:
        """For a limit that is written where it does not apply."""
        if not self.value.known:
            return []
        # A module that serves both kinds of load balancer passes such a value on without meaning anything by it.
        severity = Severity.WARNING if self.value.syntax else Severity.NOTE
        finding = Finding(
            Severity.ERROR if (self.value.number or 0) > TCP_IDLE.default else severity,
            Verdict.STREAMS,
            f"{self.name} has no effect on {where}",
            self.value.span,
            self.value.provenance,
            "the limit that counts is not the one written here",
            advice,
            subject=f"{self.name} on {where}",
            rule="alb-no-effect",
        )
        return [finding]


def attribute(attributes: Value, key: str, bounds: Bounds) -> WrittenLimit:
    """A limit in a list of Key and Value pairs. An item that is unknown may be the one."""
    named = [item["Value"] for item in attributes.items if item["Key"].text == key]
    hidden = [item["Key"] for item in attributes.items if item["Key"].unknown and _may_hold(item, key)]
    return WrittenLimit(key, (named or hidden or [Value(None, attributes.place)])[-1], bounds, attributes)


def _may_hold(item: Value, key: str) -> bool:
    """An unknown choice between items, as Fn::If makes, matters only if one of them can be this key."""
    keys = [choice["Key"] for choice in item.choices]
    return not keys or any(name.unknown or name.text == key for name in keys)


def misspelt_keys(attributes: Value | None) -> Iterator[Finding]:
    keys = [item["Key"] for item in attributes.items] if attributes else []
    for key in keys:
        text = key.text or ""
        if text not in _JUDGED_KEYS and (meant := _meant_by(text)):
            yield Finding(
                Severity.ERROR,
                Verdict.UNKNOWN,
                f'"{text}" is not an attribute',
                key.span,
                consequence="the limit is not set",
                advice=f"write {meant}",
                subject=text,
                rule="alb-invalid-value",
            )


def _meant_by(key: str) -> str | None:
    """New attributes keep appearing, so only a near miss of one that we judge counts as a mistake."""
    lowered = key.strip().lower()
    if not any(word in lowered for word in ("idle", "timeout", "registration")):
        return None
    from difflib import get_close_matches

    stems = [name for name in _JUDGED_KEYS if name.startswith(f"{lowered}.")]
    return next(iter(stems or get_close_matches(lowered, _JUDGED_KEYS, n=1, cutoff=_NEAR_MISS)), None)


def condition(subject: str, patterns: Sequence[Value], regexes: Sequence[Value] = ()) -> Condition:
    def texts(lists: Sequence[Value]) -> list[str | None]:
        return [item.text for values in lists for item in values.items]

    return Condition(subject, texts(patterns), texts(regexes))
