"""gunicorn, as the innermost hop of a Python app."""

from sselint.model import Platform
from sselint.sources.project import Project
from sselint.topology.commands import commands_of


def read(project: Project) -> Platform:
    if not any(command.server == "gunicorn" for command in commands_of(project).all):
        return Platform()
    from sselint.platforms.gunicorn.platform import Gunicorn

    return Gunicorn(project)
