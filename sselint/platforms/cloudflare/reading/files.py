"""Everything of Cloudflare's in a project's files."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from sselint.model import InputError, Source, Span
from sselint.model.hop import shown_once
from sselint.model.regexes import lazy_regex
from sselint.platforms.cloudflare.reading.drafts import Draft
from sselint.platforms.cloudflare.reading.exports import ExportReader
from sselint.platforms.cloudflare.reading.terraform import TerraformReader
from sselint.platforms.cloudflare.reading.tunnels import quick_tunnels_in_script, tunnels_in_manifest
from sselint.platforms.cloudflare.zone import PLATFORM, QUICK_TUNNEL_DOMAIN, QuickTunnel, Zone
from sselint.sources.candidates import DOCUMENT_SUFFIXES, YAML_SUFFIXES, candidates
from sselint.sources.documents import Node, read_documents
from sselint.sources.project import STDIN, Project
from sselint.sources.resources import Resource, is_infrastructure
from sselint.sources.terraform.variable_files import applied_together
from sselint.sources.values import Value, document_value

_SCRIPTS = (".sh", ".ps1", ".service", "dockerfile", "procfile", "makefile", "package.json")
# Enough to say that a file which cannot be parsed is a broken export or tunnel config, and not something else.
_SURELY_OURS = lazy_regex(
    r'"phase"\s*:\s*"http_|"action"\s*:\s*"(?:set_cache_settings|compress_response|\w+_challenge)"'
    r'|"id"\s*:\s*"(?:cache_level|proxy_read_timeout)"|^tunnel:',
    re.MULTILINE,
)
_NOT_OURS = (
    "holds no Cloudflare rulesets, page rules, zone settings or tunnel: give responses of the API, Terraform,"
    " the output of `terraform show -json`, or cloudflared's config"
)


def read_zones(project: Project, resources: Sequence[Resource], documents: Sequence[Source]) -> list[Zone]:
    """Those of each deployment. One zone's rules may lie in several root modules, so it is read with all of them."""
    zones: list[tuple[object, Zone]] = []
    for own in applied_together(resources):
        names, seen = {one.span: one.deployment for one in own if one.scope != one.home}, Counter[Span]()
        for zone in _Files(project, own).read(documents):
            zone.deployed_by = names.get(zone.span, "")
            seen[zone.span] += 1
            zones.append(((zone.span, seen[zone.span]), zone))
    shown_once(zones)
    return [zone for _, zone in zones]


class _Files:
    def __init__(self, project: Project, resources: Sequence[Resource]) -> None:
        self._project = project
        self._terraform = TerraformReader(project, resources)
        self._alone = project.sole_platform == PLATFORM
        self._exports = ExportReader(self._draft_for, expected=self._alone)
        self._drafts = self._terraform.drafts
        self._tunnels: list[Zone] = list(self._terraform.tunnels)
        # An export does not name its zone. Those that are named together, or lie together, are taken to share one.
        self._latest = {"": self._drafts[0]} if len(self._drafts) == 1 else {}
        self._group = ""

    def read(self, documents: Sequence[Source]) -> list[Zone]:
        project = self._project
        named: dict[Source, None] = {}
        others: list[Source] = []
        if self._alone:
            for path in project.named:
                with project.reading():
                    named |= {} if is_infrastructure(project, path) else {project.read(path): None}
            # A saved error or an empty result holds no word that only Cloudflare uses.
            others = [
                *candidates(project, (".json",), [b'"success"']),
                *candidates(project, _SCRIPTS, [b"cloudflared"]),
            ]
            others = [source for source in others if not is_infrastructure(project, source.path or STDIN)]
        direct = {os.path.realpath(path) for path in project.named}
        for source in dict.fromkeys([*named, *documents, *others]):
            self._group = "" if source.path is None or source.path in direct else os.path.dirname(source.path)
            with project.reading():
                self._read_file(source, insist=source in named)
        if missing := self._exports.missing():
            project.fail(missing)
        shared = self._terraform.shared
        if shared and not any(draft.proxies for draft in self._drafts):
            self._drafts.append(Draft(project, Zone(shared[0].body["phase"].span)))
            self._drafts[-1].configured = True
        zones = [draft.finish(shared) for draft in self._drafts if draft.proxies]
        tunnels = self._tunnels + self._exports.tunnels
        return [*zones, *tunnels, *self._declared_quick_tunnel(tunnels)]

    def _read_file(self, source: Source, *, insist: bool) -> None:
        """Raises InputError."""
        # In `check`, a script that shares a developer's machine is not part of the deployment.
        is_script = self._alone and not source.name.lower().endswith(YAML_SUFFIXES)
        tunnels = list(quick_tunnels_in_script(source)) if is_script else []
        self._tunnels += tunnels
        recognised = bool(tunnels)
        for document in map(document_value, [] if tunnels else _documents(self._project, source, insist)):
            found = list(tunnels_in_manifest(document)) if document.is_mapping else []
            self._tunnels += found
            recognised = bool(found) or self._exports.read(document) or recognised
        if recognised:
            self._project.claim(source)
        # The bare result of a zone that has no page rules adds nothing, but is no mistake.
        elif insist and source.text.strip() != "[]":
            raise InputError("is empty" if not source.text.strip() else _NOT_OURS, source.name)

    def _draft_for(self, part: Value, conflicts: Callable[[Draft], bool]) -> Draft:
        draft = self._latest.get(self._group)
        if draft is None or conflicts(draft):
            draft = self._latest[self._group] = Draft(self._project, Zone(part.span))
            self._drafts.append(draft)
        return draft

    def _declared_quick_tunnel(self, tunnels: Sequence[Zone]) -> Iterator[QuickTunnel]:
        """A stream's own address can show that it goes through one."""
        if any(isinstance(tunnel, QuickTunnel) for tunnel in tunnels):
            return
        for stream in self._project.options.streams or ():
            if (stream.host or "").endswith(f".{QUICK_TUNNEL_DOMAIN}"):
                spans = [evidence.span for evidence in stream.evidence if evidence.span]
                yield QuickTunnel(spans[0] if spans else Span(Source("--stream", stream.label), 0, len(stream.label)))
                return


def _documents(project: Project, source: Source, insist: bool) -> list[Node]:
    """A syntax error is raised only for a file that is meant to be an export or a tunnel's config."""
    try:
        return read_documents(source)
    except InputError:
        is_document = source.name.lower().endswith(DOCUMENT_SUFFIXES) or source.text.lstrip()[:1] in ("{", "[")
        if (insist and is_document) or (_SURELY_OURS.search(source.text) and "{{" not in source.text):
            raise
        if _SURELY_OURS.search(source.text):
            project.skip("this is an unrendered template of Cloudflare's settings; lint its output", source.name)
        return []
