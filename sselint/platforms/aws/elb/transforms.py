"""How a listener rule's `url-rewrite` transform changes the request that its targets get."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from sselint.model import InputError, Request, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.patterns import literal_prefixes, search

_CAPTURE = lazy_regex(r"\$(?:([0-9]{1,2})|\{([0-9]{1,2})\})")


class Rewrite(NamedTuple):
    """A part is None where it is unknown."""

    regex: str | None
    replacement: str | None
    span: Span

    def _applied(self, text: str) -> str | None:
        """None where the result is not known. Text that does not match stays as it is."""
        with suppress(InputError, IndexError):
            if self.regex is not None:
                if (found := search(self.regex, text, self.span)) is None:
                    return text
                if self.replacement is not None:
                    filled = _CAPTURE.sub(lambda group: found[int(group[1] or group[2])] or "", self.replacement)
                    return text[: found.start()] + filled + text[found.end() :]
        return None

    def on_url(self, request: Request) -> Request:
        if request.path is None:
            return request
        url = self._applied(request.path)
        if url == request.path and request.query:
            url = self._applied(f"{url}?{request.query}")
        if url is None:
            return request._replace(path=None)
        path, _, query = url.partition("?")
        return request._replace(path="/" + path.removeprefix("/"), query=query or request.query)

    def undone(self, path: str, prefixes: Sequence[str]) -> Iterator[str]:
        """Paths that become `path`: one for each beginning that the regex spells, or the rule does in `prefixes`."""
        literals = _CAPTURE.split((self.replacement or "").partition("?")[0])
        captured = path.removeprefix(literals[0]).removesuffix(literals[-1])
        ends = [captured, *(path[slash.end() :] for slash in re.finditer("/", path)), ""]
        for prefix in dict.fromkeys([*literal_prefixes(self.regex or ""), *prefixes]):
            starts = (prefix.rstrip("/") + "/", prefix)
            guesses = (start + end.lstrip("/") for end in ends for start in starts)
            if found := next((one for one in guesses if self.on_url(Request(one)).path == path), None):
                yield found
