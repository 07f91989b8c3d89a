"""The programs that requests end at, and the links that lead to them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sselint.model.grades import LinkCertainty
from sselint.model.span import Span


class PublishedPort(NamedTuple):
    """A container's port that the machine around it offers."""

    # None where Docker or a variable chooses it.
    published: int | None
    targets: range
    on_every_interface: bool
    span: Span


class Build(NamedTuple):
    """Absolute paths."""

    context: str
    dockerfile: str
    stage: str = ""


class ContainerLabel(NamedTuple):
    """In its name and its text, a variable with no default stands as `${NAME}`."""

    text: str
    # From its name to the end of its value.
    span: Span


@dataclass(eq=False, repr=False)
class Service:
    """One deployed program: a container, a function, or a directory of source."""

    name: str
    # Where it is defined. None for a directory of source.
    span: Span | None = None
    # The deployment that it is part of, such as a Compose file or an overlay.
    graph: str = ""
    # What the others of its graph call it, in lower case.
    hosts: Collection[str] = ()
    # The ports that it declares, and those by which others reach it, each with its own where that is known.
    listens: Collection[int] = ()
    ports: Mapping[int, int | None] = field(default_factory=dict)
    published: Sequence[PublishedPort] = ()
    # The same for containers that reach each other on localhost.
    pod: object = None
    image: str = ""
    build: Build | None = None
    command: Sequence[str] = ()
    command_span: Span | None = None
    # What its definition spells in place. A value is None where it is not known.
    environment: Mapping[str, str | None] = field(default_factory=dict)
    # The same as `sources.values.Value`s that know where they are written, with those of env files too. Like the
    # arguments of its build, they are looked up only for a template that needs them.
    variables: Callable[[], Mapping[str, Any]] | None = None
    arguments: Callable[[], Mapping[str, Any]] | None = None
    # Fills in the variables in a part of the Compose file that defines it.
    interpolate: Callable[[Span], Span] | None = None
    labels: Mapping[str, ContainerLabel] = field(default_factory=dict)
    # From paths in the container to the files and directories of the checkout that are mounted there.
    mounts: Mapping[str, str] = field(default_factory=dict)
    # Text that becomes a file in the container, such as a ConfigMap.
    embedded: Sequence[Span] = ()
    # Files and directories that are packaged as they are, as for a function.
    code: Sequence[str] = ()


class Link(NamedTuple):
    """Why one hop is taken to lead to the next, or to a service."""

    certainty: LinkCertainty
    why: str
    # None where it leads to a hop.
    service: Service | None = None
    # It leads to a proxy that answers the request itself.
    ends: bool = False
