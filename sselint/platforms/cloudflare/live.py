"""Reading zones from the API, as the same responses that a user could have saved."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any

from sselint.model import InputError, Problem, Source, Span
from sselint.model.index import at
from sselint.model.regexes import lazy_regex
from sselint.platforms.cloudflare.api import Api, Refused
from sselint.platforms.cloudflare.platform import Cloudflare
from sselint.platforms.cloudflare.reading.drafts import Draft
from sselint.platforms.cloudflare.reading.exports import ZONE_SETTINGS, ExportReader
from sselint.platforms.cloudflare.snippets import CLOUDFLARE_ID
from sselint.platforms.cloudflare.zone import ACCOUNT_STAGES, PHASE_TOPICS, REDIRECTS, Zone
from sselint.sources.documents import read_documents
from sselint.sources.project import Project
from sselint.sources.values import document_value, unknown

_PERMISSIONS = {
    "http_request_transform": "Zone Transform Rules Read",
    "http_config_settings": "Config Settings Read",
    "http_request_firewall_custom": "Zone WAF Read",
    "http_ratelimit": "Zone WAF Read",
    "http_request_cache_settings": "Cache Settings Read",
    "http_response_cache_settings": "Cache Settings Read",
    "http_custom_errors": "Custom Errors Read",
    "http_response_headers_transform": "Zone Transform Rules Read",
    "http_response_compression": "Response Compression Read",
}
_UNDEFINED_SETTING = "1003"
_ACCOUNT_TOKEN = "1011"
_PAGE_RULES = "page rules"
# An id goes into a URL's path.
_SAFE_ID = lazy_regex(r"[\w-]+", re.ASCII)
_ZONE_NAME = lazy_regex(r"(?:https?://)?([\w.-]+?)\.?/?")


def read_live(project: Project, names: Sequence[str], progress: Callable[[str], None]) -> Cloudflare:
    """The zones with these names or ids, or all that the token can list. Raises InputError."""
    zones: list[Zone] = []
    with closing(Api()) as api, project.reading():
        for details in _zones(api, project, names):
            if api.gave_up and zones:
                raise InputError(f"not checked: {details.get('name') or details['id']} and the zones after it")
            progress(str(details.get("name") or details["id"]))
            zones.append(_Scan(api, project, details).zone())
    return Cloudflare(project, zones)


def _zones(api: Api, project: Project, names: Sequence[str]) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = []
    for name in dict.fromkeys(names) or [None]:
        try:
            matches = list(_look_up(api, name) if name is not None else api.each("zones"))
        except Refused as refusal:
            what = f'the zone "{name}" cannot be looked up' if name else "the zones cannot be listed"
            hint = "; the token needs Zone Read" if refusal.status == 403 else ""
            project.fail(InputError(api.redacted(f"{what} ({refusal}){hint}")))
            continue
        if not matches:
            absent = f'the token sees no zone named "{name}"' if name else "nothing to check: the token sees no zone"
            project.fail(InputError(api.redacted(absent)))
        found += matches
    if not all(_SAFE_ID.fullmatch(_text_at(zone, "id")) and isinstance(zone.get("name", ""), str) for zone in found):
        raise InputError("the API's answer does not describe a zone")
    return list({zone["id"]: zone for zone in found}.values())


def _look_up(api: Api, name: str) -> Iterator[dict[str, Any]]:
    """Raises Refused."""
    typed = _ZONE_NAME.fullmatch(name.strip())
    if typed is None:
        return
    if "." in typed[1]:
        domain = typed[1].lower()
        yield from (zone for zone in api.each("zones", name=domain) if str(zone.get("name")).lower() == domain)
        return
    zone_id = typed[1].lower() if CLOUDFLARE_ID.fullmatch(typed[1].lower()) else typed[1]
    try:
        details = api.get(f"zones/{zone_id}").get("result")
    except Refused as refusal:
        # A token may read a zone's rules without Zone Read. The scan finds out whether there is such a zone.
        if refusal.status not in (403, 404):
            raise
        details = None
    yield {**details, "id": zone_id} if isinstance(details, dict) else {"id": zone_id}


class _Scan:
    def __init__(self, api: Api, project: Project, details: dict[str, Any]) -> None:
        self._api, self._project, self._details = api, project, details
        self._name = str(details.get("name") or details["id"])
        self._path = f"zones/{details['id']}"
        zone = Zone(Span(Source(f"<{self._name}>", "")), details.get("name") and self._name.lower(), details["id"])
        if plan := _text_at(details, "plan", "legacy_id"):
            zone.enterprise = plan == "enterprise"
        self._draft = Draft(project, zone)
        self._reader = ExportReader(lambda part, conflicts: self._draft, expected=True)
        self._exists = "name" in details
        # What was refused, by cause.
        self._refused: dict[str, list[tuple[str, str]]] = {}

    def zone(self) -> Zone:
        """Raises InputError."""
        for phase, permission in _PERMISSIONS.items():
            self._entry_point(self._path, phase, permission)
        self._fetch(f"{self._path}/pagerules", _PAGE_RULES, "Page Rules Read")
        for setting in ZONE_SETTINGS:
            result = self._fetch(f"{self._path}/settings/{setting}", setting, "Zone Settings Read")
            if result is False and setting == "proxy_read_timeout":
                self._draft.add_setting(setting, unknown(self._draft.zone.span, "the API did not give it"))
        self._report(lambda message: self._project.problems.append(Problem(message, self._draft.zone.span.file)))
        if not self._exists:
            raise InputError(f'the token can read nothing of a zone with the id "{self._api.redacted(self._name)}"')
        # These rarely bear on a stream, and take permissions that few tokens have, so a refusal does not fail the run.
        self._entry_point(self._path, REDIRECTS, "Dynamic URL Redirects Read")
        self._fetch(f"{self._path}/bot_management", "Bot Fight Mode", "Bot Management Read")
        account = _text_at(self._details, "account", "id")
        if self._draft.zone.enterprise and _SAFE_ID.fullmatch(account):
            for phase in ACCOUNT_STAGES:
                self._entry_point(f"accounts/{account}", phase, "Account Rulesets Read")
        self._report(lambda message: self._project.notices.append(f"{self._name}: {message}"))
        if missing := self._reader.missing():
            self._project.fail(missing)
        return self._draft.finish()

    def _entry_point(self, owner: str, phase: str, permission: str) -> None:
        what = phase if owner == self._path else f"the account's {phase}"
        result = self._fetch(f"{owner}/rulesets/phases/{phase}/entrypoint", what, permission)
        rules = result.get("rules") if isinstance(result, dict) and phase in ACCOUNT_STAGES else None
        executed = [
            _text_at(rule, "action_parameters", "id")
            for rule in (rules if isinstance(rules, list) else ())
            if _text_at(rule, "action") == "execute" and rule.get("enabled") is not False
        ]
        for ruleset in filter(_SAFE_ID.fullmatch, dict.fromkeys(executed)):
            self._fetch(f"{owner}/rulesets/{ruleset}", f"ruleset {ruleset}", permission)

    def _fetch(self, path: str, what: str, permission: str) -> object:
        """Read one result into the zone, and return it: None where there is no such thing, False where refused."""
        try:
            result = self._api.get(path).get("result")
        except Refused as refusal:
            # The API's own errors carry a code. A proxy's 404 page does not say that there are no rules.
            if not refusal.codes and (refusal.status < 400 or refusal.status == 404):
                return self._malformed(what, str(refusal))
            if refusal.status == 404 or (refusal.status == 400 and _UNDEFINED_SETTING in refusal.codes):
                return None
            if refusal.status == 401:
                raise InputError(f"Cloudflare does not accept CLOUDFLARE_API_TOKEN ({refusal})") from None
            needs = "a user's token, not an account's" if _ACCOUNT_TOKEN in refusal.codes else ""
            self._refused.setdefault(str(refusal), []).append((what, permission if refusal.status == 403 else needs))
            return False
        if not _is_well_formed(result, is_listing=what == _PAGE_RULES):
            return self._malformed(what, "the answer does not have the API's form")
        self._exists = True
        text = self._api.redacted(json.dumps(result, indent=2))
        source = Source(f"<{path.replace(self._path, self._name)}>", text)
        with self._project.reading():
            if self._reader.read(document_value(read_documents(source)[0])):
                self._project.claim(source)
            elif result and what in (*PHASE_TOPICS, *ZONE_SETTINGS, _PAGE_RULES):
                raise InputError(f"not checked: the API's answer does not hold {what}", source.name)
        return result

    def _malformed(self, what: str, cause: str) -> bool:
        """Unlike a refusal, this fails the run whichever part it is."""
        self._project.problems.append(Problem(f"not checked: {what} ({cause})", self._draft.zone.span.file))
        return False

    def _report(self, say: Callable[[str], None]) -> None:
        for cause, parts in self._refused.items():
            needs = ", ".join(dict.fromkeys(permission for _, permission in parts if permission))
            say(
                f"not checked: {', '.join(what for what, _ in parts)} ({cause})"
                + (f"; this needs {needs}" if needs else "")
            )
        self._refused.clear()


def _is_well_formed(result: Any, *, is_listing: bool) -> bool:
    if not (is_listing or (result and isinstance(result, dict))):
        return False
    # A ruleset without rules leaves the key out.
    entries = result if is_listing else [] if result.get("rules") is None else result["rules"]
    return isinstance(entries, list) and all(entry and isinstance(entry, dict) for entry in entries)


def _text_at(data: Any, *path: str) -> str:
    text = at(data, *path)
    return text if isinstance(text, str) else ""
