"""Keeping YAML readable where a part of it is not known."""

import re
from collections.abc import Sequence

from sselint.model.regexes import lazy_regex
from sselint.sources.gotemplate.data import HOLE, Unknown, hole, joined, spliced

_LINE = lazy_regex(r"(?m)^( *+)([^\s#][^\n]*)")
_BLOCK_HEADER = lazy_regex(r"[:-] +[|>][-+0-9]*\s*$")
_YAML_LINE = lazy_regex(r"""([ \t]*+)((?:- ++)*+)((?:[\w./-]++|"[^"]*+"):(?!\S))?[ \t]*+(.*)""", re.DOTALL)


def outline(arms: Sequence[str], doubt: Unknown) -> str:
    """What stands for text that may or may not be printed: each of its outermost lines, with a hole for the value."""
    if not any("\n" in arm for arm in arms):
        return hole(doubt)
    parts: list[str] = []
    for arm in arms:
        lines, depth = arm.split("\n"), len(arm)
        last = max((index for index, line in enumerate(lines) if line.strip()), default=0)
        for index, line in enumerate(lines):
            found = _YAML_LINE.match(line)
            margin, dashes, key, rest = found.groups("") if found else ("",) * 4
            if not line.strip() or rest.startswith(("#", "---")):
                parts += ["\n" * bool(index), margin * (index == len(lines) - 1), "---" * line.startswith("---")]
            elif len(margin) <= depth:
                depth = len(margin) if index or margin or dashes or key else depth
                # What follows the arm may be the value of its last key.
                value = "" if key and not rest and index == last else hole(doubt)
                parts += ["\n" * bool(index), margin, dashes, f"{key} " * bool(key), value]
    return joined(parts)


def as_yaml(text: str) -> str:
    """A hole on a line of its own becomes an entry or an item, as its neighbours are, so that the rest can be read."""
    if HOLE not in text:
        return text
    lines, changes, block = list(_LINE.finditer(text)), [], -1
    # Whether the last line at each depth is a list's item.
    is_item: dict[int, bool] = {}
    for index, line in enumerate(lines):
        depth, content = len(line[1]), line[2].rstrip()
        if 0 <= block < depth:
            continue
        block = depth if _BLOCK_HEADER.search(content) else -1
        is_item = {above: flag for above, flag in is_item.items() if above <= depth}
        if content.strip(HOLE):
            is_item[depth] = content.startswith("- ")
            # The keys of a list's item begin after its dash.
            is_item.update({depth + 2: False} if is_item[depth] else {})
            continue
        after = next((one for one in lines[index + 1 : index + 20] if one[2].strip(HOLE + " \r")), None)
        starts_list = after and len(after[1]) == depth and after[2].startswith("- ") and not after[2].startswith("---")
        opens = index > 0 and lines[index - 1][2].rstrip().endswith(":") and len(lines[index - 1][1]) == depth
        is_item[depth] = bool(is_item.get(depth) or starts_list or opens)
        changes.append((line.start(2), line.start(2), "- " if is_item[depth] else f"{HOLE}: "))
    return spliced(text, changes)
