"""A zone: its rules by stage, each reduced to what it does to a stream."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from sselint.model import Hop, Origin, Setting, Span
from sselint.platforms.cloudflare import defaults
from sselint.platforms.cloudflare.expressions.syntax import Expression, Term
from sselint.sources.values import Value

PLATFORM = "cloudflare"
QUICK_TUNNEL_DOMAIN = "trycloudflare.com"

# Stages: Cloudflare's phases, and the two older places that hold settings.
REDIRECTS = "http_request_dynamic_redirect"
REWRITES = "http_request_transform"
CONFIGURATION = "http_config_settings"
FIREWALL = "http_request_firewall_custom"
RATE_LIMITS = "http_ratelimit"
CACHE_RULES = "http_request_cache_settings"
RESPONSE_CACHE_RULES = "http_response_cache_settings"
CUSTOM_ERRORS = "http_custom_errors"
RESPONSE_HEADERS = "http_response_headers_transform"
COMPRESSION_RULES = "http_response_compression"
PAGE_RULES = "page rules"
SETTINGS = "zone settings"
INGRESS = "tunnel ingress"
# An account's entry points run before each of its zones' own.
ACCOUNT_STAGES = {FIREWALL: "account firewall", RATE_LIMITS: "account rate limits"}


class Topic(Enum):
    """One question that rules compete to answer."""

    REDIRECT = auto()
    PATH = auto()
    QUERY = auto()
    BLOCK = auto()
    CHALLENGE = auto()
    RATE_CHALLENGE = auto()
    UNDER_ATTACK = auto()
    BOT_FIGHT = auto()
    SUPER_BOT_FIGHT = auto()
    CACHE = auto()
    FORCED_TTL = auto()
    STORAGE = auto()
    READ_TIMEOUT = auto()
    RESPONSE_BUFFERING = auto()
    INSPECTION = auto()
    ERROR_BODY = auto()
    # The response lacks `Cache-Control: no-transform`.
    TRANSFORMABLE = auto()
    FORCED_COMPRESSION = auto()
    COMPRESSION_BY_TYPE = auto()
    # A tunnel passes the request on to a service.
    SERVICE = auto()


# The phases that are judged, and what a rule in each can decide.
PHASE_TOPICS = {
    REDIRECTS: (Topic.REDIRECT,),
    REWRITES: (Topic.PATH,),
    CONFIGURATION: (Topic.UNDER_ATTACK,),
    FIREWALL: (Topic.CHALLENGE,),
    RATE_LIMITS: (Topic.RATE_CHALLENGE,),
    CACHE_RULES: (Topic.CACHE,),
    RESPONSE_CACHE_RULES: (Topic.TRANSFORMABLE,),
    CUSTOM_ERRORS: (Topic.ERROR_BODY,),
    RESPONSE_HEADERS: (Topic.TRANSFORMABLE,),
    COMPRESSION_RULES: (Topic.FORCED_COMPRESSION,),
}


class Effect(NamedTuple):
    """A rule's answer on one topic: it turns the thing on or off, or None where the input does not say which."""

    on: bool | None
    value: Value
    # The value in words or, where it is not known, what hides it.
    detail: str = ""
    seconds: float | None = None
    # A rewrite's new path or query.
    replacement: Term | None = None

    @property
    def span(self) -> Span:
        return self.value.span


class Dialect(Enum):
    """How a zone is written, and so how a new rule for it is printed."""

    API = "api"
    TERRAFORM_V4 = "terraform-v4"
    TERRAFORM_V5 = "terraform"


@dataclass(slots=True, eq=False, repr=False)
class Rule:
    # How a message names it: 'cache rule "Cache all"'.
    title: str
    condition: Expression
    effects: dict[Topic, Effect]
    # The condition as it is written.
    written: Value | None = None
    # A match ends its stage, whatever the topic.
    final: bool = False
    # The ruleset that holds it: its id, or its Terraform address.
    ruleset: str = ""
    # Where a suppression comment covers it: its own text, and its resource's header.
    regions: tuple[Value, ...] = ()


class Record(NamedTuple):
    """A DNS record. `proxied` is None where it is not known."""

    proxied: bool | None
    # What the hops behind it may be called.
    target: Collection[str]


class Zone(Hop):
    platform = PLATFORM

    def __init__(self, span: Span, domain: str | None = None, reference: str = "") -> None:
        """`reference` is what the input calls the zone: its id, or a Terraform expression."""
        super().__init__("Cloudflare zone", span)
        self.domain = domain
        self.reference = reference
        self.dialect = Dialect.API
        # Each stage's rules, the one that prevails first.
        self.stages: dict[str, list[Rule]] = {}
        # By name as written, which may be relative to the zone.
        self.records: dict[str, list[Record]] = {}
        # None where the plan is not known.
        self.enterprise: bool | None = None

    @property
    def idle_limit(self) -> Setting[float]:
        for rule in self.stages.get(SETTINGS, ()):
            if effect := rule.effects.get(Topic.READ_TIMEOUT):
                return timeout_setting("proxy_read_timeout", effect, "the zone's setting")
        provenance = "no proxy_read_timeout is given for this zone, so the default applies"
        return Setting("Cloudflare's read timeout", defaults.READ_TIMEOUT.value, Origin.DEFAULT, None, provenance)

    def covers(self, host: str) -> bool:
        return self.domain is None or f".{host}".endswith(f".{self.domain}")

    def records_for(self, host: str) -> list[Record]:
        """Those of the host, else those of the nearest wildcard."""
        labels = host.split(".")
        for name in (host, *("*." + ".".join(labels[start:]) for start in range(1, len(labels)))):
            if self.domain:
                spellings = [name, name.removesuffix(self.domain).rstrip(".") or "@"]
            else:
                # Without the zone's name, all that is sure is that it has two labels or more.
                spellings = [name, name.rsplit(".", 2)[0] if name.count(".") > 1 else "@"]
            if found := [record for spelling in dict.fromkeys(spellings) for record in self.records.get(spelling, ())]:
                return found
        return []


class Tunnel(Zone):
    """A named tunnel. Where its zone is not in the input, it stands for that zone, with the defaults."""

    def __init__(self, span: Span, entries: list[Rule], hosts: list[str | None]) -> None:
        """`hosts` holds None for an entry whose host is not known, or that takes any."""
        super().__init__(span)
        self.name = "Cloudflare tunnel"
        self.stages[INGRESS] = entries
        self.hosts = hosts


class QuickTunnel(Zone):
    def __init__(self, span: Span, service: str = "") -> None:
        super().__init__(span, QUICK_TUNNEL_DOMAIN)
        self.name = "Cloudflare quick tunnel"
        self.service = service
        self.enterprise = False


def timeout_setting(name: str, effect: Effect, provenance: str) -> Setting[float]:
    if effect.seconds is None:
        return Setting(name, None, Origin.UNKNOWN, effect.span, effect.value.provenance or "not a number")
    written = effect.value.written
    return Setting(name, effect.seconds, Origin.EXPLICIT, effect.span, provenance, written.span if written else None)
