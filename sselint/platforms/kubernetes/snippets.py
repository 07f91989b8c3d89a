"""The nginx directives that annotations and ConfigMaps paste into the controller's config."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from sselint.model import Edit, Finding, InputError, Label, Severity, Source, Span, Verdict
from sselint.platforms.kubernetes.changes import Change, Remedy
from sselint.platforms.kubernetes.controllers import NGINX_TIME, WHOLE_SECONDS, NginxController, meaning
from sselint.platforms.kubernetes.hops import Match, Rule
from sselint.platforms.kubernetes.manifests import entry_span
from sselint.platforms.kubernetes.proxy_settings import Slot, strength
from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.locations import REGEX_MODIFIERS, selector_of
from sselint.platforms.nginx.reading.parser import parse
from sselint.platforms.nginx.reading.syntax import Directive, Document
from sselint.platforms.nginx.reading.templates import mask
from sselint.platforms.nginx.tree import PASSES
from sselint.sources.nodes import Node
from sselint.sources.patterns import search


class PastedSnippet:
    def __init__(self, slot: Slot) -> None:
        """Raises InputError where nginx would refuse the syntax."""
        self.slot = slot
        text = slot.value.partial
        try:
            self.directives = parse(Document(Source(slot.key, text), mask(text, "").text)).directives
        except InputError as error:
            if not slot.value.unknown:
                raise InputError(
                    f"{slot.key} is not valid for nginx: {error.problem.message}", slot.value.span
                ) from None
            self.directives = []

    def last(self, name: str) -> Directive | None:
        return next((directive for directive in reversed(self.directives) if directive.name == name), None)

    def takes_over(self, path: str, rule: Rule) -> bool:
        """Whether a location in this server snippet passes a path on in place of the one written for a rule."""
        # Only a literal block is also read as an nginx config, which is where such a location is judged.
        if not self._written.startswith("|") or rule.match is Match.EXACT:
            return False
        for location in self.directives:
            if location.name != "location" or not any(child.name in PASSES for child in location.children or ()):
                continue
            modifier, own = selector_of(Block("location", location, None))
            if modifier in REGEX_MODIFIERS:
                wins = search(own, path, self.span_of(location), ignore_case=modifier == "~*") is not None
            elif modifier == "=":
                wins = own == path
            else:
                outranked = modifier != "^~" and rule.match in (Match.REGEX, Match.REGEX_ANY_CASE)
                wins = path.startswith(own) and len(own) > len(next(iter(rule.prefixes), None) or "") and not outranked
            if wins:
                return True
        return False

    def span_of(self, directive: Directive) -> Span:
        """Its place in the manifest, where YAML has not folded or escaped it."""
        whole = self.slot.value.span
        written = re.search(rf"^[ \t]*({re.escape(directive.span.text)})", self._written, re.MULTILINE)
        return Span(whole.source, whole.start + written.start(1), whole.start + written.end(1)) if written else whole

    @cached_property
    def _written(self) -> str:
        return self.slot.value.span.text

    def duplicates(
        self, controller: NginxController, is_repeat: Callable[[Directive], bool]
    ) -> tuple[Finding, Remedy] | None:
        repeated = [directive for directive in self.directives if is_repeat(directive)]
        if not repeated:
            return None
        names = ", ".join(dict.fromkeys(directive.name for directive in repeated))
        finding = Finding(
            Severity.ERROR,
            Verdict.CUT,
            f"{self.slot.key} repeats {names}, which {controller.name} already writes",
            self.span_of(repeated[0]),
            consequence='nginx refuses the config ("directive is duplicate"), so the change never goes live',
            advice="take it out of the snippet, and use the controller's own setting of that name",
            related=tuple(Label(self.span_of(directive), "repeated too") for directive in repeated[1:]),
            subject=f"{self.slot.manifest.title} {self.slot.key}",
            rule="kubernetes-duplicate-directive",
        )
        return finding, self._moving(controller, repeated)

    def _moving(self, controller: NginxController, repeated: Sequence[Directive]) -> Remedy:
        """Each directive becomes the annotation that says the same."""
        changes = [self._annotation_for(controller, directive) for directive in repeated]
        removals = self._removals(repeated)
        if self.slot.manifest.kind != "Ingress" or not removals or not all(changes):
            return Remedy(note="this snippet has to be edited by hand")
        return Remedy([change for change in changes if change], removals)

    def _annotation_for(self, controller: NginxController, directive: Directive) -> Change | None:
        key = directive.name.replace("_", "-")
        meant = meaning(key, directive.value)
        if meant is None:
            return None
        if key in controller.options:
            text = controller.options[key].spelling.write(meant)
        elif key.endswith("-timeout"):
            text = (NGINX_TIME if controller.rejects else WHOLE_SECONDS).write(meant)
        elif key == "proxy-request-buffering":
            text = directive.value.lower()
        else:
            return None
        # The snippet never took effect, so an annotation that is better for a stream stays as it is.
        present = self.slot.mapping[controller.prefix + key].text
        if present and (own := meaning(key, present)) is not None and strength(key, own) > strength(key, meant):
            text = controller.options[key].spelling.write(own) if key in controller.options else present
            meant = own
        return Change(self.slot.mapping, controller.prefix + key, text, strength(key, meant))

    def _removals(self, repeated: Sequence[Directive]) -> list[Edit]:
        """Empty unless each stands on a line of its own in a literal block."""
        value = self.slot.value
        if not isinstance(value.syntax, Node) or value.syntax.is_shared or not self._written.startswith("|"):
            return []
        spans = [self.span_of(directive) for directive in repeated]
        if any(span.line_text.partition("#")[0].strip() != span.text for span in spans):
            return []
        if len(repeated) < len(self.directives):
            return [Edit(_up_to_comment(span) or _with_line(span), "") for span in spans]
        entry = entry_span(value)
        entry = entry._replace(end=entry.start + len(entry.text.rstrip()))
        lines, newline = _with_line(entry), entry.source.newline
        # With the snippet gone, its comments become the manifest's.
        margin = newline + " " * (entry.position[1] - 1)
        comments = "".join(margin + comment for comment in re.findall(r"#[^\r\n]*", entry.text))
        # At the end of the file a line break stays, since it may be part of a block scalar above.
        return [Edit(lines, comments or newline * (lines.end == len(entry.source.text)))]


def _up_to_comment(span: Span) -> Span | None:
    gap = re.compile(r"[ \t]*(?=#)").match(span.source.text, span.end)
    return span._replace(end=gap.end()) if gap else None


def _with_line(span: Span) -> Span:
    """Whole lines, with the break before them: an annotation may be added at the end of the last."""
    source = span.source
    first, last = span.position[0], source.position(span.end - 1)[0]
    start, end = (source.line_starts[line - 1] + len(source.line_text(line)) for line in (first - 1, last))
    return Span(source, start, end)
