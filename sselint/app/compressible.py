"""Which responses npm's `compression` package leaves alone. Next.js has it built in."""

from sselint.model import Response
from sselint.model.regexes import lazy_regex

_COMPRESSIBLE = lazy_regex(r"text/.*|application/(?:json|javascript|xml)|.*\+(?:json|text|xml)")


def is_compressible(media_type: str) -> bool:
    """As the `compressible` package has it. NDJSON is not."""
    return bool(_COMPRESSIBLE.fullmatch(media_type))


def says_no_transform(response: Response) -> bool:
    return "no-transform" in response.headers.get("cache-control", "").lower()


def opts_out(response: Response) -> bool:
    """`Content-Encoding: identity` does not keep it off. Any other value does."""
    return says_no_transform(response) or response.headers.get("content-encoding", "identity") != "identity"
