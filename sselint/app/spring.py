"""Spring Boot's settings files, and the ways in which it spells a time."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from sselint.app.files import Codebase, SourceFile
from sselint.model import InputError, Source, Span
from sselint.model.duration import parse_go_duration
from sselint.model.endpoint import UNKNOWN
from sselint.model.regexes import lazy_regex
from sselint.sources.documents import Node, read_documents

SETTINGS_FILE = lazy_regex(r"(?:application|bootstrap)[\w-]*\.(?:ya?ml|properties)")
# Kotlin escapes the dollar.
PLACEHOLDER = lazy_regex(r"\\?\$\{([\w.-]+)(?::([^{}]*))?\}")
_PROPERTY = lazy_regex(r"(?<![^\r\n])[ \t]*([\w.-]+)[ \t]*[=: ][ \t]*(\S*)")
_RESOURCES = os.path.join(os.sep, "src", "main", "resources")
_CRON = lazy_regex(r"(?:[*0]/(\d\d?) \*|0 (?:[*0]/(\d\d?)|\*))(?: [*?]){4}")


def relaxed(name: str) -> str:
    """Boot takes a name in any case, with or without dashes."""
    return re.sub("[-_.]", "", name).lower()


def values_in(source: Source, path: str, key: str) -> list[Span]:
    """What a settings file gives a key, in each of its profiles."""
    if path.endswith(".properties"):
        return [
            Span(source, *one.span(2)) for one in _PROPERTY.finditer(source.text) if relaxed(one[1]) == relaxed(key)
        ]
    *_, parent, last = "", *key.split(".")
    try:
        documents = read_documents(source) if relaxed(last) in relaxed(source.text) else ()
        return [span for document in documents for span in _in_yaml(document, relaxed(key))]
    except InputError:
        # Maven fills in @names@ first.
        return [Span(source, *one.span(1)) for one in re.finditer(rf"{parent}:\s+{last}: *(\S+)", source.text)]


def _in_yaml(node: Node, wanted: str) -> Iterator[Span]:
    for key, value in node.entries.items():
        if relaxed(key) == wanted and value.text:
            yield value.span
        elif relaxed(key) and wanted.startswith(relaxed(key)):
            yield from _in_yaml(value, wanted.removeprefix(relaxed(key)))


def seconds_in(text: str, scale: float = 0.001) -> float | None:
    """`30s`, `PT30S`, a cron line with a fixed step, or a number of units that each last `scale` seconds."""
    if cron := _CRON.fullmatch(text):
        return int(cron[1]) if cron[1] else 60 * int(cron[2] or 1)
    if re.fullmatch(r"-?[0-9]{1,19}(?:\.[0-9]{0,9})?", text):
        return float(text) * scale
    return parse_go_duration(text.lower().removeprefix("pt"))


def _settings_in(codebase: Codebase, homes: Iterable[str]) -> list[str]:
    names = ((home, name) for home in homes for name in codebase.by_directory.get(home, ()))
    return [os.path.join(home, name) for home, name in names if SETTINGS_FILE.fullmatch(name)]


def filled_in(text: str, near: SourceFile) -> list[str]:
    """A string, or else the values that the program's profiles give its placeholder."""
    found = PLACEHOLDER.search(text)
    if found is None:
        return [text]
    codebase, values = near.codebase, []
    # A module with no settings of its own is part of another's program.
    own = _settings_in(codebase, [near.service + _RESOURCES])
    for path in own or _settings_in(codebase, (one for one in codebase.by_directory if one.endswith(_RESOURCES))):
        with suppress(InputError):
            spans = values_in(codebase.project.read(path), path, found[1])
            values += [PLACEHOLDER.sub(r"\2", span.text.strip("\"'")) for span in spans]
    return [
        text[: found.start()] + value + text[found.end() :] for value in dict.fromkeys(values or [found[2] or UNKNOWN])
    ]
