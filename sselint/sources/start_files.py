"""Files that say how a host or a hosting platform starts a program: Procfiles, units, and their like."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from sselint.model import Source, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.documents import Node, read_documents
from sselint.sources.programs import EXAMPLE_DIRECTORY, TEST_DIRECTORY

SUPERVISOR = lazy_regex(r"supervisor[^/]*(?:/conf\.d)?(?:/[^/]+)?\.(?:conf|ini)(?:\.j2)?$")
_DOCUMENTS = ("render.yaml", "app.yaml", "apprunner.yaml", "heroku.yml", "railway.json")
_TABLES = ("railway.toml", "nixpacks.toml", "fly.toml", ".replit")
_NAMES = tuple(os.sep + name for name in ("Procfile", *_DOCUMENTS, *_TABLES))
_UNITS = (".service", ".service.j2")
_ENDINGS = (*_NAMES, *_UNITS, ".conf", ".ini", ".conf.j2")
# With the lines that a backslash joins to it.
SHELL_LINE = lazy_regex(r"(?m)^(?:[^\\\n]++|\\\r?\n|\\)++")
_NOT_DEPLOYED = lazy_regex(rf"/(?:{TEST_DIRECTORY}|{EXAMPLE_DIRECTORY}|docs?)/")
_KEYS = "startCommand|dockerCommand|run_command|entrypoint|command|cmd|run|web|app"
_IN_TABLE = lazy_regex(rf"""(?m)^[ \t]*(?:{_KEYS}) *= *(?:\[[^\[\]]*\]|"{{3}}[^"]*"{{3}}|["'].*)""")
# A unit's line goes on after a backslash, and supervisord's where the next is indented.
_IN_UNIT = lazy_regex(r"(?m)^[ \t]*(?:web:|ExecStart *=[-+!]*)((?:\\\r?\n|.)*)")
_IN_PROGRAM = lazy_regex(r"(?m)^command *=(.*(?:\n[ \t]+\S.*)*)")
_VARIABLES = lazy_regex(r"""(?m)(?:^[Ee]nvironment *= *|[ ,])(?:"(\w+)=([^"\n]*)"|(\w+)=(?:"([^"\n]*)"|([^\s,]*)))""")
_TEMPLATED = lazy_regex(r"\{\{[^{}\n]*\}\}|\{%[^{}\n]*%\}|%\(\w+\)[sd]")


class StartLine(NamedTuple):
    # As a shell would be given it.
    text: str
    span: Span
    variables: dict[str, str | None]


def start_files(paths: Iterable[str], root: str) -> Iterator[str]:
    for path in (path for path in paths if path.endswith(_ENDINGS)):
        is_one = path.endswith((*_NAMES, *_UNITS)) or SUPERVISOR.search(path[len(root) :])
        if is_one and (path.endswith("Procfile") or not _NOT_DEPLOYED.search(path[len(root) :])):
            yield path


def start_lines(source: Source, path: str) -> Iterator[StartLine]:
    """Raises InputError."""
    if path.endswith(_DOCUMENTS):
        if re.search(r"corn|wsgi|daphne|granian|\.sh\b", source.text):
            yield from (line for document in read_documents(source) for line in _in_document(document, {}))
    elif path.endswith(_TABLES):
        yield from _in_table(source)
    else:
        settings = "\n".join(re.findall(r"(?m)^[Ee]nvironment *=.*", source.text))
        variables: dict[str, str | None] = {
            quoted or name: _TEMPLATED.sub("$", "".join(value))
            for quoted, within, name, *rest in _VARIABLES.findall(settings)
            for value in [(within, *rest)]
        }
        for found in (_IN_UNIT if path.endswith(("Procfile", *_UNITS)) else _IN_PROGRAM).finditer(source.text):
            text = re.sub(r"%\(ENV_(\w+)\)s", r"${\1}", re.sub(r"\\?\r?\n", " ", found[1]))
            yield StartLine(_TEMPLATED.sub("$", text), Span(source, *found.span(1)), variables)


def _in_document(node: Node, inherited: dict[str, str | None], depth: int = 0) -> Iterator[StartLine]:
    listed = (one for key in ("envVars", "envs", "env") for one in node.items_at(key))
    variables = inherited | {one.text_at("key") or one.text_at("name") or "": one.text_at("value") for one in listed}
    variables |= {
        name: value.text for name, value in (node.get("env_variables") or node).entries.items() if name.isupper()
    }
    for key, value in node.entries.items():
        if value.text and re.fullmatch(_KEYS, key):
            yield StartLine(value.text, value.span, variables)
    for child in (*node.entries.values(), *node.items) if depth < 3 else ():
        yield from _in_document(child, variables, depth + 1) if not child.is_shared else ()


def _in_table(source: Source) -> Iterator[StartLine]:
    import tomllib

    # Replit's other commands are for its editor.
    start = max(source.text.find("[deployment]"), 0)
    end = source.text.find("\n[", start) if start or source.text.startswith("[deployment]") else -1
    for found in _IN_TABLE.finditer(source.text, start, end if end > 0 else len(source.text)):
        with suppress(ValueError, TypeError):
            [value] = tomllib.loads(found[0].strip()).values()
            yield StartLine(value if isinstance(value, str) else shlex.join(value), Span(source, *found.span()), {})
