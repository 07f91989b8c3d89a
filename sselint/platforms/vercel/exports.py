"""The settings that a JavaScript module gives its function. Vercel too reads them without running the module."""

import re

from sselint.model import Source, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.values import Value, unknown

_STRING_OR_COMMENT = lazy_regex(
    r"""("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|\\.)|`(?:[^`\\]|\\.)*+`|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL
)
_EXPORT = r"\bexport\s+(?:const|let|var)\s+{}\s*(?::[^=;\n]{{0,200}})?=\s*"
_OBJECT = r"\{(?:[^{}]|\{[^{}]*+\})*+\}"
_LITERAL = lazy_regex(r"""(?:([0-9][0-9_]*)|["']([\w./-]+)["'])(?=[ \t]*(?:[;,}\r\n]|$|(?:as|satisfies)\b))""")


class Module:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._code = _STRING_OR_COMMENT.sub(lambda token: token[1] or " " * len(token[0]), source.text)

    def bare(self, name: str) -> Value | None:
        """`export const NAME = ...`"""
        if match := re.search(_EXPORT.format(name), self._code):
            return self._value_at(match.end())
        if match := re.search(rf"\bexport\s*\{{[^{{}}]*\b{name}\b", self._code):
            return unknown(Span(self._source, *match.span()), "it is exported from elsewhere")
        return None

    def in_config(self, name: str, *, is_evaluated: bool = False) -> Value | None:
        """NAME in `export const config = {...}`. Where the build runs the module, it can also come from elsewhere."""
        config = re.search(_EXPORT.format("config") + _OBJECT, self._code)
        if config and (value := self.option(name, *config.span())):
            return value
        return self.bare("config") if is_evaluated and (not config or "..." in config[0]) else None

    def option(self, name: str, start: int = 0, end: int | None = None) -> Value | None:
        """`NAME: ...` in an object."""
        key = re.compile(rf"""\b{name}["']?\s*(?::\s*|(?=[,}}]))""")
        match = key.search(self._code, start, end or len(self._code))
        return self._value_at(match.end()) if match else None

    def _value_at(self, offset: int) -> Value:
        if literal := _LITERAL.match(self._code, offset):
            return Value(literal[2] or literal[1].replace("_", ""), Span(self._source, *literal.span()))
        return unknown(Span(self._source, offset, offset + 1), "it is not a literal")
