"""Values as Go prints them: `%v`, `printf`, `quote`, `toYaml` and `toJson`."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from sselint.model.regexes import lazy_regex
from sselint.sources.gotemplate.data import (
    Strings,
    Table,
    Unknown,
    cut,
    hole,
    joined,
    kind_of,
    origin_of,
    placed,
    spliced,
    substituted,
)
from sselint.sources.gotemplate.scalars import resolved

_VERB = lazy_regex(r"%([-+# 0]*)([0-9]{0,3})(?:\.([0-9]{0,2}))?(?:\[([0-9]{1,2})\])?(.?)", re.DOTALL)
_VERBS = {"string": "sqx", "int": "dxXob", "float64": "feg", "bool": "t"}
_GO_TYPES = {"map": "map[string]interface {}", "slice": "[]interface {}", "invalid": "<nil>"}
_GO_ESCAPES = dict(zip('\a\b\f\n\r\t\v\\"', 'abfnrtv\\"', strict=True))
_NOT_A_STRING = lazy_regex(
    r"|~|null|Null|NULL|[-+]?\.(?:inf|Inf|INF|nan|NaN|NAN)|[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+(?:\.[0-9_]*)?"
    r"|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:[Tt ][0-9]{1,2}:[0-9]{1,2}:[0-9.]+(?:Z|[-+][0-9:]+)?)?"
)
_NOT_PLAIN = lazy_regex(r"""^(?:[\s#,\[\]{}&*!|>'"%@`]|[-?:](?:\s|$)|---|\.\.\.)|:(?:\s|$)|\s#|\s$""")
_CONTROL = lazy_regex(r"[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff]")


def type_of(value: object) -> str:
    return "[]string" if type(value) is Strings else _GO_TYPES.get(kind := kind_of(value), kind)


def _number(number: float, largest_exponent: int) -> str:
    if number.is_integer() and 0 < number < 1e6:
        return str(int(number))
    from decimal import Decimal

    digits = Decimal(float.__repr__(number)).normalize()
    if -4 <= digits.adjusted() < largest_exponent:
        return f"{digits:f}"
    return re.sub(r"e([-+])(\d)$", r"e\g<1>0\2", f"{digits:e}")


def shown(value: Any, largest_exponent: int = 6) -> str:
    """`%v`."""
    if isinstance(value, str):
        return value
    if type(value) is Unknown:
        return hole(value)
    kind = kind_of(value)
    if kind == "map":
        return joined(["map[", joined((joined([key, ":", shown(value[key])]) for key in sorted(value)), " "), "]"])
    if kind == "slice":
        return joined(["[", joined(map(shown, value), " "), "]"])
    if kind == "invalid":
        return "<nil>"
    text = str(bool(value)).lower() if kind == "bool" else "" if kind == "float64" else str(int(value))
    result: str = placed(text or _number(value, largest_exponent), origin_of([value]))
    return result


def sprint(*values: Any) -> str:
    """A space stands between two operands of which neither is a string."""
    is_text = [True, *(isinstance(value, (str, Unknown)) for value in values)]
    gaps = ("" if is_text[index] or is_text[index + 1] else " " for index in range(len(values)))
    return joined(part for gap, value in zip(gaps, values, strict=True) for part in (gap, shown(value)))


def sprintf(pattern: str, *values: Any) -> str:
    changes, used, is_indexed = [], 0, False
    for verb in _VERB.finditer(pattern):
        if verb[0] == "%s" and used < len(values) and isinstance(values[used], str):
            changes.append((*verb.span(), values[used]))
            used += 1
            continue
        if verb[5] == "%":
            changes.append((*verb.span(), "%"))
            continue
        if not verb[5].isalpha():
            raise ValueError
        used, is_indexed = (int(verb[4]), True) if verb[4] else (used + 1, is_indexed)
        text = _formatted(verb, values[used - 1]) if used <= len(values) else f"%!{verb[5]}(MISSING)"
        changes.append((*verb.span(), text))
    if values[used:] and not is_indexed:
        changes.append(
            (len(pattern), len(pattern), joined(["%!(EXTRA ", joined(map(_typed, values[used:]), ", "), ")"]))
        )
    return spliced(pattern, changes)


def _typed(value: Any) -> str:
    return "<nil>" if value is None else joined([type_of(value), "=", shown(value)])


def _formatted(verb: re.Match[str], value: Any) -> str:
    flags, width, precision, _, letter = verb.groups()
    kind = kind_of(value)
    if type(value) is Unknown or letter == "T":
        return type_of(value) if letter == "T" else hole(value)
    if kind in ("map", "slice") and letter != "v":
        raise ValueError
    if letter != "v" and letter not in _VERBS.get(kind, ""):
        return joined([f"%!{letter}(", _typed(value), ")"])
    if letter in "dxXobfe" or (kind == "int" and width):
        spec = flags.replace("-", "") + ("" if "-" in flags else width)
        spec += f".{precision or 0}" * (precision is not None) + letter.replace("v", "d")
        text: str = placed(value.encode().hex() if kind == "string" else format(value, spec), origin_of([value]))
    else:
        text = cut(value, 0, int(precision)) if precision and kind == "string" else shown(value)
        text = quoted(text) if letter == "q" else text
    padding = ("0" if flags == "0" else " ") * (int(width or 0) - len(text))
    return joined([text, padding] if "-" in flags else [padding, text])


def quoted(text: str) -> str:
    def escape(found: re.Match[str]) -> str:
        return "\\" + (_GO_ESCAPES.get(found[0]) or f"x{ord(found[0]):02x}")

    return joined(['"', substituted(text, r'[\0-\x1f\x7f\\"]', escape), '"'])


def to_json(value: Any, indent: str = "", *, escapes_html: bool = True) -> str:
    """`indent` is the line break and margin of the current level, where it is printed over several lines."""
    if isinstance(value, str):
        special = r'[\0-\x1f\\"<>&]' if escapes_html else r'[\0-\x1f\\"]'
        body = substituted(value, special, lambda c: f"\\u{ord(c[0]):04x}" if c[0] in "<>&" else json.dumps(c[0])[1:-1])
        return joined(['"', body, '"'])
    if not isinstance(value, (dict, list)):
        return "null" if value is None else shown(value, 21)
    inner = indent and indent + "  "
    if isinstance(value, list):
        members, brackets = [to_json(item, inner, escapes_html=escapes_html) for item in value], "[]"
    else:
        pairs = ([to_json(key), to_json(value[key], inner, escapes_html=escapes_html)] for key in sorted(value))
        members, brackets = [joined(pair, ": " if indent else ":") for pair in pairs], "{}"
    return joined([brackets[0], inner, joined(members, "," + inner), indent, brackets[1]]) if members else brackets


def to_yaml(value: Any) -> str:
    """As Helm prints it, but long lines are not folded."""
    return joined(_yaml(value, "\n"))


def _yaml(value: Any, margin: str) -> Iterator[str]:
    inner = margin + "  "
    if isinstance(value, list) and value:
        for index, item in enumerate(value):
            yield margin + "- " if index else "- "
            yield from _yaml(item, inner if isinstance(item, (dict, list)) else margin)
    elif isinstance(value, dict) and value:
        for index, key in enumerate(sorted(value, key=_natural) if len(value) > 1 else value):
            item = value[key]
            yield from (margin if index else "", _yaml_string(key, margin), ":")
            own = inner if isinstance(item, dict) else margin
            yield own if item and isinstance(item, (dict, list)) else " "
            yield from _yaml(item, own)
        if type(value) is Table and value.rest:
            yield from (margin, hole(value.rest))
    else:
        yield _yaml_string(value, margin) if isinstance(value, str) else to_json(value)


@lru_cache(maxsize=1024)
def _natural(key: str) -> list[tuple[int, int | str]]:
    """Marks come before numbers, and those before letters."""
    parts = re.findall(r"[0-9]{1,18}|.", key)
    return [(1, int(part)) if part.isdecimal() else (2 if part.isalpha() else 0, part) for part in parts]


def _yaml_string(text: str, margin: str) -> str:
    if "\n" in text and text.strip() and not _CONTROL.search(text):
        body = cut(text, 0, len(text) - text.endswith("\n"))
        header = "|" + "2" * text.startswith((" ", "\n")) + ("+" if body.endswith("\n") else "-" * (body == text))
        return joined([header, substituted(joined(["\n", body]), r"\n(?=[^\n])", margin + "  ")])
    if "\n" in text or "\t" in text or _CONTROL.search(text) or _NOT_A_STRING.fullmatch(text):
        return quoted(text)
    if not isinstance(resolved(text), str):
        return quoted(text)
    return joined(["'", substituted(text, "'", "''"), "'"]) if _NOT_PLAIN.search(text) else text
