"""The programs of a checkout: the directories that hold a package manifest or a Dockerfile."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property

from sselint.model import InputError
from sselint.model.regexes import lazy_regex
from sselint.sources.project import Project
from sselint.sources.walk import ancestors

PACKAGE_MANIFESTS = frozenset(
    {"package.json", "deno.json", "pyproject.toml", "requirements.txt", "setup.py", "Pipfile", "manage.py", "go.mod"}
    | {"pom.xml", "build.gradle", "build.gradle.kts", "Cargo.toml", "Gemfile", "composer.json", "mix.exs"}
)
MANIFESTS = PACKAGE_MANIFESTS | {"Dockerfile"}
# Code that a project does not deploy.
TEST_DIRECTORY = (
    r"_*tests?_*|[\w.]+[-_.]tests?|tests?[-_][\w-]+|testdata|testing|testutils?|e2e|cypress|_*mocks?_*|_*fixtures_*"
)
EXAMPLE_DIRECTORY = r"_?examples?|demos?|samples?|tutorials?|cookbooks?|benchmarks?"
_WEB_FRAMEWORK = lazy_regex(r'"(?:next|nuxt|astro|@sveltejs/kit|@remix-run/node|@react-router/node)"\s*:')
_SCRIPT_SERVER = lazy_regex(
    r'"(?:express|fastify|hono|koa|h3|elysia|restify|polka|wrangler|@hapi/hapi|@nestjs/core|@adonisjs/core'
    r'|@modelcontextprotocol/\w+)"\s*:'
)
_STARTS_PROGRAM = lazy_regex(r"(?i)dockerfile.*|(?:main|server|app|index|run|start|entrypoint|config|application)\.\w+")
_PORT = lazy_regex(r"(?i)(?:port|expose|listen\w*|addr\w*|bind|run)\b[^\n0-9]{0,40}(?:0\.0\.0\.0:)?([0-9]{4,5})\b")
_OWN_NAME = lazy_regex(r"""(?m)^(?:\{?\s*"name"\s*:|name\s*=)\s*["'](?:@[\w-]+/)?([\w.-]+)""")
_LONGEST_READ = 2**18


class Programs:
    def __init__(self, project: Project, paths: Iterable[str]) -> None:
        self._project = project
        self.files_in: dict[str, list[str]] = {}
        for path in paths:
            directory, _, name = path.rpartition(os.sep)
            self.files_in.setdefault(directory, []).append(name)
        self.roots = {home: None for home, names in self.files_in.items() if not MANIFESTS.isdisjoint(names)}
        self.root_of = cache(self._root_of)
        self.ports = cache(self._ports)
        self.serves = cache(self._serves)

    def _root_of(self, path: str) -> str:
        """The nearest program at or above a path, else the checkout."""
        return next(filter(self.roots.__contains__, ancestors(path)), self._project.root)

    @cached_property
    def _below(self) -> dict[str, list[str]]:
        below: dict[str, list[str]] = {}
        for root in self.roots:
            for above in ancestors(root):
                below.setdefault(above, []).append(root)
        return below

    def under(self, directory: str) -> list[str]:
        return self._below.get(directory, [])

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        """By the directory's name and the package's. The name of the checkout's own folder has no say."""
        named: dict[str, list[str]] = {}
        for root in self.roots:
            own = (_OWN_NAME.search(self._text(root, name)) for name in ("package.json", "pyproject.toml"))
            names = {found[1] for found in own if found} | {
                os.path.basename(root)[: (root != self._project.root) * 255]
            }
            for name in filter(None, map(plain_name, names)):
                named.setdefault(name, []).append(root)
        return named

    def workspace(self, root: str) -> str:
        """The outermost directory with a manifest of the same kind, whose packages can be part of each other."""
        own = PACKAGE_MANIFESTS.intersection(self.files_in.get(root, ()))
        return [root, *(above for above in ancestors(root) if not own.isdisjoint(self.files_in.get(above, ())))][-1]

    def is_web_app(self, root: str) -> bool:
        """Whether it is a front end with a server of its own, as Next.js has."""
        return bool(_WEB_FRAMEWORK.search(self._text(root, "package.json")))

    def _serves(self, root: str) -> bool:
        """False for a bundle of pages, and for a Dockerfile alone."""
        manifests = PACKAGE_MANIFESTS.intersection(self.files_in.get(root, ()))
        if manifests == {"package.json"}:
            return self.is_web_app(root) or bool(_SCRIPT_SERVER.search(self._text(root, "package.json")))
        return bool(manifests)

    def _ports(self, root: str) -> set[int]:
        """Those that its Dockerfile and its entry files speak of."""
        homes = (os.path.join(root, *below) for below in ((), ("src",), ("app",), ("src", "main", "resources")))
        files = ((home, name) for home in homes for name in self.files_in.get(home, ()))
        texts = (self._text(home, name) for home, name in files if _STARTS_PROGRAM.fullmatch(name))
        return {int(port) for text in texts for port in _PORT.findall(text)}

    def _text(self, directory: str, name: str) -> str:
        if name in self.files_in.get(directory, ()):
            with suppress(InputError):
                return self._project.read_bytes(os.path.join(directory, name), _LONGEST_READ).decode(errors="replace")
        return ""


def plain_name(name: str) -> str:
    """The same for the usual spellings of one service's name."""
    return re.sub("-(?:service|svc)$", "", name.lower().replace("_", "-"))
