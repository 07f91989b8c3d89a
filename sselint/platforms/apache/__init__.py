"""Apache httpd 2.4: main configs, virtual hosts and includes, judged for each route that proxies."""

import os
import re

from sselint.model import InputError, Platform
from sselint.model.regexes import lazy_regex
from sselint.sources.candidates import is_yaml
from sselint.sources.embedded import embedded_configs, unprinted
from sselint.sources.project import Project

_NAME = lazy_regex(
    r"(?i)(?:\.(?:conf|vhost)(?:[-_.](?:j2|jinja2?|erb|epp|te?mpl|tpl|template|in|dist|example|sample|dev|prod\w*))?"
    r"|/(?:sites-(?:available|enabled)|vhosts(?:\.d)?)/[^/]+(?<!\.md)(?<!\.bak)(?<!\.old)(?<!~)|/\.htaccess)\Z"
)
# All are searched for in lower case, where a line end first makes the search fast.
PROXY_FLAG = r"\n[ \t]*+rewriterule\s[^\n]{1,2000}[\[,](?:p|proxy)[\],]"
_CONFIG = lazy_regex(
    rf"""\n[ \t]*+(?:proxypass(?:match)?\s++[^\s=:]|<virtualhost\s|serverroot\s++["/$]|sethandler\s++["']?proxy:"""
    rf"|includeoptional\s|loadmodule\s++\w+_module\s)|{PROXY_FLAG}"
)
_SETTINGS = lazy_regex(r"\n[ \t]*+(?:(?:proxy)?timeout[ \t]++[^\s=:]++[ \t\r]*+(?:\n|\Z)|define\s|<proxy\s|<macro\s)")
_SEARCH_BYTES = 2**20


def read(project: Project) -> Platform:
    likely = [path for path in project.found if _may_be_config(path[-120:])]
    configs, settings = [], []
    for path in (path for path in project.named + likely if not project.is_claimed(path)):
        try:
            start = "\n" + project.read_bytes(path, _SEARCH_BYTES).replace(b"\0", b"").decode(errors="ignore").lower()
        except InputError as error:
            project.skip_for(error)
            continue
        start = start.replace("\ufeff", "")
        if is_yaml(path, start):
            continue
        if os.path.basename(path) == ".htaccess":
            if re.search(PROXY_FLAG, start):
                project.skip("an .htaccess file that proxies is not read", project.name_of(path))
        elif _CONFIG.search(start):
            configs.append(path)
        elif _SETTINGS.search(start):
            settings.append(path)
    embedded = embedded_configs(project, "an Apache config", "ProxyPass(?:Match)?|SetHandler(?= +.?proxy:)")
    if not (configs or embedded):
        return Platform()
    from sselint.platforms.apache.platform import Apache

    return Apache(project, unprinted(project, configs), settings, embedded)


def _may_be_config(path: str) -> bool:
    has_hint = ".conf" in path or "vhost" in path or "/sites-" in path or path.endswith(".htaccess")
    return has_hint and bool(_NAME.search(path))
