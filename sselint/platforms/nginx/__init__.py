"""nginx: reading configs, resolving requests as nginx does, and the checks."""

from sselint.model import Platform
from sselint.platforms.nginx.generated import may_be_generated
from sselint.platforms.nginx.search import may_hold_config
from sselint.sources.helm import rendered_configs
from sselint.sources.project import Project


def read(project: Project) -> Platform:
    if not (project.sole_platform or project.named or _may_have_config(project)):
        return Platform()
    from sselint.platforms.nginx.entry_points import Forest

    forest = Forest(project)
    if not (forest.trees or forest.library.documents):
        return Platform()
    from sselint.platforms.nginx.platform import Nginx

    return Nginx(project, forest)


def _may_have_config(project: Project) -> bool:
    if rendered_configs(project, "_pass") or any(may_hold_config(project, path) for path in project.found):
        return True
    return may_be_generated(project, project.found)
