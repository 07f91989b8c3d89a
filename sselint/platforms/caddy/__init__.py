"""Caddy 2: Caddyfiles, judged for each `reverse_proxy`."""

import os
import re

from sselint.model import Platform
from sselint.sources.project import Project

_NAME = re.compile(
    r"(?i)(?:.*[-_.])?caddyfile(?:[-_.].*)?(?<!\.md)(?<!\.go)(?<!\.py)(?<!\.[jt]s)(?<!\.sh)(?<!\.json)|.*\.caddy"
)


def read(project: Project) -> Platform:
    paths = [path for path in project.named + project.found if "addy" in path[-60:].lower()]
    paths = [path for path in paths if _NAME.fullmatch(os.path.basename(path))]
    if not paths:
        return Platform()
    from sselint.platforms.caddy.platform import Caddy

    return Caddy(project, paths)
