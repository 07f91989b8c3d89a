"""What one piece of Go middleware does to a stream: a library's by a table, and a project's own by its code."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from sselint.app.packages import release_of
from sselint.app.syntax import FUNCTIONS, Node
from sselint.model.logic import all_of, negated
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.go.flow import At, Frame, Stack
from sselint.platforms.apps.go.names import assigned, calls_in, found_in, keyed, taker_of
from sselint.platforms.apps.go.stream import GoStream
from sselint.platforms.apps.go.values import Values
from sselint.sources.patterns import search


class Kind(Enum):
    # The function is on the request's way.
    RUNS = auto()
    ENDS_CONTEXT = auto()
    # It keeps the whole response, to be able to answer with an error at its limit.
    HOLDS = auto()
    COMPRESSES = auto()
    # It wraps the ResponseWriter: with no Unwrap, with no Flush, with neither, or so that each write is flushed.
    HIDES_DEADLINE = auto()
    HIDES_FLUSHER = auto()
    HIDES_FLUSH = auto()
    FLUSHES = auto()


class Effect(NamedTuple):
    kind: Kind
    place: Node
    name: str = ""
    seconds: float | None = None


# From the handler outwards, each with whether it is sure to apply.
Effects = dict[Effect, bool]


class Library(NamedTuple):
    kind: Kind
    # The module, and its first release of which this is no longer true.
    module: str = ""
    until: str = ""


_CHI, _ECHO, _GIN = "github.com/go-chi/chi", "github.com/labstack/echo", "github.com/gin-contrib"
_SETS_REQUEST = lazy_regex(rb"\.(?:Request = |SetRequest\()$")
_METRICS = "github.com/slok/go-http-metrics/middleware"
LIBRARIES = {
    "net/http.TimeoutHandler": [Library(Kind.HOLDS)],
    f"{_CHI}/middleware.Timeout": [Library(Kind.ENDS_CONTEXT)],
    f"{_CHI}/middleware.Compress": [Library(Kind.HIDES_DEADLINE, f"{_CHI}/v5", "5.0.9")],
    f"{_ECHO}/middleware.ContextTimeout": [Library(Kind.ENDS_CONTEXT)],
    f"{_ECHO}/middleware.Timeout": [Library(Kind.HOLDS)],
    f"{_ECHO}/middleware.Gzip": [Library(Kind.HIDES_DEADLINE, f"{_ECHO}/v4", "4.12.0")],
    f"{_ECHO}.New": [Library(Kind.HIDES_DEADLINE, f"{_ECHO}/v4", "4.11.0")],
    f"{_GIN}/timeout.New": [Library(Kind.HOLDS)],
    f"{_GIN}/gzip.Gzip": [Library(Kind.COMPRESSES, f"{_GIN}/gzip", "1.2.0"), Library(Kind.HIDES_DEADLINE)],
    **{
        f"github.com/gin-gonic/gin.{name}": [Library(Kind.HIDES_DEADLINE, "github.com/gin-gonic/gin", "1.9.0")]
        for name in ("New", "Default")
    },
    **{f"{_METRICS}/{name}.Handler": [Library(Kind.HIDES_DEADLINE)] for name in ("std", "negroni")},
}


def of_library(stream: GoStream, at: At) -> Effects:
    """For a call that makes middleware, or wraps a handler."""
    call, name = at.node.call, stream.names.qualified(at.node).removesuffix("WithConfig")
    if call is None or name not in LIBRARIES:
        return {}
    args = [At(arg, at.stack) for arg in call.args]
    configs = [one for arg in args[:1] if call.name.endswith("WithConfig") for one in stream.flow.origins(arg)]
    applies = _gzip_applies(stream, at) if name.endswith("gzip.Gzip") else _is_not_skipped(stream, configs)
    limits = [At(value, one.stack) for one in configs if (value := keyed(one.node, "Timeout"))]
    limits += args[1:2] if name.startswith("net/") else [] if configs else args[:1]
    seconds = stream.values.seconds(limits[0]) if limits else None
    if applies is False or (name == f"{_ECHO}/middleware.Timeout" and (not limits or seconds == 0)):
        # With no limit, Echo's passes the request on as it is.
        return {}
    effects = {}
    for kind, module, until in LIBRARIES[name]:
        release = release_of(at.node.file, module) if module else None
        is_affected = release.is_before(until) if release else None if module else True
        if is_affected is not False:
            effects[Effect(kind, at.node, call.callee.text, seconds)] = bool(applies and is_affected)
    return effects


def _is_not_skipped(stream: GoStream, configs: list[At]) -> bool | None:
    verdicts: list[bool | None] = []
    for config in configs:
        if config.node.kind != "composite_literal":
            verdicts.append(None)
        elif (skipper := keyed(config.node, "Skipper")) and not skipper.text.endswith(".DefaultSkipper"):
            verdicts.append(negated(_answer(stream, At(skipper, config.stack))))
    return all_of(verdicts)


def _answer(stream: GoStream, test: At) -> bool | None:
    """What a function that is asked about the request returns."""
    functions = stream.flow.origins(test)
    if len(functions) != 1 or (function := functions[0].node).kind not in FUNCTIONS:
        return None
    answer = stream.values.returned(At(function, (*functions[0].stack, Frame(function, None))))
    return answer if isinstance(answer, bool) else None


def _gzip_applies(stream: GoStream, at: At) -> bool | None:
    assert at.node.call
    release, path = release_of(at.node.file, f"{_GIN}/gzip"), stream.path
    skips_event_source = release.is_before("1.2.0") if release else None
    verdicts = [None if release is None else not (skips_event_source and stream.accepts_events)]
    for option in (one for arg in at.node.call.args[1:] for one in stream.flow.origins(At(arg, at.stack))):
        call = option.node.call
        given = At(call.args[0], option.stack) if call and call.args else None
        if call is None or call.name == "WithDecompressOnly":
            verdicts.append(False if call else None)
        elif given and call.name == "WithCustomShouldCompressFn":
            return _answer(stream, given)
        elif given and call.name.startswith("WithExcludedPaths"):
            listed = stream.values.of(given)
            patterns = listed if isinstance(listed, tuple) else None
            fits = [_excludes(option.node, str(one), path) for one in patterns] if path and patterns else [None]
            verdicts += map(negated, fits)
    return all_of(verdicts)


def _excludes(option: Node, pattern: str, path: str) -> bool:
    """Raises InputError."""
    is_regex = "Regexs(" in option.text
    return bool(search(pattern.replace("\\\\", "\\"), path, option.span)) if is_regex else path.startswith(pattern)


def of_function(stream: GoStream, function: Node, onward: Node | None, stack: Stack) -> Effects:
    """For a function of the project's that passes the request on at `onward`, or else by ending."""
    effects: Effects = {}
    for made, is_sure in _writers(stream, function, onward, stack):
        effects |= dict.fromkeys(_of_writer(stream, made), is_sure)
    for call in calls_in(function, "WithTimeout|WithDeadline"):
        if stream.names.qualified(call).startswith("context.") and _is_passed_on(stream, At(call, stack), onward):
            runs = stream.values.runs(call, stack, onward)
            if runs is not False and call.call:
                seconds = time_left(stream.values, At(call.call.args[-1], stack))
                effects[Effect(Kind.ENDS_CONTEXT, call, call.call.callee.text, seconds)] = bool(runs)
    return effects | {Effect(Kind.RUNS, function): True}


def time_left(values: Values, at: At) -> float | None:
    """Of a duration, or of `time.Now().Add(duration)`."""
    call = at.node.call
    is_deadline = call and call.name == "Add" and call.args and "Now()" in call.callee.text
    return values.seconds(At(call.args[0], at.stack) if call and is_deadline else at)


def _is_passed_on(stream: GoStream, context: At, onward: Node | None) -> bool:
    """Whether it becomes the context of the request, and is not only for a lookup of the middleware's own."""
    if onward and context.node.start > onward.end:
        return False
    takers = ((taker_of(one.node), one.stack) for one in stream.flow.aliases(context))
    requests = (
        At(use, stack) for use, stack in takers if use and use.call and use.call.name in ("WithContext", "Clone")
    )
    return any(
        (onward and taker_of(node) is onward) or _SETS_REQUEST.search(node.file.data, node.start - 20, node.start)
        for request in requests
        for node, *_ in stream.flow.aliases(request)
    )


def _writers(stream: GoStream, function: Node, onward: Node | None, stack: Stack) -> Iterator[tuple[Node, bool]]:
    """The structs that take the ResponseWriter's place."""
    given = [(arg, True) for arg in (onward.call.args[:1] if onward and onward.call else ())]
    for name in found_in(function, rb"Writer\s*=[^=]"):
        value = assigned(name.parent) if name.parent else None
        if value and (onward is None or name.end < onward.start):
            runs = stream.values.runs(name, stack, onward)
            given += [(value[0], bool(runs))] * (runs is not False)
    for node, is_sure in given:
        origins = stream.flow.origins(At(node, (*stack, Frame(function, None))))
        for one in (one for one in origins if one.node.kind == "composite_literal"):
            yield one.node, is_sure and len(origins) == 1


def _of_writer(stream: GoStream, made: Node) -> Iterator[Effect]:
    names = stream.names
    kind = names.type_of(made)
    inner = [written for _, written in names.fields(kind) if written.text.endswith("ResponseWriter")]
    if not isinstance(kind, Node) or not inner:
        return

    def has(*methods: str) -> bool:
        return any(names.member(kind, method) for method in methods)

    write = names.member(kind, "Write")
    if write and write.parent and any(calls_in(write.parent, "Flush")):
        yield Effect(Kind.FLUSHES, kind)
    # Gin's interface has Flush, and so has a struct that embeds another for it.
    others = (
        name for name, written in names.fields(kind) if written.holds(name) and written.text != "http.ResponseWriter"
    )
    if not (has("Flush", "FlushError") or any("sync." not in (one.parent or one).text for one in others)):
        yield Effect(Kind.HIDES_FLUSHER if has("Unwrap") else Kind.HIDES_FLUSH, kind, kind.text)
    if not has("Unwrap", "SetWriteDeadline"):
        yield Effect(Kind.HIDES_DEADLINE, kind, kind.text)
