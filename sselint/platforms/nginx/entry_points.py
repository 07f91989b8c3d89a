"""Choosing which files to start from, and building a tree from each."""

import os
import re
from functools import partial

from sselint.model import InputError, Service, Source, Span
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.platforms.nginx.adoption import adopter, drop_in_directory, drop_ins
from sselint.platforms.nginx.blocks import Block
from sselint.platforms.nginx.builder import MAIN_BLOCKS, Builder
from sselint.platforms.nginx.generated import generated_hosts
from sselint.platforms.nginx.reading.checkout import Checkout
from sselint.platforms.nginx.reading.documents import Library, is_site
from sselint.platforms.nginx.reading.dump import split_dump
from sselint.platforms.nginx.reading.includes import DiskIncludes, DumpIncludes, Includes, is_host_config
from sselint.platforms.nginx.reading.mounts import PROGRAM
from sselint.platforms.nginx.reading.partials import Partials
from sselint.platforms.nginx.reading.syntax import Document
from sselint.platforms.nginx.reading.version import version_of
from sselint.platforms.nginx.search import CONFIG_PATH, has_sign, is_named_as_site, is_of_other_kind
from sselint.platforms.nginx.tree import Tree
from sselint.sources.helm import is_rendered, rendered_configs
from sselint.sources.project import STDIN, Project
from sselint.sources.walk import is_within
from sselint.topology.catalogue import catalogue_of

_LEFTOVER = lazy_regex(r"(?:~|\.(?:bak|backup|old|orig|save|disabled|off|rpmnew|rpmsave|dpkg-\w+|conf\.default))$")


class Forest:
    """The trees of all entry points."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._included: set[Document] = set()
        self._drop_ins: dict[str, Block | None] = {}
        self.library = Library(project)
        self._checkout = Checkout(project, self.library)
        self._partials = Partials(self._checkout)
        self.trees: list[Tree] = []

        # nginx.conf alone says what runs on a host, so the keys and password files beside it need not be readable.
        self._is_host = bool(project.directories) and all(
            is_host_config(top) and os.path.isfile(os.path.join(top, "nginx.conf")) for top in project.directories
        )
        candidates: list[Document] = []
        for path in (path for path in project.named if not self._is_printed(path)):
            with project.reading():
                candidates += self._named(path)
        found = (
            [path for top in project.directories for path in project.glance(top)] if self._is_host else project.found
        )
        for source in () if self._is_host else rendered_configs(project, "_pass"):
            with project.reading():
                candidates += self.library.any_in(source, insist=False)
        # Main configs first: what they include need not be searched.
        candidates += self._search([path for path in found if path.endswith(os.sep + "nginx.conf")])
        self._plant([document for document in candidates if _rank(document) == 0])
        candidates += self._search(found)
        self._plant_generated([document for document in candidates if document not in self._included])
        self._plant(sorted(candidates, key=_rank))
        self.trees = [tree for tree in self.trees if tree.template not in self._included]
        if not all(tree.is_main or tree.adopted_by for tree in self.trees) and project.whole_checkout:
            catalogue_of(project.whole_checkout).read_workloads = catalogue_of(project).read_workloads
            self._graft_onto(Forest(project.whole_checkout))

    def _plant_generated(self, loose: list[Document]) -> None:
        """Put the fragments that a program includes into the config that it generates."""
        for host in generated_hosts(self._project, loose):
            if main := host.read(self._checkout, self._partials):
                self.trees = [tree for tree in self.trees if tree.template is not main[0]]
                if tree := self._build(*main):
                    tree.graphs, tree.version = host.graphs, host.version or tree.version

    def _graft_onto(self, whole: "Forest") -> None:
        """Put each fragment of a subfolder where a run from the checkout's root has it."""
        from sselint.platforms.nginx.surroundings import narrow_to

        lone = grouped((_written(tree.entry), tree) for tree in self.trees if not tree.is_main)
        grafted, replaced = [], set()
        for tree in whole.trees:
            documents = tree.documents
            if own := {document for document in documents if _written(document) in lone}:
                for document in narrow_to(tree, own):
                    self._project.claim(document.source)
                grafted.append(tree)
                replaced |= {one for document in own for one in lone[_written(document)]}
        self.trees = [tree for tree in self.trees if tree not in replaced] + grafted

    def _named(self, path: str) -> list[Document]:
        project = self._project
        insist = project.sole_platform == "nginx" or (path.endswith(".conf") and not project.sole_platform)
        if not insist and not has_sign(project, path):
            return []
        source = project.read(path)
        if files := split_dump(source):
            project.claim(files[0])
            for entry in self.library.whole(files[0]):
                self._build(entry, DumpIncludes(self.library, entry, files))
            return []
        if path == STDIN and insist and not source.text.strip():
            raise InputError("is empty. If it comes from `nginx -T`, that command failed: see its message", source.name)
        try:
            return self.library.any_in(source, insist=insist)
        except InputError as error:
            # Other proxies name their files .conf too.
            if project.sole_platform or has_sign(project, path):
                raise
            project.claimed.pop(source.path or "", None)
            project.unrecognised[source] = error.problem
            return []

    def _search(self, paths: list[str]) -> list[Document]:
        project = self._project
        documents = []
        for path in paths:
            is_other_kind, may_be_site = is_of_other_kind(path), is_named_as_site(path)
            if (is_other_kind and not may_be_site) or project.is_claimed(path):
                continue
            if project.is_link(path) and self._leads_to_host(path):
                project.skip("this link leads to the host's own config; name it to have it read", project.name_of(path))
                continue
            try:
                if self._is_printed(path) or not has_sign(project, path):
                    continue
                source = project.read(path)
            except InputError as error:
                if self._is_host and not path.endswith("nginx.conf"):
                    continue
                if CONFIG_PATH.search(path) and not is_other_kind:
                    project.fail(error)
                elif not is_other_kind or CONFIG_PATH.search(path):
                    project.skip_for(error)
                continue
            may_be_site = may_be_site and is_site(source.text)
            if is_other_kind and not may_be_site:
                continue
            if reason := self._why_not_in_use(path):
                project.skip(reason, project.name_of(path))
            elif split_dump(source):
                self._named(path)
            else:
                with project.reading():
                    documents += self.library.whole(source) if may_be_site else self._configs_in(source)
        return documents

    def _is_printed(self, path: str) -> bool:
        """Whether a chart prints it, and no container of Compose's runs it as it is."""
        project = self._project
        if self._is_host or not is_rendered(project, path):
            return False
        return "/templates/" in path or not catalogue_of(project).running(Span(project.read(path)), PROGRAM)

    def _configs_in(self, source: Source) -> list[Document]:
        documents = self.library.any_in(source, insist=False)
        if source.path not in self._project.claimed and re.search(
            r"""(?m)(?:^|echo ["'])[ \t]*proxy_pass\s.*;""", source.text
        ):
            self._project.skip("it has a proxy_pass but is not a whole nginx config", source.name)
        return documents

    def _leads_to_host(self, link: str) -> bool:
        target = os.path.realpath(link)
        return is_host_config(target) and not is_host_config(link) and not is_within(target, self._project.root)

    def _why_not_in_use(self, path: str) -> str:
        """For a file that no main config includes."""
        if _LEFTOVER.search(path):
            return "it is a leftover that nothing includes"
        directory = os.path.dirname(path)
        if directory.endswith(os.sep + "sites-available"):
            enabled = directory.removesuffix("available") + "enabled"
            in_scope = any(is_within(enabled, top) for top in self._project.directories)
            if (
                in_scope
                and os.path.isdir(enabled)
                and os.access(enabled, os.R_OK | os.X_OK)
                and (is_host_config(path) or _holds_links(enabled))
            ):
                linked = (os.path.basename(os.path.realpath(entry)) for entry in os.scandir(enabled))
                return "" if os.path.basename(path) in linked else "it is not linked from sites-enabled"
        if is_host_config(path) and any(tree.is_main and is_host_config(tree.entry.source.path) for tree in self.trees):
            return "nginx.conf does not include it"
        return ""

    def _plant(self, entries: list[Document]) -> None:
        planted = {tree.template for tree in self.trees}
        mains = [tree for tree in self.trees if tree.takes_sites and not tree.variant_of]
        for entry in entries:
            if entry in planted or entry in self._included:
                continue
            planted.add(entry)
            main = adopter(entry, mains) if _rank(entry) == 1 else None
            outer = main.http if main else self._drop_ins_for(entry) if _rank(entry) in (1, 2) else None
            tree = self._build_each_deployment(entry, main, outer)
            if tree and tree.takes_sites:
                mains.append(tree)

    def _build_each_deployment(self, entry: Document, main: Tree | None, outer: Block | None) -> Tree | None:
        """Returns the first. There are several where deployments mount different files, or fill in other values."""
        includes, count = DiskIncludes(self._checkout, self._partials, entry), len(self.trees)
        first = self._build(entry, includes, main, outer)
        if first and includes.disagreeing:
            self.trees.pop()
            for container in includes.disagreeing:
                if tree := self._build(
                    entry, DiskIncludes(self._checkout, self._partials, entry, container), main, outer
                ):
                    tree.graphs = [container.graph]
                    self._fill_in(tree, container)
        elif first:
            self._fill_in(first, None)
        first, *others = self.trees[count:] or [None]  # type: ignore[list-item]
        for tree in others:
            tree.variant_of = first
        return first

    def _fill_in(self, masked: Tree, container: Service | None) -> None:
        """Put one tree for each set of values in the place of the last, where they are known."""
        entry, main = masked.entry, masked.adopted_by
        mains = [tree for tree in self.trees if tree.variant_of is main] if main and main.graphs else []
        if not (mains or any(document.templated for document in masked.documents)):
            return
        from sselint.platforms.nginx.reading.filling import filler, variants

        def main_for(graph: str) -> Tree | None:
            return next((tree for tree in mains if graph in tree.graphs), main)

        own = variants(self._project, entry, masked.documents, container, lambda one: main_for(one.graph))
        if (
            not own[1:]
            and not mains
            and all(own[0].render(one.source) is one.source for one in masked.documents if one.templated)
        ):
            return
        self.trees.pop()
        met: set[Document] = set()
        for variant in own:
            includes = DiskIncludes(self._checkout, self._partials, entry, container)
            includes.filled = filled = filler(self.library, variant.render, met)
            above = main_for(
                variant.graphs[0] if variant.graphs else variant.containers[0].graph if variant.containers else ""
            )
            if tree := self._build(filled(entry), includes, above, above.http if above else masked.root.parent):
                tree.template, tree.graphs = entry, variant.graphs or masked.graphs
        self._included |= met - {entry}

    def _drop_ins_for(self, site: Document) -> Block | None:
        """The innermost of a chain of blocks, one for each file of settings that holds for the site."""
        directory = drop_in_directory(site, self._project)
        if directory and directory not in self._drop_ins:
            outer = None
            for document in drop_ins(directory, self._checkout):
                if tree := self._build(document, DiskIncludes(self._checkout, self._partials, document), None, outer):
                    outer = tree.root
                    self._project.notices.append(f"{document.source.name} is taken to be included in the http block")
            self._drop_ins[directory] = outer
        return self._drop_ins.get(directory)

    def _build(
        self, entry: Document, includes: Includes, main: Tree | None = None, outer: Block | None = None
    ) -> Tree | None:
        with self._project.reading():
            built = Builder(entry, includes, outer)
            self._included |= built.documents - {entry}
            tree = Tree(entry, built, partial(version_of, self._project, Span(entry.source, entry.start)), main)
            self.trees.append(tree)
            return tree
        return None


def _written(document: Document) -> tuple[Source, int]:
    """The same for a template and for what it is rendered to."""
    return Span(document.source, document.start, document.start).in_file[:2]


def _holds_links(directory: str) -> bool:
    return any(entry.is_symlink() for entry in os.scandir(directory))


def _rank(document: Document) -> int:
    """Outer contexts first, since they include the inner ones."""
    names = {directive.name for directive in document.directives if directive.children is not None}
    return 0 if names & MAIN_BLOCKS else 1 if "server" in names else 2 if "location" in names else 3
