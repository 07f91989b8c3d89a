"""Sprig's regex functions. Go's matcher takes linear time and ours may not, so all calls share a time limit."""

import re
from time import process_time
from typing import Any

from sselint.model.regexes import lazy_regex
from sselint.sources.gotemplate.data import spliced
from sselint.sources.gotemplate.strings import Functions, sized
from sselint.sources.patterns import MAX_REGEX_SECONDS, compiled

_GROUP = lazy_regex(r"\$(?:\$|\{(\w+)\}|(\w+))")


class Regexes:
    """Each function raises TimeoutError once the time is spent."""

    def __init__(self) -> None:
        self._seconds: float = MAX_REGEX_SECONDS

    def functions(self) -> Functions:
        return {
            "regexMatch": lambda pattern, text: bool(self._matches(pattern, text)),
            "regexFind": lambda pattern, text: next(iter(self._found(pattern, text, 1)), ""),
            "regexFindAll": self._found,
            "regexReplaceAll": self._replaced,
            "regexReplaceAllLiteral": lambda pattern, text, new: self._replaced(pattern, text, new.replace("$", "$$")),
            "regexSplit": self._split,
        }

    def _matches(self, pattern: str, text: str) -> list[Any]:
        import regex

        if self._seconds <= 0:
            raise TimeoutError
        started, matches = process_time(), list[Any]()
        # In Go, `$` does not match before a last line break.
        pattern = pattern[:-1] + r"\Z" if re.search(r"(?<!\\)\$$", pattern) and "(?m" not in pattern else pattern
        try:
            for match in compiled(pattern, False).finditer(text, timeout=self._seconds):
                if match[0] or not matches or matches[-1].end() < match.start():
                    matches.append(match)
        except regex.error:
            raise ValueError from None
        finally:
            self._seconds -= process_time() - started
        return matches

    def _found(self, pattern: str, text: str, count: int) -> list[str]:
        return [match[0] for match in self._matches(pattern, text)[: None if count < 0 else count]]

    def _replaced(self, pattern: str, text: str, new: str) -> str:
        def expanded(match: Any) -> str:
            groups = {str(index): group for index, group in enumerate([match[0], *match.groups()])} | match.groupdict()
            return _GROUP.sub(lambda name: groups.get(name[1] or name[2]) or "$" * (name[0] == "$$"), new)

        matches = self._matches(pattern, text)
        sized(len(matches) * len(new) + new.count("$") * len(text))
        return spliced(
            text, [(match.start(), match.end(), expanded(match) if "$" in new else new) for match in matches]
        )

    def _split(self, pattern: str, text: str, count: int) -> list[str]:
        spans = [match.span() for match in self._matches(pattern, text) if match[0] or 0 < match.end() < len(text)]
        edges = [0, *(edge for span in spans[: None if count < 0 else count - 1] for edge in span), len(text)]
        return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)] if count else []
