"""The functions that are evaluated. Any other call, or one with other arguments, is unknown."""

import re
from collections.abc import Sequence
from urllib.parse import unquote_to_bytes

from sselint.model.regexes import lazy_regex
from sselint.platforms.cloudflare.expressions.fields import MISSING, UNKNOWN, Table
from sselint.platforms.cloudflare.expressions.patterns import RegexRunner, wildcard_captures
from sselint.platforms.cloudflare.expressions.syntax import ExpressionError

# Nested replacements multiply a string's length. Cloudflare's longest URL is half of this.
_LONGEST_RESULT = 32 * 1024
_REFERENCE = lazy_regex(rb"\$\{([0-9])\}|\$\$")


def call(name: str, arguments: Sequence[object], regexes: RegexRunner) -> object:
    try:
        result = _result(name, arguments, regexes)
    except (ExpressionError, TimeoutError):
        return UNKNOWN
    return UNKNOWN if isinstance(result, bytes) and len(result) > _LONGEST_RESULT else result


def _result(name: str, arguments: Sequence[object], regexes: RegexRunner) -> object:
    match name, *arguments:
        case ("any" | "all", list(items)):
            decisive = name == "any"
            if any(item is decisive for item in items):
                return decisive
            return not decisive if all(isinstance(item, bool) for item in items) else UNKNOWN
        case ("starts_with", bytes(text), bytes(part)):
            return text.startswith(part)
        case ("ends_with", bytes(text), bytes(part)):
            return text.endswith(part)
        case ("lower", bytes(text)):
            return text.lower()
        case ("upper", bytes(text)):
            return text.upper()
        case ("len", bytes(sized) | list(sized)):
            return len(sized)
        case ("concat", *parts) if all(isinstance(part, bytes) for part in parts):
            return b"".join(part for part in parts if isinstance(part, bytes))
        case ("substring", bytes(text), int(start)):
            return text[start:]
        case ("substring", bytes(text), int(start), int(end)):
            return text[start:end]
        case ("url_decode", bytes(text), *options) if b"%" not in text or not options:
            return unquote_to_bytes(text.replace(b"+", b" "))
        case ("has_key", Table(entries, otherwise), bytes(key)):
            return key in entries or (UNKNOWN if otherwise is UNKNOWN else False)
        case ("wildcard_replace", bytes(text), bytes(pattern), bytes(replacement), *flags):
            captures = wildcard_captures(pattern, text, strict=flags == [b"s"])
            return text if captures is None else _expanded(replacement, [text, *captures])
        case ("regex_replace", bytes(text), bytes(pattern), bytes(replacement)):
            found = regexes.search(pattern, text)
            if not found:
                return text
            return text[: found.start()] + _expanded(replacement, [found[0], *found.groups(b"")]) + text[found.end() :]
        case (_, first, *_) if first is MISSING:
            return MISSING
    return UNKNOWN


def _expanded(replacement: bytes, captures: Sequence[bytes]) -> bytes:
    def capture(reference: re.Match[bytes]) -> bytes:
        return b"".join(captures[int(reference[1]) :][:1]) if reference[1] else b"$"

    return _REFERENCE.sub(capture, replacement)
