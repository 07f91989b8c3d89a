"""Reading Cloudflare's API. Only GET is ever sent, and the token goes nowhere but into its header."""

import os
import re
import time
from collections.abc import Iterator
from ipaddress import ip_address
from typing import Any

import httpx

from sselint import __version__
from sselint.model import InputError
from sselint.model.index import at, list_at

DEFAULT_BASE_URL = "https://api.cloudflare.com/client/v4"
MAX_PAGES = 1000
_ATTEMPTS = 5
_LONGEST_WAIT = 30
_PAGE_SIZE = 50


class Refused(Exception):
    """The API answered one call with an error. Other calls may still work."""

    def __init__(self, status: int, codes: set[object], message: str) -> None:
        super().__init__(f"HTTP {status}{': ' if message else ''}{message}")
        self.status = status
        self.codes = codes


class Api:
    """Raises InputError where no further call can succeed."""

    def __init__(self) -> None:
        self._token = os.environ.get("CLOUDFLARE_API_TOKEN", "").strip()
        if not self._token:
            raise InputError("--live needs a read-only API token in the environment variable CLOUDFLARE_API_TOKEN")
        if not re.fullmatch(r"[!-~]+", self._token):
            raise InputError('CLOUDFLARE_API_TOKEN holds a space or a character that no token has; omit any "Bearer"')
        url = _base_url()
        self._host = url.host
        # Retrying has failed once, so later calls get one attempt each.
        self.gave_up = False
        headers = {"Authorization": f"Bearer {self._token}", "User-Agent": f"sselint/{__version__}"}
        # A proxy from the environment would get a plain-HTTP request's token.
        self._client = httpx.Client(base_url=url, headers=headers, timeout=30, trust_env=url.scheme == "https")

    def close(self) -> None:
        self._client.close()

    def get(self, path: str, **parameters: str | int) -> dict[str, Any]:
        """The response's envelope. Raises Refused."""
        response = self._response(path, parameters)
        try:
            body = response.json()
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            status = response.status_code
            raise Refused(status, set(), "the answer is not the API's JSON")
        if not response.is_success or body.get("success") is False:
            errors = [error for error in list_at(body, "errors") if isinstance(error, dict)]
            message = self.redacted("; ".join(str(error.get("message", "")) for error in errors))[:200]
            raise Refused(response.status_code, {str(error.get("code")) for error in errors}, message)
        return body

    def each(self, path: str, **parameters: str | int) -> Iterator[dict[str, Any]]:
        """A listing's items, over numbered pages or cursors. Raises Refused."""
        position: dict[str, str | int] = {}
        for page in range(1, MAX_PAGES + 1):
            body = self.get(path, **parameters, **position, per_page=_PAGE_SIZE)
            items = list_at(body, "result")
            yield from (item for item in items if isinstance(item, dict))
            cursor = at(body, "result_info", "cursor") or at(body, "result_info", "cursors", "after")
            pages = at(body, "result_info", "total_pages")
            if items and cursor and str(cursor) != position.get("cursor"):
                position = {"cursor": str(cursor)}
            elif items and isinstance(pages, int) and page < pages:
                position = {"page": page + 1}
            else:
                return
        raise InputError(f"the listing {path} is longer than the limit of {MAX_PAGES:,} pages")

    def redacted(self, text: str) -> str:
        return text.replace(self._token, "[token]")

    def _response(self, path: str, parameters: dict[str, str | int]) -> httpx.Response:
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                response = self._client.get(path, params=parameters)
            except httpx.HTTPError as error:
                raise InputError(f"cannot reach {self._host}: {self.redacted(str(error))}") from None
            if response.status_code not in (429, 502, 503, 504):
                return response
            asked = response.headers.get("Retry-After", "")
            wait = int(asked) if re.fullmatch("[0-9]{1,9}", asked) else 2**attempt / 4
            if attempt == _ATTEMPTS or wait > _LONGEST_WAIT or self.gave_up:
                break
            time.sleep(wait)
        cause = "is rate limiting this token" if response.status_code == 429 else "is unavailable"
        self.gave_up = True
        raise Refused(response.status_code, set(), f"the API {cause}, so try again later")


def _base_url() -> httpx.URL:
    name = next((name for name in ("CLOUDFLARE_BASE_URL", "CLOUDFLARE_API_BASE_URL") if os.environ.get(name)), "")
    try:
        url = httpx.URL(os.environ[name].strip() if name else DEFAULT_BASE_URL)
    except httpx.InvalidURL:
        raise InputError(f"{name} is not a URL") from None
    if not url.host or not (url.scheme == "https" or (url.scheme == "http" and _is_loopback(url.host))):
        raise InputError(f"{name} must start with https://, since the token is sent to it; http:// is for loopback")
    return url


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
