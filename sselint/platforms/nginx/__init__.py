"""nginx: reading configs, resolving requests as nginx does, and the checks."""

from sselint.model import Platform
from sselint.sources.project import Project


def read(project: Project) -> Platform:
    from sselint.platforms.nginx.entry_points import Forest

    forest = Forest(project)
    if not (forest.trees or forest.library.documents):
        return Platform()
    from sselint.platforms.nginx.platform import Nginx

    return Nginx(project, forest)
