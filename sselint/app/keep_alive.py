"""The heartbeat of a library that is set up by calls or fields near its stream, as in Rust and Kotlin."""

import re
from collections.abc import Sequence

from sselint.app.constants import function_called
from sselint.app.files import KOTLIN
from sselint.app.intervals import Intervals
from sselint.app.libraries import Library
from sselint.app.options import calls_in, resolved
from sselint.app.symbols import Symbols
from sselint.app.syntax import NAMES, Node, syntax_of
from sselint.model.regexes import lazy_regex

# What a switch is given where the library's own interval holds, unless the option is set on it.
_DEFAULTS = lazy_regex(r"KeepAlive::(?:default|new)\(|^Default::default\(|^\{")


def kept_alive(symbols: Symbols, intervals: Intervals, library: Library, code: Sequence[Node]) -> float | None:
    if library.switch:
        calls = (node.call for one in code for node in calls_in(one, (library.switch,)) if node.call)
        # Ktor's is called on the session, which goes without saying.
        switch = next((one for one in calls if one.callee.file.language != KOTLIN or not one.receiver), None)
        if switch is None:
            return None
        values = [resolved(symbols, arg) for arg in switch.args]
        code = [(value.call and function_called(symbols, value.call)) or value for value in values]
        if not all(_DEFAULTS.search(one.text) for one in code):
            return None
    written = next(filter(None, (_value_of(library.option, one) for one in code if library.option)), None)
    return intervals.times.interval(written) if written else library.heartbeat


def _value_of(option: str, code: Node) -> Node | None:
    """In `.option(value)`, `.with_option(value)`, `option = value` or `option: value`."""
    pattern = re.compile(rb"(?:\.(?:with_)?%s\s*\(|(?<!let )\b%s(?: =|:))\s*(?=[\w(])" % ((option.encode(),) * 2))
    for found in pattern.finditer(code.file.data, code.start, code.end):
        name, first = syntax_of(code.file).at(found.start() + 1), syntax_of(code.file).at(found.end())
        if name.kind in NAMES:
            return [first, *(outer for outer in first.ancestors() if outer.start == first.start)][-1]
    return None
