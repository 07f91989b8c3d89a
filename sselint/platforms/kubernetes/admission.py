"""What an nginx controller accepts only when it is set up to: snippets, patterns in plain paths, and passthrough.

github.com/kubernetes/ingress-nginx at dbb11b9: CheckIngress in internal/ingress/controller/controller.go,
internal/ingress/inspector/rules.go, pkg/flags/flags.go and changelog/controller-1.12.0.md.
github.com/nginx/kubernetes-ingress at 0eb3072: internal/k8s/validation.go and internal/configs/virtualserver.go.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from sselint.model import Finding, Severity, Span, Verdict
from sselint.model.regexes import lazy_regex
from sselint.platforms.kubernetes.changes import Remedy
from sselint.platforms.kubernetes.controllers import ALLOW_SNIPPETS, F5, RISK_LEVEL, STRICT_PATHS, go_boolean
from sselint.platforms.kubernetes.hops import refusal
from sselint.platforms.kubernetes.installations import Setup
from sselint.platforms.kubernetes.manifests import Manifest, entry_span, first_line
from sselint.platforms.kubernetes.startup import PASSTHROUGH_FLAG, SNIPPETS_FLAG, WEBHOOK_FLAG, Release
from sselint.sources.values import Value

_PLAIN_PATH = lazy_regex(r"/[A-Za-z0-9._/-]*")
# From 1.9.1, to be exact.
_SNIPPETS_OFF_FROM = (1, 9)
_STRICT_FROM = (1, 12)
_BY_HAND = Remedy(note="this is a choice about the controller's security, so make it by hand")


def _any(answers: Iterable[bool | None]) -> bool | None:
    """None where there is no answer, or one that is unknown could be the only yes."""
    given = set(answers)
    return True if True in given else False if given == {False} else None


def _flag(setup: Setup, name: str, is_on: Callable[[str], bool] = go_boolean) -> bool | None:
    texts = (None if one.flags is None else one.flags.get(name, "") for one in setup.startups)
    return _any(None if text is None or re.search(r"[${<]", text) else is_on(text) for text in texts)


def _permits(setup: Setup, key: str, is_lenient: Callable[[str], bool], strict_from: Release) -> bool | None:
    """Several values files may be layered, so one that permits it is enough."""
    if not (setup.configs or setup.startups):
        return None
    written = [value for one in setup.configs if (value := one.setting(key))]
    if written:
        return _any(None if value.unknown else is_lenient(value.partial) for value in written)
    if any(release < strict_from for release in setup.releases):
        return True
    return False if any(one.is_whole for one in setup.configs) else None


class Admission:
    """How the controller meets one object. `refusals` are sure. `remarks` are for a stream that passes it."""

    def __init__(self, manifest: Manifest, setup: Setup) -> None:
        self._manifest, self._setup = manifest, setup
        self.refusals: list[tuple[Finding, Remedy]] = []
        self._remarks: list[Callable[[], Finding]] = []
        # The object is served, but without its own snippets.
        self.drops_snippets = False
        self.passes_through = False
        if setup.controller is F5:
            self._f5_snippets()
        else:
            self._has_webhook = _flag(setup, WEBHOOK_FLAG, bool) is not False
            self._snippets()
            self._paths()
            self._passthrough()

    def remarks(self) -> list[Finding]:
        return [make() for make in self._remarks]

    def _annotations(self, suffix: str) -> Iterator[tuple[str, Value]]:
        annotations = self._manifest.annotations
        for key in annotations.entries:
            if key.endswith(suffix) and key.startswith(self._setup.controller.prefix) and annotations[key]:
                yield key, annotations[key]

    def _refuse(self, what: str, span: Span, unless: str, advice: str, *, is_sure: bool) -> None:
        name, subject = self._setup.controller.name, f"{self._manifest.title} {what}"
        message = f"{name} refuses {what} unless {unless}"
        if is_sure:
            finding = refusal(message, span, f"the whole {self._manifest.kind} is rejected", advice, subject)
            self.refusals.append((finding, _BY_HAND))
        else:
            self._remark(f"{message}, which these files do not show", span, "kubernetes-rejected-value", what)

    def _remark(self, message: str, span: Span, rule: str, what: str) -> None:
        subject = f"admission {what}"
        self._remarks.append(lambda: Finding(Severity.NOTE, Verdict.STREAMS, message, span, subject=subject, rule=rule))

    def _ignore(self, key: str, value: Value, reason: str) -> None:
        self._remark(f"{key} has no effect {reason}", entry_span(value), "kubernetes-ignored-value", key)

    def _snippets(self) -> None:
        allowed = _permits(self._setup, ALLOW_SNIPPETS, go_boolean, _SNIPPETS_OFF_FROM)
        risked = _permits(self._setup, RISK_LEVEL, lambda text: text.lower() == "critical", _STRICT_FROM)
        # Only the webhook refuses for the first. The risk level is enforced with or without it.
        self.drops_snippets = bool(allowed is False and risked and not self._has_webhook)
        needs = {f'{ALLOW_SNIPPETS}: "true"': allowed, f"{RISK_LEVEL}: Critical": risked}
        missing = " and ".join(setting for setting, is_met in needs.items() if not is_met)
        is_sure = risked is False or (allowed is False and self._has_webhook)
        for key, value in self._annotations("-snippet") if missing else ():
            if self.drops_snippets:
                self._ignore(key, value, f"without {missing}")
            else:
                advice = "use the controller's own annotations in place of the snippet, or allow snippets"
                self._refuse(key, first_line(entry_span(value)), f"its config has {missing}", advice, is_sure=is_sure)

    def _f5_snippets(self) -> None:
        enabled = _flag(self._setup, SNIPPETS_FLAG)
        # A VirtualServer is not validated for them.
        self.drops_snippets = enabled is False and self._manifest.kind != "Ingress"
        for key, value in self._annotations("-snippets") if not enabled and self._manifest.kind == "Ingress" else ():
            advice = f"take the snippet out, or start the controller with -{SNIPPETS_FLAG} (controller.enableSnippets)"
            self._refuse(
                key, first_line(entry_span(value)), f"it runs with -{SNIPPETS_FLAG}", advice, is_sure=enabled is False
            )

    def _paths(self) -> None:
        lenient = _permits(self._setup, STRICT_PATHS, lambda text: not go_boolean(text), _STRICT_FROM)
        if lenient or not self._has_webhook:
            return
        field = self._manifest.field
        for rule in field(self._manifest.spec, "rules").items:
            for entry in field(rule, "http", "paths").items:
                path, kind = entry["path"], field(entry, "pathType").text
                if kind in ("Prefix", "Exact") and path.text and not _PLAIN_PATH.fullmatch(path.text):
                    what, unless = f"the {kind} path {path.text}", f'its config has {STRICT_PATHS}: "false"'
                    advice = "set pathType: ImplementationSpecific"
                    self._refuse(what, entry_span(path), unless, advice, is_sure=lenient is False)

    def _passthrough(self) -> None:
        for key, value in self._annotations("/ssl-passthrough"):
            if go_boolean(value.text):
                enabled = _flag(self._setup, PASSTHROUGH_FLAG)
                self.passes_through = enabled is not False
                if not enabled:
                    doubt = ", which these files do not show" if enabled is None else ""
                    self._ignore(key, value, f"unless the controller runs with --{PASSTHROUGH_FLAG}{doubt}")
