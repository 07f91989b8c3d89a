"""A route that one of the two nginx controllers serves."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from sselint.checks.findings import unknown
from sselint.checks.limits import raised_limit
from sselint.model import (
    Behaviour,
    Cause,
    Compression,
    Finding,
    Forward,
    Hop,
    Kind,
    Label,
    Limit,
    Origin,
    Request,
    Response,
    Setting,
    Severity,
    Span,
    Step,
)
from sselint.model.duration import parse_duration
from sselint.model.finding import MAY_BE_RIGHT
from sselint.model.http import ACCEL
from sselint.platforms.kubernetes.admission import Admission
from sselint.platforms.kubernetes.changes import Change, Remedy
from sselint.platforms.kubernetes.controllers import (
    BUFFERING,
    COMPRESSORS,
    HTTP_VERSION,
    INGRESS_NGINX,
    KEEP_ALIVE,
    READ_TIMEOUT,
    SHUTDOWN_TIMEOUT,
    WRITTEN_OFF,
    go_boolean,
    meaning,
)
from sselint.platforms.kubernetes.hops import KubernetesHop, Rule
from sselint.platforms.kubernetes.ignored_values import ignored_values
from sselint.platforms.kubernetes.installations import Setup
from sselint.platforms.kubernetes.manifests import Manifest, entry_span
from sselint.platforms.kubernetes.proxy_settings import (
    Ignored,
    Resolved,
    Slot,
    misplaced,
    refused_by_nginx,
    resolve,
    strength,
)
from sselint.platforms.nginx.buffering import (
    COMPRESSED,
    OVER_HTTP_1_0,
    OVER_TLS,
    buffering,
    http_1_0_finding,
    is_buffered,
    passed_on,
)

if TYPE_CHECKING:
    from sselint.platforms.kubernetes.snippets import PastedSnippet
    from sselint.platforms.nginx.reading.syntax import Directive

_FROM_CONFIG = "inherited from the controller's config"
_LISTED = "matches the stream's type"
_BEST = {BUFFERING: 0.0, HTTP_VERSION: 1.1}


class Pasted(NamedTuple):
    directive: "Directive"
    snippet: "PastedSnippet"


class NginxRoute(KubernetesHop):
    """`own_slots` gives, for a setting, the route's own place for it, then those of objects that it inherits from."""

    falls_through = False
    is_nginx = True
    location_snippets: "Sequence[PastedSnippet]"

    def __init__(
        self,
        manifest: Manifest,
        setup: Setup,
        admission: Admission,
        own_slots: Callable[[str], list[Slot]],
    ) -> None:
        """Raises InputError."""
        super().__init__(manifest.title, manifest.span)
        self.manifest, self.region = manifest, manifest.region
        self.controller = controller = setup.controller
        self.installations = setup.configs
        self._admission = admission
        self.own_slots = own_slots
        self.location_snippets = location = self._snippets(
            own_slots(controller.snippet_annotation), self._config_slots(controller.location_snippet)
        )
        self._server_snippets = self._snippets(
            own_slots(controller.server_snippet), self._config_slots(controller.server_snippet)
        )
        self.snippets = location + self._server_snippets
        self.settings = {key: self._resolve(key) for key in controller.options}
        self.refusals = [
            *admission.refusals,
            *(one for resolved in self.settings.values() for one in resolved.refusals),
            *(one for key in controller.options for one in refused_by_nginx(controller, key, self._config_slots(key))),
            *(found for snippet in location if (found := snippet.duplicates(controller, self._is_repeat))),
        ]

    def _is_repeat(self, directive: "Directive") -> bool:
        if directive.name not in self.controller.writes:
            return False
        if (key := WRITTEN_OFF.get(directive.name)) is None or directive.value == "off":
            return True
        given = [slot.value for slot in self.own_slots(key) + self._config_slots(key) if slot.value]
        return not given or given[0].text == "off"

    def _snippets(self, own: Sequence[Slot], shared: Sequence[Slot]) -> "list[PastedSnippet]":
        slots = [slot for slot in own if slot.value and not self._admission.drops_snippets][:1]
        # ingress-nginx pastes both; F5 lets the annotation replace the ConfigMap's.
        if not (slots and self.controller.rejects):
            slots += shared[:1]
        if not slots:
            return []
        from sselint.platforms.kubernetes.snippets import PastedSnippet

        return [PastedSnippet(slot) for slot in slots if slot.value.known or slot.value.template]

    def _config_slots(self, key: str) -> list[Slot]:
        """Where several configs may be this controller's, the one that is worst for a stream comes first."""
        if not self.installations:
            return []
        slots = [
            Slot(one.manifest, one.config, key, _FROM_CONFIG, bool(one.controller))
            for one in self.installations
            if one.config[key]
        ]
        return sorted(slots, key=lambda slot: strength(key, meaning(key, slot.value.text or "") or 0))

    def _resolve(self, key: str) -> Resolved:
        note = f"the default of {self.controller.name}"
        if not self.installations:
            note += ", unless its ConfigMap sets another"
        resolved = resolve(self.controller, key, self.own_slots(key) + self._config_slots(key), note)
        resolved.ignored.extend(misplaced(self.controller, key, self.manifest))
        for snippet in self._server_snippets:
            if not snippet.slot.is_shared and (directive := snippet.last(key.replace("-", "_"))):
                reason = f"{self.controller.name} writes its own {directive.name} into each location"
                resolved.ignored.append(Ignored(snippet.slot, reason, meaning(key, directive.value)))
        return resolved

    @property
    def idle_limit(self) -> Setting[float]:
        return self.settings[READ_TIMEOUT].setting

    @property
    def speaks_http_1_0(self) -> bool:
        resolved = self.settings.get(HTTP_VERSION)
        return resolved is not None and resolved.setting.value == 1.0

    @property
    def shutdown_timeout(self) -> Setting[float]:
        return self._shared_time(SHUTDOWN_TIMEOUT, self.controller.shutdown_timeout)

    @property
    def keep_alive(self) -> Setting[float]:
        return self._shared_time(self.controller.keep_alive_key, KEEP_ALIVE)

    def _shared_time(self, key: str, default: float | None) -> Setting[float]:
        """A time that only the controller's config can set."""
        for slot in self._config_slots(key):
            seconds = parse_duration(slot.value.text or "")
            origin = Origin.UNKNOWN if seconds is None else Origin.INHERITED
            return Setting(key, seconds, origin, entry_span(slot.value), _FROM_CONFIG)
        return Setting(key, default, Origin.DEFAULT, None, f"the default of {self.controller.name}")

    def pasted(self, name: str) -> Pasted | None:
        """A directive in the snippets. A location's beats a server's."""
        return next((Pasted(found, snippet) for snippet in self.snippets if (found := snippet.last(name))), None)

    def compressors(self, media_type: str) -> Iterator[tuple[str, Label]]:
        """Each module that compresses this type, with the place that lists the type."""
        for module, (switch_key, types_key, defaults) in COMPRESSORS.items():
            switch, types = self.pasted(module), self.pasted(f"{module}_types")
            enabling = [slot for slot in self._config_slots(switch_key) if go_boolean(slot.value.text)]
            if not (switch.directive.value == "on" if switch else enabling):
                continue
            listed: Sequence[str] = ()
            if types:
                listed, label = types.directive.args, Label(types.snippet.span_of(types.directive), _LISTED)
            elif slots := self._config_slots(types_key):
                listed, label = (slots[0].value.text or "").split(), Label(entry_span(slots[0].value), _LISTED)
            elif enabling and self.controller is INGRESS_NGINX:
                listed, label = defaults, Label(entry_span(enabling[0].value), f"the default {types_key} {_LISTED}")
            if "*" in listed or media_type in listed:
                yield module, label

    def files(self) -> Iterable[Span]:
        return self.span, self.idle_limit.span or self.span, *(one.manifest.span for one in self.installations)

    def take(self, request: Request, rule: Rule) -> Forward[Hop]:
        # Where a server snippet's own location takes the request, the Ingress's settings do not apply.
        is_diverted = request.path and any(snippet.takes_over(request.path, rule) for snippet in self._server_snippets)
        return Forward(self, request) if is_diverted else ControllerForward(self, request)

    def check(self, step: Step[Any]) -> list[Finding]:
        remarks = [] if self.refusals else self._admission.remarks()
        if not step.behaviour.idle:
            return remarks
        return [*self._http_version(step), *ignored_values(self.controller, self.settings, step, self.advice), *remarks]

    def _http_version(self, step: Step[Any]) -> Iterator[Finding]:
        resolved, finding = self.settings.get(HTTP_VERSION), None
        # Annotations that are hidden as a whole already have their warnings.
        if resolved and resolved.setting.unknown and not self.idle_limit.unknown:
            finding = unknown(step, resolved.setting, "make sure that it is 1.1")
        elif resolved and self.speaks_http_1_0:
            finding = http_1_0_finding(step, resolved.setting, self.advice(HTTP_VERSION, step.response))
        if finding:
            finding.rule, finding.kind, finding.subject = "kubernetes-http-version", Kind.BUFFERING, HTTP_VERSION
            yield finding

    def wanted(self, key: str, response: Response) -> Change:
        """The route's own setting as it should be. A timeout is never below what is written or was meant."""
        setting, ignored, _ = self.settings[key]
        value = _BEST.get(key)
        if value is None:
            value = max(setting.value or 0, *(one.meant or 0 for one in ignored), 0)
            value = value if value > response.silence else raised_limit(response.silence)
        return self.own_slots(key)[0].change(self.controller, key, value)

    def advice(self, key: str, response: Response) -> str:
        change = self.wanted(key, response)
        if self.manifest.kind != "Ingress":
            return f"set {change.key}: {change.text} on the upstream"
        return f'set the annotation {change.key}: "{change.text}"'

    def remedy(self, finding: Finding, step: Step[Any]) -> Remedy:
        key = finding.subject.partition(" ")[0]
        if key not in self.settings:
            return Remedy(note="the controller's config serves every route, so change it by hand")
        if self.settings[key].setting.unknown:
            return Remedy(note=MAY_BE_RIGHT)
        unseen = key == READ_TIMEOUT and not self.installations and self.idle_limit.origin is Origin.DEFAULT
        note = "this overrules the controller's ConfigMap, which is not in the input" if unseen else ""
        annotated = self.manifest if self.manifest.kind == "Ingress" else None
        return Remedy([self.wanted(key, step.response)], note=note, annotated=annotated)


class ControllerForward(Forward[NginxRoute]):
    """Its `route` is the rule. A finding's subject starts with the setting that mends it."""

    @property
    def keep_alive(self) -> Setting[float]:
        return self.hop.keep_alive

    def behaviour(self, response: Response) -> Behaviour:
        route, setting = self.hop, self.hop.settings[BUFFERING].setting
        ignoring, passing, adding = map(route.pasted, ("proxy_ignore_headers", "proxy_pass_header", "add_header"))
        ignores, passes, adds = (
            bool(one and ACCEL in one.directive.raw.lower()) for one in (ignoring, passing, adding)
        )
        on = is_buffered(setting, response, obeys_header=not ignores)
        compressor = (
            None if response.headers.get("content-encoding") else next(route.compressors(response.media_type), None)
        )
        tls = self.route.tls if isinstance(self.route, Rule) and self.request.scheme != "http" else None
        causes = [Cause(OVER_TLS, Label(tls, "TLS is buffered too"))] if tls else []
        causes += [Cause(OVER_HTTP_1_0)] * route.speaks_http_1_0 + [Cause(COMPRESSED)] * bool(compressor)
        causes += [
            Cause("the inner server sends no chunks", Label(span, "no chunks"))
            for span in filter(None, [response.unchunked_by])
        ]
        behaviour = route.behaviour(self, response)
        behaviour.sends = passed_on(
            response, passes_header=passes, added=adding.directive.args[-1] if adding and adds else None
        )
        behaviour.idle = Limit(
            "kubernetes-read-timeout", route.idle_limit, route.advice(READ_TIMEOUT, response), subject=READ_TIMEOUT
        )
        behaviour.buffering = buffering(
            "kubernetes-buffering", setting, on, route.advice(BUFFERING, response), causes
        )._replace(subject=BUFFERING)
        if compressor:
            switch = Setting(compressor[0], True, Origin.EXPLICIT, *compressor[1])
            behaviour.compression = Compression(
                "kubernetes-compression", switch, True, bool(on), "list the types to compress, without this one"
            )
        if route.shutdown_timeout.value:
            behaviour.drain = Limit(
                "kubernetes-shutdown-timeout",
                route.shutdown_timeout,
                f'set {SHUTDOWN_TIMEOUT}: "{{seconds}}s" in the controller\'s ConfigMap',
                consequence="a change to any Ingress can reload nginx, "
                "which ends the streams that are still running that much later",
                severity=Severity.NOTE,
            )
        return behaviour


class PassthroughRoute(KubernetesHop):
    """ingress-nginx hands the TLS connection to the Service as it is, so none of nginx's settings apply."""

    falls_through = False

    def __init__(self, manifest: Manifest, admission: Admission) -> None:
        super().__init__(manifest.title, manifest.span)
        self.manifest, self.region = manifest, manifest.region
        self.refusals, self._admission = admission.refusals, admission

    def check(self, step: Step[Any]) -> list[Finding]:
        return self._admission.remarks()
