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
# Each with the literals by which it is looked for, and a regex.
_UNREAD = {
    "Kong's declarative config": ((b"_format_version",), r"""^[ \t]*+["']?_format_version["']?[ \t]*+:"""),
    "a Traefik config inside a ConfigMap": (
        (b"routers:", b"[http.routers", b"entryPoints"),
        r"^data:.*\n(?:(?: .*|\r?)\n){0,300}? {3,}+(?:routers:|entryPoints:|\[http\.routers|\[entryPoints)",
    ),
    "a label of caddy-docker-proxy": ((b".reverse_proxy",), r"""^[ \t"'-]*+caddy[\w.]*\.reverse_proxy\b"""),
    "a route of Gloo": (
        (b"gateway.solo.io",),
        r"^apiVersion: *gateway\.solo\.io/.*\nkind: *(?:VirtualService|RouteTable)",
    ),
    "a route of Emissary": ((b"getambassador.io",), r"^kind: *Mapping\b"),
    "a route of APISIX": ((b"ApisixRoute",), r"^kind: *ApisixRoute\b"),
    "GKE's MultiClusterIngress": ((b"MultiClusterIngress",), r"^kind: *MultiClusterIngress\b"),
}
_NEEDLES = (*map(str.encode, DIRECTIVES), *(needle for needles, _ in _UNREAD.values() for needle in needles))
# A tag of Jinja, Go, ERB or Terraform. Caddy's own templates stand in quotes.
TEMPLATE_TAG = r"""(?m)^[^#\n]*?(?:\{%|<%|(?<!["`])\{\{)|^[ \t]*%\{"""


def yaml_with_configs(project: Project) -> list[Source]:
    """The YAML files that name a directive of a proxy. One look serves all the proxies."""
    return project.once(_suspects)


def _suspects(project: Project) -> list[Source]:
    found = dict.fromkeys(candidates(project, YAML_SUFFIXES, _NEEDLES))
    # A named or piped file may be one of these configs itself.
    return [one for one in found if is_yaml(one.name, one.text)]


def place_of(sign: str, source: Source) -> Span | None:
    found = re.search(sign, source.text)
    return found and Span(source, found.end(), found.end())


def list_unread(project: Project) -> None:
    for source in yaml_with_configs(project):
        for title, (needles, sign) in _UNREAD.items():
            if any(one.decode() in source.text for one in needles) and (place := place_of(f"(?m){sign}", source)):
                project.skip(f"{title} is not read", place)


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
