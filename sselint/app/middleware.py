"""Whether code that runs as middleware runs for a given route."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sselint.app.constants import arguments_for
from sselint.app.files import GO, JAVA, JVM, PYTHON, SCRIPT
from sselint.app.frameworks import MOUNTS, VERBS
from sselint.app.imports import DEFAULT
from sselint.app.mounts import looks_like_path
from sselint.app.options import resolved
from sselint.app.routers import global_prefix
from sselint.app.routes import Routes
from sselint.app.symbols import Symbols, function_taking, is_default_export, name_of
from sselint.app.syntax import CLASSES, FUNCTIONS, Node, syntax_of
from sselint.model.endpoint import UNKNOWN, Endpoint, joined
from sselint.model.regexes import lazy_regex

_HOOKS = {"use", "Use", "addHook", "after_request", "middleware", "add_middleware", "on_response"}
_FOR_WHOLE_APP = {"after_app_request", "ListenAndServe", "ListenAndServeTLS", "Middleware", "useGlobalInterceptors"}
# Routers whose middleware runs for their own routes only, whatever prefix they share with others.
_CLOSED = lazy_regex(r"Blueprint$|^(?:Group|With|Subrouter)$")
_FILTER = lazy_regex(r"\b(?:extends\b|implements\b|class \w+(?:\([^{]{0,300}\))? ?:)[^{]{0,200}Filter")
_REGISTERS_IN_SPRING = lazy_regex(r"^(?:addInterceptor$|setFilter$|FilterRegistrationBean)")
_SKIPS = lazy_regex(r"shouldNotFilter\([^{=]{0,200}(?:\{\s*return|=)\s([^;}]{1,300}?)(?:[;}]|\n\s*(?:\n|override))")
_PATH = lazy_regex(r"""["'`](/[^"'`\s]*)["'`]""")
_MEDIA_TYPE = lazy_regex(r"""["'`]((?:text|application)/[\w.+-]+)""")
# A short `if` that ends in a return.
_LEAVES = lazy_regex(r"if\b(?:(?!\b(?:if|else|elif)\b)[\s\S]){1,400}\breturn\b[^\n]*[\s}]*")
_APP = lazy_regex(r"(?i)(?:\w+\.)?_?(?:\w*app|application|server|fastify|engine)")
_MAX_STEPS = 4
_MAX_HOOKS = 50


class Hook(NamedTuple):
    """Where middleware is registered. Without a router it is for the whole app."""

    place: Node
    router: Node | None = None
    paths: tuple[str, ...] = ("",)
    # It is given to the route at `place` alone.
    is_route: bool = False
    excluded: tuple[str, ...] = ()


class Middleware:
    def __init__(self, symbols: Symbols, routes: Routes) -> None:
        self._symbols = symbols
        self._routes = routes
        self._known: dict[Node, list[Hook]] = {}

    def routers_above(self, route: Node) -> list[Node]:
        """The calls that make a route's router, and those that it is mounted in."""
        return [made for made, _ in self._routers(route, 0) if not isinstance(made, str)]

    def covers(self, code: Node, endpoint: Endpoint, route: Node | None) -> bool:
        if not guards_allow(code, endpoint):
            return False
        return any(self.applies(hook, endpoint, route) for hook in self.hooks(code))

    def hooks(self, code: Node, depth: int = 0) -> list[Hook]:
        if code not in self._known and depth < _MAX_STEPS:
            self._known[code] = []
            self._known[code] = list(dict.fromkeys(self._find_hooks(code, depth)))[:_MAX_HOOKS]
        return self._known.get(code, [])

    def _find_hooks(self, code: Node, depth: int) -> Iterator[Hook]:
        """Outwards and through names, as far as a registration. A route's own code is no middleware."""
        for outer in code.ancestors():
            call = outer.call
            if call and code.start >= call.callee.end:
                if call.name in _FOR_WHOLE_APP or (call.name in _HOOKS and call.receiver):
                    first = self._routes.constants.strings(call.args[0]) if call.args[1:] else []
                    paths = tuple(path for path in first if path.startswith(("/", UNKNOWN + "/"))) or ("",)
                    if first == [UNKNOWN] and looks_like_path(call.args[0]) and not call.args[0].holds(code):
                        paths = (UNKNOWN,)
                    yield Hook(outer, call.receiver if call.name in _HOOKS else None, paths)
                    return
                if call.name in ("Group", "With") and code.enclosing(FUNCTIONS) not in call.args:
                    yield Hook(outer, outer)
                    return
                if _REGISTERS_IN_SPRING.search(call.name or call.callee.text):
                    added, _, rest = (outer.enclosing(FUNCTIONS) or outer).text.partition(".exclude")
                    yield Hook(outer, None, _paths_in(added), excluded=tuple(_PATH.findall(rest.partition(")")[0])))
                    return
                if any(self._routes.registered(outer, code)):
                    if not any(arg.holds(code) for arg in call.args[-1:] if arg.kind in FUNCTIONS):
                        yield Hook(outer, is_route=True)
                    return
            if outer.kind in FUNCTIONS and any(self._routes.decorated(outer)):
                return
            if declared := list(self._declared(outer)):
                yield from declared
                return
            if (name := name_of(outer)) and (outer.kind in FUNCTIONS | CLASSES or not outer.enclosing(FUNCTIONS)):
                for use in self._uses(name, outer)[:_MAX_HOOKS]:
                    yield from self.hooks(use, depth + 1)
            for use in self._script_uses(outer, code)[:_MAX_HOOKS] if code.file.language == SCRIPT else ():
                yield from self.hooks(use, depth + 1)
        if code.file.language == GO and (field := code.enclosing(frozenset({"keyed_element"}))):
            yield from [Hook(field)] if field.text.startswith("Handler:") else []

    def _script_uses(self, outer: Node, code: Node) -> list[Node]:
        """Middleware also travels as a default export, in a local variable, and in a list that is gone through."""
        if is_default_export(outer):
            return list(self._symbols.imported_uses(outer.file, DEFAULT))
        call, name = outer.call, name_of(outer) if outer.kind not in FUNCTIONS and outer.enclosing(FUNCTIONS) else None
        if call and call.name == "forEach" and call.callee.holds(code) and call.args:
            name = next(iter(call.args[0].parameters), None)
        elif outer.kind == "for_in_statement" and not outer.children[-1].holds(code):
            return [
                use for use in syntax_of(code.file).named(outer.field_text("left")) if outer.children[-1].holds(use)
            ]
        return self._symbols.uses(name) if name and name.parent and name.parent.kind != "pair" else []

    def _uses(self, name: Node, definition: Node) -> list[Node]:
        """Java needs no import for a class, and an injected one is named after it."""
        if name.file.language not in JVM or definition.kind not in CLASSES:
            return self._symbols.uses(name)
        words = name.text, name.text[:1].lower() + name.text[1:]
        files = self._symbols.codebase.mentioning(name.file.language, name.text)[:_MAX_HOOKS]
        return [use for file in files for word in words for use in syntax_of(file).named(word) if use is not name]

    def _declared(self, definition: Node) -> Iterator[Hook]:
        """By a decorator, an annotation, or Django's list of dotted names."""
        file, parent = definition.file, definition.parent
        if parent and parent.kind == "decorated_definition" and definition.kind in FUNCTIONS:
            for mark in (decorator.children[0] for decorator in parent.children[:-1] if decorator.children):
                router, name = (mark.call.callee if mark.call else mark).member or (None, mark)
                if router and name.text in _HOOKS | _FOR_WHOLE_APP:
                    yield Hook(mark, router if name.text in _HOOKS else None)
        elif file.language in JVM and definition.kind in CLASSES and _FILTER.search(definition.text):
            for call in definition.decorators:
                if call.name in ("Component", "Configuration", "Provider", "WebFilter") and call.callee.parent:
                    yield Hook(definition, None, _paths_in(call.callee.parent.text))
        elif file.language in JVM and definition.field_text("type").endswith("Filter"):
            yield from [Hook(definition)] if any(call.name == "Bean" for call in definition.decorators) else []
        elif file.language == PYTHON and parent is syntax_of(file).root and (own := name_of(definition)):
            listed = re.compile(rb"""(?m)^[^#\n]{0,200}["'][\w.]{1,200}\.%s["']""" % re.escape(own.text.encode()))
            if any(listed.search(one.data) for one in file.service_files(b"MIDDLEWARE")):
                yield Hook(definition)

    def applies(self, hook: Hook, endpoint: Endpoint, route: Node | None) -> bool:
        if hook.is_route:
            return hook.place is route
        if hook.router is None:
            # A filter's patterns leave out the context path.
            bases = {"", global_prefix(hook.place.file, JAVA) if hook.place.file.language in JVM else ""}
            added, excluded = (
                any(_is_under(endpoint, base + path + "/" * (path[-1:] != "*")) for base in bases for path in paths)
                for paths in (hook.paths, [one for one in hook.excluded if "*" not in one.rstrip("*")])
            )
            return added and not excluded
        router = self._identity(hook.router)
        joins = [at for one, at in self._routers(route, 0) if one == router] if route else []
        if joins and all(_comes_after(hook.place, at) for at in joins):
            return False
        if joins and hook.paths == ("",):
            return True
        if not joins and self._is_closed(hook.router):
            return False
        if hook.paths == (UNKNOWN,):
            return any(_spells_same_path(hook.place, at) for at in joins)
        prefixes = self._routes.mounts.of_router(hook.router)
        # A router that could be anywhere covers only the routes that are seen to join it.
        if not (joins or _APP.fullmatch(hook.router.text) or self._is_a_librarys(hook.router)):
            prefixes = [prefix for prefix in prefixes if prefix.strip(UNKNOWN + "/") or UNKNOWN not in prefix]
        return any(_is_under(endpoint, joined(prefix, path) + "/") for prefix in prefixes for path in hook.paths)

    def _is_a_librarys(self, router: Node) -> bool:
        """One that a package exports is the only one, as in AdonisJS."""
        modules, file = self._symbols.modules, router.file
        own = (one.module for one in modules.imports(file) if one.alias == router.text and file.language == SCRIPT)
        return any(not module.startswith(".") and not modules.resolve(file, module) for module in own)

    def _identity(self, router: Node) -> Node | str:
        """What makes a router, else the parameter that holds it, else the name by which a library gives it."""
        value = resolved(self._symbols, router)
        return value if value.call else self._symbols.definition(value) or value.text

    def _is_closed(self, router: Node) -> bool:
        made = self._identity(router)
        if isinstance(made, str):
            return router.file.language == PYTHON and "app" not in made.lower()
        if made.call:
            return bool(_CLOSED.search(made.call.name))
        return _given_to(made) is not None

    def _routers(self, place: Node, depth: int) -> Iterator[tuple[Node | str, Node]]:
        """The routers above a registration, each with the place at which the route joins it."""
        for call in [place.call] if place.call else place.decorators:
            # A library's blueprint has its routes already, and is seen only where it is registered.
            own = call.args[:1] if call.name == "register_blueprint" and not depth else []
            for router in filter(None, [call.receiver, *own]):
                yield from self._from(router, place, depth)

    def _from(self, router: Node, place: Node, depth: int) -> Iterator[tuple[Node | str, Node]]:
        made = self._identity(router)
        yield made, place
        if isinstance(made, str) or depth > _MAX_STEPS:
            return
        name = name_of(made) if made.call else None
        uses = self._symbols.uses(name) if name else []
        imported = self._symbols.imported_uses(made.file, DEFAULT) if any(map(is_default_export, uses)) else ()
        users = (use.parent.parent for use in (*uses, *imported) if use.parent)
        mounts = [user for user in users if user and user.call and user.call.name in MOUNTS - VERBS]
        for outer in filter(None, [made if made.call else _given_to(made), *mounts[:_MAX_STEPS]]):
            if outer.call and outer.call.receiver and self._identity(outer.call.receiver) != made:
                yield from self._routers(outer, depth + 1)
        for passed in [] if made.call else arguments_for(self._symbols, made)[:_MAX_STEPS]:
            yield from self._from(passed, passed, depth + 1)


def _given_to(parameter: Node) -> Node | None:
    """The call that hands a router to a callback, as chi's `Group` and Fastify's `register` do."""
    function = function_taking(parameter)
    outer = function.parent.parent if function and function.parent else None
    return outer if outer and outer.call and outer.call.name in ("Group", "Route", "register") else None


def _spells_same_path(hook: Node, join: Node) -> bool:
    """Whether a route or a mount starts with the same unknown expression as the middleware's path."""
    if not (hook.call and join.call and join.call.args):
        return False
    return join.call.args[0].text.lstrip("`${").startswith(hook.call.args[0].text.strip("`").lstrip("${"))


def _comes_after(hook: Node, route: Node) -> bool:
    """Express and its like run middleware in the order of registration."""
    is_ordered = hook.file.language == SCRIPT and hook.call is not None and hook.call.name == "use"
    is_beside = hook.file is route.file and hook.enclosing(FUNCTIONS) is route.enclosing(FUNCTIONS)
    return is_ordered and is_beside and hook.start >= route.end


def _paths_in(text: str) -> tuple[str, ...]:
    return tuple(_PATH.findall(text)) or ("",)


def _is_under(endpoint: Endpoint, prefix: str) -> bool:
    """Of a path whose start is not known, the rest has to show it: by holding the prefix, or going on from its end."""
    known = re.sub(r"[:{<][^/]*", "\2", prefix.rpartition(UNKNOWN)[2].partition("*")[0])
    pattern = re.escape(known).replace("\2", "[^/]+")
    if endpoint.path is None:
        return not known.strip("/")
    path = endpoint.path + "/"
    if endpoint.whole:
        return bool((re.search if UNKNOWN in prefix else re.match)(pattern, path))
    return bool(re.search(pattern, path)) or known.rstrip("/").endswith("/" + path.split("/")[1])


def guards_allow(code: Node, endpoint: Endpoint) -> bool:
    """Middleware for every route may itself test the path or the media type."""
    holder = code.enclosing(CLASSES)
    skipped = _SKIPS.search(holder.text) if holder and code.file.language in JVM else None
    if skipped and _holds(skipped[1], endpoint):
        return False
    function = code.enclosing(FUNCTIONS)
    for outer in code.ancestors():
        body = outer.field("consequence") if outer.kind == "if_statement" else None
        if body and body.holds(code) and _holds(outer.field_text("condition"), endpoint) is False:
            return False
        earlier = (one for one in outer.children if one.end <= code.start) if function and function.holds(outer) else ()
        if any(_LEAVES.fullmatch(one.text) and _holds(one.field_text("condition"), endpoint) for one in earlier):
            return False
    return True


def _holds(condition: str, endpoint: Endpoint) -> bool | None:
    """What a plain test of the request's path or the response's media type gives. None for any other condition."""
    paths, types = _PATH.findall(condition), _MEDIA_TYPE.findall(condition)
    if re.search(r"\|\||&&|\b(?:or|and)\b", condition):
        return None
    if paths and endpoint.path and endpoint.whole:
        is_exact = re.search(r"[=!]=|[eE]quals| in [\[({]", condition) or paths == ["/"]
        holds = endpoint.path in paths if is_exact else any(one.rstrip("*") in endpoint.path + "/" for one in paths)
    elif types and re.search(r"(?i)content.?type|media.?type|mimetype", condition):
        holds = endpoint.content_type in types
    else:
        return None
    return holds != bool(re.search(r"!|\bnot\b", condition))
