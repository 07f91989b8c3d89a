"""Turning the values that findings ask for into edits that agree with each other."""

import json
from collections.abc import Mapping

from sselint.model import Edit, Finding, Span
from sselint.model.regexes import lazy_regex
from sselint.platforms.kubernetes.changes import Change, Remedy
from sselint.sources.editing import NotEditable, set_value
from sselint.sources.nodes import Node
from sselint.sources.values import Value

_WORD = lazy_regex(r"\S+")


def plan_edits(remedies: Mapping[Finding, Remedy]) -> None:
    """Set `edits` and `fix_note`."""
    wanted: dict[Span, dict[str, Change]] = {}
    places = {change: change.place for remedy in remedies.values() for change in remedy.changes}
    for change in sorted(places, key=lambda change: change.strength):
        wanted.setdefault(places[change], {})[change.key] = change
    for finding, remedy in remedies.items():
        try:
            edits = [_edit(change.key, wanted[places[change]]) for change in remedy.changes]
            finding.edits, finding.fix_note = (*dict.fromkeys(edits), *remedy.removals), remedy.note
        except NotEditable as reason:
            finding.fix_note = str(reason)


def _within_block(old: Value, text: str) -> Edit | None:
    """A long list of attributes is often folded over lines. Only its one word that changes is replaced."""
    node = old.syntax
    if not (isinstance(node, Node) and node.span.text.startswith((">", "|")) and node.source.path) or node.is_shared:
        return None
    source, start, end = node.span
    written = list(_WORD.finditer(source.text, source.text.find("\n", start) + 1, end))
    wanted = text.split()
    changed = [(word, new) for word, new in zip(written, wanted, strict=False) if word[0] != new]
    if len(written) != len(wanted) or len(changed) != 1:
        return None
    word, new = changed[0]
    return Edit(Span(source, *word.span()), new)


def _edit(key: str, changes: Mapping[str, Change]) -> Edit:
    mapping, text = changes[key].mapping, changes[key].text
    if changes[key].is_boolean:
        edit = set_value(mapping[key], text == "true")
        return Edit(edit.span, text) if mapping[key] else edit
    if changes[key].is_number:
        return set_value(mapping[key], int(text))
    if not mapping.entries and not mapping.unknown:
        # One edit for all keys, since two would each add the mapping itself.
        texts = {name: change.text for name, change in sorted(changes.items())}
        if mapping.absent:
            return set_value(mapping, texts)
        edit = set_value(mapping[key], text)
        return Edit(mapping.span, json.dumps(texts)) if isinstance(mapping.syntax, Node) else edit
    old = mapping[key]
    if edit_within := _within_block(old, text):
        return edit_within
    edit = set_value(old, text)
    # Kubernetes takes only strings here, so a number is quoted even if the old one was not.
    return (
        Edit(edit.span, json.dumps(text))
        if isinstance(old.syntax, Node) and edit.text == text and text.isdecimal()
        else edit
    )
