"""Python's HTTP clients and model SDKs: which call asks an upstream, whether it streams, and when it gives up."""

import re
from typing import NamedTuple

from sselint.app.constants import last_returned
from sselint.app.options import options_of
from sselint.app.syntax import Call, Node
from sselint.model import Limit, Origin, Setting
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.app import App
from sselint.platforms.apps.python.following import function_behind, value_behind
from sselint.platforms.relays.relayed import read_timeout, whole_timeout

HTTPX, REQUESTS, AIOHTTP, SDK = "httpx", "requests", "aiohttp", "the SDK"
_LIBRARIES = {"httpx": HTTPX, "httpx2": HTTPX, "requests": REQUESTS, "aiohttp": AIOHTTP}
_LIBRARIES |= dict.fromkeys(("openai", "anthropic"), SDK)
_READING_VERBS = ("get", "post", "put", "patch", "request", "send")
_VERBS = (*_READING_VERBS, "stream", "connect_sse", "aconnect_sse")
_SDK_CALL = lazy_regex(r"\.(?:completions|messages|responses)\.(?:create|stream)$")
# Seconds, from httpx/_config.py, aiohttp/client.py and each SDK's _constants.py. Only aiohttp's is on the whole.
_DEFAULTS = {HTTPX: 5, AIOHTTP: 300, SDK: 600}
_CHANGES = {
    **dict.fromkeys((HTTPX, SDK), "pass timeout=httpx.Timeout(10, read={seconds})"),
    REQUESTS: "pass timeout=(10, {seconds})",
    AIOHTTP: "pass timeout=aiohttp.ClientTimeout(total=None, sock_read={seconds})",
}


class UpstreamCall(NamedTuple):
    """A request to an upstream."""

    call: Call
    # Empty where the client was not found.
    library: str
    # Those of the call, then of the request that it is given, then of the client that makes it.
    options: dict[str, Node]
    urls: list[str]
    # Whether all the options are known.
    is_whole: bool

    @property
    def waits_for_the_end(self) -> bool:
        flag = self.options.get("stream")
        is_off = flag.text == "False" if flag else self.is_whole
        return self.library in (HTTPX, REQUESTS) and self.call.name in _READING_VERBS and is_off


def upstream_call(app: App, call: Call) -> UpstreamCall | None:
    is_sdk = _SDK_CALL.search(call.callee.text)
    if not (call.name in _VERBS or is_sdk):
        return None
    args = call.args[call.name.endswith("_sse") :]
    owner = call.args[0] if call.name.endswith("_sse") and call.args else call.receiver
    while (
        is_sdk and owner and owner.member and owner.member[1].text in ("completions", "messages", "responses", "chat")
    ):
        owner = owner.member[0]
    client = value_behind(app, owner) if owner else call.callee
    factory = function_behind(app, client.call) if client.call else None
    if returned := last_returned(factory) if factory else None:
        client = value_behind(app, returned)
    library = _library_of(app, client.call.callee if client.call else client)
    request = value_behind(app, args[0]).call if call.name == "send" and args else None
    calls = [one for one in (client.call if library else None, request, call) if one]
    options = {name: value for one in calls for name, value in options_of(app.symbols, one).items()}
    is_hidden = any(arg.kind == "dictionary_splat" for one in calls for arg in one.args)
    is_changed = owner and re.search(rf"{re.escape(owner.text)}\.(?:timeout|stream) =".encode(), owner.file.data)
    args = request.args if request else args
    url = options.get("url") or next(iter(args[call.name not in ("get", "post", "put", "patch") :]), None)
    bases = app.constants.strings(options["base_url"]) if "base_url" in options else [""]
    urls = [base.rstrip("/") + path for base in bases for path in app.constants.strings(url)] if url else []
    is_whole = bool(library) and not (is_hidden or is_changed or "http_client" in options)
    if is_sdk and not (call.name == "stream" or ("stream" in options and options["stream"].text != "False")):
        return None
    return UpstreamCall(call, SDK if is_sdk else library, options, [] if is_sdk else urls, is_whole)


def _library_of(app: App, name: Node) -> str:
    first = name.text.partition(".")[0]
    modules = (one.module for one in app.symbols.modules.imports(name.file) if one.alias == first)
    return _LIBRARIES.get(next(modules, first).partition(".")[0], "")


def limits(app: App, upstream: UpstreamCall) -> tuple[Limit | None, Limit | None]:
    """On a silence, and on the whole exchange."""
    library, place, given = upstream.library, upstream.call.callee.span, upstream.options.get("timeout")
    idle, total = f"{library or 'the client'}'s read timeout", f"{library}'s total timeout"
    change = _CHANGES.get(library, "")
    if given is None:
        seconds = _DEFAULTS.get(library) if upstream.is_whole else None
        if seconds is None and library in (REQUESTS, SDK):
            return None, None
        origin, why = (
            (Origin.DEFAULT, "no timeout is given") if seconds else (Origin.UNKNOWN, "the client's is not known")
        )
        setting = Setting[float](total if library == AIOHTTP else idle, seconds, origin, place, why)
        return (None, whole_timeout(setting, change)) if library == AIOHTTP else (read_timeout(setting, change), None)
    value = value_behind(app, given)
    made = value.call if value.call and value.call.name.endswith("Timeout") else None
    first = made.first("timeout", "total") if made else given
    read = made and made.keyword("read", "sock_read")
    if library == AIOHTTP or (made and made.name == "ClientTimeout"):
        silence, whole = (_seconds(app, name, it) if it else None for name, it in ((idle, read), (total, first)))
        return silence and read_timeout(silence, change), whole and whole_timeout(whole, change)
    read = value.children[1] if value.kind == "tuple" and value.children[1:] else read or first
    silence = _seconds(app, idle, read) if read else None
    return read_timeout(silence, change or _CHANGES[HTTPX]) if silence else None, None


def _seconds(app: App, name: str, written: Node) -> Setting[float] | None:
    value = value_behind(app, written)
    if value.call and value.call.name in ("int", "float") and value.call.args:
        value = value.call.args[0]
    text = value.text
    if value.call and value.call.callee.text.endswith(("getenv", "environ.get")) and value.call.args[1:]:
        variable, default = (one.text.strip("\"'") for one in value.call.args[:2])
        text = app.environment.get(variable, default) or ""
    if text in ("None", "0"):
        return None
    # A parameter's default says nothing of what its callers pass.
    seconds = None if value.kind == "identifier" else app.constants.number(value)
    seconds = float(text) if re.fullmatch(r"[0-9]{1,9}(?:\.[0-9]{0,9})?", text) else seconds
    return (
        Setting(name, seconds, Origin.EXPLICIT, value.span)
        if seconds
        else Setting(name, None, Origin.UNKNOWN, written.span)
    )
