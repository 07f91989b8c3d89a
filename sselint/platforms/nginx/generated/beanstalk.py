"""Elastic Beanstalk copies `.platform/nginx` over its own /etc/nginx."""

import re
from collections.abc import Iterator, Sequence

from sselint.model.regexes import lazy_regex
from sselint.platforms.nginx.base_config import Base
from sselint.platforms.nginx.generated import BEANSTALK
from sselint.platforms.nginx.generated.hosts import MAIN, Host, files_under, start_of
from sselint.sources.project import Project

# The includes are as the developer guide's "Reverse proxy configuration" describes them. AWS does not publish the
# rest, which agrees with the copies that users have taken from their instances.
_MAIN = "http {{ include conf.d/*.conf; server {{ {} include conf.d/elasticbeanstalk/*.conf; }} }}"
_IN_SERVER = "/etc/nginx/conf.d/elasticbeanstalk/"
# Each with what shows that the user's files bring their own. Platforms differ, so that is not taken for a duplicate.
_SETTINGS = {"keepalive_timeout 60;": r"(?m)^keepalive_timeout\s", "gzip off;": r"(?m)^gzip\s"}
_LOCATION = "location / { proxy_pass http://127.0.0.1:$application_port; proxy_http_version 1.1; }"
_OWN_LOCATION = lazy_regex(r"(?m)^[ \t]*location\s+/\s*\{")


def hosts(project: Project, paths: Sequence[str]) -> Iterator[Host]:
    tops = dict.fromkeys(found[1] for path in paths if (found := BEANSTALK.fullmatch(path)))
    # Only the older platforms read .ebextensions/nginx.
    for top in (
        top for top in tops if "/.platform/" in top or top.replace("/.ebextensions/", "/.platform/") not in tops
    ):
        files = files_under(project, top, "/etc/nginx")
        configs = sorted((path for path in files if path.endswith(".conf")), key=lambda path: (path.count("/"), path))
        starts = {path: start for path in configs if (start := start_of(project, files[path]))}
        text = "\n".join(start.source.text for path, start in starts.items() if path == MAIN or _IN_SERVER in path)
        own = {MAIN: _MAIN.format(" ".join(one for one, sign in _SETTINGS.items() if not re.search(sign, text)))}
        own[_IN_SERVER + "00_application.conf"] = "" if _OWN_LOCATION.search(text) else _LOCATION
        for anchor in list(starts.values())[:1]:
            where = f"a file in {project.name_of(top)}/conf.d"
            base = {path: Base(one, anchor, "Elastic Beanstalk", where, is_guessed=True) for path, one in own.items()}
            yield Host({**base, **files}, r"^/etc/nginx/conf\.d/.*(?:\*|healthd|static)")
