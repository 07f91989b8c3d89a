"""What next.config says, and whether Next.js's own server is what runs the app."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from sselint.app.compressible import is_compressible, opts_out
from sselint.app.evaluation import Evaluator, Variables
from sselint.app.files import SCRIPT, SourceFile, searched_in
from sselint.app.imports import DEFAULT
from sselint.app.script_values import OPAQUE, Closure, Object, Value, text
from sselint.app.served import servers_of
from sselint.model import Compression, Limit, Origin, Request, Response, Setting, Span
from sselint.model.regexes import lazy_regex
from sselint.platforms.nextjs import CONFIG
from sselint.platforms.vercel.rewrites import PathRewrite
from sselint.platforms.vercel.roots import VERCEL_SIGNS
from sselint.sources.project import Project
from sselint.topology.catalogue import catalogue_of

PROXY_TIMEOUT = 30.0
_PHASES = Object(PHASE_PRODUCTION_SERVER="server", PHASE_PRODUCTION_BUILD="server", PHASE_DEVELOPMENT_SERVER="dev")
# These hosts replace its server with their own.
_HOSTED = lazy_regex(r"netlify\.toml|amplify\.ya?ml|wrangler\.\w+|(?:open-next|sst)\.config\.\w+")
_NO_TRANSFORM = 'send "Cache-Control: no-cache, no-transform" with the stream, or set compress: false in next.config'


class Plugins(Evaluator):
    """A plugin is taken to return the config, or the middleware, that it is given."""

    def unknown_call(self, arguments: Sequence[Value]) -> Value:
        return next((one for one in arguments if isinstance(one, Object | Closure)), OPAQUE)


def next_app(project: Project, root: str) -> "NextApp":
    known: dict[str, NextApp] = project.memo(NextApp)
    return known.get(root) or known.setdefault(root, NextApp(project, root))


class NextApp:
    def __init__(self, project: Project, root: str) -> None:
        self.project, self.root = project, root
        self.codebase = searched_in(project)
        self._catalogue = catalogue_of(project)
        self.file = self.file_named(CONFIG)
        self.evaluator = self.under()
        self.settings = self.settings_for(self.evaluator)

    def file_named(self, pattern: re.Pattern[str]) -> SourceFile | None:
        homes = self.root, os.path.join(self.root, "src")
        files = self.codebase.files(SCRIPT)
        return next((one for one in files if one.directory in homes and pattern.fullmatch(one.name)), None)

    def under(self, is_set: Callable[[str], object] = lambda name: False, server: Value = OPAQUE) -> Evaluator:
        """With the variables that the files give the app. `server` stands for `next/server`."""
        each = map(self._catalogue.environment, self._catalogue.running_source(self.root))
        variables = Variables({name: value for own in each for name, value in own.items()}, is_set)
        phases = {"next/constants": _PHASES, "next/constants.js": _PHASES}
        return Plugins(servers_of(self.codebase.project).symbols, variables, **phases, **{"next/server": server})

    def settings_for(self, evaluator: Evaluator) -> Object:
        exported = evaluator.exports(self.file)[DEFAULT] if self.file else Object()
        if isinstance(exported, Closure):
            exported = evaluator.call(exported, "server", Object(defaultConfig=Object()))
        return exported if isinstance(exported, Object) else Object(is_open=True)

    @cached_property
    def has_own_server(self) -> bool:
        """Unless the files show another host, since `next start` is what every project has."""
        output, place = self.settings["output"], self.settings.places.get("output")
        if output != "standalone" and place and "export" in place.text:
            # Its pages are served as files, and its rewrites are for development.
            return False
        if output == "standalone" or self._catalogue.running_source(self.root):
            return True
        homes = list(self.project.upwards(self.root)) or [self.root]
        names = (os.path.basename(path) for home in homes for path in self.project.files_in(home))
        return not any(name in VERCEL_SIGNS or _HOSTED.fullmatch(name) for name in names)

    def _setting(self, holder: Object, key: str, name: str, default: object) -> Setting[Value]:
        value, place = holder[key], holder.places.get(key) or holder.node
        if value is OPAQUE:
            return Setting(name, None, Origin.UNKNOWN, place.span if place else None, "could not be evaluated")
        if isinstance(value, bool | float) and place:
            return Setting(name, value, Origin.EXPLICIT, place.span, "set here")
        return Setting(name, default, Origin.DEFAULT, None, "Next.js's default")

    def compression(self, response: Response) -> Compression | None:
        setting = self._setting(self.settings, "compress", "Next.js", True)
        if setting.value is False or opts_out(response) or not is_compressible(response.media_type):
            return None
        if setting.unknown:
            setting = setting._replace(name="compress")
        return Compression("nextjs-compress", setting, setting.value, True, _NO_TRANSFORM)

    @cached_property
    def proxy_timeout(self) -> Limit | None:
        own = Object(self.settings.node).take(self.settings["experimental"])
        if (place := own.places.get("proxyTimeout")) and place.text.endswith("null"):
            return None
        setting = self._setting(own, "proxyTimeout", "experimental.proxyTimeout", 0)
        seconds = None if setting.unknown else (setting.value or 0) / 1000 or PROXY_TIMEOUT
        change = "set experimental: { proxyTimeout: {seconds}_000 } in next.config"
        return Limit("nextjs-proxy-timeout", setting._replace(value=seconds), change)

    def rules(self, listed: Value) -> Iterator[tuple[Object, str, Span]]:
        """The entries of `rewrites` or `headers`, each with its whole `source` and its place."""
        base = self.settings["basePath"]
        for rule in listed if isinstance(listed, list) else ():
            if isinstance(rule, Object) and rule.node and "source" in rule.places:
                prefix = base if type(base) is str and rule["basePath"] is not False else ""
                yield rule, prefix + text(rule["source"]), rule.node.span

    @cached_property
    def _header_rules(self) -> list[tuple[PathRewrite, dict[str, str]]]:
        found = []
        for rule, source, span in self.rules(self.evaluator.call(self.settings["headers"])):
            pairs = rule["headers"] if isinstance(rule["headers"], list) else []
            headers = {text(one["key"]).lower(): text(one["value"]) for one in pairs if isinstance(one, Object)}
            found.append((PathRewrite(span, source, "/"), headers))
        return found

    def headers_for(self, request: Request) -> dict[str, str]:
        """Those that the config adds, by lower-case name. The handler's own replace them."""
        fitting = (headers for rule, headers in self._header_rules if request.path is None or rule.apply(request))
        return {name: value for headers in fitting for name, value in headers.items()}
