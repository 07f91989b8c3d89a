"""Finding what a template's own include prints: another template, a Jinja macro, or a Go or Helm definition."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from sselint.model import InputError, Source
from sselint.model.regexes import lazy_regex
from sselint.platforms.nginx.reading.checkout import Checkout
from sselint.platforms.nginx.reading.syntax import Directive, Document
from sselint.platforms.nginx.reading.templates import TEMPLATE_SUFFIXES

_QUOTED_NAME = r"""["'](?P<name>[^"'\0]+)["']"""
# Any other filter may change the text.
_LAYOUT = r"(?:\s*\|\s*(?:n?indent(?:\s+\d+|\s*\([^()]*\))?|trim|safe))*"


def _expression(body: str) -> re.Pattern[str]:
    return lazy_regex(rf"\{{\{{[-+]?\s*{body}{_LAYOUT}\s*-?\}}\}}")


_FILE_TAGS = (
    lazy_regex(rf"\{{%[-+]?\s*(?:include|render)\s+{_QUOTED_NAME}[\sa-z]*-?%\}}"),
    _expression(rf"""lookup\(\s*["'](?:ansible\.builtin\.)?(?:template|file)["']\s*,\s*{_QUOTED_NAME}\s*\)"""),
    _expression(rf"(?:tpl\s*)?\(?\s*\$?\.Files\.Get\s+{_QUOTED_NAME}[\s).$]*+"),
    _expression(rf"include\s*\(print\s+\$?\.Template\.BasePath\s+{_QUOTED_NAME}[\s).$]*+"),
)
_DEFINITION_TAG = _expression(rf"(?:include|template)\s+{_QUOTED_NAME}[^|{{}}]*?")
_MACRO_TAG = _expression(r"(?:\w+\.)?(?P<name>\w+)(?:\((?:(?!\}\}).|\n)*\))?")
_IMPORT = lazy_regex(rf"\{{%[-+]?\s*(?:from|import)\s+{_QUOTED_NAME}")
_DEFINE = lazy_regex(rf"\{{\{{-?\s*define\s+{_QUOTED_NAME}")


class Partials:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._library = checkout.library
        self._printed: dict[tuple[Source, str], Document | None] = {}
        self._imports: dict[Source, list[Source]] = {}
        self._definers: dict[str, dict[str, list[Source]]] = {}

    def printed_by(self, placeholder: Directive) -> Document | None:
        """None where the line is no include, or what it names is not in the checkout or is not whole directives."""
        key = placeholder.document.source, placeholder.span.text
        if key not in self._printed:
            self._printed[key] = next(filter(None, self._candidates(*key)), None)
        return self._printed[key]

    def _candidates(self, source: Source, tag: str) -> Iterator[Document | None]:
        if named := next(filter(None, (pattern.fullmatch(tag) for pattern in _FILE_TAGS)), None):
            for partial in self._template(named["name"], source):
                yield from self._library.whole(partial, quietly=True)
        elif named := _DEFINITION_TAG.fullmatch(tag):
            yield self._library.definition(source, named["name"])
            definers = self._definers_near(source).get(named["name"], [])
            if len(definers) == 1:
                yield self._library.definition(definers[0], named["name"])
        elif named := _MACRO_TAG.fullmatch(tag):
            yield self._library.definition(source, named["name"])
            yield from (self._library.definition(module, named["name"]) for module in self._imported_by(source))

    def _imported_by(self, source: Source) -> list[Source]:
        if source not in self._imports:
            names = dict.fromkeys(_IMPORT.findall(source.text))
            self._imports[source] = [module for name in names for module in self._template(name, source)]
        return self._imports[source]

    def _template(self, name: str, includer: Source) -> list[Source]:
        """The search path is not in the template. It is nearly always a directory above, or its `templates`."""
        if includer.path is None:
            return []
        checkout, home, name = self._checkout, os.path.dirname(includer.path), name.lstrip("/")
        places = (
            os.path.join(above, below, name)
            for above in checkout.project.upwards(home)
            for below in ("", "templates", "files")
        )
        found = next((path for path in places if checkout.project.holds(path) and os.path.isfile(path)), None)
        return self._read([found] if found else checkout.nearest(name, home))

    def _definers_near(self, source: Source) -> dict[str, list[Source]]:
        """By the name that they define: the files of its Helm chart, else the templates beside it."""
        if source.path is None:
            return {}
        checkout, home = self._checkout, os.path.dirname(source.path)
        chart = next((above for above in checkout.project.upwards(home) if os.path.isfile(f"{above}/Chart.yaml")), None)
        scope = chart or home
        if scope not in self._definers:
            paths = (
                checkout.project.glance(os.path.join(chart, "templates")) if chart else checkout.project.files_in(home)
            )
            definers = self._definers[scope] = {}
            for other in self._read([path for path in paths if chart or path.endswith(TEMPLATE_SUFFIXES)]):
                for define in _DEFINE.finditer(other.text):
                    definers.setdefault(define["name"], []).append(other)
        return self._definers[scope]

    def _read(self, paths: list[str]) -> list[Source]:
        """A partial that cannot be read leaves its line a placeholder, so what it may set is unknown."""
        sources = []
        for path in paths:
            with suppress(InputError):
                sources.append(self._checkout.project.read(path))
        return sources
