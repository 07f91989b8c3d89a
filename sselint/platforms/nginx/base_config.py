"""The part of a config that a program generates."""

from sselint.model import Hop, Span
from sselint.sources.rendering import Piece, Rendered


class Base(Rendered):
    """It holds only what bears on a stream. Reports show it at `anchor`, the user's nearest file."""

    __slots__ = ("is_guessed", "program", "where")

    def __init__(self, text: str, anchor: Span, program: str, where: str, *, is_guessed: bool = False) -> None:
        """`where` names the file in which a user sets a directive for its routes."""
        super().__init__(anchor.source, text, [Piece(0, len(text), anchor)])
        self.program = program
        self.where = where
        self.is_guessed = is_guessed

    def unfilled(self, start: int, end: int) -> str:
        return self.text[start:end]


def base_of(route: Hop | None) -> Base | None:
    """None unless a program generates the route's own location."""
    return route.span.source if route and isinstance(route.span.source, Base) else None
