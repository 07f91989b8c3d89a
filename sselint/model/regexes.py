"""Regexes that cost nothing until they are used."""

import re
from typing import Any, AnyStr, cast


class _Lazy:
    def __init__(self, pattern: Any, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        # Once it is set, Python no longer comes here.
        setattr(self, name, value := getattr(re.compile(self.pattern, self._flags), name))
        return value


def lazy_regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """`re.compile` for a constant that many runs never need. Call its methods: `re.search` does not take it."""
    return cast(re.Pattern[AnyStr], _Lazy(pattern, flags))
