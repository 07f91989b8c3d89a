"""The wildcards of `include`."""

import os
import re
from fnmatch import fnmatchcase, translate

from sselint.model import InputError


def is_glob(pattern: str) -> bool:
    return any(mark in pattern for mark in "*?[")


def matches(path: str, pattern: str) -> bool:
    """As glob(3): a wildcard crosses no slash and matches no leading dot, and `[^x]` negates."""
    names, globs = path.split("/"), pattern.replace("[^", "[!").split("/")
    return len(names) == len(globs) and all(
        fnmatchcase(name, glob) and (name[:1] != "." or glob[:1] == ".")
        for name, glob in zip(names, globs, strict=True)
    )


def expand(directory: str, pattern: str) -> list[str]:
    """The files that `pattern` names in `directory`, in byte order."""
    if not is_glob(pattern):
        path = os.path.join(directory, pattern)
        return [path] if os.path.lexists(path) and not os.path.isdir(path) else []
    folder, name = os.path.split(pattern.replace("[^", "[!"))
    if is_glob(folder):
        from glob import glob

        listed = [os.path.join(directory, found) for found in glob(folder, root_dir=directory)]
    else:
        listed = [os.path.join(directory, folder)]
    return sorted((path for one in filter(os.path.isdir, listed) for path in _files(one, name)), key=os.fsencode)


def _files(directory: str, name: str) -> list[str]:
    fits, hides = re.compile(translate(name)).match, not name.startswith(".")
    try:
        with os.scandir(directory) as entries:
            named = (entry for entry in entries if fits(entry.name) and not (hides and entry.name.startswith(".")))
            return [entry.path for entry in named if not entry.is_dir()]
    except OSError as error:
        raise InputError(f"cannot be listed: {error.strerror}", directory) from None
