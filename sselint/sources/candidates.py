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
_NO_LETTERS = bytes(byte for byte in range(256) if not (bytes([byte]).isalpha() or byte == ord("_")))
# A file that shows no sign of a format this far in is data of some other kind.
_LONGEST_LOOK = 2**24


def _letters(data: bytes) -> bytes:
    """Less than half of most documents. A file that holds a needle has its letters in a row too."""
    return data.translate(None, _NO_LETTERS)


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
    project: Project, suffixes: tuple[str, ...], needles: Sequence[bytes], *, given: Sequence[bytes] = ()
) -> Iterator[Source]:
    """The named files, and the found files with one of the suffixes, that hold one of the needles.

    Each must hold one of `given` too: a few plain words that spare most files the search for many.
    """
    by_stem = grouped((stem_in(needle, _SHARED_PARTS) or needle[:_SHARED_START], needle) for needle in needles)
    stems = grouped((_letters(stem if own[1:] else own[0]), needle) for stem, own in by_stem.items() for needle in own)
    paths = project.named + documents_with(project, suffixes)
    kept, others = _looked_into(project, paths)
    if given:
        kept = {path: letters for word in given for path, letters in kept.items() if word in letters}
    likely = grouped((path, own) for stem, own in stems.items() for path, letters in kept.items() if stem in letters)
    for path in paths:
        if path in likely or path in others:
            with project.reading():
                data = opening_bytes(project, path)
                is_given = path in likely or not given or any(word in data for word in given)
                if is_given and any(needle in data for own in likely.get(path, [needles]) for needle in own):
                    yield project.read(path)


def _looked_into(project: Project, paths: Sequence[str]) -> tuple[dict[str, bytes], set[str]]:
    """The letters of the files that the project keeps in memory, and the other files."""
    known: dict[str, bytes | None] = project.memo(_looked_into)
    for path in paths:
        if path not in known:
            try:
                data = opening_bytes(project, path)
            except InputError:
                data = b""
            known[path] = _letters(data) if project.keeps(path) else None
    kept = {path: letters for path in paths if (letters := known[path]) is not None}
    return kept, set(paths).difference(kept)
