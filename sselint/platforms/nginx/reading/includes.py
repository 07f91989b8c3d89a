"""Finding the files that an `include` names: on the host, in a dump, or in a checkout."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from sselint.model import InputError, Service, Source, Span
from sselint.model.problem import SkippedInputError
from sselint.platforms.nginx.reading.checkout import Checkout
from sselint.platforms.nginx.reading.documents import Library
from sselint.platforms.nginx.reading.globs import expand, is_glob, matches
from sselint.platforms.nginx.reading.mounts import PROGRAM, mounted
from sselint.platforms.nginx.reading.partials import Partials
from sselint.platforms.nginx.reading.syntax import HOLE, Directive, Document
from sselint.platforms.nginx.reading.templates import TEMPLATE_SUFFIXES
from sselint.sources.project import LEADS_OUT
from sselint.sources.walk import ancestors, is_within
from sselint.topology.catalogue import catalogue_of

# Where packages install nginx's config. A config there is the host's own, so its absolute paths mean what they say.
_HOST_DIRECTORIES = (
    "/etc/nginx",
    "/etc/openresty",
    "/usr/local/nginx",
    "/usr/local/etc/nginx",
    "/usr/local/openresty",
    "/opt/nginx",
    "/opt/homebrew/etc/nginx",
    "/opt/bitnami/nginx",
)
# Files that nginx, Debian and certbot ship. None sets anything that decides whether events flow.
_STOCK_TABLES = r"mime\.types|koi-(?:utf|win)|win-utf|modules(?:-enabled)?/[^/]*"
# People do add to their own copies of these.
_STOCK_SETTINGS = r"(?:proxy|fastcgi|uwsgi|scgi)_params|fastcgi(?:-php)?\.conf|snakeoil\.conf|options-ssl-nginx\.conf"
_SAMPLE_SUFFIXES = (".example", ".sample", ".dist")


def is_host_config(path: str | None) -> bool:
    return path is not None and any(is_within(path, directory) for directory in _HOST_DIRECTORIES)


def is_stock(pattern: str) -> bool:
    return _is_stock_table(pattern) or re.search(rf"(?:^|/)(?:{_STOCK_SETTINGS})$", pattern) is not None


def _is_stock_table(pattern: str) -> bool:
    return re.search(rf"(?:^|/)(?:{_STOCK_TABLES})$", pattern) is not None


class Includes:
    """Resolves the includes of one entry point. None means that nothing was found."""

    def __init__(self, library: Library, entry: Document) -> None:
        self._library = library
        self._entry = entry
        self._resolved: dict[str, list[Document] | None] = {}
        self._has_sites = False
        # Paths that a Compose file or a Dockerfile fills. Another deployment may put other files there.
        self.mounted: set[str] = set()
        # Gives a template as the deployment fills it in.
        self.filled: Callable[[Document], Document] | None = None

    def resolve(self, directive: Directive, *, in_http: bool) -> list[Document] | None:
        includer = directive.document
        if in_http and includer.key is not None and not self._has_sites and is_glob(directive.value):
            # Keys do not say which directory they are mounted in, so the first glob that matches a site takes it.
            sites = [site for site in self._siblings(directive.value, includer) if _is_site(site)]
            if sites:
                self._has_sites = True
                return sites
        if directive.raw not in self._resolved:
            if "\0" in directive.raw:
                raise InputError("a path cannot hold a zero byte", directive.span)
            # Where a template fills in a directory, the rest of the path is looked for. A name could be any file's.
            path = re.sub(f"^.*{HOLE}[^/]*(?:/|$)", "", directive.value)
            is_lost = not path or (path != directive.value and is_glob(path) and "/" not in path)
            self._resolved[directive.raw] = None if is_lost else self._find(path, directive.document)
        return self._resolved[directive.raw]

    def printed_by(self, placeholder: Directive) -> Document | None:
        """What a line such as `{% include "proxy.j2" %}` stands for."""
        return None

    def _find(self, pattern: str, includer: Document) -> list[Document] | None:
        return None if includer.key is None or is_glob(pattern) else self._siblings(pattern, includer) or None

    def _siblings(self, pattern: str, includer: Document) -> list[Document]:
        """Among the configs embedded in the same file, by key."""
        name, by_name = os.path.basename(pattern), self._library.by_file_name(includer.source)
        names = [other for other in sorted(by_name) if matches(other, name)] if is_glob(name) else [name]
        found = dict.fromkeys(document for other in names for document in by_name.get(other, ()))
        return [document for document in found if document is not includer and document is not self._entry]


def _is_site(document: Document) -> bool:
    return not _defines_http(document) and any(entry.name in ("server", "upstream") for entry in document.directives)


def _defines_http(document: Document) -> bool:
    return any(directive.name == "http" for directive in document.directives)


class DumpIncludes(Includes):
    def __init__(self, library: Library, entry: Document, files: Sequence[Source]) -> None:
        super().__init__(library, entry)
        self._files = {os.path.normpath(source.name): source for source in files}

    def _find(self, pattern: str, includer: Document) -> list[Document] | None:
        pattern = os.path.normpath(os.path.join(os.path.dirname(self._entry.source.name), pattern))
        names = [name for name in self._files if matches(name, pattern)] if is_glob(pattern) else [pattern]
        sources = [self._files[name] for name in sorted(names, key=os.fsencode) if name in self._files]
        return _parsed(self._library, sources) if sources else None


def _parsed(library: Library, sources: Sequence[Source]) -> list[Document] | None:
    documents = [document for source in sources for document in library.whole(source)]
    return documents if documents or not sources else None


class DiskIncludes(Includes):
    def __init__(
        self, checkout: Checkout, partials: Partials, entry: Document, container: Service | None = None
    ) -> None:
        """With a `container`, only its own mounts count."""
        super().__init__(checkout.library, entry)
        self._partials = partials
        self._container = container
        # The containers that run the entry, once they turn out to mount different files.
        self.disagreeing: list[Service] = []
        self._checkout = checkout
        self._project = project = checkout.project
        self._home = os.path.dirname(entry.source.path) if entry.source.path else project.cwd
        self._on_host = is_host_config(entry.source.path) and not project.options.confine_to

    def printed_by(self, placeholder: Directive) -> Document | None:
        return self._partials.printed_by(placeholder)

    def _find(self, pattern: str, includer: Document) -> list[Document] | None:
        if embedded := super()._find(pattern, includer):
            return embedded
        sources = []
        for path in self._paths(pattern, includer):
            try:
                sources.append(
                    self._project.read(self._within_checkout(path, includer), origin=self._entry.source.path)
                )
            except InputError as error:
                if not is_stock(pattern):
                    self._project.fail(error)
        return _parsed(self._library, sources) if sources else None

    def _within_checkout(self, path: str, includer: Document) -> str:
        """A copy of sites-enabled still links to /etc/nginx. Follow such a link as an include, not to the host."""
        if self._on_host or self._project.real_path(path) == path or not os.path.islink(path):
            return path
        target = os.readlink(path)
        if not os.path.isabs(target) or self._project.holds(path):
            return path
        candidates = [found for found in self._paths(target, includer) if not os.path.islink(found)]
        if not candidates:
            raise SkippedInputError(f"links to {target}, which is not in the checkout", self._project.name_of(path))
        self._project.unentered.pop(path, None)
        return candidates[0]

    def _expand(self, directory: str, pattern: str) -> list[str]:
        """What may not be read is not even listed."""
        project, origin = self._project, self._entry.source.path
        fixed, wild = re.split(r"(?=[^/]*[*?[]|[^/]*$)", pattern, maxsplit=1)
        places = [fixed, pattern] if ".." in wild.split("/") else [fixed]
        inside = all(project.may_read(os.path.join(directory, place), origin) for place in places)
        # A single file outside is read if the user named it.
        if not inside and (is_glob(wild) or not project.may_read(os.path.join(directory, pattern), origin)):
            return []
        paths, may_list = [], cache(lambda folder: not is_glob(wild) or project.may_read(folder, origin))
        for path in expand(directory, pattern):
            if may_list(path[: path.rfind(os.sep)] or os.sep):
                paths.append(path)
            else:
                project.skip(f"a match of {pattern} {LEADS_OUT}", self._entry.source.name)
        return paths

    def _paths(self, pattern: str, includer: Document) -> list[str]:
        options = self._project.options_for(self._entry.source.path)
        for there, here in sorted(options.include_map.items(), reverse=True):
            if is_within(pattern, there.rstrip("/")):
                return self._expand(os.path.abspath(options.directory), here + pattern[len(there.rstrip("/")) :])
        absolute = os.path.isabs(pattern)
        as_written = not absolute or self._on_host or self._project.holds(pattern)
        if as_written and (paths := self._expand(self._home, pattern)):
            return paths
        if (self._on_host and (absolute or _defines_http(self._entry))) or _is_stock_table(pattern):
            return []
        own = {includer.source.path, self._entry.source.path}
        if self._entry.source.path and not self._on_host:
            found_there = self._mounted(pattern)
            if paths := [
                path for path in found_there if path not in own and self._project.holds(os.path.dirname(path))
            ]:
                self.mounted.add(pattern)
                return paths
        for found in self._searches(pattern, includer):
            if paths := [path for path in found if os.path.realpath(path) not in own]:
                return paths
        return []

    def _mounted(self, pattern: str) -> tuple[str, ...]:
        catalogue, entry = catalogue_of(self._project), self._entry
        containers = (
            [self._container] if self._container else catalogue.running(Span(entry.source, entry.start), PROGRAM)
        )
        answers = list(dict.fromkeys(filter(None, (mounted(catalogue.mounts(one), pattern) for one in containers))))
        if answers[1:]:
            self.disagreeing = containers
        return answers[0] if answers else ()

    def _searches(self, pattern: str, includer: Document) -> Iterator[list[str]]:
        """A path's matches in the checkout, surest first: by ever shorter ends of it, as it is or as a template."""
        top = next((place for place in _HOST_DIRECTORIES if is_within(self._home, place)), self._project.root)
        starts = [self._home, os.path.dirname(includer.source.path or "") or self._home]
        directories = dict.fromkeys(
            above for start in starts for above in ancestors(start) if above == start or is_within(above, top)
        )
        parts = [part for part in os.path.normpath(pattern).split("/") if part not in ("", "..")]
        # A bare wildcard would match every file beside the includer.
        shortest = 2 if is_glob(parts[-1] if parts else "") else 1
        for length in range(len(parts), shortest - 1, -1):
            for ending in ("", *TEMPLATE_SUFFIXES, *_SAMPLE_SUFFIXES):
                suffix = "/".join(parts[-length:]) + ending
                for directory in directories:
                    yield self._expand(directory, suffix)
                if not is_glob(suffix) and self._entry.source.path:
                    yield self._checkout.nearest(suffix, self._home)
