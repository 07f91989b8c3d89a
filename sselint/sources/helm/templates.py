"""The templates of a chart and of its dependencies, and what each can print, as told without running it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from sselint.model import InputError, Span
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.sources.candidates import has_any
from sselint.sources.gotemplate.data import copy_of
from sselint.sources.gotemplate.evaluation import Template
from sselint.sources.helm import ROUTES
from sselint.sources.helm.charts import Chart
from sselint.sources.unread import DIRECTIVES

# In place of a kind: one that an action prints, any route, a proxy's config, and a Service with a load balancer.
ANY_KIND, ROUTE, PROXY, BALANCER = "{{", "route", "proxy", "balancer"
SUFFIXES = (".yaml", ".yml", ".json", ".tpl", ".gotmpl", ".tmpl")
_KIND = lazy_regex(r"""kind(?<![\w.-]kind)["']?: *["']?(\w+|\{\{)""")
_NAME = lazy_regex(r'"([^"\s]{1,200})"')
_PRINTS_NOTHING = lazy_regex("/_[^/]*$|/tests/")
_MARGIN_KIND = lazy_regex(r"""(?m)^kind: *["']?(\w+)""")
_NGINX_WORDS = (b"proxy_pass ", b"gi_pass ", b"grpc_pass ", b"proxy_read_timeout ", b"proxy_buffering ")
_WORDS = {
    PROXY: (*_NGINX_WORDS, b"worker_connections ", b"static_resources", *map(str.encode, DIRECTIVES)),
    BALANCER: (b"aws-load-balancer", b"service.k8s.aws"),
}


def words_in(text: str) -> set[str]:
    data = text.encode("utf-8", "replace")
    return {kind for kind, words in _WORDS.items() if has_any(data, words)}


def kinds_in(text: str) -> set[str]:
    kinds = {*_KIND.findall(text), *words_in(text)}
    # A policy names the kind of its route too, but not at the margin.
    is_route = kinds & ROUTES and ROUTES.intersection(_MARGIN_KIND.findall(text))
    return kinds | {ROUTE} if is_route else kinds


class Templates:
    """The templates of one chart, without those of its dependencies."""

    def __init__(self, chart: Chart) -> None:
        """Raises InputError."""
        sources = {name: read() for name, read in sorted(chart.files.items()) if name.startswith("templates/")}
        whole = {name: Span(source, 0, len(source.text)) for name, source in sources.items()}
        self.chart = chart
        self.templates = {name: Template(copy_of(span), span) for name, span in whole.items()}
        # Those that print objects, and not a test's.
        self.files = {
            name: template
            for name, template in self.templates.items()
            if name.endswith(SUFFIXES) and not (_PRINTS_NOTHING.search(name) or chart.is_library)
        }
        # Each with the offset at which the next begins, by the file that holds it.
        self.definitions = {name: _extents(template) for name, template in self.templates.items()}


def _extents(template: Template) -> list[tuple[str, Template, int]]:
    found = template.definitions()
    ends = [later.definition or 0 for _, later in found[1:]] + [len(template.text)] if found else []
    return [(*named, end) for named, end in zip(found, ends, strict=True)] if found else []


class NamedTemplates:
    """What `include` can name in one release."""

    def __init__(self, charts: Sequence[tuple[str, Templates]]) -> None:
        """Each chart's come with what Helm's names for its files begin with."""
        self.templates: dict[str, Template] = {}
        self._ends: dict[Template, int] = {}
        files = [(f"{prefix}/{name}", own, name) for prefix, own in charts for name in own.templates]
        # Of two definitions, that of the shortest path wins, then that of the first in the alphabet.
        for path, own, name in sorted(files, key=lambda file: (file[0].count("/"), file[0]), reverse=True):
            self.templates[path] = own.templates[name]
            for defined, template, end in own.definitions[name]:
                self.templates[defined], self._ends[template] = template, end
        # A template may print another file of its chart, which it names in full or in part.
        self._files = grouped(
            (known_as, read)
            for _, own in charts
            for name, read in own.chart.files.items()
            if not name.startswith(("templates/", "charts/", "values"))
            for known_as in {name, name.partition("/")[2]}
        )
        self._own = cache(self._look_at)
        self._through = cache(self._kinds_through)
        self.kinds = cache(self._kinds)

    def _look_at(self, template: Template) -> tuple[set[str], frozenset[Template]]:
        """The kinds that it spells, and the definitions that it names."""
        text = template.text[template.definition or 0 : self._ends.get(template)]
        names, kinds = _NAME.findall(text), kinds_in(text)
        for name in self._files.keys() & names:
            for read in self._files[name]:
                with suppress(InputError):
                    kinds |= kinds_in(read().text)
        return kinds, frozenset(filter(None, map(self.templates.get, names)))

    def _kinds(self, template: Template) -> set[str]:
        """Those that it spells, or that any definition spells which it leads to by name."""
        own, named = self._own(template)
        return own | self._through(named)

    def _kinds_through(self, definitions: frozenset[Template]) -> set[str]:
        kinds, seen, waiting = set[str](), set(definitions), list(definitions)
        while waiting:
            own, named = self._own(waiting.pop())
            kinds |= own
            waiting += named - seen
            seen |= named
        return kinds
