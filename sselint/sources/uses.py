"""Editing a literal that is used in another place, unless something else that takes it would lose by that."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property

from sselint.model import Edit, Span
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.model.span import line_before
from sselint.sources.config_files import CONFIG_NAMES
from sselint.sources.editing import New, NotEditable, set_value
from sselint.sources.values import Value

_MAX_DEPTH = 20
_MAX_VALUES = 500_000
_NAME_BEFORE = lazy_regex(r"""((?:timeout +)?[\w./-]+)["']?[\s:="']*\Z""")
# A longer wait for a response takes nothing from other requests. These limits are meant to run out soon.
_FAILS_FAST = lazy_regex(r"connect|health|probe|check|lock|resolver|client_|shutdown|ssl|fail", re.IGNORECASE)
# These work only on a response that is buffered.
_NEEDS_BUFFERING = lazy_regex(r"_cache\s+(?!off)|_store\s+(?!off)|limit[-_]rate")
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
        others = (place for place in self._places.get(literal, ()) if place not in wanted)
        return _set_written(value, new, (one for one in others if not any(holds(span, one) for span in wanted)))


def set_filled(value: Value, new: New, at: Span, wanted: Collection[Span], through: Sequence[Span]) -> Edit:
    """Change what a template's placeholder `at` takes. Raises NotEditable.

    `wanted` are the other placeholders that are meant to change, and `through` those that only hand it on to `at`.
    """
    source, start, _ = (value.as_written or value).span.in_file
    # Another deployment hands it on under the same name.
    passing = set(map(_name_before, through))
    if source.find_uses:
        source.find_uses()
    others = (one for one in source.uses.get(start, ()) if one != at and one not in wanted)
    return _set_written(value, new, (one for one in others if _name_before(one) not in passing and _loses(one, at)))


def _set_written(value: Value, new: New, losers: Iterable[Span]) -> Edit:
    written = value.as_written
    if written is None or written.text != value.text:
        raise NotEditable("the value is worked out, so change it by hand")
    if written.span.file.endswith(CONFIG_NAMES):
        raise NotEditable("`vars` only repeats a value that is kept elsewhere: change it there, and then here")
    for other in losers:
        raise NotEditable(
            f"{written.span.place} also gives its value to {_name_before(other) or 'something else'} "
            f"({other.place}), which would change too: give the stream's route a value of its own"
        )
    edit = set_value(written, new)
    # YAML needs no quotes around a duration.
    is_plain = edit.span.text[:1] not in "\"'" and re.fullmatch(r'"[0-9]+s"', edit.text)
    return Edit(edit.span, str(new)) if is_plain and not getattr(written.syntax, "is_json", True) else edit


def _name_before(placeholder: Span) -> str:
    source, start, _ = placeholder
    found = _NAME_BEFORE.search(line_before(source.text, start, 200))
    return found[1] if found else ""


def _loses(other: Span, at: Span) -> bool:
    name, own = _name_before(other), _name_before(at)
    if "timeout" in own.lower():
        return name != own and ("timeout" not in name.lower() or bool(_FAILS_FAST.search(name)))
    return name != own or ("buffering" in own.lower() and bool(_NEEDS_BUFFERING.search(other.source.text)))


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
