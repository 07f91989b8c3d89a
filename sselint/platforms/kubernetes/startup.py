"""The flags and the release that an nginx controller runs with, from its workload or its chart's values."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sselint.model.regexes import lazy_regex
from sselint.platforms.kubernetes.controllers import F5, INGRESS_NGINX, NginxController
from sselint.platforms.kubernetes.manifests import Manifest
from sselint.platforms.kubernetes.workloads import containers_of
from sselint.sources.values import Value

PASSTHROUGH_FLAG = "enable-ssl-passthrough"
SNIPPETS_FLAG = "enable-snippets"
WEBHOOK_FLAG = "validating-webhook"
_IMAGES = (
    (INGRESS_NGINX, re.compile(r"(?:^|/)ingress-nginx/controller(?:-chroot)?(?:[:@]|$)")),
    (F5, re.compile(r"(?:^|/)nginx(?:-plus)?-ingress(?:[:@]|$)")),
)
_RELEASE = lazy_regex(r"[v~]?([0-9]{1,4})\.([0-9]{1,4})")
# A release that a template or a variable hides. It sorts before all others, whose defaults refuse more.
_HIDDEN = (0, 0)

Release = tuple[int, int]


class Startup(NamedTuple):
    controller: NginxController
    # None where some are hidden.
    flags: Mapping[str, str] | None
    release: Release | None


def release_of(version: Value) -> Release | None:
    return _HIDDEN if version.unknown else _numbers(version.partial)


def _numbers(text: str) -> Release | None:
    found = _RELEASE.match(text)
    return (int(found[1]), int(found[2])) if found else None


def flags_of(container: Value) -> dict[str, str]:
    """A flag with no value is true."""
    flags, waiting = {}, ""
    for word in (one.partial for key in ("command", "args") for one in container[key].items):
        if word.startswith("-"):
            name, equals, text = word.lstrip("-").partition("=")
            flags[name], waiting = text if equals else "true", "" if equals else name
        elif waiting:
            flags[waiting], waiting = word, ""
    return flags


def workload_startups(workload: Manifest) -> Iterator[tuple[Startup, Mapping[str, str]]]:
    """Each with the flags that can be read. A container with none is taken for a patch."""
    for container in containers_of(workload):
        flags, image = flags_of(container), container["image"]
        controller = next((one for one, pattern in _IMAGES if pattern.search(image.partial)), None)
        if "nginx-configmaps" in flags:
            controller = F5
        elif "/nginx-ingress-controller" in container["command"].texts + container["args"].texts:
            controller = INGRESS_NGINX
        if controller and flags:
            words = [one for key in ("command", "args") for one in container[key].items]
            is_hidden = any(word.unknown and not re.match(r"--?[\w-]+=", word.partial) for word in words)
            release = _HIDDEN if image.unknown else _numbers(image.partial.partition("@")[0].rpartition(":")[2])
            yield Startup(controller, None if is_hidden else flags, release), flags


def chart_startup(controller: NginxController, chart: Manifest) -> Startup:
    """As templates/_params.tpl in ingress-nginx's chart and templates/_helpers.tpl in F5's."""
    values = chart.body["controller"]
    flags = {name: value.partial or "true" for name, value in values["extraArgs"].entries.items()}
    flags[SNIPPETS_FLAG] = values["enableSnippets"].partial
    if values["admissionWebhooks"]["enabled"].absent or values["admissionWebhooks"]["enabled"].flag:
        flags[WEBHOOK_FLAG] = "true"
    release = release_of(values["image"]["tag"]) or _shipped_in(release_of(chart.body["version"]))
    return Startup(controller, None if chart.is_partial or values["extraArgs"].unknown else flags, release)


def _shipped_in(chart: Release | None) -> Release | None:
    """From 4.10 a chart has the minor number of its controller, and 4.9 ships 1.9. Older ones only count as old."""
    return chart and ((1, chart[1]) if chart >= (4, 9) else (1, 0))
