"""A quick look at files, so that unrelated ones are never decoded or parsed."""

import re
from collections.abc import Iterator, Sequence

from sselint.model import InputError, Source
from sselint.model.index import grouped
from sselint.sources.project import Project

YAML_SUFFIXES = (".yaml", ".yml")
DOCUMENT_SUFFIXES = (".json", *YAML_SUFFIXES)
_LOCK_FILES = ("/package-lock.json", "/pnpm-lock.yaml", "/npm-shrinkwrap.json")
# Needles that share one of these parts, or that begin alike for so many bytes, are first looked for together.
_SHARED_PARTS = (b"ngress", b"Route", b"nginx", b"nippet", b"challenge", b"set_c", b"imeout", b"roxy", b"routers")
_SHARED_START = 5
# A file that shows no sign of a format this far in is data of some other kind.
_LONGEST_LOOK = 2**24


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


def stem_in(needle: bytes, stems: Sequence[bytes]) -> bytes | None:
    """A part of a needle that others have too. One search for it leaves few files for them all."""
    return next((stem for stem in stems if stem in needle), None)


def candidates(
    project: Project, suffixes: tuple[str, ...], needles: Sequence[bytes], *, given: Sequence[bytes] = (b"",)
) -> Iterator[Source]:
    """The named files, and the found files with one of the suffixes, that hold one of the needles.

    Each must hold one of `given` too: a few words that spare most files the search for many.
    """
    by_stem = grouped((stem_in(needle, _SHARED_PARTS) or needle[:_SHARED_START], needle) for needle in needles)
    stems = {stem if own[1:] else own[0]: own for stem, own in by_stem.items()}
    for path in project.named + documents_with(project, suffixes):
        try:
            holds = opening_bytes(project, path).__contains__
            if any(map(holds, given)) and any(any(map(holds, stems[stem])) for stem in filter(holds, stems)):
                yield project.read(path)
        except InputError as error:
            project.fail(error)
