"""The API events of SAM functions."""

from collections.abc import Iterator
from typing import NamedTuple

from sselint.platforms.aws.serverless.functions import SAM_FUNCTION, Function
from sselint.platforms.aws.serverless.inventory import Inventory
from sselint.platforms.aws.serverless.triggers import ANY, DEFAULT_ROUTE, Address, Integration, field_of
from sselint.sources.resource import block, heading
from sselint.sources.values import Reference, Value


class Event(NamedTuple):
    function: Function
    written: Value

    @property
    def properties(self) -> Value:
        return self.written["Properties"]

    @property
    def address(self) -> Address:
        method, path = self.properties["Method"], self.properties["Path"]
        return Address(method.text and method.text.upper() if method else ANY, path.text if path else DEFAULT_ROUTE)

    @property
    def integration(self) -> Integration:
        span = heading(self.written)
        timeout, mode = (field_of(self.properties, name) for name in ("TimeoutInMillis", "ResponseTransferMode"))
        return Integration(span, "AWS_PROXY", Value(None, span), self.function, timeout, mode, (block(self.written),))

    def api_id(self, name: str, implicit: str) -> Value:
        """A reference to the event's API, which SAM lets a template give as a bare logical id, or leave out."""
        value = self.properties[name]
        if value.unknown:
            return value
        return Value(None, value.place).but(refs=(Reference(self.function.resource.scope, value.text or implicit),))


def events(inventory: Inventory, kind: str) -> Iterator[Event]:
    for resource in inventory.of_type(SAM_FUNCTION):
        for written in resource["Events"].entries.values():
            if written["Type"].text == kind:
                yield Event(inventory.functions[resource], written)


def prefixes(api: Value) -> list[Value]:
    """The stage and the base paths that a SAM API sets on itself."""
    return [*api["StageName"].items, *api["Domain"]["BasePath"].items]
