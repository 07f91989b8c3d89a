"""How large a regex becomes. The regex module unrolls counted repeats as it compiles, which no timeout stops."""

import re

from sselint.model.regexes import lazy_regex

MAX_REGEX_SIZE = 10_000
MAX_REGEX_NESTING = 50
REGEX_TOKEN = lazy_regex(
    r"\{ *(?P<count>[0-9]+)[0-9, ]*\}|\\[pPxu]\{[^{}]*\}|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\]|.", re.DOTALL
)


def oversize(pattern: str) -> str:
    """Which limit the regex is past, to follow "this regex". Empty if none."""
    too_large = f"is larger than the limit of {MAX_REGEX_SIZE:,} elements"
    if len(pattern) > MAX_REGEX_SIZE:
        return too_large
    # The size of each open group, and of the element that a repeat would apply to.
    sizes, last = [0], 0
    for token in REGEX_TOKEN.finditer(pattern):
        if token[0] == "(":
            sizes.append(0)
        elif token[0] == ")" and len(sizes) > 1:
            last = sizes.pop()
            sizes[-1] += last
        elif token["count"] or token[0] == "+":
            count = int(token["count"][:9]) if token["count"] else 2
            sizes[-1] += last * max(0, count - 1)
            last *= max(1, count)
        else:
            last = 1
            sizes[-1] += 1
        if sizes[-1] > MAX_REGEX_SIZE:
            return too_large
        if len(sizes) > MAX_REGEX_NESTING:
            return f"nests deeper than the limit of {MAX_REGEX_NESTING}"
    return ""
