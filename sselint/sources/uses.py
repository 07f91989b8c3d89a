"""Editing a literal that a resource takes from a variable or a parameter, unless something else takes it too."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from sselint.model import Edit, Span
from sselint.model.index import grouped
from sselint.sources.editing import New, NotEditable, set_value
from sselint.sources.origins import set_written
from sselint.sources.values import Value

_MAX_DEPTH = 20
_MAX_VALUES = 500_000
# A setting: the type of its resource, and the keys that lead to it.
Kind = tuple[str, ...]


class Uses:
    """What takes the literals of one root module, template or service."""

    def __init__(self, everything: Callable[[], Iterable[tuple[Kind, Value]]]) -> None:
        """Values are worked out lazily, so `everything` is gone through before the first edit."""
        self._everything = everything
        self._places: dict[Span, dict[Span, None]] = {}
        # Places that only hand a literal on, such as a local or a module's argument.
        self._passing: set[Span] = set()

    def take(self, value: Value, place: Span, provenance: str) -> Value:
        """As `Value.used_at`, for a place that names a variable."""
        taken = value.used_at(place, provenance)
        if taken.written is not None and taken.text is not None:
            self._places.setdefault(taken.written.span, {})[place] = None
            self._passing.update([value.span] if value.written is not None else ())
            taken.edit_written = self._edit
        return taken

    @cached_property
    def _settings(self) -> dict[Span, list[tuple[Kind, Span]]]:
        """By literal, the settings that have it as their value."""
        leaves = (leaf for kind, value in self._everything() for leaf in _leaves(kind, value))
        limited = (leaf for leaf, _ in zip(leaves, range(_MAX_VALUES), strict=False))
        return grouped((one.written.span, (kind, one.span)) for kind, one in limited if one and one.written is not None)

    def _edit(self, value: Value, new: New) -> Edit:
        """A longer limit takes nothing from the same setting of another resource. Any other change may."""
        assert value.written is not None
        literal = value.written.span
        settings = self._settings.get(literal, [])
        own = {kind for kind, span in settings if span == value.span and str(new).isdecimal()}
        wanted = {value.span, *self._passing, *(span for kind, span in settings if kind in own)}
        for place in self._places.get(literal, ()):
            if place not in wanted and not any(holds(span, place) for span in wanted):
                raise NotEditable(
                    f"{literal.place} also gives its value to {place.place}, which would change too: "
                    "give the stream's route a value of its own"
                )
        return set_written(value, new, value.span)


def set_setting(value: Value, new: New) -> Edit:
    """As `set_value`, and where the value is written elsewhere, there. Raises NotEditable."""
    if value.syntax is None and value.written is not None and value.edit_written:
        edit: Edit = value.edit_written(value, new)
        return edit
    return set_value(value, new)


def holds(outer: Span, inner: Span) -> bool:
    return outer.source is inner.source and outer.start <= inner.start and inner.end <= outer.end


def _leaves(kind: Kind, value: Value) -> Iterator[tuple[Kind, Value]]:
    yield kind, value
    if len(kind) < _MAX_DEPTH:
        for item in value.items if value.is_list else ():
            # In a list of Key and Value pairs, the key says which setting it is.
            yield from _leaves((*kind, item["Key"].partial if item.is_mapping else ""), item)
        for key, entry in value.entries.items():
            yield from _leaves((*kind, key), entry)
