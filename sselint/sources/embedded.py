"""Configs that are written as YAML strings: in a ConfigMap's `data`, or as the `content` of a Compose config."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from sselint.model import InputError, Source, Span
from sselint.model.regexes import lazy_regex
from sselint.model.span import line_before
from sselint.sources.helm import is_rendered, rendered_configs
from sselint.sources.project import Project
from sselint.sources.signs import SETTING_WORDS
from sselint.sources.unread import DIRECTIVES, TEMPLATE_TAG, place_of, unless_template, unrendered, yaml_with_configs

if TYPE_CHECKING:
    from sselint.sources.nodes import Node

# What only quotes a config, or writes one.
_OTHER_LANGUAGE = lazy_regex(r"(?i)\.(?:sh|md|txt|py|js|lua|ya?ml|json)$")
# A document marker counts only at the margin, which a block's indentation hides.
_BEFORE_TEXT = lazy_regex(r"[^\n]*\n(?:(?:[ \t]*(?:#.*|\r)?\n)* +---(?=\s))?")
_DOLLAR = lazy_regex(r"\$\$|\$\w+|\$\{[^{}\n]*+\}")


def embedded_configs(project: Project, title: str, directive: str, whole: str = "") -> list[Source]:
    """Those that have a line which starts with `directive`, and `whole` somewhere. The rest are listed as skipped."""
    # A directive has no colon after its name, which tells it from a YAML key.
    sign, configs = rf"(?m)(?:^|\r|\\n)[ \t]*+(?:{directive})[ \t]++[^\s:=]", list[Source]()
    written = [source for source in yaml_with_configs(project) if not is_rendered(project, source.path)]
    for source in (*written, *rendered_configs(project, *DIRECTIVES)):
        if not (place := place_of(sign, source)):
            continue
        from sselint.sources.documents import read_documents

        own = []
        try:
            with unless_template([source]):
                strings = [string for node in read_documents(source) for string in strings_in(node)]
            for node, is_compose in strings:
                text = node.text or ""
                is_other = _OTHER_LANGUAGE.search(node.key_span.text.strip("\"'")) or text.startswith("#!")
                if re.search(sign, text) and re.search(whole, text) and not is_other:
                    own.append(config_at(project, node.span, text, is_compose=is_compose))
        except InputError as error:
            project.skip_for(error)
            continue
        if not own:
            project.skip(f"{title} inside YAML is read only whole, in a ConfigMap or in Compose's configs", place)
        for config in own:
            if tag := place_of(TEMPLATE_TAG, config):
                project.skip_for(unrendered(tag))
            else:
                configs.append(config)
    return configs


def unprinted(project: Project, paths: Iterable[str]) -> list[str]:
    """Less the files that a chart prints into a ConfigMap, which are judged there."""
    return [path for path in paths if not is_rendered(project, path)]


def strings_in(document: "Node") -> Iterator[tuple["Node", bool]]:
    """The strings that a container gets as files, each with whether Compose fills it in first."""
    for node in (document, *document.items, *document.items_at("items"), *document.items_at("objects")):
        data, configs = node.get("data") if node.text_at("kind") == "ConfigMap" else None, node.get("configs")
        yield from ((one, False) for one in (data.entries.values() if data else ()))
        contents = (one.get("content") for one in (configs.entries.values() if configs else ()))
        yield from ((one, True) for one in contents if one)


def config_at(project: Project, string: Span, text: str = "", *, is_compose: bool = False) -> Source:
    """A `|` block keeps its lines and its indentation. Any other string is `text`, and has only its first line."""
    from sselint.sources.budget import Budget
    from sselint.sources.compose_variables import Interpolation
    from sselint.sources.rendering import Rendering

    source, start, end = string
    out = Rendering(source, Budget(project, string))
    if source.text.startswith("|", start) and (header := _BEFORE_TEXT.match(source.text, start, end)):
        start, values = header.end(), None
        for found in _DOLLAR.finditer(source.text, start, end) if is_compose else ():
            out.copy(Span(source, start, found.start()))
            start, variable = found.end(), Span(source, *found.span())
            if found[0] == "$$":
                variable = variable._replace(start=start - 1)
            # Other values end up in the names of hops, which show no part of an env file.
            elif source.path and SETTING_WORDS.search(line_before(source.text, start, 100)):
                values = values or Interpolation(
                    project, source.path, [os.path.join(os.path.dirname(source.path), ".env")]
                )
                variable = values.span(variable)
            out.copy(variable)
        out.copy(Span(source, start, end))
    else:
        out.add(text.replace("$$", "$") if is_compose else text, Span(source, start, start + 1))
    config = out.source(source.deployment)
    config.within = string
    return config
