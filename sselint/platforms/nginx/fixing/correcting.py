"""A route's block with the settings that its findings want: to replace it, or for one stream's path alone."""

from collections.abc import Sequence
from typing import NamedTuple

from sselint.model import Finding
from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.fixing import splitting
from sselint.platforms.nginx.fixing.copying import Changes, Copy, copy_block, statement_of, text_of, with_arguments
from sselint.platforms.nginx.fixing.overriding import HEADER_RULE, forbidden_headers, own_directive
from sselint.platforms.nginx.fixing.wanted import Explaining, UnfixableError, Wanted, wanted_in_a_copy
from sselint.platforms.nginx.forward import NginxStep
from sselint.platforms.nginx.layout import quoted
from sselint.platforms.nginx.locations import Selector, index_of, selector_of
from sselint.platforms.nginx.reading.syntax import Directive
from sselint.platforms.nginx.route import Route, split_target


class Corrected(NamedTuple):
    original: Block
    header: str
    # Whether it stands beside the original, in the server. Otherwise it replaces it.
    is_new: bool
    copy: Copy
    settings: Sequence[Wanted]
    inherited: Sequence[str] = ()
    redirects: Sequence[str] = ()
    # A regex location, which has to follow all others so that it takes nothing from them.
    comes_last: bool = False

    def text(self, margin: str = "") -> str:
        """From the header on. `margin` goes before each further line."""
        lines = [
            *(["# From the enclosing location:", *self.inherited] if self.inherited else ()),
            *(f"{statement}  # rewrite the app's redirects as before" for statement in self.redirects),
            *(f"{setting.statement}  # {setting.reason}" for setting in self.settings),
        ]
        body = self.copy.indented(margin) + "".join(f"\n{margin}{self.copy.indent}{line}" for line in lines)
        return f"{self.header}{body}\n{margin}}}" if self.header else body.lstrip()


class Correction:
    """The settings that a route's findings want, as changed directives and added ones."""

    def __init__(self, route: Route, findings: Sequence[Finding], settings: dict[Wanted, list[Finding]]) -> None:
        self._route = route
        self._changes: dict[Directive, str | None] = {}
        self._added: list[Wanted] = []
        # The findings that it answers. The others have their reason in `fix_note`.
        self.cleared: set[Finding] = set()
        for wanted, cleared in settings.items():
            with Explaining(cleared):
                self._want(wanted)
                self.cleared.update(cleared)
        for finding in findings:
            if finding.rule == HEADER_RULE:
                with Explaining([finding]):
                    for header, arguments in forbidden_headers(route).items():
                        self._changes[header] = arguments and with_arguments(header, arguments)
                    self.cleared.add(finding)

    @classmethod
    def for_a_stream_alone(cls, route: Route, findings: Sequence[Finding]) -> "Correction":
        return cls(route, findings, wanted_in_a_copy(findings, shared=False))

    def _want(self, wanted: Wanted) -> None:
        if directive := own_directive(self._route, wanted):
            self._changes[directive] = with_arguments(directive, wanted.value, wanted.dropped)
        else:
            self._added.append(wanted)

    def whole(self) -> list[Corrected]:
        """The route's own block, to replace it."""
        needed = self._changes or self._added
        return [self._block(self._route.block, None, self._changes, self._added)] if needed else []

    def without_slash(self) -> Corrected:
        route = self._route
        if split_target(route.pass_directive.value).uri is not None or "rewrite" in route.block.own:
            raise UnfixableError(
                "this location changes the path, so which one the app expects without the slash is unknown"
            )
        bare = Selector("=", route.selector.path.removesuffix("/"))
        return self._copy(route.block, bare, self._changes, self._added)

    def dedicated(self, step: NginxStep, *, exact: bool) -> list[Corrected]:
        """New blocks for the stream's path. With `exact` they take no other. Raises UnfixableError."""
        route, start = self._route, splitting.arrival(step)
        if not (self._changes or self._added):
            return []
        selector = (splitting.pattern if exact else splitting.fixed_part)(step, start)
        if start.block is route.block:
            if selector:
                return [self._copy(route.block, selector, self._changes, self._added)]
            own, *others = (Selector("=", path) for path in splitting.paths_to_claim(route, start))
            as_before = [self._copy(route.block, other, {}, ()) for other in others]
            return [self._copy(route.block, own, self._changes, self._added), *as_before]
        selector = selector or Selector("=", start.uri)
        modifier, name = route.selector
        fallbacks = [entry for entry in start.block.entries if entry.args[-1:] == [name]]
        if modifier != "@" or start.block.pass_directive or not fallbacks:
            raise UnfixableError("the request gets here by an internal redirect, which a new location would skip")
        new_name = f"{name}_stream"
        while new_name in index_of(route.server.block).named:
            new_name += "_"
        redirected = {entry: new_name.join(statement_of(entry).rsplit(name, 1)) for entry in fallbacks}
        if selector_of(start.block) == selector:
            entrance = self._block(start.block, None, redirected, ())
        else:
            entrance = self._copy(start.block, selector, redirected, ())
        return [entrance, self._block(route.block, f"location {new_name} {{", self._changes, self._added)]

    def _copy(self, block: Block, selector: Selector, changes: Changes, added: Sequence[Wanted]) -> Corrected:
        is_regex = selector.modifier == "~"
        adjustments, redirects = splitting.changes_for_copy(
            block, selector_of(block).path if is_regex else selector.path
        )
        carried = splitting.handed_down(block, [wanted.name for wanted in added], adjustments)
        own = {entry: text for entry, text in adjustments.items() if entry in block.entries}
        header = " ".join(filter(None, ["location", selector.modifier, quoted(selector.path), "{"]))
        corrected = self._block(block, header, {**changes, **own}, added)
        return corrected._replace(inherited=carried, redirects=redirects, comes_last=is_regex)

    def _block(self, block: Block, new_header: str | None, changes: Changes, added: Sequence[Wanted]) -> Corrected:
        directive = block.directive
        header = new_header or (text_of(directive.document, directive.start, directive.end) if directive else "")
        return Corrected(block, header, new_header is not None, copy_block(block, self._route, changes), added)
