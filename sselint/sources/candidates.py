"""A quick look at files, so that unrelated ones are never decoded or parsed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, repeat

from stringzilla import contains

from sselint.model import Source
from sselint.sources.project import Project

YAML_SUFFIXES = (".yaml", ".yml")
DOCUMENT_SUFFIXES = (".json", *YAML_SUFFIXES)
_LOCK_FILES = ("/package-lock.json", "/pnpm-lock.yaml", "/npm-shrinkwrap.json")
# A file that shows no sign of a format this far in is data of some other kind.
_LONGEST_LOOK = 2**24
_BATCH_BYTES = 2**15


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
    known: dict[tuple[str, ...], list[str]] = project.memo(documents_with)
    if suffixes not in known:
        known[suffixes] = [path for path in project.found_with(suffixes) if not path.endswith(_LOCK_FILES)]
    return known[suffixes]


def candidates(
    project: Project, suffixes: tuple[str, ...], needles: Sequence[bytes], *, given: Sequence[bytes] = ()
) -> Iterator[Source]:
    """The named files, and the found files with one of the suffixes, that hold one of the needles.

    Each must hold one of `given` too: a few plain words that spare most files the search for many.
    """
    for path in holding(project, project.named + documents_with(project, suffixes), needles, given=given):
        with project.reading():
            yield project.read(path)


def holding(
    project: Project, paths: Iterable[str], needles: Sequence[bytes], *, given: Sequence[bytes] = ()
) -> Iterator[str]:
    """The same among any files, which are not decoded. One that cannot be read is recorded as a problem."""
    for batch in _batches(project, paths):
        # One search through many small files is far quicker than one through each, and most words are in none.
        together = b"\n".join(batch.values())
        if given and not has_any(together, given):
            continue
        if present := list(compress(needles, map(contains, repeat(together), needles))):
            for path, data in batch.items():
                if has_any(data, present) and (not given or has_any(data, given)):
                    yield path


def _batches(project: Project, paths: Iterable[str]) -> Iterator[dict[str, bytes]]:
    kept: dict[str, bytes] = project.memo(_batches)
    batch: dict[str, bytes] = {}
    size = 0
    for path in paths:
        if (data := kept.get(path)) is None:
            with project.reading():
                data = opening_bytes(project, path)
            if data is None:
                continue
            if project.keeps(path):
                kept[path] = data
        size += len(data)
        if size > _BATCH_BYTES:
            yield batch
            batch, size = {}, len(data)
        batch[path] = data
    yield batch
