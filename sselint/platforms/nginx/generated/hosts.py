"""The files that one generated nginx sees: the program's own, and the user's fragments among them."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from sselint.model import Service, Span
from sselint.platforms.nginx.base_config import Base
from sselint.platforms.nginx.reading.checkout import Checkout
from sselint.platforms.nginx.reading.globs import is_glob, matches
from sselint.platforms.nginx.reading.includes import DiskIncludes
from sselint.platforms.nginx.reading.parser import parse
from sselint.platforms.nginx.reading.partials import Partials
from sselint.platforms.nginx.reading.syntax import Directive, Document
from sselint.platforms.nginx.reading.version import Version
from sselint.sources.project import Project
from sselint.sources.walk import is_within
from sselint.topology.catalogue import catalogue_of

MAIN = "/etc/nginx/nginx.conf"
# The path of a user's file, the program's own text, or None for a file that is mounted from outside the checkout.
File = str | Base | None


@dataclass(repr=False)
class Host:
    # By their paths on the machine.
    files: dict[str, File]
    # The program's other files, none of which bears on a stream.
    harmless: str = "(?!)"
    version: Version | None = None
    graphs: list[str] = field(default_factory=list)

    def read(self, checkout: Checkout, partials: Partials) -> tuple[Document, DiskIncludes] | None:
        """The main config, and what resolves its includes. None after a syntax error in it."""
        entry = next(iter(_documents(checkout, self.files[MAIN])), None)
        return (entry, _Includes(checkout, partials, entry, self)) if entry else None


def _documents(checkout: Checkout, file: File) -> list[Document]:
    project = checkout.project
    if isinstance(file, Base):
        project.claim(file.template)
        return [parse(Document(file, file.text))]
    with project.reading():
        return checkout.library.whole(project.read(file)) if file else []
    return []


class _Includes(DiskIncludes):
    def __init__(self, checkout: Checkout, partials: Partials, entry: Document, host: Host) -> None:
        super().__init__(checkout, partials, entry)
        self._host = host
        self._known: dict[str, list[Document]] = {}

    def resolve(self, directive: Directive, *, in_http: bool) -> list[Document] | None:
        files, pattern = self._host.files, os.path.normpath(os.path.join(os.path.dirname(MAIN), directive.value))
        if pattern in files and files[pattern] is None:
            return None
        if pattern not in self._known:
            paths = [path for path in files if matches(path, pattern)] if is_glob(pattern) else files.keys() & {pattern}
            if not (paths or isinstance(directive.document.source, Base) or re.search(self._host.harmless, pattern)):
                return super().resolve(directive, in_http=in_http)
            self._known[pattern] = [one for path in sorted(paths) for one in _documents(self._checkout, files[path])]
        return self._known[pattern]


def files_under(project: Project, directory: str, there: str) -> dict[str, File]:
    """Those of a directory of the checkout, or one file, as a machine has them at `there`."""
    own = (path for path in catalogue_of(project).files if path.startswith(directory) and is_within(path, directory))
    return {there + path[len(directory) :]: path for path in own}


def containers(project: Project, image: str) -> Iterator[tuple[Service, str, dict[str, File]]]:
    """Those that run an image, given as a regex, each with its tag and the files that it is given."""
    catalogue = catalogue_of(project)
    built = {service.build for service in catalogue.services if service.graph}
    for service in catalogue.services:
        found = re.fullmatch(rf"(?:\S*/)?(?:{image})(?::([^@]*))?(?:@.*)?", catalogue.base_image(service)[0])
        if found and service.span and (service.graph or service.build not in built):
            files: dict[str, File] = dict.fromkeys(service.mounts)
            for there, here in sorted(catalogue.mounts(service).items()):
                if own := files_under(project, here, there):
                    files.pop(there, None)
                    files |= own
            yield service, found[1] or "", files


def start_of(project: Project, *files: File) -> Span | None:
    """The first line of the first that is a user's."""
    for path in (file for file in files if isinstance(file, str)):
        with project.reading():
            return Span(project.read(path))
    return None
