"""What one hop does to one response. A platform describes it, and the shared checks judge it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sselint.model.grades import Severity, Verdict
from sselint.model.http import Response
from sselint.model.setting import Setting
from sselint.model.span import Label


class Limit(NamedTuple):
    """A limit in seconds: on a silence, on the whole response, or on how long a deploy waits for it."""

    rule: str
    setting: Setting[float]
    # The advice, with `{seconds}` for the new limit.
    change: str
    # The most that it can be raised to.
    ceiling: float | None = None
    # Follows the advice where the limit can be raised far enough, and where it cannot.
    caveat: str = ""
    ceiling_caveat: str = ""
    # What the client sees, where that is particular, with `{limit}` for the limit.
    consequence: str = ""
    # Below ERROR where the vendor does not say that it cuts, or it cuts only at a deploy.
    severity: Severity = Severity.ERROR
    related: tuple[Label, ...] = ()
    subject: str = ""


class Cause(NamedTuple):
    """Something that makes a buffering hop sit on events."""

    reason: str
    label: Label | None = None


class Buffering(NamedTuple):
    rule: str
    setting: Setting[object]
    # Whether it is in effect for this response. None where that is unknown.
    on: bool | None
    # How things stand, such as "proxy_buffering is on". Where it is off, a remark or nothing.
    state: str
    change: str
    # Why events are held. With none they pass for now. None where the hop always waits for the whole response.
    causes: Sequence[Cause] | None = None
    subject: str = ""


class Compression(NamedTuple):
    rule: str
    setting: Setting[object]
    # Whether this response is compressed. None where that is unknown.
    on: bool | None
    # Whether the compressor sits on events. Otherwise it flushes each.
    holds: bool
    change: str
    related: tuple[Label, ...] = ()


class Cache(NamedTuple):
    """A cache that stores the response."""

    rule: str
    setting: Setting[object]
    state: str
    change: str
    # Whether it is known to hand one client's events to the next.
    sure: bool = False


@dataclass(slots=True, eq=False, repr=False)
class Behaviour:
    """Its limits, and what it does to the bytes. A part is None where the hop has no such thing."""

    # The response as it leaves the hop. The engine adds that it is held, where a check finds so.
    sends: Response
    idle: Limit | None = None
    total: Limit | None = None
    drain: Limit | None = None
    buffering: Buffering | None = None
    compression: Compression | None = None
    cache: Cache | None = None
    # The best that can be said of the hop, as where its own program refuses it.
    at_best: Verdict = Verdict.STREAMS

    @property
    def buffers(self) -> bool:
        return bool(self.buffering and self.buffering.on)
