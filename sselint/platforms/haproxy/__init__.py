"""HAProxy: `haproxy.cfg`, judged for each way from a frontend to a backend."""

import os
import re
from contextlib import suppress

from sselint.model import InputError, Platform
from sselint.sources.candidates import opening_bytes
from sselint.sources.embedded import embedded_configs, unprinted
from sselint.sources.project import Project

_NAME = (
    r"(?i)(?!setup\.cfg).*\.cfg|.*haproxy.*\.(?:j2|tmpl|tpl|template|ctmpl|erb)"
    r"|.*haproxy.*\.(?:cfg|conf)(?:[-_.].*)?(?<!\.md)(?<!\.py)(?<!\.sh)(?<!\.bak)(?<!\.orig)"
)
# Other programs share these names: logrotate and rsyslog each have a haproxy.conf.
_SECTION = rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*(?:defaults|frontend|backend|listen)(?:[ \t][^=;\n]*)?\r?$"
_KEYWORD = rb"(?m)^[ \t]+(?:bind|server|default_backend|use_backend|timeout (?:client|server))[ \t]+[^=\s]"
_WHOLE = r"(?m)^[ \t]*(?:frontend|listen)[ \t]"


def read(project: Project) -> Platform:
    paths = [path for path in project.named + project.found if path.endswith(".cfg") or "haproxy" in path[-60:].lower()]
    paths = [path for path in paths if re.fullmatch(_NAME, os.path.basename(path)) and _is_config(project, path)]
    embedded = embedded_configs(project, "an HAProxy config", "(?:default|use)_backend|timeout server", _WHOLE)
    if not (paths or embedded):
        return Platform()
    from sselint.platforms.haproxy.platform import HAProxy

    return HAProxy(project, unprinted(project, paths), embedded)


def _is_config(project: Project, path: str) -> bool:
    if os.path.basename(path).lower().startswith("haproxy.cfg"):
        return True
    with suppress(InputError):
        data = opening_bytes(project, path).removeprefix(b"\xff\xfe").removeprefix(b"\xfe\xff")
        return bool(re.search(_SECTION, data) and re.search(_KEYWORD, data))
    return False
