"""Caddy 2: Caddyfiles, judged for each `reverse_proxy`."""

import os
import re

from sselint.model import Platform
from sselint.model.regexes import lazy_regex
from sselint.sources.candidates import opening_bytes
from sselint.sources.embedded import embedded_configs, unprinted
from sselint.sources.project import Project

_NAME = lazy_regex(
    r"(?i)(?:.*[-_.])?caddyfile(?:[-_.].*)?(?<!\.md)(?<!\.go)(?<!\.py)(?<!\.[jt]s)(?<!\.sh)(?<!\.json)|.*\.caddy"
)


def read(project: Project) -> Platform:
    paths = [path for path in project.named + project.found if "addy" in path[-60:].lower()]
    for path in (path for path in paths if re.search(r"(?i)caddy[^/]*(?:/config)?\.json$", path)):
        with project.reading():
            if b'"reverse_proxy"' in opening_bytes(project, path):
                project.skip("Caddy's JSON config is not read", project.name_of(path))
    paths = [path for path in paths if _NAME.fullmatch(os.path.basename(path))]
    embedded = embedded_configs(project, "a Caddyfile", "reverse_proxy", r"(?m)\A\s*[^\s]*[:.$]|\{[ \t\r]*$")
    if not (paths or embedded):
        return Platform()
    from sselint.platforms.caddy.platform import Caddy

    return Caddy(project, unprinted(project, paths), embedded)
