"""Which media type a response is given, as opposed to a request that goes out."""

import re
from collections.abc import Iterator

from sselint.app.constants import Constants
from sselint.app.files import KOTLIN, TRANSLATED
from sselint.app.options import entries_of, options_of
from sselint.app.signals import sets_media_type
from sselint.app.symbols import Symbols, name_of
from sselint.app.syntax import CLASSES, CONDITIONALS, FUNCTIONS, STRINGS, WRAPPERS, Call, Node, syntax_of
from sselint.model.http import EVENT_STREAM
from sselint.model.regexes import lazy_regex

# Calls whose arguments describe a request that goes out.
_OUTGOING = lazy_regex(r"(?i)fetch\w*|axios|request|get|post|put|stream|EventSource\w*|\w*Client(?:Session)?")
_READS = lazy_regex(r"(?i)get|\w*(?:contains|starts?_?with|equals)\w*|stri?(?:pos|str|n?casecmp)")
_WRITERS = lazy_regex(r"respond(?:TextWriter|BytesWriter|OutputStream)|put_resp_content_type")
_CHOICES = CONDITIONALS | WRAPPERS | {"element_value_array_initializer"}
_OBJECTS = ("dictionary", "object")
_TYPE_KEYS = ("media_type", "mimetype", "content_type", "content-type")
_ANY_TYPE = lazy_regex(r"(?:text|application)/[\w.+-]+", re.IGNORECASE)


def given_to_responses(symbols: Symbols, literal: Node) -> Iterator[Node]:
    """The literal itself, or the uses of the name that it is given."""
    if _is_response_type(symbols, literal):
        yield literal
        # The name is then the response's own property, which other types share.
        if literal.file.language in TRANSLATED:
            return
    value = _whole_value(literal)
    name = name_of(value) if value.parent and value.parent.kind != "pair" else None
    yield from (use for use in (symbols.uses(name) if name else ()) if _is_response_type(symbols, use))


def told_to(symbols: Symbols, constants: Constants, response: Call) -> str | None:
    """The media type among a response's own options or headers, where it is always the same."""
    options = options_of(symbols, response)
    headers = entries_of(symbols, options["headers"]) if "headers" in options else {}
    written = (value for key, value in (options | headers).items() if key.lower() in _TYPE_KEYS)
    types = {text.partition(";")[0].strip().lower() for value in written for text in constants.strings(value)}
    return next(filter(_ANY_TYPE.fullmatch, types), None) if len(types) == 1 else None


def set_in(symbols: Symbols, code: Node) -> Iterator[tuple[str, Node]]:
    """The media types that some code spells out for responses, each with its literal."""
    for found in re.compile(_ANY_TYPE.pattern.encode()).finditer(code.file.data, code.start, code.end):
        inner = syntax_of(code.file).at(found.start())
        literal = inner if inner.kind in STRINGS else inner.parent
        if literal and literal.kind in STRINGS and _is_response_type(symbols, literal):
            yield found[0].decode(), literal


def _whole_value(node: Node) -> Node:
    """The expression that has a node as one of its possible values."""
    for outer in node.ancestors():
        if outer.kind not in _CHOICES and not (outer.kind == "list" and outer.file.language == KOTLIN):
            break
        node = outer
    return node


def _is_response_type(symbols: Symbols, node: Node) -> bool:
    value = _whole_value(node)
    call = value.parent.parent.call if value.parent and value.parent.parent else None
    is_argument = call is not None and call.name.endswith("Response") and value in call.args[1:]
    if _is_documented_response(node) or (call and _takes_type(call, value)):
        return True
    if not (is_argument or sets_media_type(node.file, node.start) or sets_media_type(node.file, value.start)):
        return False
    # The default of a header that is read, or a test of one.
    if (call and _READS.fullmatch(call.name)) or _is_metadata(value):
        return False
    return not (_is_outgoing(node) or _is_kept_for_requests(symbols, value) or _is_in_declaration(node))


def _takes_type(call: Call, value: Node) -> bool:
    """PHP's `header` is given the whole line, Ktor and Plug the type alone."""
    is_line = call.name == "header" and not call.receiver and value.text[1:].lower().startswith("content-type:")
    return is_line or bool(_WRITERS.fullmatch(call.name))


def _is_metadata(value: Node) -> bool:
    """A map of headers spells the name with its dash. `content_type` in a map only describes something."""
    pair, holder = (value.parent.pair, value.parent.parent) if value.parent else (None, None)
    is_in_map = pair and holder and holder.kind in ("object", "map_content") and value.file.language in TRANSLATED
    return bool(is_in_map and pair and pair[0].islower() and "_" in pair[0])


def _is_documented_response(node: Node) -> bool:
    """As in FastAPI's `responses={200: {"content": {"text/event-stream": {}}}}`."""
    keys = [outer.pair[0] for outer in node.ancestors() if outer.pair]
    return keys[:2] == [EVENT_STREAM, "content"] and keys[3:] == ["responses"]


def _is_outgoing(node: Node) -> bool:
    """A header among the options of a request, as opposed to one in a handler that is passed to `app.post`."""
    in_headers = False
    for outer in (node, *node.ancestors()):
        if outer.kind in FUNCTIONS:
            break
        in_headers = in_headers or (outer.pair is not None and outer.pair[0] == "headers")
        if outer.call and in_headers:
            return bool(_OUTGOING.fullmatch(outer.call.name))
    return False


def _is_kept_for_requests(symbols: Symbols, value: Node) -> bool:
    """In headers that are given a name first, and then sent with requests alone."""
    headers = value.parent.parent if value.parent else None
    name = name_of(headers) if headers and headers.kind in _OBJECTS else None
    uses = symbols.uses(name) if name and name.parent and name.parent.kind != "pair" else []
    passed = [use for use in uses if use.parent and not re.match("subscript|attribute|member", use.parent.kind)]
    return bool(passed) and all(map(_is_outgoing, passed))


def _is_in_declaration(node: Node) -> bool:
    """Classes that name the type but serve nothing: a Feign client, a renderer of Django REST framework."""
    holder = node.enclosing(CLASSES)
    if holder is None:
        return False
    return "Renderer" in holder.field_text("superclasses") or any(c.name == "FeignClient" for c in holder.decorators)
