"""Inventories in INI and YAML: which hosts a play runs on, and the variables of each."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache

from sselint.model import Source, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.ansible.files import Files, Layer, unsure
from sselint.sources.candidates import YAML_SUFFIXES
from sselint.sources.values import Value, literal

_HOMES = lazy_regex(r"(?i)inventor(?:y|ies)|environments?|envs?|hosts")
_NAME = lazy_regex(r"(?i)hosts|inventory")
_ENDINGS = ("", ".ini", *YAML_SUFFIXES, ".example", ".sample", ".dist")
_SECTION = lazy_regex(r"\[([\w.-]+)(?::(vars|children))?\]")
_LINE = lazy_regex(r"(?<![^\r\n])[ \t]*+(?![#;])(\S[^\r\n]*)")
_PAIR = lazy_regex(r"""(?<!\S)(\w++)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(\S*))""")
_HOST_LINE = lazy_regex(r"[\w.:\[\]-]+(?:\s+\w+=.*|\s+#.*|\s*)")
_CONSTANTS = {"True": True, "False": False}


class Inventory:
    """`home` holds its `group_vars` and `host_vars`. It has no hosts where a program lists them."""

    def __init__(self, path: str, home: str) -> None:
        self.path, self.home = path, home
        self.hosts: dict[str, dict[str, Value]] = {}
        self.groups: dict[str, dict[str, Value]] = {"all": {}}
        self._parents: dict[tuple[bool, str], set[str]] = {}
        self.groups_of = cache(self._groups_of)

    def _add(self, name: str, group: str, *, is_group: bool) -> dict[str, Value]:
        self._parents.setdefault((is_group, name), set()).add(group)
        return (self.groups if is_group else self.hosts).setdefault(name, {})

    def read_ini(self, source: Source) -> None:
        group, kind = "all", None
        for line in _LINE.finditer(source.text):
            if section := _SECTION.match(line[1]):
                group, kind = section.groups()
                continue
            own = self.groups.setdefault(group, {})
            own = own if kind == "vars" else self._add(line[1].split()[0], group, is_group=bool(kind))
            for pair in _PAIR.finditer(source.text, *line.span(1)):
                start, end = pair.span(pair.lastindex or 0)
                if kind == "vars" and pair.lastindex == 4:
                    is_number = pair[4].isdecimal() and source.text[end : line.end()].lstrip().startswith("#")
                    end = end if is_number else line.start(1) + len(line[1].rstrip())
                value = literal(Span(source, start, end))
                text = value.partial
                own[pair[1]] = value.but(
                    data=int(text) if re.fullmatch("[0-9]{1,18}", text) else _CONSTANTS.get(text, text)
                )
                if kind == "vars":
                    break

    def read_yaml(self, groups: Value, parent: str = "all") -> None:
        for name, group in groups.entries.items():
            self._add(name, parent, is_group=True).update(group["vars"].entries)
            for host, own in group["hosts"].entries.items():
                self._add(host, name, is_group=False).update(own.entries)
            self.read_yaml(group["children"], name)

    def _above(self, names: set[str]) -> Iterator[set[str]]:
        """The groups of each level from `names` outwards. They may hold each other."""
        for _ in range(min(len(self.groups), 50)):
            if names := names - {"all"}:
                yield names
                names = {parent for name in names for parent in self._parents.get((True, name), ())}

    def _groups_of(self, host: str) -> list[str]:
        """Weakest first: by depth, then by name."""
        own = {name for level in self._above(self._parents.get((False, host), set())) for name in level}
        return sorted(own, key=lambda name: (len(list(self._above({name}))), name))

    def matching(self, pattern: str) -> list[str]:
        terms = [term for term in re.split(r"[\s,:]+", re.sub(r"\[[-0-9:]*\]", "", pattern)) if term]

        def is_in(host: str, term: str) -> bool:
            return any(fnmatchcase(name, term.lstrip("&!")) for name in ("all", host, *self.groups_of(host)))

        return [
            host
            for host in self.hosts
            if any(is_in(host, term) for term in terms if term[0] not in "&!")
            and all(is_in(host, term) == (term[0] == "&") for term in terms if term[0] in "&!")
        ]

    def layers(self, files: Files, playbook_home: str, host: str, groups: Sequence[str]) -> list[Layer]:
        """Weakest first. With no `host`, the groups that are not given may apply too."""
        homes = list(dict.fromkeys([self.home, playbook_home]))
        layers = [Layer(self.groups.get(name, {})) for name in ("all", *groups)]
        for names in (["all"], groups):
            layers += (one for home in homes for name in names for one in files.layers(f"{home}/group_vars", name))
        if host:
            own = (one for home in homes for one in files.layers(f"{home}/host_vars", host))
            return [*layers, Layer(self.hosts[host]), *own]
        taken = {
            path for home in homes for name in ("all", *groups) for path in files.named(f"{home}/group_vars", name)
        }
        others = (path for home in homes for kind in ("group", "host") for path in files.under(f"{home}/{kind}_vars"))
        return [*layers, unsure(files.layer(path) for path in others if path not in taken)]


def inventories_in(files: Files, top: str) -> list[Inventory]:
    """Those in a directory, and in the directories of inventories below it."""
    found = [one for path in files.by_directory.get(top, ()) if (one := _of_files(files, [path], path, top))]
    directories = {
        os.path.join(top, *steps)
        for directory in files.by_directory
        if directory.startswith(top + os.sep)
        for steps in [re.split(r"/(?:group|host)_vars(?:/|$)", directory[len(top) :])[0].split(os.sep)[1:]]
        if steps and (_HOMES.fullmatch(steps[0]) or (len(steps) == 1 and "_vars" in directory[len(top) :]))
    }
    for home in sorted(directories):
        paths = files.by_directory.get(home, [])
        # The files of inventories/production are one inventory, and those of inventories one each.
        apart = [[path] for path in paths] if _HOMES.fullmatch(os.path.basename(home)) else [paths]
        own = [one for group in apart if (one := _of_files(files, group, home if group[1:] else "".join(group), home))]
        found += own or [Inventory(home, home)] * any(files.under(f"{home}/{kind}_vars") for kind in ("group", "host"))
    return found


def _of_files(files: Files, paths: Sequence[str], name: str, home: str) -> Inventory | None:
    inventory = Inventory(name, home)
    for path in paths:
        source = files.source(path) if os.path.splitext(path)[1] in _ENDINGS and os.path.getsize(path) < 2**24 else None
        if source is None:
            continue
        if path.endswith(YAML_SUFFIXES) or re.match(r"---|all:", source.text):
            document = files.document(path, quietly=True) if "hosts" in source.text else None
            if document and all(set(one.entries) <= {"hosts", "vars", "children"} for one in document.entries.values()):
                inventory.read_yaml(document)
        elif _is_ini(source):
            inventory.read_ini(source)
    return inventory if inventory.hosts else None


def _is_ini(source: Source) -> bool:
    """Other INI files have settings where an inventory has hosts."""
    kind, has_sections = None, False
    for line in _LINE.finditer(source.text):
        if section := _SECTION.match(line[1]):
            kind, has_sections = section[2], True
        elif not kind and not _HOST_LINE.fullmatch(line[1]):
            return False
    return has_sections or bool(_NAME.search(os.path.basename(source.name)))
