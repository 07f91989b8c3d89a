"""Which `.sselint.yaml` governs a file: the nearest above it, with nothing merged."""

import os
from collections.abc import Callable, Container, Sequence
from dataclasses import replace

from sselint.model import InputError, Options
from sselint.sources.walk import ancestors

CONFIG_NAMES = (".sselint.yaml", ".sselint.yml")
# From a config file, or the null device where there is none, to its options with the command line's applied.
Load = Callable[[str], Options]


def _config_in(directory: str, listed: Container[str] = CONFIG_NAMES) -> str | None:
    paths = (os.path.join(directory, name) for name in CONFIG_NAMES if name in listed)
    return next(filter(os.path.lexists, paths), None)


def find_config(paths: Sequence[str]) -> str | None:
    """The nearest config file above the first path, else above the working directory, up to the repository root."""
    for start in (*(path for path in paths[:1] if path != "-"), "."):
        for directory in ancestors(os.path.realpath(start) if os.path.isdir(start) else os.path.abspath(start)):
            if config := _config_in(directory):
                return config
            if os.path.exists(os.path.join(directory, ".git")):
                return None
    return None


class ConfigFiles:
    def __init__(self, paths: Sequence[str], top: Options, load: Load, fail: Callable[[InputError], None]) -> None:
        """`top` are the options for the first path."""
        self._top = top
        self._load = load
        self._fail = fail
        self.by_file = {find_config(paths): top}
        self._by_directory: dict[str, Options] = {}
        for path in (path for path in paths if path != "-"):
            directory = os.path.realpath(path if os.path.isdir(path) else os.path.dirname(path))
            self._by_directory[directory] = self._of_file(find_config([path]))

    def _of_file(self, file: str | None) -> Options:
        if file not in self.by_file:
            try:
                self.by_file[file] = self._load(file or os.devnull)
            except InputError as error:
                self._fail(error)
                self.by_file[file] = replace(
                    self._top, directory=os.path.dirname(file or ""), streams=[], exclude=["*"]
                )
        return self.by_file[file]

    def of(self, directory: str, listed: Container[str] = CONFIG_NAMES) -> Options:
        """`listed` are the names in the directory, where they are known."""
        if directory not in self._by_directory:
            config, above = _config_in(directory, listed), os.path.dirname(directory)
            is_top = above == directory or (above not in self._by_directory and os.path.exists(f"{directory}/.git"))
            self._by_directory[directory] = self._of_file(config) if config else self._top if is_top else self.of(above)
        return self._by_directory[directory]
