"""Values files, and how Helm lays one over another: maps merge, lists replace, and null deletes."""

from collections.abc import Collection, Iterator
from typing import Any

from sselint.model import InputError, Source
from sselint.model.problem import SkippedInputError
from sselint.model.regexes import lazy_regex
from sselint.sources.gotemplate.data import Table, Unknown
from sselint.sources.gotemplate.functions import deep_copy
from sselint.sources.gotemplate.scalars import data_of
from sselint.sources.nodes import Node
from sselint.sources.yaml_nodes import YamlNode, read_yaml

MAX_ALIASED_VALUES = 20_000
_STEP = lazy_regex(r"\[([0-9]{1,3})\]|((?:\\.|[^.\[\\])+)")


def table_in(source: Source) -> Table:
    """Raises InputError."""
    table = Table()
    for root in read_yaml(source):
        if not (root.is_mapping or root.is_null):
            raise SkippedInputError('values must be "key: value" pairs', root.span)
        table = over(table, as_table(values_of(root)))
    return table


def size_of(node: Node) -> int:
    """How many values it holds, once its aliases are expanded."""
    return node.size if isinstance(node, YamlNode) else 1


def values_of(node: Node) -> Any:
    """Raises InputError."""
    if size_of(node) > MAX_ALIASED_VALUES + len(node.span.text):
        raise SkippedInputError(f"aliases add more than the limit of {MAX_ALIASED_VALUES:,} values", node.span)
    return data_of(node)


def as_table(value: Any) -> Table:
    return value if isinstance(value, Table) else Table()


def at(value: Any, *path: str) -> Any:
    for key in path:
        value = as_table(value).get(key)
    return value


def texts_in(table: Table) -> Iterator[str]:
    for value in table.values():
        yield from texts_in(value) if isinstance(value, Table) else [value] if isinstance(value, str) else ()


def over(base: Table, top: Table, keeps_null: Collection[str] | None = None) -> Table:
    """A new table, which shares with the two what only one has.

    With `keeps_null`, `base` are a chart's defaults, which a null deletes. Under those keys it waits for a subchart's.
    """
    merged = Table(base)
    merged.nodes, merged.rest = base.nodes + top.nodes, base.rest or top.rest
    for key, value in top.items():
        if isinstance(value, Table) and isinstance(base.get(key), Table):
            merged[key] = over(base[key], value, None if keeps_null is None or key in keeps_null else ())
        elif value is None and keeps_null is not None and key in base:
            del merged[key]
        else:
            merged[key] = value
    return merged


def with_parameter(values: Table, name: str, value: Any) -> Table:
    """As `--set` does it. A dot in a key has a backslash before it. Raises InputError."""
    steps = [int(index) if index else key.replace("\\", "") for index, key in _STEP.findall(name)]
    if len(steps) > 50:
        raise InputError("a parameter's name has too many parts")

    def changed(old: Any, depth: int) -> Any:
        if depth == len(steps):
            return value
        step = steps[depth]
        if isinstance(step, str):
            table = over(as_table(old), Table())
            table[step] = changed(table.get(step), depth + 1)
            return table
        items = [*old] if isinstance(old, list) else []
        items += [None] * (step + 1 - len(items))
        items[step] = changed(items[step], depth + 1)
        return items

    return as_table(changed(values, 0)) or values


def left_open(values: Table, rest: Unknown, only: str = "") -> Table:
    """A copy in which a key that is not set is unknown: in every map, or `only` in those of that name."""

    def mark(table: Table, name: str) -> None:
        table.rest = rest if only in ("", name) else table.rest
        for key, value in table.items():
            if isinstance(value, Table):
                mark(value, key)

    copy: Table = deep_copy(values)
    mark(copy, "")
    return copy
