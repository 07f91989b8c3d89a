"""A hop's effective values, with where each comes from."""

from enum import Enum
from typing import Generic, NamedTuple, TypeVar

from sselint.model.span import Span

T_co = TypeVar("T_co", covariant=True)


class Origin(Enum):
    EXPLICIT = "explicit"
    INHERITED = "inherited"
    DEFAULT = "default"
    UNKNOWN = "unknown"


class Setting(NamedTuple, Generic[T_co]):
    """An effective value. It is None where it is unknown, or where there is no such limit."""

    name: str
    value: T_co | None
    origin: Origin
    # What sets the value or hides it. None for a default.
    span: Span | None = None
    # Where the value comes from, in words: "inherited from the server block".
    provenance: str = ""
    # Where the value is written, if `span` only takes it from there.
    written: Span | None = None

    @property
    def unknown(self) -> bool:
        return self.origin is Origin.UNKNOWN


class Documented(NamedTuple, Generic[T_co]):
    """A platform's default or limit, with where it is stated."""

    value: T_co
    # A page, or "botocore <service> <shape>.<member>" for a service model.
    source: str
