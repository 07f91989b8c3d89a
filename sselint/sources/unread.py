"""Proxy configs that are recognised and not read. They are listed, so that a pass does not seem to cover them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sselint.model import InputError, Source, Span
from sselint.model.problem import SkippedInputError
from sselint.sources.candidates import YAML_SUFFIXES, candidates, is_yaml
from sselint.sources.project import Project

# Those of HAProxy, Apache and Caddy by which a config of theirs is looked for.
DIRECTIVES = ("_backend ", "timeout server ", "ProxyPass", "proxy:unix", "proxy:fcgi", "reverse_proxy ")
_NEEDLES = (*map(str.encode, DIRECTIVES), b"_format_version", b"routers:", b"respondingTimeouts", b"[http.routers")
_UNREAD = {
    "Kong's declarative config is not read": r"""(?m)^[ \t]*+["']?_format_version["']?[ \t]*+:""",
    "a Traefik config inside a ConfigMap is not read": (
        r"(?m)^  [\w.-]+\.(?:ya?ml|toml): *\|.*\n(?:(?:   .*|\r?)\n){0,200}?"
        r" {3,}+(?:routers:|\[http\.routers|[\w.\[]*respondingTimeouts)"
    ),
}
# A tag of Jinja, Go, ERB or Terraform. Caddy's own templates stand in quotes.
TEMPLATE_TAG = r"""(?m)^[^#\n]*?(?:\{%|<%|(?<!["`])\{\{)|^[ \t]*%\{"""


class _Suspects(list[Source]):
    pass


def yaml_with_configs(project: Project) -> list[Source]:
    """The YAML files that name a directive of a proxy. One look serves all the proxies."""
    if _Suspects not in project.shared:
        found = dict.fromkeys(candidates(project, YAML_SUFFIXES, _NEEDLES))
        # A named or piped file may be one of these configs itself.
        project.shared[_Suspects] = _Suspects(one for one in found if is_yaml(one.name, one.text))
    known: list[Source] = project.shared[_Suspects]
    return known


def place_of(sign: str, source: Source) -> Span | None:
    found = re.search(sign, source.text)
    return found and Span(source, found.end(), found.end())


def list_unread(project: Project) -> None:
    for source in yaml_with_configs(project):
        for reason, sign in _UNREAD.items():
            if (place := place_of(sign, source)) and ("ConfigMap" in source.text or "ConfigMap" not in reason):
                project.skip(reason, place)


def unrendered(where: Span | str) -> SkippedInputError:
    return SkippedInputError("this is an unrendered template", where)


@contextmanager
def unless_template(sources: Iterable[Source], tag: str = TEMPLATE_TAG) -> Iterator[None]:
    """Around a parse. Where it fails and the text has a template's tags, they are taken to be the cause."""
    try:
        yield
    except SkippedInputError:
        raise
    except InputError:
        if place := next(filter(None, (place_of(tag, source) for source in sources)), None):
            raise unrendered(place) from None
        raise
