"""The edit that each Traefik finding wants."""

import re

from sselint.checks.limits import raised_limit
from sselint.model import Finding, Span
from sselint.model.finding import BY_HAND
from sselint.platforms.traefik.checks import COMPRESS_RULE, compressors
from sselint.platforms.traefik.options import Option
from sselint.platforms.traefik.routers import BUFFERING_RULE, WRITE_RULE
from sselint.sources.changes import Change, step_to_fix
from sselint.sources.editing import NotEditable, append_item, set_value
from sselint.sources.values import document_value

_EXCLUDED = "excludedContentTypes"


def change_for(finding: Finding) -> Change:
    """Raises NotEditable."""
    step = step_to_fix(finding)
    if finding.rule == BUFFERING_RULE:
        raise NotEditable("the other requests would lose the middleware's limits, so change it by hand")
    if finding.rule == WRITE_RULE:
        option = step.forward.write_timeout
        value = _literal(option)
        needs_quotes = not (option.is_flat or option.node) and option.span.end == value.end
        return Change(value, raised_limit(finding.length), spelling='"{}s"' if needs_quotes else "{}s")
    if finding.rule == COMPRESS_RULE:
        return _excluding(next(compressors(step)), step.response.media_type)
    raise NotEditable(BY_HAND)


def _literal(option: Option) -> Span:
    """Its value, within any quotes."""
    source, start, _ = option.span
    found = re.search(rf"""[=:\s]["']?({re.escape(option.text or "")})["']?\Z""", option.span.text)
    if not (found and option.text and source.path):
        raise NotEditable("the value is not a literal here, so change it at its source")
    if option.node and option.node.is_shared:
        raise NotEditable("the value is under a YAML anchor, so an edit would reach its aliases too")
    return Span(source, start + found.start(1), start + found.end(1))


def _excluding(compress: Option, media_type: str) -> Change:
    listed, (source, start, end) = compress[_EXCLUDED.lower()], compress.span
    if compress["includedcontenttypes"]:
        raise NotEditable(BY_HAND)
    if listed.text:
        return Change(_literal(listed), f"{listed.text},{media_type}")
    if compress.node and compress.node.source is source and compress.text is None:
        value = document_value(compress.node)
        if compress.node.is_null:
            edit = set_value(value, {_EXCLUDED: [media_type]})
        else:
            edit = append_item(value[listed.name if listed else _EXCLUDED], media_type)
        return Change(edit.span, edit.text)
    if compress.is_flat and not compress.entries:
        value_span = _literal(compress)
        key_end = start + compress.span.text.lower().rindex("compress") + len("compress")
        between = source.text[key_end : value_span.start]
        return Change(Span(source, key_end, value_span.end), f".{_EXCLUDED.lower()}{between}{media_type}")
    if not compress.node and listed.listed:
        first = listed.listed[0].span
        return Change(first._replace(end=first.start), f'"{media_type}", ')
    if not listed and re.fullmatch(r"(?i)\[.*compress\s*\]", compress.span.text):
        line = compress.span.line_text
        end = source.line_starts[compress.span.position[0] - 1] + len(line)
        margin = source.newline + line[: compress.span.position[1] - 1]
        return Change(Span(source, end, end), f'{margin}  {_EXCLUDED} = ["{media_type}"]')
    raise NotEditable(BY_HAND)
