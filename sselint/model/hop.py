"""Proxies, their hops, and where they send a request."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from enum import IntEnum
from typing import Any, Generic, NamedTuple, TypeVar

from sselint.model.behaviour import Behaviour
from sselint.model.http import Request, Response
from sselint.model.service import Service
from sselint.model.setting import Setting
from sselint.model.span import Edit, Span

H_co = TypeVar("H_co", bound="Hop", covariant=True)


class Tier(IntEnum):
    """Where a kind of proxy usually stands, from the app outwards."""

    APP = 0
    # Part of a program, such as the rewrites of Next.js. See `Proxy.source_root`.
    PROGRAM = 1
    SERVER = 2
    INGRESS = 3
    BALANCER = 4
    CDN = 5
    WORKER = 6
    EDGE = 7


class Hop:
    """One place that a stream can pass through. A run never changes it."""

    # Reports, fingerprints and baselines hold the platform, the name and the context.
    platform = ""
    # What `order` and `bypasses` may call it besides.
    aliases: Collection[str] = ()
    # Its name is the path that it takes, so another name is another route.
    is_named_by_path = False
    # False for one that is part of a program, and so is not meant to be the only way to its upstream.
    is_gate = True
    # The same hop in another deployment, which stands for this one in reports.
    shown_as: "Hop | None" = None
    # Its deployment, where its text is not rendered for one: a Terraform variable file, or a stage.
    deployed_by = ""
    # For a stream's own handler: the time after which it ends the stream on purpose.
    max_duration: Setting[float] | None = None

    def __init__(self, name: str, span: Span) -> None:
        self.name = name
        self.span = span

    @property
    def deployment(self) -> str:
        """What gives its template or module its values, such as a values file. Findings name it."""
        return self.deployed_by or self.span.source.deployment

    @property
    def context(self) -> str:
        """What tells this hop from others of its name in the same file, such as the server's name."""
        return ""

    @property
    def title(self) -> str:
        return f"{self.name} on {self.context}" if self.context else self.name

    @property
    def short_name(self) -> str:
        """The name without the words for its kind: a path, or a resource's address."""
        return self.name.rpartition(" ")[2]

    def regions(self) -> Sequence[Span]:
        """The text that is this hop's own. A comment in it or just above it is about the hop."""
        return (self.span,)

    def route_regions(self) -> Iterable[tuple[object, Span]]:
        """Where a hop has several routes, the parts of its text that belong to each."""
        return ()

    def behaviour(self, forward: Any, response: Response) -> Behaviour:
        """What it does to a response. `forward` is one that its own proxy gave."""
        return Behaviour(response)


def shown_once(hops: Iterable[tuple[object, Hop]]) -> list[Hop]:
    """The first hop of each key. It stands for the others, which are the same route in other deployments."""
    first: dict[object, Hop] = {}
    for key, hop in hops:
        hop.shown_as = None if first.setdefault(key, hop) is hop else first[key]
    return list(first.values())


class Target(NamedTuple):
    """Where a route sends requests, as far as its own files say."""

    host: str = ""
    port: int | None = None
    # All that the files call it, variables and groups too. It only serves to infer a link.
    words: str = ""
    # Resources that it refers to. They are looked up among the proxies' names.
    references: frozenset[str] = frozenset()
    # What the platform itself has found there.
    services: tuple[Service, ...] = ()
    proxies: frozenset["Proxy"] = frozenset()


class Forward(Generic[H_co]):
    """One request, and the route that takes it."""

    # The beginnings of the paths that the route takes, as far as it spells them.
    prefixes: Sequence[str] = ()
    # Its path or pattern with its place, where the prefixes and the hop's place do not say that.
    written: tuple[str, Span] | None = None
    # Which of the hop's routes it is, where a hop has several.
    route: object = None
    # Why the request may take another route instead.
    doubt = ""
    # A hop that comes with this one, such as the function behind an API's route. The targets are then its targets.
    behind: "Forward[Hop] | None" = None

    def __init__(
        self,
        hop: H_co,
        request: Request,
        targets: Sequence[Target] = (Target(),),
        prefixes: Sequence[str] = (),
        sent: Request | None = None,
    ) -> None:
        self.hop = hop
        self.request = request
        self.targets = targets
        self.prefixes = prefixes
        # The request as it is passed on.
        self.sent = sent or request

    @property
    def origins(self) -> Sequence[str]:
        """How a URL that picks this route's proxy can begin."""
        return [f"https://{self.request.host}"] if self.request.host else []

    def is_about(self, comment: Span) -> bool:
        """Whether a comment in the hop's text speaks of this route, and not only of another."""
        holding = [
            (end - start, route)
            for route, region in self.hop.route_regions()
            for source, start, end in [region.in_file.with_comments()]
            if source is comment.source and start <= comment.start < end
        ]
        smallest = min((size for size, _ in holding), default=None)
        return smallest is None or (smallest, self.route) in holding

    def behaviour(self, response: Response) -> Behaviour:
        return self.hop.behaviour(self, response)

    @property
    def likeness(self) -> Hashable | None:
        """The same where the checks are sure to find the same, each at its own lines. Only one of those is judged."""
        return None

    def places_like(self, other: Any) -> Callable[[Span], Span]:
        """From the places in a route of the same `likeness` to those in this one."""
        raise NotImplementedError

    @property
    def keep_alive(self) -> Setting[float] | None:
        """How long the hop keeps an idle connection from the hop in front of it."""
        return None

    def keep_alive_edits(self, seconds: int) -> tuple[Edit, ...]:
        """The edits that raise `keep_alive`, where that is safe."""
        return ()


class Proxy:
    """What picks a route for a request: an nginx server, a load balancer, the Ingress rules of one host."""

    tier = Tier.SERVER
    # What other hops may call it: host names, and references to its resource.
    names: Collection[str] = ()
    # Its config. A container runs it if it holds this text and its image or the mount fits `program`, a regex.
    config: Span
    program = ""
    # The deployments that it is part of. Empty for any.
    graphs: Collection[str] = ()
    # False where only the machine's own programs can reach it.
    is_public = True
    # False where part of its config was not read, so that a route may be missing.
    is_complete = True
    # The directory of the program that it is part of, which answers the requests that it does not take.
    source_root = ""

    def runs_itself(self, file: str) -> str:
        """Why it may run a source file inside itself, so that no route leads to that app. Empty if it cannot."""
        return ""

    @property
    def home(self) -> str | None:
        """The file or directory that deploys it. The nearest `.sselint.yaml` above that governs its hops."""
        return self.config.source.path

    @property
    def group(self) -> object:
        """The same for the proxies among which a service's only upstream is looked for."""
        return type(self)

    def listens_on(self, port: int | None) -> bool:
        """Whether it may, where either port is not known."""
        return True

    def route(self, request: Request) -> Sequence[Forward[Hop]]:
        """Each route that can take the request. None where it answers itself. May raise InputError."""
        raise NotImplementedError

    def samples(self) -> Iterable[Forward[Hop]]:
        """Each route, with what the route itself says of its requests."""
        raise NotImplementedError

    def candidates(self, sample: Any, path: str) -> Iterable[str]:
        """The paths that a sample's route might pass on as `path`. The caller confirms each through `route`."""
        return (path,)

    def keeps_path(self, sample: Any) -> bool:
        """Whether the only candidate is always the path itself. Saying so saves time where routes are many."""
        return False
