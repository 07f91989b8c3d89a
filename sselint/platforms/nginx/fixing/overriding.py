"""Whether a route's own block can take a setting without losing or repeating anything."""

from sselint.model import Origin
from sselint.platforms.nginx.fixing.wanted import UnfixableError, Wanted
from sselint.platforms.nginx.reading.syntax import Directive
from sselint.platforms.nginx.route import Route, duration, http_version
from sselint.platforms.nginx.settings import flag, is_placeholder

HEADER_RULE = "nginx-http2-header"
_HOP_BY_HOP_HEADERS = ("connection", "transfer-encoding")


def own_directive(route: Route, wanted: Wanted) -> Directive | None:
    """The directive to change in the route's block, or None where one can be added. Raises UnfixableError."""
    block, name = route.block, wanted.name
    for directive in block.inherited(name):
        if is_placeholder(directive):
            raise UnfixableError(f"a template fills in {name} ({directive.span.place}): change the value it is given")
    for entry in block.entries:
        if "\n" in entry.raw and name in entry.args:
            raise UnfixableError(f'a missing ";" hides {name} ({entry.span.place}): add that first')
    if name.endswith("_intercept_errors"):
        _refuse_rerouting(route)
    own = block.all(name)
    if not own:
        if block.directive and block.directive.document.source.is_rendered:
            whole = block.directive.span._replace(end=block.directive.close)
            if whole.in_file.text.count(name) > whole.text.count(name):
                raise UnfixableError(f"{name} depends on a condition in the template: change it by hand")
        if block.gap is not None:
            cause = "was not found" if block.gap.name == "include" else "is filled in by a template"
            raise UnfixableError(f"{block.gap.span.place} {cause}; if it sets {name}, nginx would refuse a second one")
        if wanted.is_timeout and route.idle_limit.origin is Origin.UNKNOWN:
            raise UnfixableError(f"the {name} in force is unknown, and an override could lower it")
        return None
    guard = (block.guards or {}).get(own[0])
    if guard and not guard.covers(route.pass_directive):
        raise UnfixableError(f"{name} depends on a condition in the template: change it by hand")
    if len(own) > 1:
        raise UnfixableError(f"{name} is set more than once in this block: change it by hand")
    if not _is_readable(own[0], wanted):
        raise UnfixableError(f"what was meant by this {name} is not clear: change it by hand")
    return own[0]


def _is_readable(directive: Directive, wanted: Wanted) -> bool:
    if directive.name.endswith(("_cache", "_next_upstream", "_types")):
        return bool(directive.args)
    read = duration if wanted.is_timeout else http_version if directive.name == "proxy_http_version" else flag
    return read(directive.args) is not None


def _refuse_rerouting(route: Route) -> None:
    for page in route.block.inherited("error_page"):
        if any(word.startswith(("=", "@")) or "://" in word for word in page.args):
            raise UnfixableError(f"error_page ({page.span.place}) reroutes requests, which this would stop")


def forbidden_headers(route: Route) -> dict[Directive, str | None]:
    """Each `add_header` that HTTP/2 forbids, and its new arguments, or None to remove it. Raises UnfixableError."""
    headers = route.block.all("add_header")
    forbidden = [header for header in headers if header.value.lower() in _HOP_BY_HOP_HEADERS]
    if not forbidden:
        raise UnfixableError("the header is inherited, and an add_header here would drop all the inherited ones")
    changes: dict[Directive, str | None] = dict.fromkeys(forbidden)
    if len(forbidden) == len(headers) and route.block.parent and route.block.parent.owner("add_header"):
        # nginx sends no empty header, and one add_header keeps those of the outer blocks out, as before.
        changes[forbidden[0]] = f'{forbidden[0].arg_spans[0].text} ""'
    return changes
