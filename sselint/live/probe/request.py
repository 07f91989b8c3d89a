"""Building the request from options that are spelled as curl's. No message here quotes a value: it may be a secret."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import httpx

from sselint.live.observer import Call, tls_context
from sselint.model import InputError, Options
from sselint.sources.project import Project

_TOKEN = r"[-!#$%&'*+.^_`|~0-9A-Za-z]+"
_HEADER = re.compile(rf"({_TOKEN})(?::([^\x00-\x08\x0a-\x1f\x7f]*)|;)")
_HOST = re.compile(rb"[-.:\w]+")
_FRAMING = ("content-length", "transfer-encoding")
_PROMPT = "Count from 1 to 60, one number to a line."
_MAX_TOKENS = 512


def checked_url(text: str) -> str:
    """As in curl, the scheme is http unless it is given. Raises InputError."""
    text = text.strip()
    try:
        url = httpx.URL(text if re.match(r"\w+://", text) else f"http://{text}")
        valid = url.scheme in ("http", "https") and _HOST.fullmatch(url.raw_host) and 0 < (url.port or 1) < 2**16
    except (httpx.InvalidURL, UnicodeError):
        valid = False
    if not valid:
        raise InputError("that is not an http or https URL: write it as https://example.com/events")
    return str(url)


def parse_headers(options: Sequence[str]) -> list[tuple[str, str | None]]:
    """`Name: value`, `Name:` for no such header, `Name;` for an empty one, or `@file`. Raises InputError."""
    return [header for number, option in enumerate(options, 1) for header in _headers(option, number)]


def _headers(option: str, number: int) -> Iterator[tuple[str, str | None]]:
    from_file = option.startswith("@")
    for line_number, line in enumerate(_read(option[1:]).splitlines() if from_file else [option], 1):
        if from_file and not line.strip():
            continue
        match = _HEADER.fullmatch(line.strip())
        if match is None:
            place = f"{option[1:]}:{line_number}" if from_file else f"-H number {number}"
            raise InputError('not a header: write "Name: value" on one line', place)
        yield match[1], "" if match[2] is None else match[2].strip() or None


def _read(path: str) -> str:
    return Project([path], Options()).read(path if path == "-" else os.path.abspath(path)).text


def build_call(
    base: Call, method: str | None, headers: Sequence[str], data: Sequence[str], *, reads_files: bool
) -> Call:
    """Raises InputError."""
    if method is not None and not re.fullmatch(_TOKEN, method):
        raise InputError("that is not an HTTP method, such as POST")
    try:
        tls_context(base.trust, base.http2)
    except OSError as error:
        raise InputError(f"cannot load the certificates to trust: {error.strerror}") from None
    # The body's framing is the client's business, and a value copied from another request would break it.
    given = [header for header in parse_headers(headers) if header[0].lower() not in _FRAMING]
    call = replace(base, url=checked_url(base.url), headers=given)
    if data:
        parts = (re.sub("[\r\n]", "", _read(one[1:])) if reads_files and one.startswith("@") else one for one in data)
        text = "&".join(parts)
        kind = "application/json" if text.lstrip().startswith(("{", "[")) else "application/x-www-form-urlencoded"
        call = posting(call, text, {"Content-Type": kind})
    return replace(call, method=method.upper() if method else call.method)


def posting(call: Call, body: str, headers: dict[str, str]) -> Call:
    """The user's headers win over these."""
    given = {name.lower() for name, _ in call.headers}
    added = [(name, value) for name, value in headers.items() if name.lower() not in given]
    return replace(call, method="POST", body=body.encode("utf-8", "surrogateescape"), headers=[*call.headers, *added])


def with_preset(call: Call, preset: str, model: str | None, prompt: str | None) -> Call:
    """A body in the preset's style, unless the user gave one. Raises InputError."""
    headers = {"Content-Type": "application/json"} | (
        {"anthropic-version": "2023-06-01"} if preset == "anthropic" else {}
    )
    if call.body is not None:
        return posting(call, call.body.decode("utf-8", "surrogateescape"), headers)
    if not model:
        raise InputError("--preset needs --model, or a body of your own in -d")
    body: dict[str, object] = {"model": model, "stream": True}
    if preset == "openai" and httpx.URL(call.url).path.rstrip("/").endswith("/responses"):
        body["input"] = prompt or _PROMPT
    else:
        body["messages"] = [{"role": "user", "content": prompt or _PROMPT}]
    if preset == "anthropic":
        body["max_tokens"] = _MAX_TOKENS
    return posting(call, json.dumps(body), headers)
