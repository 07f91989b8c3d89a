"""Next.js under its own server, as a proxy: the rewrites of its config and of its middleware."""

import os

from sselint.app.files import codebase_of
from sselint.model import Platform
from sselint.model.regexes import lazy_regex
from sselint.sources.project import Project

CONFIG = lazy_regex(r"next\.config\.[cm]?[jt]s")
MIDDLEWARE = lazy_regex(r"(?:middleware|proxy)\.[jt]s")


def read(project: Project) -> Platform:
    codebase, roots = codebase_of(project), []
    for path in (
        path for path in codebase.paths if "next.config." in path or "middleware." in path or "proxy." in path
    ):
        directory, name = os.path.split(path)
        if CONFIG.fullmatch(name) and "rewrites" in codebase.text_of(path):
            roots.append(directory)
        elif MIDDLEWARE.fullmatch(name) and "NextResponse.rewrite(" in codebase.text_of(path):
            roots.append(directory.removesuffix(f"{os.sep}src"))
    if not roots:
        return Platform()
    from sselint.platforms.nextjs.platform import NextJs

    return NextJs(project, list(dict.fromkeys(roots)))
