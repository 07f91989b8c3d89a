"""Following one request through a server: rewrites, location selection, try_files and error_page."""

import re
from typing import TYPE_CHECKING, NamedTuple

from sselint.model import Request
from sselint.model.regexes import lazy_regex
from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.locations import index_of, normalised, select
from sselint.platforms.nginx.maps import mapped
from sselint.platforms.nginx.patterns import search
from sselint.platforms.nginx.reading.syntax import HOLE, Directive
from sselint.platforms.nginx.servers import Server

if TYPE_CHECKING:
    from regex import Match

# nginx answers 500 after this many internal redirects.
_MAX_URI_CHANGES = 10
_MAX_MAP_DEPTH = 20
# Variables that are built from each other can double in length at each step.
_MAX_VALUE = 8192
_VARIABLE = lazy_regex(r"\$(?:([0-9])|\{(\w+)\}|(\w+))")
_SCRIPT = frozenset({"rewrite", "return", "break", "if", "set"})


class Outcome(NamedTuple):
    """Where a request ends up. `status` is None where the block's pass directive takes it."""

    block: Block
    request: "RequestState"
    status: int | None = None
    slash_redirect: bool = False


class RequestState:
    """A request's changing state. Whatever cannot be known about it expands to HOLE."""

    def __init__(self, asked: Request, server: Server) -> None:
        path, query, host = asked.path or HOLE, asked.query, asked.host
        merging = server.block.inherited("merge_slashes")
        self.uri = normalised(path, merge_slashes=not merging or merging[-1].value.lower() != "off")
        # The last `if` that it entered in the block that ran last. Its settings stand in for the location's.
        self.inside: Block | None = None
        self._maps = server.tree.maps
        # The URI by which a location was last chosen.
        self.looked_up = self.uri
        # After `rewrite ... break` the whole URI goes upstream, whatever proxy_pass says.
        self.rewritten_in_place = False
        self._open_maps = 0
        self._captures: tuple[str, ...] = ()
        # Only a declaration gives a query, and it may leave out an argument such as a token.
        self._lacking = "" if asked.is_declared else HOLE
        self._guesses = 0
        self._guessed_maps: set[str] = set()
        self._variables = {
            "request_uri": path + (f"?{query}" if query else ""),
            "args": query,
            "request_method": asked.method or HOLE,
            "host": host or HOLE,
            "http_host": host or HOLE,
            "http_accept": asked.headers.get("accept", HOLE),
            "http_upgrade": "",
        }

    def expand(self, text: str) -> str:
        value = _VARIABLE.sub(self._value, text) if "$" in text else text
        return value if len(value) <= _MAX_VALUE else HOLE

    def _value(self, variable: re.Match[str]) -> str:
        if variable[1]:
            return self._captures[int(variable[1])] if int(variable[1]) < len(self._captures) else ""
        name = (variable[2] or variable[3]).lower()
        if name in ("uri", "document_uri"):
            return self.uri
        if name in ("query_string", "is_args"):
            return self._variables["args"] and ("?" if name == "is_args" else self._variables["args"])
        if name.startswith("arg_") and name not in self._variables:
            return self._argument(name.removeprefix("arg_"))
        if name not in self._variables and (block := self._maps.get(name)):
            # nginx too works a map out once a request. One that leads back to itself finds HOLE.
            self._variables[name] = HOLE
            if self._open_maps < _MAX_MAP_DEPTH:
                self._open_maps += 1
                guesses = self._guesses
                self._variables[name] = self.expand(mapped(block, self.expand(block.value)))
                self._open_maps -= 1
                if self._guesses > guesses:
                    self._guessed_maps.add(name)
        self._guesses += name in self._guessed_maps
        return self._variables.get(name, HOLE)

    def _argument(self, name: str) -> str:
        """As ngx_http_arg: the first of that name, in any case, and not decoded."""
        query = self._variables["args"]
        if found := re.search(f"(?:^|&){name}=([^&]*)", query, re.IGNORECASE):
            return found[1]
        self._guesses += 1
        return HOLE if HOLE in query else self._lacking

    def capture(self, match: "Match[str] | None") -> None:
        if match:
            self._captures = (match[0], *match.groups(""))
            self._variables.update({name.lower(): value for name, value in match.groupdict("").items()})

    def run(self, block: Block) -> int | str | None:
        """Run a block's rewrite directives. Returns a status, the flag that stopped them, or None at their end."""
        self.inside = None
        if _SCRIPT.isdisjoint(block.own):
            return None
        ifs = {child.directive: child for child in block.children if child.kind == "if"}
        for entry in block.entries:
            if entry.name not in _SCRIPT:
                continue
            args, result = entry.args, None
            if block.guards and entry in block.guards:
                self._forget(entry)
            elif entry.name == "if":
                guesses = self._guesses
                holds = self._holds(entry)
                turns_away = any(child.name == "return" for child in entry.children or ())
                if holds is None or (turns_away and self._guesses > guesses):
                    self._forget(entry)
                elif holds and entry in ifs:
                    result = self.run(ifs[entry])
                    self.inside = ifs[entry]
            elif entry.name == "break":
                result = "break"
            elif entry.name == "return" and args:
                result = int(args[0]) if re.fullmatch("[0-9]{3}", args[0]) else 302
            elif entry.name == "set" and len(args) == 2:
                self._variables[args[0][1:].lower()] = self.expand(args[1])
            elif entry.name == "rewrite" and len(args) >= 2:
                result = self._rewrite(entry, *args[:3])
            if result is not None:
                return result
        return None

    def _forget(self, directive: Directive) -> None:
        """It may or may not run, so the variables that it sets are no longer known."""
        for entry in (directive, *(directive.children or ())):
            if entry.name == "set":
                self._variables[entry.value[1:].lower()] = HOLE

    def _rewrite(self, directive: Directive, pattern: str, replacement: str, flag: str = "") -> int | str | None:
        match = search(pattern, self.uri, directive)
        if not match:
            return None
        self.capture(match)
        if flag in ("redirect", "permanent") or replacement.startswith(("http://", "https://", "$scheme")):
            return 301 if flag == "permanent" else 302
        self.uri, has_query, query = self.expand(replacement.removesuffix("?")).partition("?")
        if has_query or replacement.endswith("?"):
            kept = "" if replacement.endswith("?") else self._variables["args"]
            self._variables["args"] = "&".join(filter(None, (query, kept)))
        self.rewritten_in_place = True
        return flag or None

    def _holds(self, directive: Directive) -> bool | None:
        """None where it depends on what we cannot know: such an `if` is nearly always a guard that lets users by."""
        words = directive.args
        words[:1] = [words[0].removeprefix("(")] if words and words[0] != "(" else []
        words[-1:] = [words[-1].removesuffix(")")] if words and words[-1] != ")" else []
        if len(words) == 2 and re.fullmatch("!?-[fdex]", words[0]):
            return words[0].startswith("!")
        if not words or HOLE in directive.raw or HOLE in (value := self.expand(words[0])):
            return None
        if len(words) != 3:
            return value not in ("", "0")
        operator, operand = words[1:]
        if operator in ("=", "!="):
            operand = self.expand(operand)
            return None if HOLE in operand else (value == operand) == (operator == "=")
        match = search(operand, value, directive, ignore_case=operator.endswith("*"))
        self.capture(match)
        return bool(match) != operator.startswith("!")


def follow(server: Server, asked: Request) -> Outcome:
    """Raises InputError. No file is taken to exist at a stream's path."""
    request = RequestState(asked, server)
    # None: from the top of the server. "": choose a location again. Otherwise the name of a location.
    target: str | None = None
    block = server.block
    for changes in range(_MAX_URI_CHANGES + 1):
        result = request.run(server.block) if target is None and server.block.pass_directive is None else None
        if not isinstance(result, int):
            if target:
                if target not in index_of(server.block).named:
                    break
                block = index_of(server.block).named[target]
            else:
                request.looked_up = request.uri
                selection = select(server.block, request.uri)
                block = selection.block
                if selection.redirects:
                    return Outcome(block, request, 301, slash_redirect=True)
                if not (changes or request.rewritten_in_place) and block.owner("internal"):
                    return Outcome(block, request, 404)
                request.capture(selection.match)
            request.rewritten_in_place = False
            result = request.run(block) if block is not server.block or block.pass_directive else None
            if request.rewritten_in_place and result in ("last", None) and block is not server.block:
                target = ""
                continue
        fallback = _error_page(block, result) if isinstance(result, int) else _fallback(block, request)
        if fallback is None:
            return Outcome(block, request, result if isinstance(result, int) else None if block.pass_directive else 404)
        target = fallback if fallback.startswith("@") else None
        if target is None:
            request.uri = request.expand(fallback).partition("?")[0]
    return Outcome(block, request, 500)


def _fallback(block: Block, request: RequestState) -> str | None:
    """Where a location sends a request that it does not pass on itself."""
    tried = block.own["try_files"].args if "try_files" in block.own else []
    last = tried[-1] if tried else "="
    if block.pass_directive:
        # Before a FastCGI script, try_files only checks that the script exists.
        stays = block.pass_directive.name == "fastcgi_pass" or request.expand(last).partition("?")[0] == request.uri
        return None if stays or last.startswith("=") else last
    return _error_page(block, 404) if last.startswith("=") else last


def _error_page(block: Block, status: int) -> str | None:
    """An error_page that hands the request over. One that only shows a page keeps the error status."""
    for directive in block.inherited("error_page"):
        *codes, target = directive.args or [""]
        if str(status) in codes and target.startswith(("@", "/")) and (target[0] == "@" or codes[-1][:1] == "="):
            return target
    return None
