"""The settings that a streaming route wants. Fixes, emitted blocks and generated ones all come from this list."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, cast

from sselint.checks.limits import raised_limit
from sselint.model import Finding
from sselint.model.duration import format_duration, parse_duration
from sselint.platforms.nginx.behaviour import ignores_accel
from sselint.platforms.nginx.forward import NginxStep
from sselint.platforms.nginx.layout import quoted
from sselint.platforms.nginx.route import COMPRESSORS, DEFAULT_READ_TIMEOUT, Route


class UnfixableError(Exception):
    """Why no safe change can be made. The message becomes the finding's `fix_note`."""


class Wanted(NamedTuple):
    name: str
    value: str
    reason: str
    # The rules that it answers.
    rules: tuple[str, ...] = ()
    # Where it alters how requests fail or end, what the location's other requests would lose.
    takes: str = ""
    # Where the value is the list in force less one word, that word.
    dropped: str = ""

    @property
    def is_timeout(self) -> bool:
        return self.name.endswith("_timeout")

    @property
    def seconds(self) -> float:
        return parse_duration(self.value) or 0

    @property
    def stops_caching(self) -> bool:
        return self.name.endswith(("_buffering", "_cache"))

    @property
    def statement(self) -> str:
        return f"{self.name} {self.value};"


_BUFFERING_RULES = ("buffering", "cache-replay", "rate-limit", "accel-header-misplaced", "accel-header-ignored")
# What every new block gets.
_ESSENTIAL = (
    Wanted("{family}_buffering", "off", "pass each event on at once", (*_BUFFERING_RULES, "accel-header-lost")),
    Wanted("proxy_http_version", "1.1", "with 1.0, a crash looks like a clean end", ("http-version",)),
    Wanted("{family}_read_timeout", "{limit}", "outlast a silence of {silence}", ("read-timeout",)),
    Wanted("gzip", "off", "compression can hold events back", ("gzip",)),
)
# nginx's defaults are right for these, so they are written only to undo another value.
_CORRECTIVE = (
    Wanted("proxy_timeout", "{limit}", "outlast a silence of {silence}", ("stream-timeout",)),
    Wanted("{family}_cache", "off", "one client must not wait for another", ("cache-lock",)),
    Wanted("chunked_transfer_encoding", "on", "let clients notice a cut response", ("chunked-off",)),
    Wanted(
        "{family}_intercept_errors", "off", "clients read the app's own errors", ("intercept-errors",), "error pages"
    ),
    Wanted(
        "{family}_ignore_client_abort",
        "off",
        "tell the app when the client leaves",
        ("client-abort",),
        "finishing abandoned requests",
    ),
    Wanted("{family}_next_upstream", "off", "never run a POST twice", ("post-retry",), "retries"),
)
_BY_RULE = {f"nginx-{rule}": wanted for wanted in (*_ESSENTIAL, *_CORRECTIVE) for rule in wanted.rules}
_RANKS = {wanted.rules: rank for rank, wanted in enumerate((*_ESSENTIAL, *_CORRECTIVE))}


def essentials(silence: float) -> list[Wanted]:
    """For a new `proxy_pass` route. Its timeout is never below nginx's default."""
    return [_filled(wanted, "proxy", silence, DEFAULT_READ_TIMEOUT) for wanted in _ESSENTIAL]


def step_of(finding: Finding) -> NginxStep:
    return cast("NginxStep", finding.step)


def route_of(finding: Finding) -> Route:
    return step_of(finding).forward.hop


class Explaining:
    """Turns a refusal within it into the findings' `fix_note`."""

    __slots__ = ("_findings",)

    def __init__(self, findings: Iterable[Finding]) -> None:
        self._findings = findings

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, refusal: object, traceback: object) -> bool:
        if not isinstance(refusal, UnfixableError):
            return False
        for finding in self._findings:
            finding.edits, finding.fix_note = (), str(refusal)
        return True


def wanted_by(findings: Sequence[Finding], *, shared: bool) -> dict[Wanted, list[Finding]]:
    """Each setting once, with the findings that it clears. Of several timeouts the longest serves all."""
    settings: dict[str, Wanted] = {}
    cleared: dict[str, list[Finding]] = {}
    for finding in findings:
        with Explaining([finding]):
            for wanted in remedies(finding, shared=shared):
                rival = settings.setdefault(wanted.name, wanted)
                if rival is not wanted and wanted.is_timeout and wanted.seconds > rival.seconds:
                    settings[wanted.name] = wanted
                cleared.setdefault(wanted.name, []).append(finding)
    return {wanted: cleared[wanted.name] for wanted in in_order(settings.values())}


def remedies(finding: Finding, *, shared: bool) -> list[Wanted]:
    """The settings that clear a finding. Empty where none does. Raises UnfixableError."""
    step = step_of(finding)
    route, rule = step.forward.hop, finding.rule
    if rule == "nginx-wrong-family":
        rule = "nginx-buffering" if finding.as_read.text.startswith("proxy_buffering") else "nginx-read-timeout"
    wanted = _BY_RULE.get(rule)
    if wanted is None:
        return []
    if wanted is _ESSENTIAL[0] and step.response.accel == "yes" and not ignores_accel(route):
        raise UnfixableError("the app's header overrules any setting here")
    if rule == "nginx-gzip":
        return [_uncompressed(wanted, step, module, shared) for module in _compressors(step)]
    wanted = _filled(wanted, route.family, step.response.silence)
    return [_without(wanted, route, "non_idempotent") if rule == "nginx-post-retry" else wanted]


def wanted_in_a_copy(findings: Sequence[Finding], *, shared: bool) -> dict[Wanted, list[Finding]]:
    """Also against compression: an inner server starts to compress once the outer one speaks HTTP/1.1."""
    settings, step = wanted_by(findings, shared=shared), step_of(findings[0])
    if step.forward.request.http_version and not any(finding.rule == "nginx-gzip" for finding in findings):
        modules = [module for module in COMPRESSORS if _is_set_to_compress(step, module)]
        settings |= {_uncompressed(_BY_RULE["nginx-gzip"], step, module, shared): [] for module in modules}
    return settings


def in_order(settings: Iterable[Wanted]) -> list[Wanted]:
    return sorted(settings, key=lambda wanted: _RANKS[wanted.rules])


def _compressors(step: NginxStep) -> list[str]:
    """The one that the finding names, and any other that would take over from it."""
    worst = step.behaviour.compression
    if worst is None or worst.on is None:
        raise UnfixableError("compression is left on, since it may not touch this stream at all")
    return [module for module in COMPRESSORS if module == worst.setting.name or _is_set_to_compress(step, module)]


def _is_set_to_compress(step: NginxStep, module: str) -> bool:
    types = step.forward.hop.listed(f"{module}_types")
    return "on" in step.forward.hop.listed(module) and not types.isdisjoint({"*", step.response.media_type})


def _uncompressed(wanted: Wanted, step: NginxStep, module: str, shared: bool) -> Wanted:
    """Other requests keep their compression where a type that only streams have can be taken off the list."""
    route, name, media_type = step.forward.hop, f"{module}_types", step.response.media_type
    types = route.listed(name)
    if (
        shared
        and media_type == "text/event-stream"
        and types > {media_type}
        and "*" not in types
        and len(route.block.all(name)) < 2
    ):
        return _without(wanted._replace(name=name), route, media_type)
    return wanted._replace(name=module)


def _without(wanted: Wanted, route: Route, word: str) -> Wanted:
    arguments = [argument for directive in route.block.inherited(wanted.name) for argument in directive.args]
    kept = " ".join(quoted(argument) for argument in arguments if argument.lower() != word)
    return wanted._replace(value=kept or "off", dropped=word if kept else "")


@lru_cache(maxsize=256)
def _filled(wanted: Wanted, family: str, silence: float, least: float = 0) -> Wanted:
    return wanted._replace(
        name=wanted.name.format(family=family),
        value=wanted.value.format(limit=format_duration(max(raised_limit(silence), least))),
        reason=wanted.reason.format(silence=format_duration(silence)),
    )
