"""Findings that the user has chosen not to see."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache

from sselint.engine.rules import rule_ids, rules_named, unknown_name
from sselint.model import Finding, Hop, Options, Source, Span, Suppression
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex

_LONGEST_KEY = 200
_COMMENT = lazy_regex(r"(?:#|//|/\*)[ \t]*sselint:[ \t]*ignore\[([^\]\n]*)\][ \t]*([^\r\n]*)", re.IGNORECASE)
_WILDCARD = lazy_regex(r"[*?]|\[.*\]")


def comment_suppressions(source: Source) -> list[Suppression]:
    if "sselint" not in source.text:
        return []
    return [
        Suppression(rule.strip().lower(), match[2].partition("*/")[0].strip(), Span(source, *match.span()))
        for match in _COMMENT.finditer(source.text)
        for rule in match[1].split(",")
    ]


@cache
def _selected(select: tuple[str, ...], ignore: tuple[str, ...]) -> set[str]:
    chosen = {rule for name in select for rule in rules_named(name)} or set(rule_ids())
    return chosen - {rule for name in ignore for rule in rules_named(name)}


def is_selected(finding: Finding, options: Options) -> bool:
    return not (options.select or options.ignore) or finding.rule in _selected((*options.select,), (*options.ignore,))


class Suppressions:
    def __init__(self, sources: Iterable[Source]) -> None:
        self._comments = {source: found for source in sources if (found := comment_suppressions(source))}
        self._searched: set[Source] = set()
        self._entries: dict[int, _Entries] = {}

    def misspelt(self) -> Iterator[str]:
        for comment in (comment for found in self._comments.values() for comment in found):
            if comment.rule not in rule_ids():
                yield f"{comment.span.place}: {unknown_name('rule', comment.rule, rule_ids())}"

    def may_cover(self, hop: Hop, options: Options) -> bool:
        """False where `covering` is sure to find nothing for the hop's findings that were not moved."""
        return bool(self._comments or options.suppress or hop.span.source.is_rendered)

    def covering(self, finding: Finding, options: Options) -> Suppression | None:
        if finding.span is not finding.as_read or finding.anchor is not (finding.hop or finding).span:
            # A file of values or of partial templates is not among those that are judged.
            for source in {finding.span.source, finding.anchor.source} - self._searched:
                self._searched.add(source)
                self._comments.setdefault(source, comment_suppressions(source))
        if self._comments and (comment := self._by_comment(finding)):
            return comment
        if options.suppress and id(options) not in self._entries:
            self._entries[id(options)] = _Entries(options)
        return self._entries[id(options)].covering(finding) if options.suppress else None

    def _by_comment(self, finding: Finding) -> Suppression | None:
        forward = finding.step and finding.step.forward
        for region in (_with_its_key(finding.span), *finding.regions, *(finding.hop.regions() if finding.hop else ())):
            if in_file := self._comments.get(region.in_file.source):
                _, start, end = region.in_file.with_comments()
                first, last = (bisect_left(in_file, at, key=lambda comment: comment.span.start) for at in (start, end))
                for comment in in_file[first:last]:
                    if comment.rule == finding.rule and (not forward or forward.is_about(comment.span)):
                        return comment
        return None


def _with_its_key(span: Span) -> Span:
    """A finding may point at a value, and the comment then stands above the value's key."""
    text = span.source.text
    start = text.rfind("\n", max(0, span.start - _LONGEST_KEY), span.start) + 1
    return span._replace(start=start) if start and not set(";{}") & set(text[start : span.start]) else span


class _Entries:
    """Those of one config file, by the longest literal end of their globs, since a fleet can have thousands."""

    def __init__(self, options: Options) -> None:
        self._base = os.path.realpath(options.directory)
        self._by_end = grouped((_literal_end(entry), entry) for entry in options.suppress)
        self._lengths = {len(end) for end in self._by_end}

    def covering(self, finding: Finding) -> Suppression | None:
        hop = finding.hop
        sources = finding.span.source, finding.as_read.in_file.source, finding.anchor.source
        files = [os.path.relpath(source.path, self._base) if source.path else source.name for source in sources]
        routes = (hop.name, hop.short_name) if hop else ("",)
        ends = {end for name in (*files, *routes) for n in self._lengths for end in (name[:n], name[len(name) - n :])}
        entries = (entry for end in ends for entry in self._by_end.get(end, ()) if entry.rule == finding.rule)
        fitting = (
            entry for entry in entries if _fits(files, entry.file.removeprefix("./")) and _fits(routes, entry.route)
        )
        return min(fitting, key=lambda entry: entry.span.start, default=None)


def _literal_end(entry: Suppression) -> str:
    """Text that a file's or a route's name must start or end with."""
    parts = (_WILDCARD.split(glob) for glob in (entry.file.removeprefix("./"), entry.route))
    return max((end for own in parts for end in (own[0], own[-1])), key=len)


def _fits(names: Sequence[str], glob: str) -> bool:
    return any(name == glob or fnmatchcase(name, glob) for name in names)
