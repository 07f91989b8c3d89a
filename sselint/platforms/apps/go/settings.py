"""What a Go program is told from outside: variables, flags and config files, and the defaults for them."""

import os
import re
from collections.abc import Iterator
from functools import cache, cached_property

from sselint.app.syntax import Node
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.app import App

_DEFAULT_TAG = lazy_regex(r'(?:\b(?:default|envDefault|env-default|def|value):"|[,\s"]default[=:])([^",;\s]*)')
_VARIABLE_TAG = lazy_regex(r'\b(?:env|envconfig):"([A-Za-z_]\w*)')
_KEY_TAG = lazy_regex(r'\b(?:yaml|toml|json|mapstructure|koanf):"([\w-]+)')
_CONFIG_FILE = lazy_regex(
    r"(?i)(?:.*/(?:configs?|conf|etc)/[^/]*|.*(?:config|settings|app)[^/]*)\.(?:ya?ml|toml|json|ini)"
)
_MAX_CONFIG_FILES = 50
# Stands for a setting that nothing gives.
UNSET = ""


def plain(name: str) -> str:
    """The same for `WriteTimeout`, `write-timeout` and `WRITE_TIMEOUT`."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


class Settings:
    """Each method gives text, UNSET, or None for what is set and cannot be known."""

    def __init__(self, app: App) -> None:
        self._app = app
        self.in_files = cache(self._in_files)

    def variable(self, name: str) -> str | None:
        return self._app.environment.get(name, UNSET)

    def flag(self, name: str) -> str | None:
        stages = ((one, self._app.catalogue.stage(one)) for one in self._app.containers)
        commands = [" ".join(one.command) or (stage.base[1].source.text if stage else "") for one, stage in stages]
        given = re.compile(rf"""(?<![\w-])--?{re.escape(name)}(?:=|["',\s]+)([^\s"',\]]+)""")
        values = {found[1] if (found := given.search(command)) else UNSET for command in commands}
        return None if len(values) > 1 or "$" in "".join(values) else next(iter(values), UNSET)

    def field(self, name: Node) -> str | None:
        """What a library fills a struct's field with, going by its tag. A prefix may come before a variable's name."""
        tag = name.parent.field_text("tag") if name.parent else ""
        variable, key = _VARIABLE_TAG.search(tag), _KEY_TAG.search(tag)
        value = self.overriding(variable[1] if variable else key[1] if key else name.text) if tag else UNSET
        if value == UNSET and (default := _DEFAULT_TAG.search(tag)):
            return default[1]
        return value

    def overriding(self, key: str) -> str | None:
        """By a variable whose name ends so, else by a config file."""
        values = {value for name, value in self._app.environment.items() if plain(name).endswith(plain(key))}
        values = values or set(self.in_files(key))
        return None if len(values) > 1 else next(iter(values), UNSET)

    def _in_files(self, key: str) -> list[str | None]:
        *outer, last = key.split(".")
        entry = re.compile(rf"""(?im)^[ \t]*"?{"[-_]?".join(plain(last))}"?[ \t]*[:=][ \t]*["']?([^\s"',#]*)""")
        found = (match for text in self._texts for match in entry.finditer(text))
        own = (match[1] for match in found if _may_be_for_server(match, outer))
        return [value if re.fullmatch(r"[\w.-]+", value) else None for value in own]

    @cached_property
    def _texts(self) -> list[str]:
        app = self._app
        return [app.codebase.text_of(path) for path in list(self._config_files())[:_MAX_CONFIG_FILES]]

    def _config_files(self) -> Iterator[str]:
        app = self._app
        for path in app.codebase.paths:
            if _CONFIG_FILE.fullmatch(path[len(app.root) :].replace(os.sep, "/")) and app.holds(path):
                yield path


def _may_be_for_server(entry: re.Match[str], outer: list[str]) -> bool:
    """A database client has timeouts of the same names, in a section of its own."""
    before = entry.string[max(0, entry.start() - 2000) : entry.start()]
    sections = re.findall(r'(?m)^[ \t]*(?:\[([\w.]+)\]|"?([\w-]+)"?:[ \t]*\{?)[ \t\r]*$', before)
    section = "".join(sections[-1]).lower() if sections else ""
    return section in outer or not re.search("redis|sql|database|db$|mongo|kafka|cache|client", section)
