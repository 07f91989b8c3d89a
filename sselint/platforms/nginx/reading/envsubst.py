"""What a container makes of a template before nginx starts: the official image's step, or a script of its own."""

import os
import re
from collections.abc import Iterator

from sselint.model import Service, Source, Span
from sselint.model.regexes import lazy_regex
from sselint.model.span import line_before
from sselint.platforms.nginx.reading.templates import TEMPLATE_NAME
from sselint.sources.budget import Budget
from sselint.sources.patterns import search
from sselint.sources.project import Project
from sselint.sources.rendering import Rendering, spliced
from sselint.sources.scripts import lines_of
from sselint.sources.values import Value
from sselint.sources.variables import NAME, Dialect
from sselint.sources.walk import is_within
from sselint.topology.catalogue import catalogue_of
from sselint.topology.deployments import settled_variables, variables_for

_PLACEHOLDER = lazy_regex(Dialect.ENVSUBST.value)
_CALL = lazy_regex(r"""\benvsubst\b[ \t]*+(?:'(?P<names>[^'\n]*)'|"(?P<escaped>(?:\\\$|[^"$\n])*)")?""")
_ESCAPED = lazy_regex(rf"\$\$\{{({NAME})\}}")
_HOOKS = "/docker-entrypoint.d"
_SCRIPT = lazy_regex(r"[\w./-]+\.(?:ba)?sh\b|[\w./-]*(?:entrypoint|start|run)[\w-]*")


def substituted(project: Project, container: Service | None, source: Source) -> Source:
    """Raises OverBudgetError."""
    budget = Budget(project, source.name)
    if container and container.interpolate and any(span.source is source for span in container.embedded):
        return _inline(project, container, source, budget)
    variables = dict(settled_variables(project, container, source))
    if container:
        variables = _as_envsubst_sees(project, container, source, variables, budget)
    fills = (
        (Span(source, *found.span()), value)
        for found in (_PLACEHOLDER.finditer(source.text) if variables else ())
        if (value := variables.get(found["name"] or found["bare"])) is not None and _fits(value, found)
    )
    return spliced(Span(source, 0, len(source.text)), fills, budget).source


def _fits(value: Value, found: re.Match[str]) -> bool:
    before = line_before(found.string, found.start(), 200)
    if not value.text:
        # A whole line or a base path may be empty. An argument that is left empty is there to be given.
        return value.known and (found.string.startswith("/", found.end()) or not before.strip())
    # A report shows a stream's path, which may be a secret.
    return not (value.span.is_private and value.text != "/" and re.search(r"\blocation\s[^;{]*\Z", before))


def _inline(project: Project, container: Service, source: Source, budget: Budget) -> Source:
    """Compose itself fills in a config's `content`, and leaves `$$` for the container."""
    assert container.interpolate
    variables, out, done = variables_for(project, container, source), Rendering(source, budget), 0
    for span in sorted({span for span in container.embedded if span.source is source}, key=lambda span: span.start):
        out.copy(Span(source, done, span.start))
        text, start, end = content = container.interpolate(span)
        named = ((Span(text, *one.span()), variables.get(one[1])) for one in _ESCAPED.finditer(text.text, start, end))
        out.copy(spliced(content, ((at, value) for at, value in named if value and value.text), budget))
        done = span.end
    out.copy(Span(source, done, len(source.text)))
    return rendered if (rendered := out.source()).text != source.text else source


def _as_envsubst_sees(
    project: Project, container: Service, source: Source, variables: dict[str, Value], budget: Budget
) -> dict[str, Value]:
    """Nothing, where the file is not taken for a template."""
    catalogue, path = catalogue_of(project), source.path or ""
    stage, mounts = catalogue.stage(container), catalogue.mounts(container)
    targets = [there + path[len(here) :] for there, here in mounts.items() if is_within(path, here)]
    names = {os.path.basename(one) for one in (path, *targets)}
    command = " ".join([*container.command, *(span.text for _, span in (stage.start.values() if stage else ()))])
    calls = [(command, variables)] if "envsubst" in command else []
    for script in _scripts(project, container, command):
        # Only the image's .envsh hooks share their variables with what follows.
        own = variables if script.name.endswith(".envsh") else dict(variables)
        calls += [(line.text, dict(own)) for line in lines_of(script, own, budget) if "envsubst" in line.text]
    if stage and not calls:
        built = re.findall(r"(?im)^RUN\b(?:.*\\\r?\n)*?.*\benvsubst\b.*", stage.base.span.source.text)
        calls += [(line, dict(catalogue.variables(container, at_build=True))) for line in built if _names(line, names)]
    directory, suffix, wanted = (
        variables[name].text if name in variables else None
        for name in (f"NGINX_ENVSUBST_{end}" for end in ("TEMPLATE_DIR", "TEMPLATE_SUFFIX", "FILTER"))
    )
    is_official = any(
        is_within(one, directory or "/etc/nginx/templates") and one.endswith(suffix or ".template") for one in targets
    )
    if naming := [call for call in calls if _names(call[0], names)] or ([] if is_official else calls):
        line, variables = naming[-1]
        call = _CALL.search(line)
        listed = call and (call["names"] or call["escaped"])
        only = set(re.findall(NAME, listed)) if listed and len(naming) == 1 else variables
        return {name: value for name, value in variables.items() if name in only}
    if is_official and wanted:
        return {name: value for name, value in variables.items() if search(wanted, name, value.span)}
    # The script of an image that is built elsewhere is not seen.
    return variables if is_official or not targets or any(map(TEMPLATE_NAME.search, names)) else {}


def _names(line: str, names: set[str]) -> bool:
    return any(name in line for name in names)


def _scripts(project: Project, container: Service, command: str) -> Iterator[Source]:
    catalogue = catalogue_of(project)
    words = _SCRIPT.findall(command)
    paths = [catalogue.file_of(container, word) for word in words]
    for there, here in sorted(catalogue.mounts(container).items()):
        # A command may copy a script out of a volume before it runs it.
        paths += [os.path.join(here, os.path.basename(word)) for word in words]
        if is_within(there, _HOOKS):
            paths += project.files_in(here) if os.path.isdir(here) else [here]
    for path in dict.fromkeys(paths):
        if path and project.has_say(path):
            yield project.read(path)
