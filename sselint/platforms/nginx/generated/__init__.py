"""Programs that generate an nginx config, and take only fragments of it from their users."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from sselint.model import InputError
from sselint.model.regexes import lazy_regex
from sselint.sources.project import Project

if TYPE_CHECKING:
    from sselint.platforms.nginx.generated.hosts import Host
    from sselint.platforms.nginx.reading.syntax import Document

BEANSTALK = lazy_regex(r"(.*/\.(?:platform|ebextensions)/nginx)/(?:nginx|conf\.d/.*)\.conf")
_WORDS = lazy_regex(r"/\.(?:platform|ebextensions)/nginx/|/vhost\.d/|/custom/server_proxy\.conf")
_ITS_INCLUDE = "conf.d/include/proxy.conf"
_CONTAINER_FILE = lazy_regex(r"(?i)compose[^/]*\.ya?ml$|dockerfile[^/]*$")


def _is_for_proxy_manager(document: "Document", listed: str) -> bool:
    """By the include or the variables that only its base config has. `listed` are the project's files."""
    text = document.text
    if document.key is not None or not ("$forward_scheme" in text or _ITS_INCLUDE in text):
        return False
    is_elsewhere = _ITS_INCLUDE in text and _ITS_INCLUDE not in listed
    return is_elsewhere or ("$forward_scheme" in text and ("/data/" in text or "set $forward_scheme" not in text))


def generated_hosts(project: Project, documents: Sequence["Document"]) -> Iterator["Host"]:
    """`documents` are the configs that were found and that nothing includes."""
    paths = [*project.found, *(path for path in project.named if os.path.isfile(path))]
    listed = "\n".join(paths)
    managed = [document for document in documents if _is_for_proxy_manager(document, listed)]
    if managed or may_be_generated(project, paths):
        from sselint.platforms.nginx.generated import beanstalk, nginx_proxy, proxy_manager

        yield from beanstalk.hosts(project, paths)
        yield from nginx_proxy.hosts(project, paths)
        yield from proxy_manager.hosts(project, paths, managed)


def may_be_generated(project: Project, paths: Sequence[str]) -> bool:
    likely = (path for path in paths if "ompose" in (end := path[-60:].lower()) or "erfile" in end)
    has_container = any(_names_image(project, path) for path in likely if _CONTAINER_FILE.search(path[-60:]))
    return has_container or bool(_WORDS.search("\n".join(paths)))


def _names_image(project: Project, path: str) -> bool:
    with suppress(InputError):
        return "/nginx-proxy" in project.read(path).text
    return False
