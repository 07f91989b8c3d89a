"""From a template to the plays that use it, and to the variables that each gives it, in Ansible's order."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from sselint.model import InputError, Span
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.sources.ansible.files import Files, Layer, unsure
from sselint.sources.ansible.inventories import Inventory, inventories_in
from sselint.sources.budget import Budget
from sselint.sources.candidates import YAML_SUFFIXES
from sselint.sources.resource import shaped
from sselint.sources.values import Value, unknown

_PLAY = lazy_regex(rb"(?m)^[ \t-]+hosts[ \t]*:")
_SECTIONS = ("pre_tasks", "tasks", "post_tasks")
_ROLE_KEYWORDS = frozenset({"role", "name", "vars", "tags", "when", "become", "become_user"})
_HERE = lazy_regex(r"\{\{\s*(?:playbook_dir|role_path)\s*\}\}/")
_NAME = lazy_regex(r"[\w.-]+")


@dataclass(eq=False, repr=False)
class Use:
    """A template on one host."""

    name: str
    host: tuple[str, str]
    # Weakest first.
    layers: Sequence[Layer]


class Context(NamedTuple):
    """Where a task stands. The layers are weakest first."""

    # The directory of its role, else of its playbook.
    home: str
    roles: tuple[str, ...] = ()
    of_tasks: tuple[Layer, ...] = ()
    parameters: tuple[Layer, ...] = ()


class Play:
    """What a play does, found by following its roles and includes. Raises OverBudgetError."""

    def __init__(self, files: Files, roles: dict[str, list[str]], path: str, body: Value) -> None:
        self.path, self.body, self.home = path, body, os.path.dirname(path)
        self._files, self._known_roles = files, roles
        self._budget = Budget(files.project, files.project.name_of(path))
        self._open: set[str] = set()
        # A file that a variable may name is followed once.
        self._guessed: set[str] = set()
        # Each call of a role, and each `template` task with its `src`, by that one's last part.
        self.calls: list[Context] = []
        self.templates: dict[str, list[tuple[str, Value, Context]]] = {}
        # What tasks load or set. It outranks all else but parameters.
        self.facts: list[Layer] = []
        context = Context(self.home)
        self._tasks(body[_SECTIONS[0]], context, is_sure=True)
        for entry in body["roles"].items:
            self._role_entry(entry, context)
        for section in _SECTIONS[1:]:
            self._tasks(body[section], context, is_sure=True)

    def _role_entry(self, entry: Value, context: Context) -> None:
        parameters = {name: value for name, value in entry.entries.items() if name not in _ROLE_KEYWORDS}
        context = context._replace(
            of_tasks=(*context.of_tasks, Layer(entry["vars"].entries)),
            parameters=(*context.parameters, Layer(parameters)),
        )
        self._role((entry["role"] or entry["name"] or entry).text or "", context, "main")

    def _role(self, name: str, context: Context, start: str) -> None:
        name = name.rstrip("/").rpartition("/")[2]
        homes = self._known_roles.get(name) or self._known_roles.get(name.rpartition(".")[2], [])
        home = max(homes, key=lambda one: len(os.path.commonpath([one, context.home])), default=None)
        if home is None or (home in context.roles and start == "main"):
            return
        self.calls.append(context := context._replace(home=home, roles=(*context.roles, home)))
        self._budget.step()
        with self._budget.nested():
            for path in self._files.named(f"{home}/meta", "main"):
                for entry in meta["dependencies"].items if (meta := self._files.document(path)) else ():
                    self._role_entry(entry, context)
            for path in self._files.named(f"{home}/tasks", start)[:1]:
                self._include(path, context, is_sure=True)

    def _include(self, path: str, context: Context, *, is_sure: bool) -> None:
        if path not in self._open and (tasks := self._files.document(path)):
            self._open.add(path)
            with self._budget.nested():
                self._tasks(tasks, context, is_sure=is_sure)
            self._open.remove(path)

    def _tasks(self, tasks: Value, outer: Context, *, is_sure: bool) -> None:
        for task in tasks.items:
            self._budget.step()
            sure = is_sure and not task["when"]
            own = Layer(task["vars"].entries)
            context = outer._replace(of_tasks=(*outer.of_tasks, own, *_loop_variable(task)))
            if name := task["register"].text:
                self.facts.append(Layer({name: unknown(task.place, "a task sets it")}))
            for key, arguments in task.entries.items():
                self._action(key.rpartition(".")[2], arguments, task, context, is_sure=sure)

    def _action(self, action: str, arguments: Value, task: Value, context: Context, *, is_sure: bool) -> None:
        if action in ("block", "rescue", "always"):
            self._tasks(arguments, context, is_sure=is_sure)
        elif action == "template":
            src = _argument(arguments, "src")
            self.templates.setdefault(os.path.basename(src), []).append((src, task, context))
        elif action in ("include_role", "import_role"):
            context = context._replace(parameters=(*context.parameters, Layer(task["vars"].entries)))
            self._role(_argument(arguments, "name"), context, _argument(arguments, "tasks_from") or "main")
        elif action in ("include_tasks", "import_tasks", "include"):
            for path, is_named in self._paths(_argument(arguments, "file", is_bare=True), task, context, "tasks"):
                if is_named or path not in self._guessed:
                    self._guessed.add(path)
                    self._include(path, context, is_sure=is_sure and is_named)
        elif action == "include_vars":
            found = self._paths(_argument(arguments, "file", is_bare=True), task, context, "vars")
            layers = [
                (self._files.layer(path), is_sure and is_named and not arguments["name"]) for path, is_named in found
            ]
            self.facts += [layer if holds else unsure([layer]) for layer, holds in layers] or [Layer({}, False)]
        elif action == "set_fact":
            pairs = (word.partition("=")[0] for word in (arguments.text or "").split())
            self.facts.append(unsure([Layer(arguments.entries or dict.fromkeys(pairs, arguments))]))

    def _paths(self, name: str, task: Value, context: Context, folder: str) -> list[tuple[str, bool]]:
        """The file that is named, else all that a variable in the name can stand for."""
        name = _HERE.sub("", name)
        near = os.path.dirname(task.span.source.path or "")
        homes = [os.path.join(context.home, folder), near, context.home, self.home]
        if "{{" in name or not name:
            return [(path, False) for path in self._files.under(homes[0]) if "/main." not in path[len(homes[0]) :]]
        paths = (os.path.normpath(os.path.join(home, name)) for home in homes)
        return [(path, True) for path in paths if self._files.project.has_say(path)][:1]

    def layers(self, context: Context, of_host: Sequence[Layer]) -> list[Layer]:
        """A role sees the defaults and variables of the play's other roles, below its own."""
        files, body = self._files, self.body
        roles = [*(one.home for one in self.calls if one.home not in context.roles), *context.roles]
        defaults, own = (
            [one for home in dict.fromkeys(roles) for one in files.layers(f"{home}/{kind}", "main")]
            for kind in ("defaults", "vars")
        )
        of_play = [Layer(one.entries) for one in body["vars"].items]
        of_play += (
            Layer({one["name"].partial: unknown(one.place, "it is asked for")}) for one in body["vars_prompt"].items
        )
        for entry in body["vars_files"].items:
            name = _HERE.sub("", entry.items[0].partial if entry.items else "")
            path = os.path.normpath(os.path.join(self.home, name))
            if "{{" in name:
                directory = os.path.normpath(os.path.join(self.home, os.path.dirname(name.partition("{{")[0])))
                others = (
                    [one for one in files.under(directory) if one.endswith(YAML_SUFFIXES)]
                    if directory != self.home
                    else []
                )
                of_play.append(unsure(map(files.layer, others))._replace(is_whole=bool(others)))
            else:
                is_there = os.path.lexists(path.replace("\0", ""))
                of_play.append(files.layer(path if is_there else os.path.join(self.home, "vars", name)))
        return [*defaults, *of_host, *of_play, *own, *context.of_tasks, *self.facts, *context.parameters]


def _argument(arguments: Value, name: str, *, is_bare: bool = False) -> str:
    """From a mapping, or from `name=value` words. Some modules take it without its name."""
    text = arguments.text or ""
    found = re.search(rf"""(?<!\S){name}=["']?((?:\{{\{{[^{{}}]*\}}\}}|[^\s"'])+)""", text)
    return arguments[name].text or (found[1] if found else text if is_bare and "=" not in text else "")


def _loop_variable(task: Value) -> list[Layer]:
    name = task["loop_control"]["loop_var"].text
    return [Layer({name: unknown(task.place, "a loop sets it")})] if name else []


class Playbooks:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.uses = cache(self._uses)
        self._hosts = cache(lambda play: list(self._hosts_of(play)))
        self._inventories = cache(self._inventories_for)
        self._inventories_in = cache(lambda top: inventories_in(files, top))

    @cached_property
    def _roles(self) -> dict[str, list[str]]:
        parts = map(os.path.split, self.files.by_directory)
        homes = dict.fromkeys(home for home, part in parts if part in ("tasks", "defaults", "meta"))
        return grouped((os.path.basename(home), home) for home in homes)

    @cached_property
    def _plays(self) -> list[Play]:
        plays, project = [], self.files.project
        for path in (path for path in self.files.paths if path.endswith(YAML_SUFFIXES) and "/molecule/" not in path):
            with suppress(InputError):
                if not _PLAY.search(project.read_bytes(path, 2**20).replace(b"\0", b"")):
                    continue
            document = self.files.document(path, quietly=True)
            for body in document.items if document is not None and document.is_list else ():
                with project.reading():
                    plays += [Play(self.files, self._roles, path, body)] if body["hosts"] else []
        return plays

    def _inventories_for(self, home: str) -> list[Inventory]:
        """Those beside a playbook, else the nearest above it."""
        found = (self._inventories_in(top) for top in self.files.project.upwards(home))
        return next(filter(None, found), [Inventory("", home)])

    def _uses(self, template: str) -> list[Use]:
        role = template.rpartition(f"{os.sep}templates{os.sep}")[0]
        role = role if role in self._roles.get(os.path.basename(role), ()) else ""
        uses = [use for play in self._plays for use in self._in_play(play, template, role)]
        if uses or not role:
            return uses
        # No play here calls the role, so its own values hold, unless an inventory may replace them.
        above, name = os.path.split(role)
        place = Span(self.files.project.read(template))
        body = Value({"roles": Value(name, place)}, place)
        with self.files.project.reading():
            play = Play(self.files, {name: [role]}, os.path.join(os.path.dirname(above), ""), body)
            return list(self._in_play(play, template, role))
        return []

    def _in_play(self, play: Play, template: str, role: str) -> Iterator[Use]:
        alike = play.templates.get(os.path.basename(template), ())
        tasks = [(task, context) for src, task, context in alike if _is_named(template, src, task, context)]
        # A variable may name the template, or another template may include it.
        places = tasks or [(None, context) for context in play.calls if context.home == role]  # type: ignore[misc]
        for name, host, of_host in self._hosts(play) if places else ():
            for task, context in places:
                layers = play.layers(context, of_host)
                for item in _items(task, layers) if task else [Layer({})]:
                    yield Use(name, host, [*layers, item])

    def _hosts_of(self, play: Play) -> Iterator[tuple[str, tuple[str, str], list[Layer]]]:
        """The name of each deployment, a host of it, and that host's variables. Hosts that are alike come once."""
        files, pattern = self.files, ",".join(play.body["hosts"].texts)
        inventories = self._inventories(play.home)
        matching = {one: [] if "{{" in pattern else one.matching(pattern) for one in inventories}
        for inventory, hosts in matching.items():
            name = files.project.name_of(inventory.path or play.path) if pattern else ""
            members = grouped((key, host) for host in inventory.hosts for key in ("all", *inventory.groups_of(host)))
            groups = shaped({key: members.get(key, []) for key in inventory.groups}, play.body.place)
            listed = Layer({"groups": groups} if inventory.hosts else {})
            seen = set()
            for host in hosts:
                layers = inventory.layers(files, play.home, host, inventory.groups_of(host))
                key = tuple(
                    id(one.values) for one in layers if any(not own.startswith("ansible_") for own in one.values)
                )
                if key not in seen:
                    seen.add(key)
                    yield name, (inventory.path, host), [*layers, listed]
            if not inventory.hosts or not any(matching.values()):
                own = [pattern] if _NAME.fullmatch(pattern) and pattern != "all" else []
                yield name, (inventory.path, ""), inventory.layers(files, play.home, "", own)


def _is_named(template: str, src: str, task: Value, context: Context) -> bool:
    src, near = _HERE.sub("", src), os.path.dirname(task.span.source.path or "")
    homes = (os.path.join(home, folder) for home in (context.home, near) for folder in ("templates", ""))
    return any(os.path.normpath(os.path.join(home, src)) == template for home in homes)


def _items(task: Value, layers: Sequence[Layer]) -> list[Layer]:
    """A task that loops over a list writes the template once for each item."""
    over, name = task["loop"] or task["with_items"], task["loop_control"]["loop_var"].text or "item"
    if named := re.fullmatch(r"\{\{\s*(\w+)\s*\}\}", over.text or ""):
        over = next((layer.values[named[1]] for layer in reversed(layers) if named[1] in layer.values), over)
    return [Layer({name: item}) for item in over.items] if over.is_list and over.items else [Layer({})]
