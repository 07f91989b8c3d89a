"""Building the tree with crossplane, from our tokens."""

from types import FunctionType
from typing import Any

import crossplane.parser

from sselint.platforms.nginx.reading.scanner import Forks, scan
from sselint.platforms.nginx.reading.syntax import Directive, Document

# A private copy of crossplane.parse: its "file name" is our token list, and it judges nothing, since its table lacks
# newer and third-party directives. Other users of crossplane in this process see no change. `dict` is the
# quickest callable that takes any keywords and does no harm.
_parse = FunctionType(
    crossplane.parser.parse.__code__,
    {**vars(crossplane.parser), "lex": lambda name: iter(name.tokens), "analyze": dict},
    argdefs=crossplane.parser.parse.__defaults__,
)


class _Scanned(str):
    tokens: object


def parse(document: Document, end: int | None = None) -> Document:
    """Fill in `document.directives`. Raises InputError where nginx would refuse the syntax."""
    scanned, forks = _Scanned(), Forks()
    scanned.tokens = scan(document, len(document.text) if end is None else end, forks)
    payload = _parse(scanned, single=True)
    if payload["errors"]:
        raise RuntimeError(f"crossplane refused tokens that the scanner accepted: {payload['errors']}")
    document.directives = _directives(payload["config"][0]["parsed"])
    forks.share_bodies()
    return document


def _directives(statements: list[dict[str, Any]]) -> list[Directive]:
    directives: list[Directive] = []
    for statement in statements:
        if "block" in statement:
            statement["line"].children = _directives(statement["block"])
            directives.append(statement["line"])
        else:
            directives += statement["line"]
    return directives
