"""Splitting the output of `nginx -T` back into its files."""

import re

from sselint.model import Source
from sselint.model.regexes import lazy_regex

_MARKER = "# configuration file "
_HEADER = lazy_regex(rf"^{_MARKER}(.+):\r?\n", re.MULTILINE)
# With 2>&1, nginx's own messages come before the dump or after it.
_MESSAGES = lazy_regex(r"^(?:nginx: |\d{4}/\d\d/\d\d \d\d:\d\d:\d\d \[\w+\] ).*", re.MULTILINE)


def split_dump(source: Source) -> list[Source]:
    """The dumped files, the main one first. Empty if the text is not a dump."""
    if _MARKER not in source.text:
        return []
    preamble, *parts = _HEADER.split(_MESSAGES.sub("", source.text))
    if re.search(r"^[^#\n]*[;{]\s*$", preamble, re.MULTILINE):
        return []
    return [Source(name, text) for name, text in zip(parts[::2], parts[1::2], strict=True)]
