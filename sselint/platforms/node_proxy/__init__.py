"""http-proxy-middleware, as a proxy that is part of a Node program."""

from sselint.app.files import SCRIPT, codebase_of
from sselint.model import Platform
from sselint.sources.project import Project

PACKAGE = "http-proxy-middleware"


def read(project: Project) -> Platform:
    if not (files := codebase_of(project).holding(SCRIPT, PACKAGE.encode())):
        return Platform()
    from sselint.platforms.node_proxy.platform import NodeProxies

    return NodeProxies(project, files)
