"""Finding the code that starts a stream. Literals are searched first, so most files are never parsed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sselint.app.files import OTHER, TRANSLATED, Codebase, SourceFile
from sselint.app.frameworks import MEDIA_TYPE, MEDIA_TYPE_NEEDLES, SIGNALS, Signal
from sselint.model.regexes import lazy_regex

# What comes before the media type where it is given to a response.
_SETS_TYPE = lazy_regex(
    rb"""(?:(?:content.?type|media.?type|mime_?type|produces|provides|\.type|headerContentType)"""
    rb"""(?:\s*:\s*\w+(?=\s*=))?"""
    rb"""["'`\]]*\s*(?::|=>|(?::|\|\|)?=|,|\(| to\b)|content_type """
    rb"""|\.(?:Stream|Data)\([\w.]+,|\((?:w|res),(?:\s*\w+,)*)"""
    rb"""(?:\s*[\w.!]+\s*\?|\s*\[\]string)?"""
    rb"""\s*[{\[(]?\s*(?:(?:new )?[\w.:]*(?:valueOf|parseMediaType|from_static|HeaderValue|parse|StringValues)\()?"""
    rb"""(?:b?["'`]|[\w.:]*)\Z""",
    re.IGNORECASE,
)
_ACCEPTS = lazy_regex(rb"(?i)accept\w*\W*[\w.]*\Z")
# A request that goes out, a test of what came in, or a comment.
_NOT_A_RESPONSE = lazy_regex(
    rb"accept|\breq(?:uest)?\w*\.(?:headers?\b|set|add)|[=!]=|contains|includes|starts_?with|prefix|\bif\b|assert"
    rb"|exclu|except|ignor|skip"
    rb"|^\s*(?://|/?\*|#(?!\[)|--)",
    re.IGNORECASE,
)
# A request that is being built: Go's field `Header`, where a response has a method, or a client's chain of calls.
_BUILDS_REQUEST = lazy_regex(
    rb"\b(?!\w*[rR]es)\w+\.Header\.\w+\([^()]*\Z"
    rb"|(?:\.(?:post|put|R)|Request\.(?:new)?Builder)\([^(){}]*\)(?:\s*\.\s*\w+\([^()]*\))*"
    rb"\s*\.\s*\w+\([^()]*\Z"
)
# After the media type: an arm of a match, or a list of other types.
_IS_ONE_OF_SEVERAL = lazy_regex(rb"""[\w/-]+["']\s*(?:=>|->|\||,\s*["']\w+/)""")
# Names of routes that carry a model's answer, and of those that carry files.
ANSWER_WORDS = lazy_regex(r"chat|completion|conversation|answer|(?<![a-z])(?:ask|llm|rag)|qn?a\b", re.IGNORECASE)
ASKS_MODEL = lazy_regex(
    r"(?:completions|messages|responses)\.(?:stream\(|create\([^;]{0,400}?stream\s*[=:]\s*[tT]rue)|\.astream\w*\("
    r"""|(?:stringify\(|json=)\{[^;]{0,400}?\bstream["']?:\s*[tT]rue"""
)
FILE_WORDS = lazy_regex(
    r"download|export(?! (?:async|const|default|function))|attachment|content-disposition|BytesIO|<html"
    r"|(?:audio|video|image)/|text/(?:csv|html)|application/(?:pdf|zip|vnd)",
    re.IGNORECASE,
)
# The end of a longer name, a definition, an import or a comment.
_NOT_A_CALL = lazy_regex(rb"(?:\w|\b(?:def|func?|fn|function|class) )\Z|^\s*(?://|/?\*|#)|\bimport\b")
# How far above its response a handler may begin.
_HANDLER_BYTES = 6000
_LOOK_BACK = 120


class Sighting(NamedTuple):
    file: SourceFile
    start: int
    end: int
    signal: Signal


def sightings(codebase: Codebase) -> Iterator[Sighting]:
    for language, needles in MEDIA_TYPE_NEEDLES.items():
        literal = Signal(language, b"", b"")
        for file in codebase.holding(language, *needles):
            for found in MEDIA_TYPE.finditer(file.data):
                if _may_be_for_response(file, found.start()):
                    yield Sighting(file, *found.span(), literal)
                    # Without a route, a second one adds nothing.
                    if language == OTHER:
                        break
    for signal in SIGNALS:
        for file in codebase.holding(signal.language, signal.needle):
            for found in _matches(signal, file):
                is_code = not _NOT_A_CALL.search(_line_before(file, found.start()))
                if is_code and (not signal.weak or _may_be_answer(file, found.start())):
                    yield Sighting(file, *found.span(), signal)


def _matches(signal: Signal, file: SourceFile) -> Iterator[re.Match[bytes]]:
    """Also under the name that an import gives it."""
    yield from re.finditer(signal.pattern, file.data)
    is_renamed = signal.pattern.startswith(signal.needle) and signal.needle + b" as " in file.data
    if is_renamed and (alias := re.search(rb"%s as (\w+)" % re.escape(signal.needle), file.data)):
        yield from re.finditer(signal.pattern.replace(signal.needle, alias[1]), file.data)


def _may_be_answer(file: SourceFile, offset: int) -> bool:
    """Spares the parser most downloads, and the responses that their media type already shows."""
    around = file.data[max(0, offset - _HANDLER_BYTES) : offset + _HANDLER_BYTES // 8].decode("utf-8", "replace")
    if MEDIA_TYPE.search(re.split(rb"\n\n|[;{]", file.data[offset : offset + 2 * _LOOK_BACK])[0]):
        return False
    named = file.path[len(file.service) :] + around
    declared = (word for stream in file.codebase.declared for word in (stream.path or "").split("/") if word)
    return bool(ANSWER_WORDS.search(named) or ASKS_MODEL.search(around)) or any(word in named for word in declared)


def _may_be_for_response(file: SourceFile, offset: int) -> bool:
    """The last word for a language that is not parsed. For the others, enough to spare most clients the parser."""
    line = _line_before(file, offset)
    if file.language != OTHER:
        return not _ACCEPTS.search(line) and not (
            file.language in TRANSLATED and _IS_ONE_OF_SEVERAL.match(file.data, offset)
        )
    is_ruled_out = (
        _NOT_A_RESPONSE.search(line)
        or _BUILDS_REQUEST.search(_before(file, offset))
        or _IS_ONE_OF_SEVERAL.match(file.data, offset)
    )
    return not is_ruled_out and bool(re.search(rb"(?i)type|produces|header|mime", line))


def _before(file: SourceFile, offset: int) -> bytes:
    return file.data[max(0, offset - _LOOK_BACK) : offset]


def _line_before(file: SourceFile, offset: int) -> bytes:
    return _before(file, offset).rpartition(b"\n")[2]


def sets_media_type(file: SourceFile, offset: int) -> bool:
    """Whether the value at an offset is made a response's media type."""
    before = _before(file, offset)
    setter = _SETS_TYPE.search(before)
    if setter is None or _BUILDS_REQUEST.search(before) or _ACCEPTS.search(_line_before(file, offset)):
        return False
    # What else stands on the line does not matter, but for whose header this is.
    subject = re.split(rb"[\s,({]", before[: setter.start()].rstrip(b"(\"' "))
    return not _NOT_A_RESPONSE.search(subject[-1])
