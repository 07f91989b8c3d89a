"""Whether a piece of middleware runs for a stream. The answers are True, False, or None for not known."""

import re
from collections.abc import Iterator

from sselint.app.middleware import Hook
from sselint.app.script_values import OPAQUE, Closure, Object, Regex, Value, truth
from sselint.app.syntax import FUNCTIONS, Node
from sselint.model.logic import all_of
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.node.stream import NodeStream

_EVERY_NEST_ROUTE = lazy_regex(r"""\s*\.forRoutes\(\s*["']/?(?:\*|\{\*\w+\}|\*\w+)["']\s*\)""")
_IN_PRODUCTION = lazy_regex(r"""(?i)(!?)[\w.]*(?:is_?prod(?:uction)?|\(["']env["']\) ===? ["']production["'])""")
_ADDS_ROUTES = r"(?<![\w.]){0}\.(?:get|post|all|route|use)\(\s*[\"'`]/|\w\(\s*{0}\s*[,)]"


class Factory(Object):
    """Stands for a package's function. Its middleware only notes that it ran."""

    def __init__(self, **entries: Value) -> None:
        super().__init__(is_open=True, **entries)
        self.has_run = False
        self["default"] = self

    def __call__(self, *_: Value) -> Value:
        return self.middleware

    def middleware(self, *_: Value) -> None:
        self.has_run = True


def registrations(stream: NodeStream, made: Node, package: str, export: str) -> Iterator[tuple[Node, bool | None]]:
    """Where the middleware that a call makes is put in the stream's way, and whether that is sure."""
    hooks = stream.app.middleware.hooks(made.children[0])
    applied = made.parent.parent if made.parent else None
    if applied and _EVERY_NEST_ROUTE.match(made.file.data[applied.end : applied.end + 80].decode(errors="replace")):
        hooks = [Hook(applied)]
    for hook in hooks:
        if (covers := covers_stream(stream, hook)) is not False:
            runs = all_of([covers, _is_called(stream, hook, made, package, export)])
            yield from [] if runs is False else [(hook.place, runs)]


def covers_stream(stream: NodeStream, hook: Hook) -> bool | None:
    route = stream.code.route if stream.code else None
    if not stream.app.middleware.applies(hook, stream.endpoint, route):
        return False
    is_placed = hook.paths == ("",) or stream.endpoint.whole or None
    return all_of([is_placed, is_reached(stream, hook.place, hook.router), _precedes(stream, hook.place, hook.router)])


def is_reached(stream: NodeStream, code: Node, router: Node | None = None) -> bool | None:
    """Going by the conditions around it, in production. One under which the `router` also gets its routes holds."""
    evaluator, answers = stream.evaluator(), []
    for outer in code.ancestors():
        condition = outer.field("condition") if outer.kind in ("if_statement", "ternary_expression") else None
        if condition and not condition.holds(code):
            held, otherwise = truth(evaluator.value(condition)), outer.field("alternative")
            if held is None and (own := _IN_PRODUCTION.fullmatch(condition.bare.text)):
                held = not own[1]
            if held is None and router and f"({router.text})" in outer.text:
                continue
            answers.append(held if held is None else held != bool(otherwise and otherwise.holds(code)))
        elif outer.field_text("operator") == "&&" and not outer.children[0].holds(code):
            answers.append(truth(evaluator.value(outer.children[0])))
    return all_of(answers)


def _precedes(stream: NodeStream, place: Node, router: Node | None) -> bool | None:
    """Where the way from the router to the route cannot be followed, the order is sure only if no route is earlier."""
    if router is None or (served := stream.is_served_by(router)):
        return True
    around = stream.code.start.ancestors() if stream.code else ()
    own = (one for one in around if one.call and one.call.receiver and one.call.receiver.text == router.text)
    if served is False or any(one.file is place.file and one.end <= place.start for one in own):
        return False
    scope = place.enclosing(FUNCTIONS)
    before = place.file.data[scope.children[-1].start if scope else 0 : place.start].decode(errors="replace")
    word = next(iter(re.findall(r"\w+", stream.endpoint.path or "")), "")
    earlier = re.finditer(_ADDS_ROUTES.format(re.escape(router.text)), before)
    return None if any(found[0][-1] != "/" or before.startswith(word, found.end()) for found in earlier) else True


def _is_called(stream: NodeStream, hook: Hook, made: Node, package: str, export: str) -> bool | None:
    """A function of the project's own may call it for some requests only."""
    factory = Factory()
    evaluator = stream.evaluator(**{package: Factory(**{export: factory}) if export != "default" else factory})
    args = hook.place.call.args if hook.place.call else []
    values = [evaluator.value(arg) for arg in args]
    if factory.middleware in values:
        path = stream.app.request.path
        return not isinstance(values[0], Regex) or (bool(values[0].find(path)) if path else None)
    if wrappers := [value for value in values if isinstance(value, Closure)]:
        doubts = evaluator.doubts
        for wrapper in wrappers:
            evaluator.returns(wrapper, *stream.exchange(), OPAQUE)
        return factory.has_run and (evaluator.doubts == doubts or None)
    if any(arg.call and arg is not made and arg.holds(made) for arg in args):
        return None
    return OPAQUE in values or any(isinstance(value, list) for value in values)
