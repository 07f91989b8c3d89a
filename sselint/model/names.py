"""Lists of names in messages."""

from collections.abc import Sequence


def some_of(names: Sequence[str], shown: int | None) -> str:
    """The first few, and how many more. All of them for None."""
    rest = len(names) - len(names[:shown])
    return ", ".join(names[:shown]) + (f" and {rest:,} more" if rest else "")
