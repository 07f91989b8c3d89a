"""The configs of a tree as one deployment fills them in."""

from collections.abc import Callable, Collection, Hashable
from functools import cache, partial

from sselint.model import Service, Source, Span
from sselint.platforms.nginx.reading.documents import Library
from sselint.platforms.nginx.reading.envsubst import substituted
from sselint.platforms.nginx.reading.mounts import PROGRAM
from sselint.platforms.nginx.reading.syntax import Document
from sselint.sources.project import Project
from sselint.topology.catalogue import catalogue_of
from sselint.topology.deployments import Variant, variants_of


def variants(
    project: Project,
    entry: Document,
    documents: Collection[Document],
    container: Service | None,
    differs: Callable[[Service], Hashable],
) -> list[Variant]:
    """`documents` are those of the entry's tree. With a `container`, only that one counts."""
    templates = sorted(
        (one for one in documents if one.templated and one.source.path), key=lambda one: (one.source.name, one.start)
    )
    catalogue, containers = catalogue_of(project), [container] if container else []
    for one in (entry, *templates):
        containers = containers or catalogue.holding(Span(one.source, one.start), PROGRAM)
    sources = list(dict.fromkeys(one.source for one in templates))
    return variants_of(project, sources, containers, partial(substituted, project), differs)


def filler(library: Library, render: Callable[[Source], Source], met: set[Document]) -> Callable[[Document], Document]:
    """Where the filled text is no config, the template stands, and its values stay unknown. `met` gets each."""

    @cache
    def filled(document: Document) -> Document:
        met.add(document)
        source = render(document.source) if document.templated else document.source
        return document if source is document.source else library.counterpart(document, source) or document

    return filled
