"""Unified diffs that `git apply` and `patch -p1` take."""

import os
from collections.abc import Sequence
from difflib import Match, SequenceMatcher
from io import StringIO

from sselint.model import Source

_CONTEXT = 3


def unified_diff(source: Source, text: str) -> str:
    mark = "\ufeff" if source.encoding == "utf-8-sig" else ""
    old, new = (StringIO(mark + version, newline="\n").readlines() for version in (source.text, text))
    name = source.name.replace(os.sep, "/").lstrip("/")
    # A tab tells `patch` where a name with spaces ends.
    name += "\t" if " " in name else ""
    lines = [f"--- a/{name}\n", f"+++ b/{name}\n"]
    for group in _NearbyMatcher(old, new).get_grouped_opcodes(0 if source.is_private else _CONTEXT):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        lines.append(f"@@ -{old_start + 1},{old_end - old_start} +{new_start + 1},{new_end - new_start} @@\n")
        for kind, old_from, old_to, new_from, new_to in group:
            lines.append(_marked(" " if kind == "equal" else "-", old[old_from:old_to]))
            lines.append("" if kind == "equal" else _marked("+", new[new_from:new_to]))
    return "".join(lines)


def _marked(mark: str, lines: Sequence[str]) -> str:
    text = mark.join(["", *lines])
    return text + "\n\\ No newline at end of file\n" if text and not text.endswith("\n") else text


class _NearbyMatcher(SequenceMatcher[str]):
    """Picks up again at the nearest equal lines. difflib's own search is quadratic in a file of many like sites."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        old, new = self._old, self._new
        blocks, i, j = [], 0, 0
        while start := self._next_equal(i, j):
            i, j = start
            while i < len(old) and j < len(new) and old[i] == new[j]:
                i, j = i + 1, j + 1
            blocks.append(Match(*start, i - start[0]))
        return [*blocks, Match(len(old), len(new), 0)]

    def _next_equal(self, i: int, j: int) -> tuple[int, int] | None:
        """The pair that skips the fewest lines in all, and of those the fewest old ones."""
        old, new = self._old, self._new
        # How many lines are skipped before the first of each text.
        in_old: dict[str, int] = {}
        in_new: dict[str, int] = {}
        best: tuple[int, int] | None = None
        for skipped in range(max(len(old) - i, len(new) - j)):
            if best and skipped > best[0]:
                break
            if i + skipped < len(old) and in_old.setdefault(line := old[i + skipped], skipped) == skipped:
                pair = (skipped + in_new[line], skipped) if line in in_new else None
                best = min(best, pair) if best and pair else best or pair
            if j + skipped < len(new) and in_new.setdefault(line := new[j + skipped], skipped) == skipped:
                pair = (skipped + in_old[line], in_old[line]) if line in in_old else None
                best = min(best, pair) if best and pair else best or pair
        return best and (i + best[1], j + best[0] - best[1])
