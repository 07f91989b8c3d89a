"""Listing the files under a directory, and finding the checkout that holds it."""

import os
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from functools import cache

# Other people's code and tools' caches. Every other dot-directory is searched: configs live in .docker and .platform.
_FOREIGN = frozenset(
    {".git", ".hg", ".svn", ".terraform", ".terragrunt-cache", ".tox", ".venv", ".next", "__pycache__"}
    | {".mypy_cache", ".pytest_cache", ".ruff_cache", "node_modules", "site-packages"}
)


# Kinds of file that no platform reads.
INERT_SUFFIXES = frozenset(
    ".pyc .css .scss .less .svg .map .lock .sum .md .mdx .markdown .rst .adoc .po .csv .tsv .sql .log .patch"  # noqa: SIM905
    " .diff .snap .golden .vim .png .jpg .jpeg .gif .ico .webp .woff .woff2 .ttf .pdf .zip .gz .tar .jar .so .mp3"
    " .mp4 .wasm .bin .pem .crt .key .swp".split()
)


def ancestors(directory: str) -> Iterator[str]:
    """An absolute directory, then each one above it."""
    while True:
        yield directory
        directory, name = os.path.split(directory)
        if not name:
            return


def beside(directory: str, written: str) -> str:
    """A path that a file names. A zero byte would make every system call raise, and is left out."""
    return os.path.normpath(os.path.join(directory, written.replace("\0", "")))


def real_beside(directory: str, written: str) -> str:
    """The same with links followed, so that `link/..` lies beside the link's target."""
    return os.path.realpath(os.path.join(directory, written.replace("\0", "")))


def checkout_of(directory: str) -> str | None:
    return next((above for above in ancestors(directory) if os.path.exists(os.path.join(above, ".git"))), None)


def is_within(path: str, directory: str) -> bool:
    return path == directory or path.startswith(directory.rstrip(os.sep) + os.sep)


def walk(
    top: str,
    ignored: Container[str],
    exclusion_in: Callable[[str, Collection[str]], Callable[[str], bool] | None],
    on_error: Callable[[str, OSError], None],
    follow: Callable[[str], Iterable[str]],
) -> Iterator[str]:
    """Regular files, and what `follow` gives for each link, in a fixed order.

    `exclusion_in` is given a directory and the names in it. The test that it returns gets a directory with a slash.
    """
    pending = [top]
    while pending:
        directory = pending.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(directory)}
        except OSError as error:
            on_error(directory, error)
            continue
        own = [entries[name] for name in sorted(entries) if name not in _FOREIGN and entries[name].path not in ignored]
        below, is_excluded = [], exclusion_in(directory, entries) if own else None
        for entry in own:
            path, is_directory = entry.path, entry.is_dir(follow_symlinks=False)
            if is_excluded and is_excluded(path + os.sep if is_directory else path):
                continue
            if is_directory:
                # A chart's `crds` hold only schemas, often megabytes of them.
                below += [] if entry.name == "crds" and os.path.isfile(f"{directory}/Chart.yaml") else [path]
            elif entry.is_symlink():
                yield from follow(path)
            elif entry.is_file():
                yield path
        pending += reversed(below)


def ask_git(top: str) -> Callable[[], set[str]]:
    """Starts git. The function that this returns waits for it, and gives what it ignores under `top`."""
    if not checkout_of(top):
        return set
    from subprocess import DEVNULL, PIPE, Popen

    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "-o", "-i", "--exclude-standard", "--directory"]
    try:
        git = Popen(command, cwd=top, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL)
    except OSError:
        return set

    def ignored() -> set[str]:
        names = os.fsdecode(git.communicate()[0]).split("\0")[:-1]
        # If git ignores `top` itself, the user asked for it by name.
        return set() if "./" in names else {os.path.normpath(os.path.join(top, name)) for name in names}

    return cache(ignored)
