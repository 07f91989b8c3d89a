"""The scopes, functions and classes of a program that is being read."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sselint.app.files import PYTHON
from sselint.app.syntax import Node
from sselint.platforms.aws.cdk.objects import Arguments, Names, Object, one_of, opaque
from sselint.sources.budget import Budget
from sselint.sources.values import Place, Value

CONDITIONAL = "depends on a condition that cannot be worked out"
_CONSTRUCTORS = ("constructor", "__init__")


class Run:
    """The state of one reading of a program."""

    def __init__(self, budget: Budget) -> None:
        self.spend = budget.step
        # Stands for the innermost branch that may or may not be taken. None outside of any.
        self.branch: object = None

    @contextmanager
    def maybe(self, is_open: bool = True) -> Iterator[None]:
        outer = self.branch
        self.branch = object() if is_open else outer
        try:
            yield
        finally:
            self.branch = outer

    def store(self, names: dict[str, Value], key: str, value: Value, unset: Value | None = None) -> None:
        old = names.get(key, unset)
        is_sure = old is None or self.branch is getattr(names, "branch", None)
        names[key] = value if old is None or is_sure else one_of([old, value], value.place, CONDITIONAL)


@dataclass(repr=False)
class Scope:
    names: Names
    outer: Scope | None = None
    # What the function around it may have returned so far.
    returned: list[Value] = field(default_factory=list)

    def holder(self, name: str) -> Names | None:
        return self.names if name in self.names else self.outer.holder(name) if self.outer else None


class Function(Object):
    # What it is a method of, and the class that defines it.
    receiver: Value | None = None
    home: Class | None = None

    def __init__(self, node: Node, scope: Scope, apply: Callable[[Function, Arguments], Value]) -> None:
        super().__init__(lambda: node.span)
        self.node = node
        self.scope = scope
        self.marks = {mark.text for mark in (node.parent.children if node.parent else ()) if mark.kind == "decorator"}
        self._apply = apply

    def call(self, given: Arguments) -> Value:
        return self._apply(self, given)

    def bound(self, receiver: Value, place: Place) -> Value:
        if "@classmethod" in self.marks and isinstance(receiver, Instance):
            receiver = receiver.kind
        is_static = "@staticmethod" in self.marks or (
            self.node.file.language == PYTHON and isinstance(receiver, Class) and "@classmethod" not in self.marks
        )
        method = self if is_static else self.but(receiver=receiver)
        assert isinstance(method, Function)
        if any(mark.endswith("property") for mark in self.marks) or "get" in self._modifiers:
            return method.call(Arguments((), Value({}, place), place, place))
        return method

    @property
    def _modifiers(self) -> list[str]:
        name = self.node.field("name")
        return self.node.file.data[self.node.start : name.start].decode(errors="replace").split() if name else []


class Class(Object):
    def __init__(self, name: str, place: Place, run: Run, base: Value | None) -> None:
        super().__init__(place)
        self.name = name
        self.base = base
        self.members = Names(run.branch)
        # Each field, with what works out its first value for an instance.
        self.fields: dict[str, Callable[[Value], Value]] = {}
        self.has_instance = False
        self._run = run

    def find(self, name: str, receiver: Value, place: Place) -> Value | None:
        if name not in self.members:
            return self.base.find(name, receiver, place) if isinstance(self.base, Class) else None
        found = self.members[name]
        return found.bound(receiver, place) if isinstance(found, Function) else found

    def member(self, name: str, place: Place) -> Value:
        found = self.find(name, self, place)
        return opaque(place) if found is None else found

    def call(self, given: Arguments) -> Value:
        instance = Instance(given.place, self, Names(self._run.branch))
        self.construct(instance, given)
        return instance

    def construct(self, instance: Instance, given: Arguments) -> None:
        self.has_instance = True
        for name, first in self.fields.items():
            if name not in instance.fields:
                instance.fields[name] = first(instance)
        for own in (self.members[name] for name in _CONSTRUCTORS if name in self.members):
            if isinstance(own, Function) and isinstance(method := own.bound(instance, given.place), Function):
                method.call(given)
                return
        # As a dataclass or a model does.
        instance.fields.update(zip(self.fields, given.positional if self.base is None else (), strict=False))
        instance.fields.update(given.named.entries)
        if given.named.rest is not None:
            instance.fields.update(dict.fromkeys(self.fields.keys() - given.named.entries.keys(), given.named.rest))
        Super(instance, self.base).call(given)


class Instance(Object):
    # What the library's own base class made of it.
    native: Object | None = None

    def __init__(self, place: Place, kind: Class, fields: Names) -> None:
        super().__init__(place)
        self.kind = kind
        self.fields = fields

    def member(self, name: str, place: Place) -> Value:
        found = self.fields[name] if name in self.fields else self.kind.find(name, self, place)
        return found if found is not None else self.native.member(name, place) if self.native else opaque(place)

    def unwrapped(self) -> Value:
        return self.native or self


class Super(Object):
    def __init__(self, instance: Instance, base: Value | None) -> None:
        super().__init__(instance.place)
        self._instance = instance
        self._base = base

    def member(self, name: str, place: Place) -> Value:
        if name in _CONSTRUCTORS:
            return self
        found = self._base.find(name, self._instance, place) if isinstance(self._base, Class) else None
        native = self._instance.native
        return found if found is not None else native.member(name, place) if native else opaque(place)

    def call(self, given: Arguments) -> Value:
        base, instance = self._base, self._instance
        if isinstance(base, Class):
            base.construct(instance, given)
        elif isinstance(base, Object) and isinstance(made := base.call(given), Object):
            instance.native, instance.refs = made, made.refs
        return self
