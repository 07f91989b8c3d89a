"""Envoy: static configs, judged for each route."""

from sselint.model import Platform
from sselint.sources.candidates import DOCUMENT_SUFFIXES, candidates
from sselint.sources.helm import is_rendered, rendered_configs
from sselint.sources.project import Project

_SUFFIXES = (*DOCUMENT_SUFFIXES, ".j2", ".jinja", ".tpl", ".tmpl", ".template", ".tftpl", ".erb")
_NEEDLES = (b"static_resources", b"staticResources", b"lds_config", b"ldsConfig")


def read(project: Project) -> Platform:
    sources = list(dict.fromkeys(candidates(project, _SUFFIXES, _NEEDLES)))
    sources = [source for source in sources if not is_rendered(project, source.path)]
    sources += rendered_configs(project, "static_resources")
    if not sources:
        return Platform()
    from sselint.platforms.envoy.platform import Envoy

    return Envoy(project, sources)
