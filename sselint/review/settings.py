"""The options of each side. The branch controls `.sselint.yaml`, so it has no say in what is looked at."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from sselint.model import InputError, Options, Problem, Suppression
from sselint.review.snapshot import Snapshot
from sselint.sources.config_files import CONFIG_NAMES, find_config
from sselint.sources.project import Project, shown_path
from sselint.sources.walk import ancestors

# Paths, a config file, and fields of Options by name, to Options with the command line's applied.
Loader = Callable[..., Options]


class Request(NamedTuple):
    """What the user asked for."""

    # From the repository root.
    paths: Sequence[str]
    load: Loader
    # From the repository root if it is committed. Any other is absolute: the workflow's own, and trusted.
    config: str | None = None


class Settings(NamedTuple):
    options: Options
    # The config file as it is written, to tell whether a change touched it.
    written: tuple[str, str] | None = None
    problem: Problem | None = None


class Configs:
    """The config files of the commit that the snapshot is at."""

    def __init__(self, snapshot: Snapshot, request: Request) -> None:
        root = snapshot.root
        paths = [snapshot.path(path) for path in request.paths if snapshot.holds(path)] or [root]
        self._names, self._root = snapshot.entries, root
        self.none = Settings(_without_config(snapshot, request))
        # By absolute path. Empty under --config, which governs everything.
        self.by_file: dict[str, Settings] = {}
        if request.config and os.path.isabs(request.config):
            self.top = Settings(replace(request.load(paths, request.config, directory=root), confine_to=root))
        elif request.config:
            self.top = self._read(snapshot.path(request.config), snapshot, request)
        else:
            files = [snapshot.path(name) for name in snapshot.entries if os.path.basename(name) in CONFIG_NAMES]
            self.by_file = {file: self._read(file, snapshot, request) for file in files}
            self.top = self.of(find_config(paths))

    @cached_property
    def folders(self) -> set[str]:
        folders = {os.path.dirname(name) for name in self._names}
        return {above for folder in folders for above in ancestors(os.path.join(self._root, folder).rstrip(os.sep))}

    def of(self, file: str | None) -> Settings:
        folder, name = os.path.split(file or os.devnull)
        return self.by_file.get(os.path.join(os.path.realpath(folder), name), self.none)

    def above(self, file: str) -> Settings:
        """Those that govern the folder of `file`."""
        candidates = (
            os.path.join(folder, name) for folder in ancestors(os.path.dirname(file)) for name in CONFIG_NAMES
        )
        return next(filter(None, map(self.by_file.get, candidates)), self.none)

    def _read(self, config: str, snapshot: Snapshot, request: Request) -> Settings:
        """Where the file cannot be used, the options are those of an empty one."""
        if not os.path.lexists(config):
            return self.none
        name = shown_path(config, snapshot.root)
        try:
            options = request.load([], config, confine_to=snapshot.root)
            text = Project([], options).read(config).text
        except InputError as error:
            return Settings(self.none.options, problem=error.problem._replace(file=name))
        # It was named from the working directory, which would show the scratch directory.
        spans = [entry.span for entry in options.suppress]
        spans += [evidence.span for stream in options.streams or () for evidence in stream.evidence if evidence.span]
        spans += [span for span in (options.client_idle_timeout or (0, None))[1:] if span]
        for span in (*spans, *(node.span for node in options.vars.values())):
            span.source.name = name
        return Settings(options, (name, text))


class Revision(NamedTuple):
    """A config file of the head's, beside the one that governed its folder at base."""

    before: Settings
    after: Settings

    @property
    def stated(self) -> Options:
        return (self.before if self.after.problem else self.after).options

    @property
    def believed(self) -> Options:
        return options_for_head(self.before.options, self.stated)

    @property
    def strict(self) -> Options:
        """As if the change had claimed nothing new of the streams."""
        believed = self.believed
        return replace(self.before.options, include_map=believed.include_map, suppress=believed.suppress)


def revision_of(file: str, base: Configs, head: Configs, former: str) -> Revision:
    """`former` is the path that `file` had at base."""
    after = head.of(file)
    before = base.by_file.get(former)
    # Its folder was renamed, and its paths are relative to the new one.
    if before and not os.path.lexists(os.path.dirname(former)) and os.path.dirname(file) not in base.folders:
        return Revision(before._replace(options=replace(before.options, directory=os.path.dirname(file))), after)
    return Revision(base.top if after is head.top else base.above(file), after)


def _without_config(snapshot: Snapshot, request: Request) -> Options:
    # The marker is an empty file. Naming it as the config stops the search for another.
    marker = snapshot.path(".git")
    return request.load([marker], marker, directory=snapshot.root, confine_to=snapshot.root)


def options_for_head(base: Options, head: Options) -> Options:
    """What the branch says about its streams and suppressions, within the scope that the base set."""
    return replace(
        head,
        directory=base.directory,
        exclude=base.exclude,
        select=base.select,
        ignore=base.ignore,
        fail_on=base.fail_on,
        include_map=_include_map(base, head),
        suppress=[_seen_from(base.directory, entry, head.directory) for entry in head.suppress],
        streams=None if _denies_streams(head) and not _denies_streams(base) else head.streams,
    )


def _seen_from(directory: str, entry: Suppression, own: str) -> Suppression:
    """A file that the branch adds further in writes its globs from its own folder."""
    if entry.file == "*" or directory == own:
        return entry
    return entry._replace(file=os.path.relpath(os.path.join(own, entry.file), directory))


def _denies_streams(options: Options) -> bool:
    return options.streams is not None and not options.streams


def _include_map(base: Options, head: Options) -> dict[str, str]:
    """An entry of the base's gives way only when the change has moved what it points to."""
    entries = dict(base.include_map)
    for there, here in base.include_map.items():
        if there in head.include_map and not os.path.lexists(os.path.join(base.directory, here)):
            entries[there] = os.path.relpath(os.path.join(head.directory, head.include_map[there]), base.directory)
    return entries


def deferred_changes(base: Options, head: Options) -> Iterator[str]:
    """The branch's settings that narrow the scope, and that `options_for_head` sets aside."""
    for key, before, after in (("exclude", base.exclude, head.exclude), ("ignore", base.ignore, head.ignore)):
        if added := [entry for entry in after if entry not in before]:
            yield f"{key}: [{', '.join(added)}]"
    if head.select and not (base.select and set(base.select) <= set(head.select)):
        yield f"select: [{', '.join(head.select)}]"
    if head.fail_on > base.fail_on:
        yield f"fail_on: {head.fail_on}"
    if _denies_streams(head) and not _denies_streams(base):
        yield "streams: []"
    in_use = _include_map(base, head)
    for there, here in head.include_map.items():
        if in_use.get(there) != here:
            yield f"include_map: {{{there}: {here}}}"
