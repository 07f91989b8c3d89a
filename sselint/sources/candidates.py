"""A quick look at files, so that unrelated ones are never decoded or parsed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

from stringzilla import contains

from sselint.model import Source
from sselint.sources.project import Project

YAML_SUFFIXES = (".yaml", ".yml")
DOCUMENT_SUFFIXES = (".json", *YAML_SUFFIXES)
_LOCK_FILES = ("/package-lock.json", "/pnpm-lock.yaml", "/npm-shrinkwrap.json")
# A file that shows no sign of a format this far in is data of some other kind.
_LONGEST_LOOK = 2**24


def has_any(data: bytes, needles: Iterable[bytes]) -> bool:
    """StringZilla searches several times faster than `in` does, and a hook searches every file for many words."""
    return any(map(contains, repeat(data), needles))


def opening_bytes(project: Project, path: str) -> bytes:
    """Enough of a file to tell its format, such that ASCII can be searched for in UTF-16 too. Raises InputError."""
    data = project.read_bytes(path, _LONGEST_LOOK)
    return data.replace(b"\0", b"") if b"\0" in data[:4] else data


def is_yaml(name: str, text: str) -> bool:
    """Piped manifests have no suffix, so they are told by their content."""
    return name.lower().endswith(YAML_SUFFIXES) or bool(re.search(r"(?im)^apiVersion:", text))


def documents_with(project: Project, suffixes: tuple[str, ...]) -> list[str]:
    """The found files with one of the suffixes, less the lock files, which are large and configure nothing."""
    return [path for path in project.found_with(suffixes) if not path.endswith(_LOCK_FILES)]


def candidates(
    project: Project, suffixes: tuple[str, ...], needles: Sequence[bytes], *, given: Sequence[bytes] = ()
) -> Iterator[Source]:
    """The named files, and the found files with one of the suffixes, that hold one of the needles.

    Each must hold one of `given` too: a few plain words that spare most files the search for many.
    """
    kept: dict[str, bytes] = project.memo(candidates)

    def fits(data: bytes) -> bool:
        return (not given or has_any(data, given)) and has_any(data, needles)

    for path in project.named + documents_with(project, suffixes):
        if path not in kept or fits(kept[path]):
            with project.reading():
                data = opening_bytes(project, path)
                if project.keeps(path):
                    kept[path] = data
                if fits(data):
                    yield project.read(path)
