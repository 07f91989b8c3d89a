"""What a report may show of a file: a setting's name and its own value, and nothing that stands beside or within it.

Nothing here looks for secrets. A span is shown as far as it has the form of one plain setting. The patterns are
compiled on first use, since a clean run quotes nothing.
"""

import re

from sselint.model import Span
from sselint.model.span import line_before

ELLIPSIS = "..."
_LONGEST = 160
NAME = r"""(?:[\w./-]+|"[\w./-]+"|'[\w./-]+')"""
_KEY_BEFORE = rf"(?:^|[{{,(]|\b(?:const|let|var|export)\s)\s*+(?:- )?({NAME}\s*(?:=|:)\s*)\Z"
_KEY_WITHIN = rf"(?:- )?{NAME}:\s+"
# A number, a duration, a size or a switch.
SCALAR = r"(?:(?:[0-9]{1,5}(?:_?000)?(?:\.[0-9]|ms|[smhdkKM]|(?![0-9]))){1,3}|on|off|true|false)(?![\w.-])"
_VARIABLE = rf"\$\{{[\w.]+(?::?-{SCALAR})?\}}|\{{\{{-? *[\w.$]+ *-?\}}\}}"
# Each piece of a plain value. Any other bracket, operator or mark starts something that the value only holds.
_PLAIN = (
    rf"(?:{_VARIABLE}|\([\w.|*+]*\)|={SCALAR}|(?<=^location )=|(?<![^\s\"'])@"
    r"""|[\w.:*^~$\\"'-]|!(?=\w)|(?<=\S)/|/(?![/*])|(?<=\w)\+(?=\w)|\s(?!--?\w))*+"""
)
_OPENERS = tuple("([{")
# A later word that is a directive's name belongs to a statement whose ";" was lost.
_DIRECTIVE = r"(?!http_[0-9]|non_idempotent|invalid_header)[a-z0-9]+_\w+|set|return|rewrite"
_SWALLOWED = rf"\s(?:{_DIRECTIVE})\s"
# A string within a string is what an expression or a command works with.
_INNER_STRING = r"""(["'])[^"'\\]*+(?=\\?(?!\1\s*\Z)["'])"""
_ADDRESS = r"""://|_pass\s++(?!["']?\w+://)"""
_HOST = rf"""["']?(?:{_VARIABLE}|[\w.:$-])*+(?:/(?=["']?;?\Z))?"""
# What may end a value: a directive's terminator, a block's brace, or a call without arguments.
_TAIL = r"""(?:["']?\s*[;{]|["']|\)\.\w+\(\))\Z"""


def key_before(span: Span) -> str:
    """The name under which a value is written, with its `:` or `=`. Nothing where the span is a whole setting."""
    before = line_before(span.source.text, span.start, _LONGEST)
    key = re.search(_KEY_BEFORE, before)
    return key[1] if key else ""


def quote(text: str) -> str:
    """A setting's text on one line, with an ellipsis for what is left out."""
    text = text.strip()
    key = text[: _end_of(_KEY_WITHIN, text[:_LONGEST].partition("\n")[0])]
    value = text[len(key) :]
    # A block's first entry is not the setting.
    shown = "" if key and "\n" in value else value[: _plain_length(value)]
    rest = value[len(shown) :]
    if not rest or re.match(_TAIL, rest):
        return key + shown + rest
    opener = rest[0] if rest.startswith(_OPENERS) else ""
    tail = re.search(_TAIL, rest[-_LONGEST:]) if opener == "(" else None
    return f"{key}{shown}{opener}{ELLIPSIS}{tail[0] if tail else ''}"


def _plain_length(value: str) -> int:
    """How much of a value's start is the setting's own."""
    line = value[:_LONGEST].partition("\n")[0].rstrip("\r")
    end = _end_of(_PLAIN, line)
    # In a list, an expression or a run of statements, the first part may be any of them.
    is_compound = line[end : end + 1] in tuple(",=+<>&|") or re.search(r""";\s*[^\s"']""", value)
    if is_compound or ("\n" in value and not line.startswith(_OPENERS, end)):
        # What is left is a directive's name, or the key above a block.
        return _end_of(r"[a-z]+(?:_[a-z]+)+ |[\w./-]+:\s?\Z", line)
    if address := re.search(_ADDRESS, line):
        # A user and password stand before the host, and a key may be in the path or the query.
        end = min(end, address.end() + (0 if "@" in value else _end_of(_HOST, line[address.end() :])))
    if inner := re.match(_INNER_STRING, line):
        end = min(end, inner.end())
    if swallowed := re.search(_SWALLOWED, line):
        end = min(end, swallowed.start() + 1)
    return end


def _end_of(pattern: str, text: str) -> int:
    match = re.match(pattern, text)
    return match.end() if match else 0
