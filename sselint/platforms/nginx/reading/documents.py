"""From one file to the nginx configs in it."""

import os
import re

from crossplane.analyzer import DIRECTIVES

from sselint.model import InputError, Source, Span
from sselint.platforms.nginx.reading.parser import parse
from sselint.platforms.nginx.reading.syntax import GAP, HOLE, Document, Region
from sselint.platforms.nginx.reading.templates import Masked, mask
from sselint.platforms.nginx.search import BEFORE_BRACE
from sselint.sources.candidates import YAML_SUFFIXES
from sselint.sources.project import Project

# A line that only a config with a server or a route has.
_SIGN = (
    r"(?:^|[;{])[ \t]*(?:(?:proxy|fastcgi|uwsgi|scgi|grpc)_pass\s"
    rf"|(?:http|events|server){BEFORE_BRACE}\{{|location\s[^;\n]*(?:\n\s*+)?\{{)"
)
_SITE_START = rf"\ufeff?{GAP}(?:server{GAP}\{{|(?:upstream|map|geo)\s[^;{{}}]{{1,200}}\{{|([a-z0-9]+_\w+)[ \t]+[^\s=:])"
_STATEMENT = r"(?:^|[;{])[ \t]*([a-z_0-9]+)[ \t][^;\n]*;"
_FIRST_WORD = rf"(?:{GAP}{HOLE}+;?)*+{GAP}[\"']?([^\s;{{\"']*)[ \t]*(=|:)?"
_CONFIG_NAME = r"\.conf(?:\.(?!ya?ml|sh|md)\w+)?$"
_PASS = r"(?m)^[ \t]*[a-z]+_pass[ \t].*;"
_SIGN_WORDS = ("_pass", "location", "http", "server", "events")
_MARKDOWN = (".md", ".markdown", ".mdx")
_CR_ALONE = "its lines end in CR alone, so it reads as one line"


def has_sign(text: str) -> bool:
    """Whether text has a block or a pass directive, and a statement that nginx knows."""
    if not any(word in text for word in _SIGN_WORDS) or not re.search(_SIGN, text, re.MULTILINE):
        return False
    return _has_known_statement(text) or "_pass " in text


def is_site(text: str) -> bool:
    """Whether text starts as the file of a site does, and as no program or prose that quotes one."""
    start = re.match(_SITE_START, text)
    return start is not None and (start[1] is None or start[1] in DIRECTIVES) and has_sign(text)


def _has_known_statement(text: str) -> bool:
    return any(statement[1] in DIRECTIVES for statement in re.finditer(_STATEMENT, text, re.MULTILINE))


def _starts_as_nginx(text: str) -> bool:
    first = re.match(_FIRST_WORD, text)
    if not first or (first[2] and first[1] != "location"):
        return False
    if first[1] in DIRECTIVES or re.fullmatch(r"[a-z0-9]+_[a-z0-9_]+|http[23]", first[1]):
        return True
    # The switch of a third-party module, such as `modsecurity on;`.
    return re.compile(r"[a-z0-9]+[ \t]+o(?:n|ff);").match(text, first.start(1)) is not None


class Library:
    """Parses each file once, however often it is included."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.documents: list[Document] = []
        self._by_source: dict[Source, list[Document]] = {}
        self._masks: dict[Source, Masked] = {}
        self._definitions: dict[Source, dict[str, Region]] = {}
        self._by_file_name: dict[Source, dict[str, list[Document]]] = {}
        # By the file and the offset at which each starts. None after a syntax error.
        self._parsed: dict[tuple[Source, int], Document | None] = {}

    def whole(self, source: Source, *, quietly: bool = False) -> list[Document]:
        """A file that nginx itself would read. Empty after a syntax error, which is recorded unless `quietly`."""
        key = source, 0
        document = self._parsed[key] if key in self._parsed else self._add(source, self._mask(source), None, quietly)
        return [document] if document else []

    def definition(self, source: Source, name: str) -> Document | None:
        """A Go `define` or Jinja `macro` of a file, if its body is nginx directives."""
        masked = self._mask(source)
        if source not in self._definitions:
            self._definitions[source] = {body.key: body for body in masked.definitions}
        body = self._definitions[source].get(name)
        return self._add(source, masked, body, quietly=True) if body else None

    def any_in(self, source: Source, *, insist: bool) -> list[Document]:
        """The configs in a file of unknown kind. With `insist`, a file that holds none is parsed as one."""
        if source not in self._by_source or (insist and not self._by_source[source]):
            self._by_source[source] = self._find(source, insist)
        return self._by_source[source]

    def counterpart(self, document: Document, rendered: Source) -> Document | None:
        """The same config in the text that its file was rendered to, if it is still one."""
        masked = self._mask(rendered)
        if document.key is None:
            return self._add(rendered, masked, None, quietly=True)
        own = (one for one in self._embedded(rendered, masked, quietly=True) or () if one.key == document.key)
        line = Span(document.source, document.start, document.start + 1).line
        return min(own, key=lambda one: abs(Span(rendered, one.start, one.start + 1).line - line), default=None)

    def by_file_name(self, source: Source) -> dict[str, list[Document]]:
        """The configs embedded in a file, by the name that each would be saved under."""
        if source not in self._by_file_name:
            by_name = self._by_file_name[source] = {}
            for document in self.any_in(source, insist=False):
                for name in _file_names(document.key) if document.key else ():
                    by_name.setdefault(name, []).append(document)
        return self._by_file_name[source]

    def _find(self, source: Source, insist: bool) -> list[Document]:
        masked = self._mask(source)
        printed = masked.printed(0, len(masked.text))
        if _starts_as_nginx(printed) and not _is_script_or_prose(source):
            if not (insist or source.name.endswith("nginx.conf") or has_sign(masked.text)):
                return []
            defined = [body for body in masked.definitions if has_sign(masked.text[body.start : body.end])]
            return self.whole(source) + self._add_all(source, masked, defined)
        if (embedded := self._embedded(source, masked)) is not None:
            return embedded
        # A proxy config by its name and content is read, if only to say why nginx would refuse it.
        if not (insist or (re.search(_CONFIG_NAME, source.name) and re.search(_PASS, masked.text))):
            return []
        if (
            _is_script_or_prose(source)
            or source.name.lower().endswith(YAML_SUFFIXES)
            or not _has_known_statement(masked.text)
        ):
            raise InputError(_CR_ALONE if _ends_lines_in_cr(source) else "holds no nginx config", source.name)
        return self.whole(source)

    def _mask(self, source: Source) -> Masked:
        if source not in self._masks:
            self._masks[source] = mask(source.text, source.name)
        return self._masks[source]

    def _embedded(self, source: Source, masked: Masked, *, quietly: bool = False) -> list[Document] | None:
        """None where the file holds no config."""
        from sselint.platforms.nginx.reading import embedded

        text, regions, strings = embedded.find(masked, markdown=source.name.lower().endswith(_MARKDOWN))
        configs: list[Region] = []
        for region in regions:
            body = text[region.start : region.end]
            overlaps = bool(configs) and region.start < configs[-1].end
            if not overlaps and _starts_as_nginx(body) and (_has_known_statement(body) or has_sign(body)):
                configs.append(region)
        if not any(has_sign(text[region.start : region.end]) for region in configs):
            return None
        # A macro may be defined inside the config that calls it.
        configs += [
            body
            for body in masked.definitions
            if re.search(_PASS, text[body.start : body.end]) and _starts_as_nginx(text[body.start : body.end])
        ]
        documents = self._add_all(source, masked._replace(text=text), list(dict.fromkeys(configs)), quietly)
        for document in documents:
            document.quoted = document.start in strings
        return documents

    def _add_all(self, source: Source, masked: Masked, regions: list[Region], quietly: bool = False) -> list[Document]:
        """A region with no server or route may be some other language, so its syntax errors are not reported."""
        added = (
            self._add(source, masked, region, quietly=quietly or not has_sign(masked.text[region.start : region.end]))
            for region in regions
        )
        return [document for document in added if document]

    def _add(self, source: Source, masked: Masked, region: Region | None, quietly: bool) -> Document | None:
        key, start, end = region or (None, 0, len(masked.text))
        if (source, start) in self._parsed:
            return self._parsed[source, start]
        document = Document(source, masked.printed(start, end) if masked.definitions else masked.text, start, key)
        document.templated, document.branches = masked.templated, masked.branches
        try:
            parse(document, end)
        except InputError as error:
            if not quietly:
                self._parsed[source, start] = None
                self._project.claim(source)
                self._project.fail(InputError(_CR_ALONE, source.name) if _ends_lines_in_cr(source) else error)
            return None
        self._parsed[source, start] = document
        self._project.claim(source)
        self.documents.append(document)
        for arm in masked.dropped:
            if start <= arm.start < end:
                place = Span(source, arm.start, arm.start)
                self._project.skip("this template branch closes the first one's block", place)
        return document


def _ends_lines_in_cr(source: Source) -> bool:
    return "\r" in source.text and "\n" not in source.text


def _file_names(key: str) -> set[str]:
    name = os.path.basename(key).removesuffix(".template")
    # Helm names the definition of proxy.conf something like "chart.nginx.proxy".
    return {name} if name.endswith(".conf") else {name, name.rpartition(".")[2] + ".conf"}


def _is_script_or_prose(source: Source) -> bool:
    return source.text.startswith("#!") or source.name.lower().endswith((".sh", ".bash", *_MARKDOWN))
