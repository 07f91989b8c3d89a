"""Which directories are Vercel projects, and which files in each can be functions."""

import os
from collections.abc import Iterator, Sequence

from sselint.model.regexes import lazy_regex
from sselint.platforms.vercel.patterns import ADAPTER_CONFIG, CONFIG, SCRIPT, handler_named
from sselint.sources.candidates import opening_bytes
from sselint.sources.project import Project
from sselint.sources.walk import ancestors, is_within

_CODE = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx", ".py", ".go", ".rb", ".rs")
_PROGRAM_CONFIG = "vercel.ts"
VERCEL_SIGNS = (CONFIG, _PROGRAM_CONFIG, ".vercel", ".vercelignore")
_PRESET_CONFIG = lazy_regex(rf"(?:vite|react-router)\.config{SCRIPT}")
# Files whose exports count, though their names alone give no route: Next.js layouts, and Remix's routes.
_EXPORTING = lazy_regex(rf"(?:(?:src/)?app/(?:.*/)?layout|app/root|app/routes/.*){SCRIPT}")
# maxDuration means nothing on these hosts.
_OTHER_HOST = lazy_regex(
    r"Dockerfile.*|(?:docker-)?compose\.ya?ml|(?:netlify|fly|railway)\.toml|wrangler\.\w+|render\.yaml|Procfile"
)


def find_roots(project: Project, telling: Sequence[str]) -> dict[str, list[str]]:
    """Each project's directory, with its source files."""
    roots = [os.path.dirname(path) for path in telling if os.path.basename(path) == CONFIG]
    files: dict[str, list[str]] = {root: [] for root in roots}
    paths = project.named + project.found
    for path in project.named:
        # The functions' own exports overrule a vercel.json that is named alone.
        if os.path.basename(path) == CONFIG:
            paths += project.walk(os.path.dirname(path))
    for path in paths:
        if path.endswith(os.sep + _PROGRAM_CONFIG) and _holds(project, path, b"maxDuration"):
            project.skip(f"this config is a program; only {CONFIG} is read", project.name_of(path))
    tried = set(files)
    for path in telling:
        root = _root_of(path)
        if root and root not in tried and (_holds_sign(root) or _speaks_to_vercel(project, path)):
            tried.add(root)
            if _holds_sign(root) or not _is_hosted_elsewhere(project, root, path):
                files[root] = []
    for path in dict.fromkeys(paths) if files else ():
        if path.endswith(_CODE) and (root := next(filter(files.__contains__, ancestors(path)), None)):
            files[root].append(path)
    return files


def _root_of(path: str) -> str | None:
    """The directory from which a file's name makes it a route. Of several, that which holds the package."""
    if ADAPTER_CONFIG.fullmatch(name := os.path.basename(path)) or _PRESET_CONFIG.fullmatch(name):
        return os.path.dirname(path)
    possible = list(_possible_roots(path))
    marked = (root for root in possible if _holds_sign(root) or os.path.isfile(os.path.join(root, "package.json")))
    frameworks = (root for root in possible if not path.startswith(os.path.join(root, "api", "")))
    unnested = (root for root in frameworks if os.path.basename(root) != "src")
    return next(marked, None) or next(unnested, None)


def _possible_roots(path: str) -> Iterator[str]:
    for directory in ancestors(os.path.dirname(path)):
        file = path[len(directory) :].replace(os.sep, "/").lstrip("/")
        if handler_named(file) or _EXPORTING.fullmatch(file):
            yield directory


def _holds_sign(root: str) -> bool:
    return any(os.path.exists(os.path.join(root, name)) for name in VERCEL_SIGNS)


def _speaks_to_vercel(project: Project, path: str) -> bool:
    is_build_config = _PRESET_CONFIG.fullmatch(os.path.basename(path))
    return _holds(project, path, b"vercelPreset" if is_build_config else b"maxDuration")


def _holds(project: Project, path: str, word: bytes) -> bool:
    with project.reading():
        return word in opening_bytes(project, path)
    return False


def _is_hosted_elsewhere(project: Project, root: str, path: str) -> bool:
    """If so, `path`, which is written for Vercel, is listed as skipped."""
    for name in sorted(os.listdir(root)) if is_within(root, project.root) else ():
        if _OTHER_HOST.fullmatch(name):
            other = project.name_of(os.path.join(root, name))
            reason = f"maxDuration, since {other} suggests another host and no {CONFIG} is there"
            project.skip(reason, project.name_of(path))
            return True
    return False
