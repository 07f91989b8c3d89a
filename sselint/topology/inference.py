"""Whether a route leads to a stream's program, where no file says. Each way of inferring a link is a named rule."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sselint.model import Endpoint, LinkCertainty, Service, Target, Tier
from sselint.model.regexes import lazy_regex
from sselint.topology.graph import LOOPBACK, Leg
from sselint.topology.images import repository, words_of
from sselint.topology.walk import MAX_GUESSES

_API = lazy_regex(r"(?:/[\w-]+)?/(?:[\w-]*api|v[0-9]+|backend)(?:/v[0-9]+)?/?")
_NO_STREAM = lazy_regex(
    r"(?ai)(?<![a-z])(?:health\w*|ready|status|metrics|static|assets|media|images?|img|files?|uploads?|downloads?|docs"
    r"|redoc|openapi|swagger|schema|wss?|socket|websocket|o?auth\d?|login|logout|callback|admin|webhooks?|well-known"
    r"|next|favicon|storage|videos?|audio|hls)(?![a-z])"
)
_BACK_END = frozenset({"api", "apiserver", "backend", "gateway", "django", "fastapi", "flask", "gunicorn", "uvicorn"})
_FRONT_END = frozenset({"frontend", "front", "ui", "webui", "client", "next", "nextjs", "nuxt", "vite", "react", "vue"})
_PERHAPS_FRONT_END = frozenset({"web", "webapp", "www", "dashboard", "console", "3000", "5173"})
_WEB_SITE = frozenset({"web", "webapp", "frontend"})
_PUBLIC_HOST = lazy_regex(r"[\w.-]+\.(?:com|org|net|io|ai|co|cn)")


class Option(NamedTuple):
    """A route that may lead to the stream's program. Its leg has a link only where the files already give one."""

    leg: Leg
    target: Target
    # The container that it leads to, where nothing says what runs in it.
    container: Service | None = None
    # The route names part of the stream's path, so it is not just any path that gets through.
    spells_path: bool = False

    @property
    def upstream(self) -> object:
        """The same for the routes that lead to one place."""
        host, port = self.target.host, self.target.port
        if self.container or (host and "$" not in host):
            return self.container or (port if LOOPBACK.fullmatch(host) else host)
        return self.target.words, self.leg.at.proxy.tier >= Tier.BALANCER and self.leg.at.proxy

    @property
    def words(self) -> set[str]:
        image = repository(self.container.image).rpartition("/")[2] if self.container else ""
        return words_of(f"{self.target.words} {image}")

    @property
    def site_words(self) -> set[str]:
        """Those of the first label of its site's name, and of the placeholder that gives it."""
        host, context = self.leg.forward.request.host, self.leg.forward.hop.context
        names = (host or context, context if "{" in context or "$" in context else "")
        return words_of(" ".join(name.partition(".")[0] for name in names))


class Question(NamedTuple):
    """Which of one group's routes lead to a stream's program?"""

    endpoint: Endpoint
    # The routes that can take the stream, and one for each upstream of the group.
    options: Sequence[Option]
    siblings: Sequence[Option]
    # The upstreams to which routes of the group send the program's other streams by name.
    own_upstreams: set[object]
    is_web_app: bool
    is_only_program: bool
    # The routes of sites that are named after another program.
    for_others: Sequence[Option] = ()


def spells_the_path(asked: Question) -> list[Option]:
    return [option for option in asked.options if option.spells_path]


def takes_its_other_streams(asked: Question) -> list[Option]:
    return [option for option in asked.options if option.upstream in asked.own_upstreams]


def is_the_only_upstream(asked: Question) -> list[Option]:
    is_named = all(option.target.words or option.container for option in asked.options)
    return _if_one_upstream(asked.options) if is_named or asked.is_only_program else []


def is_the_only_back_end(asked: Question) -> list[Option]:
    if asked.is_web_app:
        named = [one for one in asked.options if one.words & (_FRONT_END | _PERHAPS_FRONT_END)]
        return _if_one_upstream(named or [one for one in asked.options if one.site_words & _WEB_SITE])
    under_api = [one for one in asked.options if any(map(_API.fullmatch, one.leg.forward.prefixes))]
    on_api_host = [one for one in asked.options if "api" in one.site_words]
    named = _if_one_upstream([one for one in asked.options if one.words & _BACK_END]) or _if_one_upstream(under_api)
    return named + _if_one_upstream(on_api_host)


def _if_one_upstream(options: Sequence[Option]) -> list[Option]:
    return list(options) if len({option.upstream for option in options}) == 1 else []


# The first that picks any route decides.
RULES: dict[Callable[[Question], list[Option]], str] = {
    spells_the_path: "the route spells the stream's path",
    takes_its_other_streams: "routes to this upstream spell the paths of the source's other streams",
    is_the_only_upstream: "it is the only upstream that can take the stream",
    is_the_only_back_end: "it is the only upstream that is named for this kind of program",
}


def infer(asked: Question) -> tuple[list[Option], LinkCertainty, str]:
    asked = asked._replace(options=_plausible(asked))
    for rule, why in RULES.items():
        if chosen := rule(asked):
            return chosen, LinkCertainty.INFERRED, why
    is_elsewhere = asked.own_upstreams or len({option.upstream for option in asked.options}) > MAX_GUESSES
    pages = [] if asked.is_web_app else [one for one in asked.options if one.site_words & _WEB_SITE]
    taken = {one.upstream for one in (*asked.for_others, *pages)}
    guesses = [] if is_elsewhere else [one for one in asked.options if one.upstream not in taken]
    return guesses, LinkCertainty.GUESSED, "nothing says what stands behind it"


def _plausible(asked: Question) -> list[Option]:
    """Less the routes whose names say that they lead somewhere else."""
    has_back_end = any(one.words & _BACK_END for one in asked.siblings)
    has_local = any(not _PUBLIC_HOST.fullmatch(one.target.host) for one in asked.siblings)

    def is_elsewhere(option: Option) -> bool:
        words = option.words
        is_front = words & _FRONT_END or (words & _PERHAPS_FRONT_END and has_back_end)
        if is_front and not words & _BACK_END and not asked.is_web_app:
            return len({one.upstream for one in asked.siblings}) > 1
        # Beside upstreams on the config's own network, this is more often somebody else's API.
        return has_local and bool(_PUBLIC_HOST.fullmatch(option.target.host)) and not option.spells_path

    return [option for option in asked.options if not is_elsewhere(option)]


def is_for_something_else(prefix: str) -> bool:
    """Whether a route's path is named for files, sign-in, WebSockets or the like."""
    return bool(_NO_STREAM.search(prefix)) and not _API.fullmatch(prefix)
