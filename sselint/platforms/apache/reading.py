"""A config as httpd sees it once variables, conditions, macros and includes are resolved."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from sselint.model import InputError, Source, Span
from sselint.model.logic import COMPARISONS
from sselint.model.regexes import lazy_regex
from sselint.platforms.apache.deployment import Deployment
from sselint.platforms.apache.syntax import PLACEHOLDER, UNKNOWN, Directive, Word, parse

MAX_PASTED = 2_000_000
MAX_DEPTH = 128
MAX_WORD = 8192
# The name of the directive that stands for config that could not be read.
UNREAD = UNKNOWN
_VARIABLE = lazy_regex(rf"\$\{{([^${{}}:]++)(?::-[^${{}}]*+)?\}}|{PLACEHOLDER}")
# What distributions and certbot install. None of it proxies or sets a timeout.
_STOCK = lazy_regex(
    r"mods-enabled/|conf\.modules\.d/|(?:conf\.d|conf-enabled|sites-enabled)/\*|(?:^|/)ports\.conf|options-ssl-apache"
    r"|extra/(?:proxy-html|httpd-(?!default|vhosts))"
)
# A site that asks for these is of no use without them.
_NEEDED_MODULE = lazy_regex(r"proxy\w*|rewrite|ssl|headers|macro")
_BUILT_IN_MODULE = lazy_regex(
    r"core|so|http_core|unixd|version|log_config|logio|watchdog|(?:mpm_)?(?:event|worker|prefork)"
)
_CONDITIONS = ("<ifmodule", "<ifdefine", "<ifversion", "<iffile", "<ifdirective", "<ifsection")


class Config:
    def __init__(self, deployment: Deployment) -> None:
        """Raises InputError."""
        self.deployment = deployment
        self.included: dict[Source, None] = {}
        self.unread: list[Directive] = []
        self._parse = cache(lambda source: parse(deployment.render(source)))
        self._defined: dict[str, Word | None] = {}
        self._modules: set[str] = set()
        self._knows_modules = deployment.is_whole
        self._macros: dict[str, Directive] = {}
        self._server_root = ""
        self._pasted = 0
        self.directives = [one for source in deployment.sources for one in self._all(self._parse(source), {}, None, 0)]

    def _all(
        self, block: Sequence[Directive], given: Mapping[str, Word], unsure: Span | None, depth: int
    ) -> Iterator[Directive]:
        """`given` are the arguments of the macro that the block is part of."""
        for written in block:
            self._pasted += 1 + len(written.words)
            if depth > MAX_DEPTH or self._pasted > MAX_PASTED:
                limit = f"{MAX_DEPTH} levels" if depth > MAX_DEPTH else f"{MAX_PASTED:,} words"
                raise InputError(f"sections, includes and macros go past the limit of {limit}", written.span)
            words = [one for word in written.words for one in self._filled(word, given)]
            one = written._replace(words=words, unsure=unsure)
            if one.name in _CONDITIONS:
                holds = self._holds(one)
                if holds is None or holds != one.arg(0).startswith("!"):
                    yield from self._all(one.block, given, one.head if holds is None else unsure, depth + 1)
            elif one.name in ("include", "includeoptional"):
                yield from self._include(one, depth)
            elif one.name == "<macro":
                self._macros[one.arg(0).lower()] = written
            elif one.name == "use" and (macro := self._macros.get(one.arg(0).lower())):
                arguments = dict(zip(filter(None, macro.args[1:]), words[1:], strict=False))
                yield from self._all(macro.block, arguments, unsure, depth + 1)
            elif one.name == "use" or _VARIABLE.match(one.name):
                yield self._unread(one)
            else:
                self._note(one)
                yield one._replace(block=list(self._all(one.block, given, unsure, depth + 1))) if one.block else one

    def _note(self, one: Directive) -> None:
        if one.name == "define":
            self._defined[one.arg(0)] = None if one.unsure else [*one.words[1:], Word("", one.head)][0]
        elif one.name == "undefine":
            self._defined.pop(one.arg(0), None)
        elif one.name == "loadmodule":
            self._modules.add(_module(one.arg(0)))
        elif one.name == "serverroot":
            self._server_root = one.arg(0)

    def _filled(self, word: Word, given: Mapping[str, Word]) -> list[Word]:
        text, place = word.text, None
        for name in sorted(given, key=len, reverse=True):
            if name in text:
                text, place = text.replace(name, given[name].text)[:MAX_WORD], given[name].given or given[name].span

        def value(found: re.Match[str]) -> str:
            nonlocal place
            if defined := self._defined.get(found[1]):
                place = defined.given or defined.span
                return defined.text
            known = None if found[1] in self._defined else self.deployment.environment.get(found[1])
            return UNKNOWN + re.sub(r"\W", "", found[0]) + UNKNOWN if known is None else known

        if (text := _VARIABLE.sub(value, text)[:MAX_WORD]) == word.text:
            return [word]
        parts = [text] if word.span.text[0] in "\"'" else text.split()
        self._pasted += len(parts)
        return [Word(part, word.span, place) for part in parts[: max(0, MAX_PASTED - self._pasted)]]

    def _holds(self, condition: Directive) -> bool | None:
        """Without regard to a "!". None where the files do not say."""
        subject = condition.arg(0).removeprefix("!")
        if condition.name == "<ifmodule":
            if (module := _module(subject)) in self._modules:
                return True
            if self._knows_modules and UNKNOWN not in module and not _BUILT_IN_MODULE.fullmatch(module):
                return False
            return bool(_NEEDED_MODULE.fullmatch(module)) or None
        if condition.name == "<ifdefine":
            if subject in self._defined:
                return bool(self._defined[subject]) or None
            flags = self.deployment.flags
            return None if flags is None else subject in flags or (False if self._knows_modules else None)
        if (
            condition.name == "<ifversion"
            and subject in ("<", "<=", ">", ">=")
            and re.fullmatch(r"2\.\d", condition.arg(1))
        ):
            return bool(COMPARISONS[subject]("2.4.x", condition.arg(1)))
        return None

    def _include(self, call: Directive, depth: int) -> Iterator[Directive]:
        deployment, origin = self.deployment, call.span.source.path or ""
        paths = [] if UNKNOWN in call.arg(0) else deployment.files(call.arg(0), self._server_root, origin)
        if not paths and _STOCK.search(call.arg(0)):
            self._knows_modules &= "mod" not in call.arg(0)
        elif not paths:
            yield self._unread(call)
        for path in paths:
            try:
                source = deployment.project.read(path, origin=origin)
                self.included[source] = None
                block = self._parse(source)
            except InputError as error:
                deployment.project.fail(error)
                yield self._unread(call)
            else:
                self._pasted += 1
                yield from self._all(block, {}, call.unsure, depth + 1)

    def _unread(self, call: Directive) -> Directive:
        self.unread.append(call)
        self._knows_modules = False
        return call._replace(name=UNREAD, unsure=call.head)


def _module(name: str) -> str:
    """`mod_ssl.c` and `ssl_module` are both `ssl`."""
    return name.removeprefix("mod_").removesuffix(".c").removesuffix("_module")
