"""TOML with places. `tomllib` keeps none, so it only says whether the text is valid, and decodes strings."""

import re
import tomllib

from sselint.model import InputError, Source, Span
from sselint.model.regexes import lazy_regex
from sselint.platforms.traefik.options import Option
from sselint.sources.nodes import MAX_NESTING, pasted_cause

_TOKEN = lazy_regex(
    r'''\#.*|"""(?:\\[\s\S]|[^\\])*?"{3,5}|"(?:\\.|[^"\\])*"'''
    r"""|'''[\s\S]*?'{3,5}|'[^']*'|[][{}=,.\n]|[^][{}=,.\s#]+"""
)
_LONG_KEY = lazy_regex(rf"(?:\.[\w-]+){{{MAX_NESTING}}}")
_TOO_DEEP = f"nested deeper than the limit of {MAX_NESTING} levels"


def read_toml(text: str, source: Source) -> Option:
    """`text` is as long as the source's. Raises InputError."""
    if found := _LONG_KEY.search(text):
        raise InputError(_TOO_DEEP, Span(source, found.start(), found.start()))
    try:
        tomllib.loads(text)
        return _Reader(text, source).document()
    except RecursionError:
        raise InputError(_TOO_DEEP, source.name) from None
    except ValueError as error:
        cause, _, where = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", where)
        start = source.line_starts[int(line[1]) - 1] if line else len(text.rstrip())
        place = Span(source, start, start)
        raise InputError(f"not valid TOML: {pasted_cause(place) or cause}", place) from None


class _Reader:
    def __init__(self, text: str, source: Source) -> None:
        self._source = source
        self._tokens = [token for token in _TOKEN.finditer(text + "\n") if token[0][0] != "#"][::-1]
        self._end = 0

    def _take(self, *wanted: str) -> bool:
        if is_next := bool(self._tokens) and self._tokens[-1][0] in wanted:
            self._end = self._tokens.pop().end()
        return is_next

    def _word(self) -> str:
        token = self._tokens.pop()
        self._end, word = token.end(), token[0]
        return str(tomllib.loads(f"v={word}")["v"]) if word[0] in "\"'" else word

    def _keys(self) -> list[str]:
        keys = [self._word()]
        while self._take("."):
            keys.append(self._word())
        return keys

    def document(self) -> Option:
        root = table = Option("", Span(self._source))
        while self._tokens:
            start = self._tokens[-1].start()
            if self._take("["):
                is_list, keys = self._take("["), self._keys()
                while self._take("]"):
                    pass
                table = root.below(keys, header := Span(self._source, start, self._end))
                table.span = table.region = header
                if is_list:
                    table.listed.append(table := Option("", header))
            elif not self._take("\n"):
                self._pair(table)
                table.region = table.region._replace(end=self._end)
        return root

    def _pair(self, table: Option) -> None:
        start, keys = self._tokens[-1].start(), self._keys()
        option = table.below(keys, Span(self._source, start, self._end))
        self._take("=")
        self._value(option)
        option.region = Span(self._source, start, self._end)
        option.span = option.span if option.entries else option.region

    def _value(self, option: Option) -> None:
        if self._take("{"):
            while not self._take("}"):
                if not self._take(",", "\n"):
                    self._pair(option)
        elif self._take("["):
            while not self._take("]"):
                if not self._take(",", "\n"):
                    option.listed.append(item := Option("", Span(self._source, *self._tokens[-1].span())))
                    self._value(item)
        else:
            option.text = self._word()
            # The rest of a float or a date.
            while self._tokens[-1][0] not in (",", "]", "}", "\n"):
                option.text += self._word()
