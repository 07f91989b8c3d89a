"""Env files, as Compose reads them. They hold secrets, so nothing of one is ever shown but a setting's own value."""

import os
import re
from collections import ChainMap
from collections.abc import Iterator
from contextlib import suppress

from sselint.model import InputError, Source, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.budget import Budget
from sselint.sources.project import Project
from sselint.sources.values import Value, literal
from sselint.sources.variables import Dialect, Substitution, Variables

_ASSIGNMENT = lazy_regex(
    r"""(?<![^\r\n])[ \t]*+(?:export[ \t]++)?(?P<name>[\w.-]++)[ \t]*+(?:[=:][ \t]*+"""
    r"""(?P<value>"(?P<double>(?:[^"\\]++|\\.)*+)"|'(?P<single>(?:[^'\\]++|\\.)*+)'|(?P<bare>[^\r\n]*+))|(?![^\r\n]))""",
    re.DOTALL,
)
_COMMENT = lazy_regex(r"[ \t]#")
_ESCAPE = lazy_regex(r'\\([nrt"\\])')
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_SAMPLES = ("{}.example", "{}.sample", "{}.template", "{}.dist", "{}-example", "{}_example", "example{}", "sample{}")
# In a sample, these are there to be replaced.
_ADDRESS = lazy_regex(r"(?i)host|domain|server_?name|url|address|fqdn")
_BLANK = lazy_regex(r"(?i)^$|<|your|change|replace|xxx|todo|\.\.\.")


def _is_to_be_replaced(name: str, text: str) -> bool:
    return bool(_BLANK.search(text) or (_ADDRESS.search(name) and "timeout" not in name.lower()))


def assignments(source: Source) -> Iterator[tuple[str, Value | None, bool]]:
    """Each name with its value, if it has one, and whether variables in that are filled in."""
    source.is_private = True
    for found in _ASSIGNMENT.finditer(source.text):
        if found["value"] is None:
            yield found["name"], None, False
        elif (bare := found["bare"]) is not None:
            start, text = found.start("bare"), _COMMENT.split(bare, 1)[0].rstrip()
            yield found["name"], literal(Span(source, start, start + len(text))), True
        else:
            start, end = found.span("value")
            text = found["double"] and _ESCAPE.sub(lambda one: _ESCAPED.get(one[1], one[1]), found["double"])
            value = literal(Span(source, start + 1, end - 1), text, Span(source, start, end))
            yield found["name"], value, found["single"] is None


def read_env_file(project: Project, path: str, outer: Variables, earlier: Variables | None = None) -> Variables:
    """A file that is not committed has no say, and its sample stands in.

    A name in a value is looked up in `outer`, then in its own lines above, then in the `earlier` files.
    """
    directory, name = os.path.split(path)
    stem, ending = os.path.splitext(name)
    names = [name, *(one.format(name) for one in _SAMPLES), name.lstrip(".") + ".example", f"{stem}.example{ending}"]
    real = next(filter(project.has_say, (os.path.join(directory, one) for one in names)), None)
    variables: dict[str, Value] = {}
    if real is None:
        return variables
    try:
        source = project.read(real)
        substitution = Substitution(
            Dialect.COMPOSE, ChainMap(dict(outer), variables, dict(earlier or {})), Budget(project, source.name)
        )
        for name, value, expands in assignments(source):
            if value is None:
                with suppress(KeyError):
                    variables[name] = outer[name]
            elif real == path or not _is_to_be_replaced(name, value.partial):
                variables[name] = substitution.value(value) if expands else value
    except InputError as error:
        project.skip_for(error, ", so not all of its values were used")
    return variables
