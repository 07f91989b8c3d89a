"""One tree of options, whether a file, flags, variables or labels spell it. Keys ignore case."""

from collections.abc import Iterable, Sequence

from sselint.model import Source, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.nodes import Node

# A part of a value that these files do not give.
VARIABLE = lazy_regex(r"\$\{[A-Za-z_][^{}]*\}")


class Option:
    """An option that is not set is false, and so is all below it."""

    __slots__ = ("entries", "is_flat", "is_set", "listed", "name", "node", "region", "span", "text")

    def __init__(self, name: str, span: Span, text: str | None = None, *, is_set: bool = True) -> None:
        self.name, self.text, self.is_set = name, text, is_set
        # Its key, with the value where that is a scalar; and all of its text.
        self.span = self.region = span
        self.entries: dict[str, Option] = {}
        self.listed: list[Option] = []
        # Whether a flag, a variable or a label spells it. Else its YAML, where that can be edited.
        self.is_flat = False
        self.node: Node | None = None

    def __bool__(self) -> bool:
        return self.is_set

    def __getitem__(self, path: str) -> "Option":
        option = self
        for key in path.split("."):
            option = option.entries.get(key) or Option(key, option.span, is_set=False)
        return option

    @property
    def is_unknown(self) -> bool:
        return any(VARIABLE.search(one.text or "") for one in (self, *self.listed))

    @property
    def is_on(self) -> bool:
        """For a switch, or a section that counts even when it is empty."""
        return self.is_set and (bool(self.entries) or (self.text or "").lower() not in ("false", "f", "0"))

    @property
    def words(self) -> list[str]:
        """A list, which may be written with commas."""
        texts = [one.text or "" for one in self.listed] or (self.text or "").split(",")
        return [text.strip() for text in texts if text.strip()]

    def below(self, keys: Sequence[str], span: Span) -> "Option":
        """Adds what is missing. In a list of tables, keys go on in the last."""
        option = self
        for key in keys:
            option = option.listed[-1] if option.listed else option
            option = option.entries.setdefault(key.lower(), Option(key, span))
        return option

    def regions(self) -> list[Span]:
        """Labels and TOML tables need not stand together."""
        found, waiting = [], [self]
        while waiting:
            found.append((option := waiting.pop()).region)
            waiting += () if option.node else option.entries.values()
        return list(dict.fromkeys(found))


def from_pairs(pairs: Iterable[tuple[str, str, Span]], place: Span) -> Option:
    """From dotted keys, each with its value and its place."""
    root = Option("", place)
    for key, text, span in pairs:
        option = root.below(key.split("."), span)
        option.text, option.span, option.is_flat = text, span, True
    return root


def from_node(node: Node, source: Source, name: str = "") -> Option:
    """The text that was parsed may be a masked copy of `source`."""
    key, value = node.key_span, node.span
    # An alias's key can stand after its value.
    key = key if key.start <= value.start else value
    whole = Span(source, key.start, value.end)
    option = Option(name, whole if node.text else Span(source, key.start, key.end), node.text)
    option.region, option.node = whole, node
    option.entries = {own.lower(): from_node(inner, source, own) for own, inner in node.entries.items()}
    option.listed = [from_node(item, source) for item in node.items]
    return option
