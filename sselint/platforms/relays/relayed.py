"""What a relay does with its upstream's response, in any language."""

from collections.abc import Sequence
from dataclasses import dataclass

from sselint.model import Behaviour, Buffering, Compression, Limit, Origin, Response, Setting, Span, Target
from sselint.model.regexes import lazy_regex
from sselint.platforms.relays.bodies import Fault, Harm

ORIGIN = lazy_regex(r"https?://([\w.-]+)(?::([0-9]{1,5}))?")
_KEEP_BEATING = "pass the upstream's bytes on as they are, or send a heartbeat from the relay"


@dataclass(eq=False, repr=False)
class Relayed:
    """One call of an upstream, with the limits and the buffering on the way back."""

    # The call that asks the upstream, and each URL that it can ask for, with UNKNOWN for what is not known.
    call: Span
    urls: Sequence[str] = ()
    # From `reads_whole`, `read_timeout` and `whole_timeout`.
    buffering: Buffering | None = None
    idle: Limit | None = None
    total: Limit | None = None
    compression: Compression | None = None
    # Where it parses the events to send them anew, as an SDK does. Comments do not survive that.
    parses: Span | None = None
    # It gives the client the upstream's headers.
    keeps_headers: bool = False

    def add(self, fault: Fault, pass_on: str) -> None:
        """`pass_on` is the code that passes the body on as it comes, in the runtime's own words."""
        harm, span = fault.harm, fault.node.span
        if harm is Harm.COMPRESSES:
            setting = Setting("CompressionStream", True, Origin.EXPLICIT, span, "is not flushed after an event")
            self.compression = Compression("relay-compression", setting, True, True, f"leave it out: {pass_on}")
        elif harm is Harm.AWAITS_PIPE:
            setting = Setting("the write", True, Origin.EXPLICIT, span, "hangs until the client reads, which it cannot")
            change = f"start the writing without await, and return the response at once; or {pass_on}"
            self.buffering = Buffering("relay-awaited-pipe", setting, True, f"the handler {harm.value}", change)
        elif harm in (Harm.READS_WHOLE, Harm.COLLECTS, Harm.DRAINS) and not self.buffering:
            self.buffering = reads_whole(span, f"pass the body on as it comes: {pass_on}", harm.value)

    def behaviour(self, response: Response, own_heartbeat: float | None = None) -> Behaviour:
        """`response` is the upstream's."""
        heartbeats = filter(None, [own_heartbeat, None if self.parses else response.heartbeat])
        sends, remark = response._replace(heartbeat=min(heartbeats, default=None)), None
        if response.heartbeat and not sends.heartbeat:
            place = Setting("the relay", True, Origin.EXPLICIT, self.parses, "gives events, and no comments")
            state = "the relay parses the events and sends them anew, so the upstream's heartbeat ends here"
            remark = Buffering("relay-dropped-heartbeat", place, False, state, _KEEP_BEATING)
        return Behaviour(sends, self.idle, self.total, buffering=self.buffering or remark, compression=self.compression)


def target_of(url: str) -> Target | None:
    """None where the URL spells no host."""
    found = ORIGIN.match(url)
    return Target(found[1].lower(), int(found[2]) if found[2] else None, found[1].lower()) if found else None


def reads_whole(span: Span, change: str, how: str = Harm.READS_WHOLE.value) -> Buffering:
    place = Setting("the read", True, Origin.EXPLICIT, span, "complete only when the stream has ended")
    return Buffering("relay-whole-body", place, True, f"the handler {how}", change)


def read_timeout(setting: Setting[float], change: str) -> Limit:
    """The HTTP client's limit on the upstream's silence. `change` may hold `{seconds}`."""
    return Limit("relay-read-timeout", setting, change, caveat="; only a heartbeat from the upstream counts")


def whole_timeout(setting: Setting[float], change: str) -> Limit:
    """The HTTP client's limit on the whole exchange."""
    return Limit("relay-abort-timeout", setting, change)
