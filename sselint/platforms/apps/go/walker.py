"""From a Go handler outwards: through wrappers and routers to the servers that serve it."""

import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from sselint.app.frameworks import VERBS
from sselint.app.options import called_at
from sselint.app.syntax import FUNCTIONS, STRINGS, Call, Node, syntax_of
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.go.flow import At, Frame, Stack
from sselint.platforms.apps.go.middleware import LIBRARIES, Effects, of_function, of_library
from sselint.platforms.apps.go.names import assigned, calls_in, found_in, receiver_type, selected, taker_of
from sselint.platforms.apps.go.servers import LISTENS, SERVER, STARTS, default_mux_servers, servers_at
from sselint.platforms.apps.go.stream import GoStream, takes_request

# By where each ends: at a server, at the result of middleware (RETURNED), or where it was lost (None).
Chains = dict[At | str | None, Effects]
RETURNED = "returned"
_REGISTERS = VERBS | {"handle", "handlefunc", "handler", "handlerfunc", "any", "match", "add", "method", "methodfunc"}
_REGISTERS |= {"mount", "use", "usehandler", "noroute", "notfound"}
# A library's function that is given a handler is taken to return it, wrapped, if it is called like this.
_WRAPS = lazy_regex(
    r"(?i)handl|wrap|middleware|mw|prefix|\.then|chain|cors|compress|gzip|limit|auth|protect|recover|log|http|use|session"
)
# The members of a handler through which it can reach a server. The empty one stands for the handler itself.
_LEADS_ON = lazy_regex("|".join(["", "ServeHTTP", "StartServer", r"\w*Handler", *STARTS]))
_HAS_SERVER = lazy_regex(r"gin-gonic/|labstack/|mcp-go/")
_MAX_DEPTH = 40
_MAX_STEPS = 20_000


def merged(alternatives: Iterable[Chains]) -> Chains:
    """An effect is sure only if it is on every way to the same end."""
    chains: Chains = {}
    for end, effects in (pair for one in alternatives for pair in one.items()):
        other = chains.get(end, effects)
        chains[end] = {effect: other.get(effect, False) and effects.get(effect, False) for effect in other | effects}
    return {end: effects for end, effects in chains.items() if end} or chains


def _after(effects: Effects, chains: Chains) -> Chains:
    return {
        end: effects | {effect: is_sure or effects.get(effect, False) for effect, is_sure in outer.items()}
        for end, outer in (chains or {None: {}}).items()
    }


def handler_around(node: Node) -> Node | None:
    """The nearest function that is given the request, else the outermost."""
    functions = [one for one in (node, *node.ancestors()) if one.kind in FUNCTIONS]
    return next(filter(takes_request, functions), functions[-1] if functions else None)


class Walker:
    def __init__(self, stream: GoStream, route: Node | None) -> None:
        """A function can serve several routes. Only the way through `route` is followed, where that is known."""
        self._stream, self._flow, self._names = stream, stream.flow, stream.names
        self.route = route if route and route.call and route.call.args and self._registers(route, route.call) else None
        self._known: dict[tuple[At, bool | Node], Chains] = {}
        self._depth = self._steps = 0

    def from_function(self, function: Node, onward: Node | None, stack: Stack = (), *, routed: bool = False) -> Chains:
        values = [At(one, stack) for one in self._flow.references(function)]
        if function.field_text("name") == "ServeHTTP":
            values += (At(one, stack) for one in self._instances(function))
        effects = of_function(self._stream, function, onward, stack)
        return _after(effects, merged(self.from_value(one, routed=routed) for one in values))

    def _instances(self, method: Node) -> Iterator[Node]:
        """Where a handler's type is made, and where its own methods pass it on."""
        word = receiver_type(method).encode()
        files = (one for one in self._names.packages[method.file.directory] if word in one.data)
        owner = self._names.owner(method.field("name") or method)
        uses = self._names.occurrences(owner) if owner else []
        yield from (use.parent for use in uses if use.parent and use.parent.kind == "composite_literal")
        for file in files:
            for found in re.finditer(rb"(?m)^func \((\w+) \*?%s\)" % re.escape(word), file.data):
                own = syntax_of(file).at(found.start(1)).enclosing(FUNCTIONS)
                yield from found_in(own, rb"(?<![\w.])%s(?=\s*[,)}\n])" % found[1]) if own else ()

    def from_value(self, at: At, *, routed: bool = False) -> Chains:
        if (at, routed) not in self._known and self._depth < _MAX_DEPTH and self._steps < _MAX_STEPS:
            self._known[at, routed] = {}
            self._depth += 1
            by_member = self._flow.uses(at)
            uses = [one for name, own in by_member.items() if _LEADS_ON.fullmatch(name) for one in own]
            self._steps += len(uses)
            self._known[at, routed] = merged(self._from_use(one, routed) for one in uses)
            self._depth -= 1
        return self._known.get((at, routed), {})

    def _from_use(self, at: At, routed: bool) -> Chains:
        node, stack, _ = at
        if node.kind == "return_statement":
            return {RETURNED: {}} if self._stream.values.runs(node, stack) is not False else {}
        if call := called_at(node):
            return self._from_call(call, stack, routed)
        if member := selected(node):
            return self._from_member(*member, at, routed)
        if wrapped := _indexed_call(node):
            effects = self._of_middleware(At(wrapped[1], stack))
            return _after(effects, self.from_value(At(wrapped[0], stack), routed=routed))
        holder = node.parent.parent if node.parent else None
        if holder and holder.call and node in holder.call.args:
            return self._from_argument(holder, holder.call, at, routed)
        if holder and holder.kind == "literal_value" and node.parent and node.parent.children[0].text == "Handler":
            return {At(holder.parent, stack): {}} if holder.parent and self._names.type_of(holder) == SERVER else {}
        left = holder.field("left") if holder and holder.kind == "assignment_statement" else None
        for target in (one for one in (left.children if left else ()) if assigned(one) == (node, at.result)):
            if target.member and target.member[1].text == "Handler" and not self._names.definition(target):
                return {server: {} for server in servers_at(self._stream, At(target.member[0], stack))}
        return {}

    def _from_call(self, call: Node, stack: Stack, routed: bool) -> Chains:
        function = handler_around(call)
        if function is None or (takes_request(function) and self._stream.values.rules_out(call, stack)):
            return {}
        return self.from_function(function, call, stack, routed=routed)

    def _from_member(self, member: Node, name: str, owner: At, routed: bool) -> Chains:
        call = called_at(member)
        if name == "ServeHTTP":
            return self.from_value(At(member, owner.stack), routed=routed)
        if self._names.definition(member):
            return {}
        if name in STARTS:
            return self._started(owner)
        if call is None or call.call is None:
            return {}
        if name == "StartServer" and call.call.args:
            return {server: {} for server in servers_at(self._stream, At(call.call.args[0], owner.stack))}
        is_view = name.endswith("Handler") and not call.call.args
        return self.from_value(At(call, owner.stack), routed=routed) if is_view else {}

    def _started(self, router: At) -> Chains:
        return {one: {} for one in self._flow.origins(router) if _HAS_SERVER.search(self._names.qualified(one.node))}

    def _registers(self, node: Node, call: Call) -> bool:
        if call.receiver is None or call.name.lower() not in _REGISTERS or self._flow.callees(node, ()):
            return False
        if package := self._names.imported(call.receiver):
            return package == "net/http" and call.name in ("Handle", "HandleFunc")
        # rs/cors and its like return the handler that they wrap.
        is_on_route = call.receiver.call and call.receiver.call.name in ("Path", "PathPrefix", "Methods", "Name")
        return bool(is_on_route or call.args[1:] or not call.name.startswith("Handler"))

    def _from_argument(self, node: Node, call: Call, at: At, routed: bool) -> Chains:
        stack, name = at.stack, self._names.qualified(node)
        if self._flow.is_conversion(node) or self._flow.callees(node, stack):
            return {}
        if name in LISTENS:
            return {At(node, stack): {}}
        if call.name in STARTS and at.node in call.args[1:]:
            # Echo 5's `StartConfig` is given the router.
            return self._started(at)
        if self._registers(node, call):
            is_other = self.route and not routed and node is not self.route
            return {} if is_other else self.from_route(node, at)
        if call.receiver and not (name in LIBRARIES or _WRAPS.search(call.callee.text[-60:])):
            return {}
        if call.name in ("Then", "ThenFunc") and call.receiver:
            effects = self._of_alice(At(call.receiver, stack))
        else:
            effects = of_library(self._stream, At(node, stack)) if name else self._of_middleware(At(call.callee, stack))
        chains = self.from_value(At(node, stack), routed=routed)
        return _after(effects, chains) if chains or effects else {}

    def from_route(self, node: Node, handler: At) -> Chains:
        call, stack = node.call, handler.stack
        assert call
        assert call.receiver
        others = (arg for arg in call.args if arg is not handler.node and arg.kind not in STRINGS)
        effects = self._of_all(At(arg, stack) for arg in others)
        if self._names.imported(call.receiver):
            return _after(effects, self._from_default_mux(node))
        return _after(effects, self.from_router(At(call.receiver, stack), node))

    def _from_default_mux(self, route: Node) -> Chains:
        names = (
            one for root in self._stream.sources(b".DefaultServeMux") for one in found_in(root, rb"DefaultServeMux")
        )
        named = (self.from_value(At(one.parent), routed=True) for one in names if one.parent)
        return merged([{server: {} for server in default_mux_servers(self._stream, route)}, *named])

    def from_router(self, router: At, joined_at: Node) -> Chains:
        if (router, joined_at) not in self._known and self._depth < _MAX_DEPTH:
            self._known[router, joined_at] = {}
            self._depth += 1
            origins = self._flow.origins(router)
            self._known[router, joined_at] = merged(self._from_made(one, joined_at) for one in origins)
            self._depth -= 1
        return self._known.get((router, joined_at), {})

    def _from_made(self, made: At, joined_at: Node) -> Chains:
        """For a router, a group of another, or the parameter in which a callback is given one."""
        groups = [made] if made.node.call else self._handing_over(made)
        effects = self._of_uses(made, joined_at) | of_library(self._stream, made)
        alternatives = [self.from_value(made, routed=True)]
        for node, stack, _ in groups:
            call = node.call
            if call and (call.name in ("Group", "With", "Use") or "negroni" in self._names.qualified(node)):
                effects |= self._of_all(At(arg, stack) for arg in call.args if node is made.node)
            if call and call.receiver and not self._names.imported(call.receiver):
                alternatives.append(self.from_router(At(call.receiver, stack), node))
        return _after(effects, merged(alternatives))

    def _handing_over(self, parameter: At) -> list[At]:
        function = parameter.node.enclosing(FUNCTIONS)
        uses = self._flow.references(function) if function and parameter.node in function.parameters else []
        aliases = (one for use in uses for one in self._flow.aliases(At(use, parameter.stack)))
        takers = ((taker_of(one.node), one.stack) for one in aliases)
        return [At(node, at) for node, at in takers if node and node.call and node.call.name in ("Group", "Route")]

    def _of_uses(self, made: At, joined_at: Node) -> Effects:
        """The middleware that a router is told to use."""
        by_member, effects = self._flow.uses(made), Effects()
        uses = [*by_member.get("Pre", ()), *by_member.get("Use", ())]
        # Gin's, and that of Echo's groups, is only for the routes that are added after it.
        router = joined_at.call.receiver if joined_at.call and uses and self._has_order(made) else None
        joined = At(joined_at, self._flow.stacks(made).get(router, ())) if router else None
        for alias in reversed(uses):
            use = called_at(alias.node.parent) if alias.node.parent else None
            if use is None or use.call is None or (joined and _is_later(At(use, alias.stack), joined)):
                continue
            found = self._of_all(At(arg, alias.stack) for arg in use.call.args)
            if found and (runs := self._stream.values.runs(use, alias.stack, joined_at)) is not False:
                effects |= {effect: is_sure and bool(runs) for effect, is_sure in found.items()}
        return effects

    def _has_order(self, made: At) -> bool:
        call = made.node.call
        is_group = call is not None and call.name == "Group" and any(arg.kind not in FUNCTIONS for arg in call.args)
        return is_group or "gin-gonic" in (self._names.qualified(made.node) or str(self._names.type_of(made.node)))

    def _of_alice(self, chain: At) -> Effects:
        """alice's `New(a, b).Append(c)`."""
        effects: Effects = {}
        for node, stack, _ in self._flow.origins(chain) if self._depth < _MAX_DEPTH else ():
            self._depth += 1
            if call := node.call:
                effects |= self._of_all(At(arg, stack) for arg in call.args)
                effects |= self._of_alice(At(call.receiver, stack)) if call.receiver else {}
            self._depth -= 1
        return effects

    def _of_all(self, listed: Iterable[At]) -> Effects:
        """Middleware is listed from the outermost inwards."""
        return {effect: sure for one in reversed(list(listed)) for effect, sure in self._of_middleware(one).items()}

    def _of_middleware(self, at: At) -> Effects:
        effects: Effects = {}
        for made in reversed(self._flow.origins(at)):
            function, stack, _ = made
            if function.kind not in FUNCTIONS:
                effects |= of_library(self._stream, made)
            elif takes_request(function):
                values = self._stream.values
                calls: list[Node | None] = [
                    one for one in calls_in(function, "[nN]ext") if not values.rules_out(one, stack)
                ]
                each = (of_function(self._stream, function, one, stack) for one in calls or [None])
                effects |= merged({RETURNED: one} for one in each)[RETURNED]
            elif function.parameters and re.search("Handle|func", function.field_text("parameters")):
                inside = (*stack, Frame(function, None))
                inner = function.parameters[0]
                uses = (one for one in self._names.occurrences(inner)[1:] if not assigned(one))
                first = (one for one in uses if inner in self._flow.reaching(inner, one))
                effects |= merged(self.from_value(At(one, inside), routed=True) for one in first).get(RETURNED, {})
        return effects


def _indexed_call(argument: Node) -> tuple[Node, Node] | None:
    """`all[i](argument)` and its `all`. The grammar takes that for a conversion to a generic type."""
    call = argument.parent
    kind = call.field("type") if call and call.kind == "type_conversion_expression" else None
    return (call, kind.children[0]) if call and kind and kind.kind == "generic_type" else None


def _is_later(one: At, other: At) -> bool:
    """Going by the first function that both are in, or are called from. False where there is none."""
    trails = ([*(frame.call for frame in at.stack), at.node] for at in (one, other))
    for mine, theirs in zip_longest(*trails):
        if mine and theirs and mine is not theirs:
            return bool(handler_around(mine) is handler_around(theirs) and mine.start > theirs.start)
    return False
