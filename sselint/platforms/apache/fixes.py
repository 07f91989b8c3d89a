"""The edit that each Apache finding wants."""

import re

from sselint.checks.limits import raised_limit
from sselint.model import Finding, Span, Verdict
from sselint.model.finding import BY_HAND, MAY_BE_RIGHT
from sselint.platforms.apache.deployment import DEBIAN_TIMEOUT
from sselint.platforms.apache.forward import BUFFERING_RULE, ApacheForward
from sselint.platforms.apache.reading import UNREAD
from sselint.platforms.apache.syntax import Word
from sselint.platforms.apache.workers import split_url
from sselint.sources.changes import Change
from sselint.sources.editing import NotEditable


def change_for(finding: Finding, has_host_timeouts: bool) -> Change:
    """`has_host_timeouts` is whether any virtual host has a Timeout of its own. Raises NotEditable."""
    if finding.step is None:
        raise NotEditable(BY_HAND)
    forward: ApacheForward = finding.step.forward
    server, silence = forward.server, finding.step.response.silence
    limit, word = forward.timeout(silence)
    # Between httpd's default and Debian's, a ProxyTimeout of at least Debian's is right for both.
    is_either = finding.rule != BUFFERING_RULE and not (limit.setting.span or server.deployment.edited_by)
    if finding.effect is Verdict.UNKNOWN and not is_either:
        raise NotEditable(MAY_BE_RIGHT)
    if finding.rule == BUFFERING_RULE:
        return _flush(forward)
    if word:
        return Change(_value(word), raised_limit(silence))
    scope = server.scopes[-1 if forward.hop.context else 0]
    first = next((route for route in scope.routes if not route.line.unsure), forward.hop).outermost.with_comments()
    section = scope.section
    is_local = section and section.source is first.source and section.start < first.start < section.end
    if (has_host_timeouts and not is_local) or server.last(UNREAD):
        raise NotEditable("a ProxyTimeout here would also replace the Timeout of other virtual hosts")
    indent, newline = _layout(first)
    seconds = max(raised_limit(silence), DEBIAN_TIMEOUT if limit.setting.unknown else 0)
    return Change(first._replace(end=first.start), seconds, spelling=indent + "ProxyTimeout {}" + newline)


def _flush(forward: ApacheForward) -> Change:
    worker, word = forward.unflushed() or (None, None)
    if word:
        return Change(_value(word), "on")
    if worker:
        last = worker.directive.words[-1].span if worker.directive.words else worker.directive.head
        return Change(last._replace(start=last.end), " flushpackets=on")
    origin, place = split_url(forward.hop.url)[0], forward.hop.outermost
    if origin not in forward.hop.line.span.text or not re.fullmatch(r"fcgi://[\w.:-]+", origin):
        raise NotEditable("a variable makes up the address, so add a <Proxy> section for it by hand")
    indent, newline = _layout(place.with_comments())
    lines = ["", f'<Proxy "{origin}">', "    ProxySet flushpackets=on", "</Proxy>"]
    return Change(place._replace(start=place.end), (newline + indent).join(lines))


def _value(word: Word) -> Span:
    """What follows the key, without quotes."""
    source, start, _ = word.span
    if word.span.text.strip("\"'") != word.text:
        raise NotEditable("a variable or a macro's argument makes up the value, so change it there")
    start += word.span.text.index(word.text)
    return Span(source, start + word.text.rfind("=") + 1, start + len(word.text))


def _layout(lines: Span) -> tuple[str, str]:
    """Their indentation and line end."""
    text = lines.text
    return text[: len(text) - len(text.lstrip(" \t"))], lines.source.newline
