"""A config's text, read into lines of words, with its variables and `.if` blocks applied."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sselint.model import InputError, Source, Span
from sselint.model.logic import all_of, any_of, negated
from sselint.model.regexes import lazy_regex
from sselint.sources.nodes import MAX_NESTING
from sselint.sources.unread import unrendered

# Stands for a value that no file gives.
UNKNOWN = "\0"
MAX_WORD = 100_000
_PLACEHOLDER = r"\{\{[^{}\n]*+\}\}|<%=[^%\n]*+%>"
_VARIABLE = r"\$\{(?P<name>[\w.]++)(?P<rest>[^{}\n\"]*+)\}|\$(?P<bare>[A-Za-z_]\w*)"
_STRING = r"""'[^'\n]*+'|"(?:[^"\\\n]|\\.)*+\""""
_TOKEN = lazy_regex(
    rf"""(?P<end>\n|\Z)|\#.*|(?P<word>(?:{_PLACEHOLDER}|{_STRING}|\\[^\r\n]?|[^\s"'\#\\])++)|(?P<open>["'])"""
)
_ESCAPE = r"""\\(?P<escaped>[ \#\\'"$])|\\x(?P<code>[0-9a-fA-F]{2})"""
_WEAKLY_QUOTED = lazy_regex(f"{_PLACEHOLDER}|{_ESCAPE}|{_VARIABLE}")
_PIECE = lazy_regex(f"{_WEAKLY_QUOTED.pattern}|(?P<string>{_STRING})")
_SPECIAL = lazy_regex(r"""["'\\$]|\{\{|<%""")
_TEMPLATE = lazy_regex(r"\{[%#]|\{\{|<%|%\{ *(?:if|for|end|else|~)|\$\{")
_PREDICATE = lazy_regex(r"(!?)(?:(\w+)\(([^(),]*),?([^(),]*)\)|([0-9]+))")


class Line(NamedTuple):
    words: Sequence[str]
    spans: Sequence[Span]
    # False in an `.if` block that may or may not apply.
    is_sure: bool

    def upto(self, count: int) -> Span:
        """Its first words."""
        return self.spans[0]._replace(end=self.spans[:count][-1].end)

    @property
    def span(self) -> Span:
        return self.upto(len(self.spans))

    def word(self, index: int) -> str:
        return self.words[index] if index < len(self.words) else ""


class Reader:
    """One start of HAProxy: what `setenv` sets in one file holds in the next."""

    def __init__(self, environment: Mapping[str, str | None], version: tuple[int, ...]) -> None:
        self._environment = dict(environment)
        self._version = version

    def lines(self, source: Source) -> Iterator[Line]:
        """Raises InputError."""
        # For each open `.if`: its place, whether an earlier branch was taken, and whether its lines apply.
        blocks: list[tuple[Span, bool | None, bool | None]] = []
        for words, spans in self._split(source):
            keyword = words[0]
            if keyword in (".if", ".elif", ".else", ".endif"):
                if keyword != ".if" and not blocks:
                    raise InputError(f"this {keyword} follows no .if", spans[0])
                if len(blocks) > MAX_NESTING:
                    raise InputError(f".if blocks go past the limit of {MAX_NESTING} levels", spans[0])
                place, taken, _ = (spans[0], False, None) if keyword == ".if" else blocks.pop()
                if keyword != ".endif":
                    holds = keyword == ".else" or self._holds("".join(words[1:]))
                    around = blocks[-1][2] if blocks else True
                    blocks.append((place, any_of([taken, holds]), all_of([around, negated(taken), holds])))
            elif (applies := blocks[-1][2] if blocks else True) is not False and not keyword.startswith("."):
                if words[2:] and (
                    keyword == "setenv" or (keyword == "presetenv" and words[1] not in self._environment)
                ):
                    self._environment[words[1]] = words[2] if applies else None
                yield Line(words, spans, bool(applies))
        if blocks:
            raise InputError("this .if has no .endif", blocks[-1][0])

    def _split(self, source: Source) -> Iterator[tuple[list[str], list[Span]]]:
        words, spans = list[str](), list[Span]()
        for token in _TOKEN.finditer(source.text):
            if word := token["word"]:
                span = Span(source, *token.span())
                # Such a line can stand for any number of others.
                if not words and _TEMPLATE.match(source.text, span.start):
                    raise unrendered(span)
                words.append(self._unquoted(word, span) if _SPECIAL.search(word) else word)
                spans.append(span)
            elif token["open"]:
                raise InputError("this quote is not closed", Span(source, *token.span()))
            elif token.lastgroup == "end" and words:
                yield words, spans
                words, spans = [], []

    def _unquoted(self, word: str, span: Span) -> str:
        size = 0

        def value(piece: re.Match[str]) -> str:
            nonlocal size
            if piece.lastgroup == "string":
                return piece[0][1:-1] if piece[0][0] == "'" else _WEAKLY_QUOTED.sub(value, piece[0][1:-1])
            if piece["escaped"] or piece["code"]:
                return piece["escaped"] or chr(int(piece["code"], 16))
            # HAProxy leaves a variable outside double quotes alone, so it is there for envsubst or the like.
            default = re.fullmatch(":?-(.*)", piece["rest"] or "")
            text = self._environment.get(piece["name"] or piece["bare"], default and default[1])
            size += len(text or "")
            if size > MAX_WORD:
                raise InputError(f"variables go past the limit of {MAX_WORD:,} characters in a word", span)
            return UNKNOWN if text is None or (piece["rest"] and not default) else text

        return _PIECE.sub(value, word)

    def _holds(self, condition: str) -> bool | None:
        if re.search(r"(?<!\w)\(", condition):
            return None
        return any_of(all_of(map(self._predicate, part.split("&&"))) for part in condition.split("||"))

    def _predicate(self, text: str) -> bool | None:
        if UNKNOWN in text or not (found := _PREDICATE.fullmatch(text)):
            return None
        negation, name, first, second, number = found.groups()
        answer = None
        if number:
            answer = bool(number.strip("0"))
        elif name in ("streq", "strneq"):
            answer = (first == second) == (name == "streq")
        elif name == "defined" and self._environment.get(first) is not None:
            answer = True
        elif name in ("version_atleast", "version_before") and re.fullmatch(r"[0-9]{1,3}\.[0-9]{1,3}", first):
            is_reached = self._version >= tuple(map(int, first.split(".")))
            answer = is_reached == (name == "version_atleast") if self._version else None
        return negated(answer) if negation else answer
