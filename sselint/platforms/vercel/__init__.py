"""Vercel: how long a function may run, and how long a rewrite waits for another host."""

import os

from sselint.model import Platform
from sselint.model.regexes import lazy_regex
from sselint.sources.project import Project

# The files that can show that a project is deployed on Vercel.
_TELLING = lazy_regex(
    r"(?:^|/)(?:vercel\.json|(?:route|page|layout|app/root|\+server|[\w-]+\.config|(?:pages/api|app/routes)/.*)"
    r"\.m?[jt]sx?)$"
)


def read(project: Project) -> Platform:
    found = [path for path in project.found if path.endswith(("vercel.json", ".js", ".ts", ".mjs", ".jsx", ".tsx"))]
    paths = [path for path in project.named + found if _TELLING.search(path.replace(os.sep, "/"))]
    paths += [path for path in project.named if f"{os.sep}api{os.sep}" in path]
    if not paths:
        return Platform()
    from sselint.platforms.vercel.roots import find_roots

    if not (roots := find_roots(project, paths)):
        return Platform()
    from sselint.platforms.vercel.platform import Vercel

    return Vercel(project, roots)
