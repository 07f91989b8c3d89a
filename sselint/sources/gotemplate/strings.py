"""Sprig's functions on text. Those that only lay text out keep its places, and pass its holes through."""

import posixpath
import re
from binascii import a2b_base64, b2a_base64
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from sselint.sources.gotemplate.data import HOLE, Unknown, cut, joined, origin_of, placed, spliced, substituted
from sselint.sources.gotemplate.printing import quoted, shown, sprint, sprintf, to_json, to_yaml
from sselint.sources.values import MAX_TEXT

Functions = dict[str, Callable[..., Any]]


def sized(length: int) -> int:
    """Called before text or a list is built whose length does not follow from the size of the arguments."""
    if length > MAX_TEXT:
        raise MemoryError
    return length


def as_text(value: Any) -> str:
    if not isinstance(value, (str, Unknown)):
        raise TypeError
    return shown(value)


def _trimmed(text: str, characters: str | None = None) -> str:
    return cut(text, len(text) - len(text.lstrip(characters)), len(text.rstrip(characters)))


def _replaced(old: str, new: str, text: str) -> str:
    sized(text.count(old) * len(new))
    return substituted(text, re.escape(old), new) if old in text else text


def _indented(width: int, text: str) -> str:
    sized((text.count("\n") + 1) * width)
    if "\n" not in text:
        return joined([" " * width, text])
    starts = accumulate([len(line) + 1 for line in text.split("\n")[:-1]], initial=0)
    return spliced(text, [(start, start, " " * width) for start in starts])


def _truncated(count: int, text: str) -> str:
    return cut(text, 0, count) if count >= 0 else cut(text, max(0, len(text) + count), len(text))


def _texts(values: Any) -> list[str]:
    return [shown(value) for value in (values if isinstance(values, (list, tuple)) else [values]) if value is not None]


def _join(separator: str, values: Any) -> str:
    parts = _texts(values)
    sized(len(parts) * len(separator))
    return joined(parts, separator)


def _split(separator: str, text: str, count: int = -1) -> list[str]:
    parts = text.split(separator, max(count - 1, -1)) if separator else list(text)
    return [placed(part, origin) for origin in [origin_of([text])] for part in parts]


def _recased(change: Callable[[str], str]) -> Callable[[Any], str]:
    return lambda text: placed(str(change(text)), origin_of([text])) if HOLE not in as_text(text) else as_text(text)


def _words(text: str, separator: str) -> str:
    if not re.fullmatch(r"[A-Za-z_ -]*", text):
        raise ValueError
    return re.sub(r"[_ -]|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", separator, text).lower()


def base64_of(text: str) -> str:
    return b2a_base64(text.encode(), newline=False).decode()


def _digest(name: str, text: str) -> str:
    import hashlib

    # As text with no origin, since a checksum is no use of the values in it.
    return joined([hashlib.new(name, text.encode(), usedforsecurity=False).hexdigest(), ""])


def _url_query(*values: Any) -> str:
    from urllib.parse import quote_plus

    return quote_plus(sprint(*values))


def _url(text: str) -> dict[str, str]:
    from urllib.parse import urlsplit

    url = urlsplit(text)
    user, _, host = url.netloc.rpartition("@")
    parts = {"scheme": url.scheme, "host": host, "hostname": url.hostname or "", "path": url.path, "opaque": ""}
    return {**parts, "query": url.query, "fragment": url.fragment, "userinfo": user}


LAYOUT: Functions = {
    "print": sprint,
    "println": lambda *values: joined([joined(map(shown, values), " "), "\n"]),
    "printf": lambda pattern, *values: sprintf(as_text(pattern), *values),
    "toString": shown,
    "toStrings": _texts,
    "quote": lambda *values: joined(map(quoted, _texts(values)), " "),
    "squote": lambda *values: joined((joined(["'", text, "'"]) for text in _texts(values)), " "),
    "cat": lambda *values: joined(_texts(values), " "),
    "join": lambda separator, values: _join(as_text(separator), values),
    "toYaml": to_yaml,
    "toYamlPretty": to_yaml,
    "toJson": to_json,
    "toRawJson": lambda value: to_json(value, escapes_html=False),
    "toPrettyJson": lambda value: to_json(value, "\n"),
    "indent": lambda width, text: _indented(width, as_text(text)),
    "nindent": lambda width, text: joined(["\n", _indented(width, as_text(text))]),
    "trim": lambda text: _trimmed(as_text(text)),
    "trimAll": lambda characters, text: _trimmed(as_text(text), characters),
    "trimPrefix": lambda prefix, text: cut(t := as_text(text), len(t) - len(t.removeprefix(prefix)), len(t)),
    "trimSuffix": lambda suffix, text: cut(t := as_text(text), 0, len(t.removesuffix(suffix))),
    "trunc": lambda count, text: _truncated(count, as_text(text)),
    "replace": lambda old, new, text: _replaced(old, as_text(new), as_text(text)),
    "nospace": lambda text: substituted(as_text(text), r"\s", ""),
    "lower": _recased(str.lower),
    "upper": _recased(str.upper),
}
# These need all of their text to be known.
INSPECTING: Functions = {
    "contains": lambda part, text: str.__contains__(text, part),
    "hasPrefix": lambda prefix, text: text.startswith(prefix),
    "hasSuffix": lambda suffix, text: text.endswith(suffix),
    "substr": lambda start, end, text: cut(text, max(start, 0), len(text) if end < 0 else end),
    "repeat": lambda count, text: text * (sized(count * len(text)) and count),
    "title": lambda text: re.sub(r"\b\w", lambda letter: letter[0].upper(), text),
    "untitle": lambda text: re.sub(r"(?<!\S)\w", lambda letter: letter[0].lower(), text),
    "snakecase": lambda text: _words(text, "_"),
    "kebabcase": lambda text: _words(text, "-"),
    "splitList": _split,
    "split": lambda separator, text: {f"_{i}": part for i, part in enumerate(_split(separator, text))},
    "splitn": lambda separator, count, text: {f"_{i}": part for i, part in enumerate(_split(separator, text, count))},
    "atoi": lambda text: int(text) if re.fullmatch(r"[-+]?[0-9]{1,18}", text) else 0,
    "b64enc": base64_of,
    "b64dec": lambda text: a2b_base64(text, strict_mode=True).decode(),
    "sha1sum": lambda text: _digest("sha1", text),
    "sha256sum": lambda text: _digest("sha256", text),
    "base": lambda path: posixpath.basename(path.rstrip("/")) or path[:1] or ".",
    "dir": lambda path: posixpath.normpath(posixpath.dirname(path)),
    "ext": lambda path: "".join(re.findall(r"\.[^./]*$", path)),
    "clean": lambda path: posixpath.normpath(path),
    "isAbs": lambda path: path.startswith("/"),
    "urlParse": _url,
    "urlquery": _url_query,
    "regexQuoteMeta": lambda text: substituted(text, r"(?=[\\.+*?()|\[\]{}^$])", "\\"),
}
