"""A hop inside an app, as data."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from sselint.model import (
    Behaviour,
    Buffering,
    Compression,
    Forward,
    Hop,
    Limit,
    Proxy,
    Request,
    Response,
    Setting,
    Span,
    Tier,
)


@dataclass(eq=False, repr=False)
class AppHop(Hop, Proxy):
    """A server, a middleware or a handler, as it treats one stream. Reports show those of one name and place as one."""

    tier = Tier.APP

    # The runtime, such as "go", and the thing in its own words, such as "http.Server". Baselines hash the name.
    runtime: str
    name: str
    span: Span
    _: KW_ONLY
    idle: Limit | None = None
    total: Limit | None = None
    buffering: Buffering | None = None
    compression: Compression | None = None
    max_duration: Setting[float] | None = None
    # Whether it leaves a response alone, as most compressors do one that says `no-transform`.
    spares: Callable[[Response], bool] | None = None
    # Those that it adds, by lower-case name.
    headers: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.platform, self.config = self.runtime, self.span

    def route(self, request: Request) -> list[Forward[Hop]]:
        return [Forward(self, request, targets=())]

    def samples(self) -> list[Forward[Hop]]:
        return self.route(Request())

    def behaviour(self, forward: Forward[Hop], response: Response) -> Behaviour:
        if self.spares and self.spares(response):
            return Behaviour(response)
        sends = response._replace(headers={**response.headers, **self.headers})
        return Behaviour(sends, self.idle, self.total, buffering=self.buffering, compression=self.compression)

    def places(self) -> Iterator[Span]:
        """Its own, and those at which its findings point."""
        parts = self.idle, self.total, self.buffering, self.compression
        return filter(None, (self.span, *(part.setting.span for part in parts if part)))

    def regions(self) -> Sequence[Span]:
        return [span.from_line_start for span in self.places()]
