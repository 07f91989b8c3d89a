"""Workers: mod_proxy keeps parameters by the upstream's URL, and not by the line that gives them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from sselint.model.index import ByPrefix
from sselint.model.regexes import lazy_regex
from sselint.platforms.apache.syntax import UNKNOWN, Directive, Word
from sselint.sources.patterns import glob_matches

_URL = lazy_regex(r"(?:unix:[^|]*\|)?([^:/]*://)?(?:[^/@]*@)?([^/?]*)(.*)", re.DOTALL | re.IGNORECASE)
_USUAL_PORTS = {"http://": ":80", "https://": ":443"}


def split_url(url: str) -> tuple[str, str]:
    """The scheme with the host and the port, as a worker's name has them, and the rest."""
    found = _URL.match(url)
    assert found
    scheme = (found[1] or "").lower()
    return scheme + found[2].lower().removesuffix(_USUAL_PORTS.get(scheme, "")), found[3]


@dataclass(eq=False, repr=False)
class Worker:
    name: str
    # ProxyPassMatch made it, so $1 in its name stands for any text.
    is_pattern: bool
    directive: Directive
    # By lower-case key, each with its line.
    parameters: dict[str, tuple[Word, Directive]] = field(default_factory=dict)

    def set(self, words: Sequence[Word], directive: Directive) -> None:
        for word in words:
            key = word.text.partition("=")[0].lower()
            for name in ("timeout", "flushpackets") if UNKNOWN in key else (key,):
                self.parameters[name] = word, directive

    def takes(self, origin: str, rest: str) -> bool:
        if not self.is_pattern:
            return len(self.name) >= len(origin)
        return len(self.name) <= len(origin + rest) and glob_matches(
            re.sub(r"\$\d", "*", self.name) + "*", origin + rest
        )


class Workers:
    """Those of one server or of one balancer."""

    def __init__(self) -> None:
        self.all: list[Worker] = []
        self._index = ByPrefix[Worker]()

    def fitting(self, url: str) -> Iterator[Worker]:
        origin, rest = split_url(url)
        return (one for one in self._index.starting(origin + rest) if one.takes(origin, rest))

    def define(
        self, url: str, words: Sequence[Word], line: Directive, *, is_pattern: bool = False, overrides: bool = False
    ) -> None:
        """A URL that an earlier worker takes shares that worker. Only ProxySet and <Proxy> then change it."""
        worker = longest(one for one in self.fitting(url) if one.is_pattern == is_pattern)
        if not worker:
            self.all.append(worker := Worker("".join(split_url(url)), is_pattern, line))
            self._index.add(worker.name.partition("$")[0] if is_pattern else worker.name, worker)
        if overrides or worker.directive is line:
            worker.set(words, line)


def longest(workers: Iterable[Worker]) -> Worker | None:
    return max(workers, key=lambda one: len(one.name), default=None)
