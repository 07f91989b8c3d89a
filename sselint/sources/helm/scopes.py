"""The charts of one release, each with the values and the objects that its templates see."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any

from sselint.model import Span
from sselint.model.problem import SkippedInputError
from sselint.sources.budget import Budget
from sselint.sources.gotemplate.data import Flag, Table, Unknown, copy_of, hole, origin_of
from sselint.sources.gotemplate.evaluation import Record
from sselint.sources.gotemplate.functions import deep_copy
from sselint.sources.gotemplate.printing import to_yaml
from sselint.sources.gotemplate.strings import base64_of
from sselint.sources.helm.charts import Chart, Dependency, Files
from sselint.sources.helm.values import as_table, at, left_open, over, size_of, with_parameter

MAX_CHARTS = 500
_FIELDS = {"apiVersion": "APIVersion"}
_GLOB = {"**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")", ",": "|", "[": "[", "]": "]", "-": "-"}


class Scope:
    """A chart as one release deploys it. Raises InputError."""

    def __init__(self, chart: Chart, name: str, given: Table, budget: Budget, parent: "Scope | None" = None) -> None:
        self.chart = chart
        self.name = name
        # What Helm's names for its templates begin with.
        self.prefix: str = f"{parent.prefix}/charts/{name}" if parent else name
        self._top: Scope = parent._top if parent else self
        self._count = 0
        self._top._count += 1
        if self._top._count > MAX_CHARTS or self.prefix.count("/") > 20:
            reason = f"this chart depends on itself, or on more than the limit of {MAX_CHARTS} charts"
            raise SkippedInputError(reason, self._top.chart.files["Chart.yaml"]().name)
        self._budget = budget
        budget.step(sum(map(size_of, chart.defaults.nodes + given.nodes)) // 10)
        # Templates may change their values.
        self.values: Table = deep_copy(over(chart.defaults, given, [one.name for one in chart.dependencies]))
        self._children = [(one, self._child(one)) for one in chart.dependencies]

    def _child(self, dependency: Dependency) -> "Scope | None":
        name, chart, entry = dependency
        given = as_table(self.values.get(name))
        given["global"] = over(as_table(given.get("global")), as_table(self.values.get("global")))
        if chart is None:
            self.values[name] = left_open(given, Unknown(f"the chart {entry.get('name')} is not in the checkout"))
            return None
        child = Scope(chart, name, given, self._budget, self)
        self.values[name] = child.values
        imports = entry.get("import-values")
        for one in imports if isinstance(imports, list) else ():
            source, target = (f"exports.{one}", ".") if isinstance(one, str) else (at(one, "child"), at(one, "parent"))
            imported = as_table(at(child.values, *str(source).split(".")))
            nested = imported if target == "." else with_parameter(Table(), str(target), imported)
            self.values.update({key: value for key, value in over(nested, self.values).items() if key in nested})
        return child

    def is_enabled(self, entry: Table) -> bool:
        """The first condition that is true or false decides, else the tags."""
        for path in str(entry.get("condition") or "").split(","):
            if isinstance(flag := at(self.values, *path.strip().split(".")), (bool, Flag)):
                return bool(flag)
        tags = entry.get("tags")
        flags = [at(self._top.values, "tags", str(tag)) for tag in (tags if isinstance(tags, list) else ())]
        return any(flags) or all(flag is None for flag in flags)

    @cached_property
    def children(self) -> "list[Scope]":
        return [child for one, child in self._children if child and self.is_enabled(one.entry)]

    def all(self) -> "Iterator[Scope]":
        yield self
        for child in self.children:
            yield from child.all()

    def dependencies(self) -> "Iterator[Scope]":
        """Those of the enabled charts that are in the checkout, whether or not they are enabled themselves."""
        return (child for scope in self.all() for _, child in scope._children if child)

    def missing(self) -> list[tuple[str, Table]]:
        """The name and the values of each dependency, at any depth, that is enabled and not in the checkout."""
        absent = ((scope, one) for scope in self.all() for one, child in scope._children if not child)
        return [
            (one.name, as_table(scope.values.get(one.name))) for scope, one in absent if scope.is_enabled(one.entry)
        ]

    def charts(self) -> Iterator[Chart]:
        """Its own and those of its dependencies, enabled or not."""
        yield self.chart
        for _, child in self._children:
            yield from child.charts() if child else ()

    def objects(self, shared: Mapping[str, Any]) -> dict[str, Any]:
        """`shared` are those of the whole release."""
        subcharts = {child.name: child.objects(shared) for child in self.children}
        return {**shared, "Values": self.values, "Chart": self._about, "Files": self._files, "Subcharts": subcharts}

    @cached_property
    def _about(self) -> dict[str, Any]:
        about: dict[str, Any] = dict.fromkeys(("Version", "AppVersion", "Description", "Home", "Type", "Icon"), "")
        for key, value in self.chart.metadata.items():
            # A version is text, even where it looks like a number.
            written = origin_of([value])
            about[_FIELDS.get(key, key[:1].upper() + key[1:])] = written.text if written is not None else value
        return {**about, "Name": self.name, "IsRoot": self._top is self}

    @cached_property
    def _files(self) -> Record:
        hidden = ("templates/", "charts/", "Chart.yaml", "values.yaml")
        return _files(
            {name: read for name, read in self.chart.files.items() if not name.startswith(hidden)}, self.chart.home
        )


def _files(files: Files, home: str = "") -> Record:
    """`.Files`. Only what `Glob` picks, which has no `home`, is read without being asked for by name."""

    def get(name: str) -> str:
        if name not in files:
            is_link = home and ".." not in name and os.path.islink(f"{home}/{name}")
            return hole(Unknown(f"the link {name} is not followed")) if is_link else ""
        source = files[name]()
        return copy_of(Span(source, 0, len(source.text)))

    def glob(pattern: str) -> Record:
        if pattern.count("*") > 6:
            raise ValueError
        try:
            wanted = re.compile(re.sub(r"\*\*|.", lambda part: _GLOB.get(part[0]) or re.escape(part[0]), pattern))
        except re.error:
            raise ValueError from None
        return _files({name: files[name] for name in islice(filter(wanted.fullmatch, files), 2000)})

    def by_base_name() -> dict[str, Any]:
        return {os.path.basename(name): get(name) for name in files}

    record = Record({} if home else {name: get(name) for name in files})
    record.methods = {
        "Get": get,
        "GetBytes": get,
        "Glob": glob,
        "Lines": lambda name: get(name).splitlines(),
        "AsConfig": lambda: to_yaml(by_base_name()),
        "AsSecrets": lambda: to_yaml({k: base64_of(v) for k, v in by_base_name().items()}),
    }
    return record
