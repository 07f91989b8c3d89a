"""Traefik 2 and 3 outside Kubernetes: static config, the file provider and Compose labels, judged for each router."""

from contextlib import suppress

from stringzilla import contains

from sselint.model import InputError, Platform
from sselint.model.regexes import lazy_regex
from sselint.sources.candidates import has_any, opening_bytes
from sselint.sources.project import STDIN, Project

_SUFFIXES = (".yml", ".yaml", ".toml", ".j2", ".tmpl", ".tpl", ".template")
_LIKELY_PATH = lazy_regex(r"traefik|compose|stack|(?:dynamic|route|rules|middleware)[^/]*(?:/[^/]*)?$")
_SECTIONS = (b"entrypoints", b"routers", b"middlewares")
_CONFIG = lazy_regex(
    rb"""(?imx) ^(?:\xef\xbb\xbf)? (?: entrypoints:[ \t]*(?:\#.*)?\r?$
    | [ \t]*\[(?:entrypoints|http\.(?:routers|middlewares))\b
    | http:.*\n (?:[ \t\r\#{].*\n|\n){0,5000}? [ \t]+(?:routers|middlewares): )"""
)
_CONTAINER = lazy_regex(rb"(?i)traefik(?:\.(?:http\.|enable|ya?ml|toml)|[:@_]|[\"']?\s)|/etc/traefik")


def read(project: Project) -> Platform:
    start = len(project.root)
    likely = [path for path in project.found if path.endswith(_SUFFIXES) and _LIKELY_PATH.search(path[start:].lower())]
    configs, mentions = [], []
    for path in [path for path in project.named if path == STDIN or path.endswith(_SUFFIXES)] + likely:
        with suppress(InputError):
            data = opening_bytes(project, path)
            lower = data.lower()
            if has_any(lower, _SECTIONS) and _CONFIG.search(data if b"\n" in data else data.replace(b"\r", b"\n")):
                configs.append(path)
            elif path != STDIN and contains(lower, b"traefik") and _CONTAINER.search(data):
                mentions.append(path)
    if not (configs or mentions):
        return Platform()
    from sselint.platforms.traefik.platform import Traefik

    return Traefik(project, configs, mentions)
