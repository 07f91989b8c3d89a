"""A config file's text as options, with what a template fills in left unknown."""

import re
from zlib import crc32

from sselint.model import InputError, Source, Span
from sselint.model.regexes import lazy_regex
from sselint.platforms.traefik.options import VARIABLE, Option, from_node
from sselint.platforms.traefik.toml import read_toml
from sselint.sources.candidates import YAML_SUFFIXES
from sselint.sources.documents import read_documents
from sselint.sources.unread import place_of, unrendered

SUFFIXES = (".toml", *YAML_SUFFIXES)
ACTION = lazy_regex(r"\{\{[^{}\n]{1,500}\}\}")
_CONTROL = r"(?m)^[ \t]*(?:\{\{(?![^\n]*:)|\{%|<%|%\{)|^(?!.*defaultRule)[^#\n]*\{\{-? *(?:if|range|with)\b"
_TEMPLATE_NAME = lazy_regex(r".*\.(?:j2|tmpl|tpl|template)")


def read_options(source: Source) -> Option:
    """Raises InputError."""
    if _TEMPLATE_NAME.fullmatch(source.name) and not source.is_rendered:
        raise unrendered(source.name)
    if control := place_of(_CONTROL, source):
        raise unrendered(control)
    masked = ACTION.sub(_variable_for, source.text)
    try:
        if source.name.lower().endswith(".toml") or re.match(r"(?:\s|#.*\n)*+\[\w", masked):
            return read_toml(masked, source)
        nodes = read_documents(Source(source.name, masked) if source.within or masked != source.text else source)
    except InputError as error:
        start = Source("", masked).line_starts[(error.problem.line or 1) - 1]
        line = Span(source, start, start)
        if VARIABLE.search(masked[start:].partition("\n")[0]):
            raise unrendered(line) from None
        raise InputError(error.problem.message, line if error.problem.line else source.name) from None
    return from_node(nodes[0], source) if nodes else Option("", Span(source))


def _variable_for(action: re.Match[str]) -> str:
    """As long as the action, so that places hold, and the same for the same action."""
    room = len(action[0]) - 4
    return "${_" + f"{crc32(action[0].encode(errors='replace')):x}"[:room].ljust(room, "_") + "}"
