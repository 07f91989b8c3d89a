"""Ways to look things up: by a key, by a prefix, and along a path of keys."""

from collections.abc import Iterable
from typing import Any, Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


def grouped(pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    """The values under each key, in the order given."""
    groups: dict[K, list[V]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


class ByPrefix(Generic[V]):
    """Finds the rules that may match a text without a look at the rest, since a server can have thousands."""

    def __init__(self, pairs: Iterable[tuple[str, V]] = ()) -> None:
        self._items: dict[str, list[tuple[int, V]]] = {}
        self._lengths: set[int] = set()
        self._count = 0
        for prefix, item in pairs:
            self.add(prefix, item)

    def add(self, prefix: str, item: V) -> None:
        self._items.setdefault(prefix, []).append((self._count, item))
        self._lengths.add(len(prefix))
        self._count += 1

    def starting(self, text: str) -> list[V]:
        """Each once, in the order in which they were added."""
        found = [one for length in self._lengths if length <= len(text) for one in self._items.get(text[:length], ())]
        return list({item: None for _, item in sorted(found)})


def at(data: Any, *keys: str) -> Any:
    """What nested JSON objects hold. None where a step is missing, or is no object."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def list_at(data: Any, *keys: str) -> list[Any]:
    """As `at`, and empty where that is no list."""
    found = at(data, *keys)
    return found if isinstance(found, list) else []
