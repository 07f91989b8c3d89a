"""What a request reaches first: an API Gateway route or a function URL."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from sselint.model import Hop, Origin, Setting, Span
from sselint.platforms.aws.serverless import defaults
from sselint.platforms.aws.serverless.functions import PLATFORM, Function, capped
from sselint.sources.resource import Resource
from sselint.sources.values import UNKNOWN_PART, Value

ANY = "ANY"
DEFAULT_ROUTE = "$default"
STREAMING_ACTION = "response-streaming-invocations"


class Field(NamedTuple):
    """A value, and its name as this format spells it."""

    name: str
    value: Value


def field_of(container: Value, name: str) -> Field:
    return Field(name, container[name])


class Trigger(Hop):
    platform = PLATFORM
    # The name of the mode that streams.
    streaming_mode = ""

    def __init__(self, name: str, span: Span, resource: Resource, target: Value, function: Function | None) -> None:
        super().__init__(name, span)
        self.resource = resource
        self.target = target
        self.function = function

    def regions(self) -> Sequence[Span]:
        return (self.resource.region,)

    @property
    def mode(self) -> Setting[str] | None:
        return None

    @property
    def streams(self) -> bool | None:
        """None where the mode is not known."""
        mode = self.mode
        if mode is None:
            return False
        return None if mode.value is None else mode.value.upper() == self.streaming_mode


class FunctionUrl(Trigger):
    streaming_mode = "RESPONSE_STREAM"

    def __init__(self, resource: Resource, span: Span, mode: Field, target: Value, function: Function | None) -> None:
        super().__init__(f"function URL {resource.address}", span, resource, target, function)
        self.mode_field = mode
        self.aliases = resource.aliases

    @cached_property
    def mode(self) -> Setting[str]:
        return self.mode_field.value.text_setting(self.mode_field.name, defaults.URL_INVOKE_MODE.value)


@dataclass(eq=False, repr=False)
class Api:
    name: str
    aliases: Collection[str]
    # EDGE, REGIONAL or PRIVATE. Only a REST API has one.
    endpoint: Setting[str] | None = None
    routes: list["Route"] = field(default_factory=list)
    # What may stand before a route's path in a URL: the names of stages, and the base paths of domains.
    prefixes: list[Value] = field(default_factory=list)


class Address(NamedTuple):
    """A route's method and path. Each is None where it is not known."""

    method: str | None
    path: str | None


class Integration(NamedTuple):
    """How a route hands on its requests."""

    span: Span
    # In upper case, and empty where it is not known.
    kind: str
    target: Value
    function: Function | None
    timeout: Field
    mode: Field
    # The route's own text, where a resource holds several routes.
    regions: Sequence[Span] = ()


class Route(Trigger):
    default_timeout: int
    max_timeout: int

    def __init__(self, api: Api, resource: Resource, address: Address, integration: Integration) -> None:
        self.method = ANY if address.method == "*" else address.method
        self.path = address.path
        name = " ".join(filter(None, ["route", self.method, self.path or resource.address]))
        super().__init__(name, integration.span, resource, integration.target, integration.function)
        self.api = api
        self.integration = integration
        self.aliases = api.aliases

    @property
    def context(self) -> str:
        return self.api.name

    def regions(self) -> Sequence[Span]:
        own = self.integration.regions
        return (*own, self.resource.span) if own else super().regions()

    @cached_property
    def total_limit(self) -> Setting[float]:
        name, value = self.integration.timeout
        limit = value.setting(name, self.default_timeout * 1000)
        return capped(limit._replace(value=None if limit.value is None else limit.value / 1000), self.max_timeout)


class HttpRoute(Route):
    default_timeout = max_timeout = defaults.HTTP_API_TIMEOUT.value


class RestRoute(Route):
    default_timeout = defaults.REST_TIMEOUT.value
    max_timeout = defaults.REST_STREAM_MAX_TIMEOUT.value
    streaming_mode = "STREAM"

    @cached_property
    def mode(self) -> Setting[str]:
        name, value = self.integration.mode
        return value.text_setting(name, defaults.REST_TRANSFER_MODE.value)

    @property
    def is_proxy(self) -> bool:
        return self.integration.kind in ("", *defaults.REST_STREAM_INTEGRATIONS.value)

    @property
    def streams(self) -> bool | None:
        return self.is_proxy and super().streams

    @cached_property
    def invokes_buffered(self) -> bool:
        """Whether the URI is known to name Lambda's action that returns a whole response."""
        target = self.target
        if target.partial != UNKNOWN_PART:
            return self.integration.kind.startswith("AWS") and target.partial.endswith("/invocations")
        attributes = [reference.attribute for reference in target.refs]
        return bool(attributes) and all(name.endswith("invoke_arn") and "streaming" not in name for name in attributes)

    @cached_property
    def idle_limit(self) -> Setting[float] | None:
        endpoint = self.api.endpoint
        if not self.streams or endpoint is None:
            return None
        kind = (endpoint.value or "").upper()
        seconds = defaults.REST_STREAM_IDLE.value.get(kind)
        if seconds is None:
            reason = endpoint.provenance if endpoint.unknown else "not an endpoint type"
            return Setting("the endpoint type, which sets the idle limit,", None, Origin.UNKNOWN, endpoint.span, reason)
        name = f"the idle limit of {'an edge-optimized' if kind == 'EDGE' else f'a {kind.lower()}'} REST API"
        return Setting(name, seconds, endpoint.origin, endpoint.span, endpoint.provenance)


class SamRoute(RestRoute):
    """An `Api` event. SAM compares its mode with one exact spelling, and takes anything else as buffered."""

    streaming_mode = "RESPONSE_STREAM"

    @property
    def streams(self) -> bool | None:
        return None if self.mode.value is None else self.mode.value == self.streaming_mode

    @property
    def mode_is_ignored(self) -> bool:
        return self.streams is False and (self.mode.value or "").upper() != defaults.REST_TRANSFER_MODE.value
