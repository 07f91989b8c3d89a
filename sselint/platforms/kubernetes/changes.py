"""The values that a finding asks for."""

from collections.abc import Sequence
from typing import NamedTuple

from sselint.model import Edit, Span
from sselint.platforms.kubernetes.manifests import Manifest
from sselint.sources.values import Value


class Change(NamedTuple):
    """Set a key of a mapping, which may be absent."""

    mapping: Value
    key: str
    text: str
    # Of two changes to one key, the stronger is made.
    strength: float
    # The text is true or false, and must have no quotes.
    is_boolean: bool = False
    is_number: bool = False

    @property
    def place(self) -> Span:
        """The old value, which under Kustomize can lie in another file than its mapping; else the mapping."""
        return self.mapping[self.key].span


class Remedy(NamedTuple):
    changes: Sequence[Change] = ()
    removals: Sequence[Edit] = ()
    # A caveat, or the reason why there is no change.
    note: str = ""
    # The object whose annotations the changes are, for printing them as a patch.
    annotated: Manifest | None = None


UNCLEAR = Remedy(note="what this value means is not clear")
