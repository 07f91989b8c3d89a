"""Where a function's code lies, which tells whose a stream is that was found in the project."""

import os
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from sselint.model import Service
from sselint.platforms.aws.resources import find_resources
from sselint.platforms.aws.serverless.functions import Function
from sselint.sources.project import Project
from sselint.sources.resource import ResourceIndex
from sselint.sources.walk import ancestors

_ARCHIVES = ("archive_file", "data.archive_file")


class Code:
    def __init__(self, project: Project, functions: Iterable[Function]) -> None:
        self._project = project
        entries = {one.resource["EntryFile"].text for one in functions}
        self._entries_under = Counter(above for entry in entries if entry for above in ancestors(entry))

    def service_of(self, function: Function) -> Service:
        """It has no `code` where that is built or fetched."""
        resource = function.resource
        homes = [home for home in sorted(self._homes(function)) if os.path.exists(home) and not home.endswith(".zip")]
        is_inline = (resource["InlineCode"] or resource["Code"]["ZipFile"]).partial
        code = [resource.source.path or "-"] if is_inline else homes
        return Service(resource.name, resource.span, resource.scope, code=code)

    def _homes(self, function: Function) -> set[str]:
        """The directories and files from which the function is packaged."""
        resource = function.resource
        if resource.format == "terraform":
            base = resource.home
            archives = self._archives.find(resource["filename"])
            written = [archive[name] for archive in archives for name in ("source_dir", "source_file")]
            written += [item["path"] if item.is_mapping else item for item in resource["source_path"].items]
        elif entry := resource["EntryFile"].text:
            # What lies beside a handler is taken to be imported by it, unless another handler is there too.
            directory = os.path.dirname(entry)
            return {directory if self._entries_under[directory] == 1 else entry}
        else:
            base = os.path.dirname(resource.source.path or "")
            written = [resource["CodeUri"], resource["Code"], function.metadata["DockerContext"]]
        return {os.path.normpath(os.path.join(base, value.text)) for value in written if value.text}

    @cached_property
    def _archives(self) -> ResourceIndex:
        return ResourceIndex(find_resources(self._project, _ARCHIVES, siblings=True, quiet=_ARCHIVES))
