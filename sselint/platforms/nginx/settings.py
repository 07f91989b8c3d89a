"""A route's effective settings, with where each comes from."""

from collections.abc import Callable
from typing import TypeVar

from sselint.model import Origin, Setting
from sselint.platforms.nginx.blocks import Block, Guard
from sselint.platforms.nginx.reading.syntax import HOLE, Branch, Directive, Document

T = TypeVar("T")
# From the arguments of all directives of one name in one block. None for a value that nginx refuses.
Reader = Callable[[list[str]], T | None]


def flag(args: list[str]) -> bool | None:
    return {"on": True, "off": False}.get(args[0].lower()) if len(args) == 1 else None


def words(args: list[str]) -> frozenset[str]:
    return frozenset(word.lower() for word in args)


def is_placeholder(directive: Directive) -> bool:
    """In a template, even a bare `$name` is filled in before nginx sees it, and an `if` may choose the arguments."""
    document, raw = directive.document, directive.raw
    return HOLE in raw or (
        document.templated and ("$" in raw or bool(document.branches_from(directive.start, directive.end - 1)))
    )


def resolve(location: Block, name: str, read: Reader[T], default: T, start: Block | None = None) -> Setting[T]:
    """The value of `name` in `location`, looking outwards from `start`."""
    block: Block | None = start or location
    while block is not None:
        if name in block.own:
            if block.guards:
                return _under_conditions(location, block, name, read, default)
            if block is location:
                return _set_by(location, block, block.all(name), read)
            # Every route under a block inherits the same setting.
            block.handed_down = handed_down = block.handed_down or {}
            if (name, read) not in handed_down:
                handed_down[name, read] = _set_by(location, block, block.all(name), read)
            return handed_down[name, read]
        if block.gap is not None:
            return _hidden_by(name, block.gap)
        block = block.parent
    return _default(name, default)


def _default(name: str, value: T) -> Setting[T]:
    return Setting(name, value, Origin.DEFAULT, None, f"no {name} here or further out, so nginx's default applies")


def _hidden_by(name: str, gap: Directive) -> Setting[T]:
    cause = "this file was not found" if gap.name == "include" else "a template fills this in"
    return Setting(name, None, Origin.UNKNOWN, gap.span, f"{cause}, and it may set {name}")


def _set_by(location: Block, block: Block, directives: list[Directive], read: Reader[T]) -> Setting[T]:
    last = directives[-1]
    # A list may be written in several directives. A repeated single value is reported as a duplicate.
    args = [arg for directive in directives for arg in directive.args] if read is words else last.args
    if any(map(is_placeholder, directives)):
        return Setting(last.name, None, Origin.UNKNOWN, last.span, "a template fills this in")
    value = read(args)
    if value is None:
        return Setting(last.name, None, Origin.UNKNOWN, last.span, "nginx refuses this value")
    if program := getattr(last.document.source, "program", ""):
        return Setting(last.name, value, Origin.DEFAULT, None, f"{program} sets this in its own config")
    if block is not location:
        around = "the top of the file" if block.kind == "fragment" else f"the {block.kind} block"
        return Setting(last.name, value, Origin.INHERITED, last.span, f"inherited from {around}")
    included = location.directive is not None and location.directive.document is not last.document
    return Setting(last.name, value, Origin.EXPLICIT, last.span, "included in the route" if included else "set here")


def _under_conditions(location: Block, block: Block, name: str, read: Reader[T], default: T) -> Setting[T]:
    """A value that depends on a template's `if` is known only if every way gives the same."""
    guards = block.guards or {}
    anchors = [outer.directive for outer in location.lineage() if outer.directive]
    # With a pass directive in each branch, the route is in all of them.
    if location.pass_directive and len(location.all(location.pass_directive.name)) <= 1:
        anchors.append(location.pass_directive)
    taken = {guards.get(anchor) for anchor in anchors}
    certain, possible = [], []
    for directive in block.all(name):
        guard = guards.get(directive)
        if guard is None or guard in taken or any(map(guard.covers, anchors)):
            certain.append(directive)
        elif not any(map(guard.excludes, anchors)):
            possible.append(directive)
    if certain:
        return _set_by(location, block, certain, read)
    ways = [_set_by(location, block, [directive], read) for directive in possible]
    if not _leave_no_way_out([guards[directive] for directive in possible], anchors):
        outer = resolve(location, name, read, default, block.parent) if block.parent else _default(name, default)
        ways.append(outer if block.gap is None else _hidden_by(name, block.gap))
    if all(way.value == ways[0].value for way in ways):
        return ways[0]
    return Setting(name, None, Origin.UNKNOWN, ways[0].span, "it depends on a condition in the template")


def _leave_no_way_out(guards: list[Guard], anchors: list[Directive]) -> bool:
    """Whether one of some branches is always taken, given that those around the anchors are."""
    pending, taken = list(guards), dict[tuple[Document, int], set[Branch]]()
    while pending:
        document, branch = pending.pop()
        arms = taken.setdefault((document, branch.group_start), set())
        arms.add(branch)
        if len(arms) == branch.arms:
            around = document.branch_at(branch.group_start, document.start)
            if around is None or any(map(Guard(document, around).covers, anchors)):
                return True
            pending.append(Guard(document, around))
    return False
