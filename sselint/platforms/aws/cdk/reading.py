"""Reading one app: its entry file, the files that it imports, and the resources that come of them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from sselint.app.files import SCRIPTS, SourceFile
from sselint.app.syntax import NAMES, Node, syntax_of
from sselint.model import InputError, Source, Span
from sselint.model.problem import SkippedInputError
from sselint.model.regexes import lazy_regex
from sselint.platforms.aws.attributes import IDLE_KEY
from sselint.platforms.aws.cdk.constructs import Construct, Synthesis, override_steps
from sselint.platforms.aws.cdk.library import library
from sselint.platforms.aws.cdk.modules import Files
from sselint.platforms.aws.cdk.objects import Arguments, Names, Object, fold, of_type, opaque, props
from sselint.platforms.aws.cdk.program import Class, Function, Instance, Run, Scope
from sselint.platforms.aws.cdk.statements import Statements
from sselint.sources.budget import Budget
from sselint.sources.documents import Node as Document
from sselint.sources.documents import read_documents
from sselint.sources.programs import TEST_DIRECTORY
from sselint.sources.resource import Resource
from sselint.sources.values import Place, Value, node_data

_PACKAGES = (b"aws-cdk", b"aws_cdk")
# The calls that make something which a request can reach.
_FRONT = lazy_regex(
    rb"\b(?:(?:Application|Network)(?:LoadBalanc|MultipleTargetGroups)(?:er|\w*Service)|(?:CloudFrontWeb|Cfn)?Distribution"
    rb"|(?:Lambda|Spec|Cfn)?RestApi|HttpApi|CfnLoadBalancer|(?:add)?FunctionUrl|add_function_url|CfnUrl"
    rb"|CloudFrontTo[AL]\w+|ApiGatewayToLambda|AlbTo\w+)(?=\s*\(|\s+as\s)"
)
_NOT_DEPLOYED = lazy_regex(rf"/(?:{TEST_DIRECTORY}|dist|\.?venv)/|/test_|[._](?:test|spec|d)\.\w+$|\.json$")
_LEAVES = lazy_regex(rb"""["']\.\./\.\./""")
_APP = lazy_regex(rb"\bApp\(")


class Reading:
    def __init__(self, files: Files, directory: str) -> None:
        self._files = files
        self._project = project = files.project
        self._directory = directory
        self._modules: dict[str, Value] = {}
        self._tops = [directory]
        # The `visit` methods that the CDK calls on every construct at the end.
        self._aspects: list[Object] = []
        self._run = Run(Budget(project, project.name_of(os.path.join(directory, "cdk.json"))))
        self._statements = Statements(self._run, self)

    @cached_property
    def _config(self) -> Value:
        path = os.path.join(self._directory, "cdk.json")
        return self._json(path) if path in self._files.paths else Value(None, Span(Source(path, "")))

    @cached_property
    def _app(self) -> Synthesis:
        return Synthesis(self._run, self._directory, self._config["context"])

    def resources(self) -> list[Resource]:
        """Raises InputError."""
        own = (
            path for path in self._files.under(self._directory) if not _NOT_DEPLOYED.search(path, len(self._directory))
        )
        users = [file for file in map(self._files.read, own) if _uses_cdk(file)]
        # An app may take its stacks from elsewhere in the checkout.
        if not any(_FRONT.search(file.data) or _LEAVES.search(file.data) for file in users):
            return []
        entries = self._entries() or [file.path for file in users if _APP.search(file.data)]
        for entry in entries or [file.path for file in users if _FRONT.search(file.data)]:
            module = self.entered(entry)
            # With no app in sight, nothing says what a stack is given.
            for kind in () if entries else list(module.entries.values()):
                if isinstance(kind, Class) and kind.base and not kind.has_instance:
                    doubt, place = opaque(kind.place).but(provenance="no app here makes this stack"), kind.place
                    named = Value({}, place).but(rest=doubt)
                    kind.call(Arguments([doubt, Value(kind.name, place), doubt], named, place, place))
        for aspect in list(self._aspects):
            with self._run.maybe():
                aspect.call(Arguments([opaque(aspect.place)], Value({}, aspect.place), aspect.place, aspect.place))
        found = list(self._app.resources.values())
        for span in self._unreached(users, found):
            self._project.skip("the CDK app was not seen to make this; if it does, lint its cdk.out", span)
        return found

    def entered(self, entry: str) -> Value:
        """The names that a file exports, when the program starts there. Raises InputError."""
        self._tops = [os.path.dirname(entry), self._directory]
        try:
            return self._module(entry, is_main=True)
        except RecursionError:
            raise SkippedInputError("this program is nested too deeply", self._project.name_of(entry)) from None

    def _entries(self) -> list[str]:
        """The file that the command in cdk.json runs."""
        words = (word.replace("\\", "/") for word in re.findall(r"[^\s\"';&]+", self._config["app"].partial))
        named = [
            os.path.normpath(os.path.join(self._directory, word)) for word in words if word.endswith((".py", *SCRIPTS))
        ]
        return [path for path in named if path in self._files.paths][-1:]

    def _unreached(self, files: list[SourceFile], resources: list[Resource]) -> Iterator[Span]:
        reached = {(resource.source, resource.span.end) for resource in resources}
        for file in files:
            for found in _FRONT.finditer(file.data):
                name = syntax_of(file).at(found.start())
                is_call = name.kind in NAMES and any(
                    one.call for one, _ in zip(name.ancestors(), range(2), strict=False)
                )
                if is_call and (name.span.source, name.span.end) not in reached:
                    yield name.span

    def _json(self, path: str) -> Value:
        """Raises InputError."""
        source = self._project.read(path)
        return next(map(_data, read_documents(source)), None) or Value(None, Span(source))

    def _module(self, path: str, *, is_main: bool = False) -> Value:
        if path.endswith(".json"):
            with suppress(InputError):
                return self._modules.get(path) or self._modules.setdefault(path, self._json(path))
            return opaque(self._config.place)
        if path not in self._modules:
            file, names = self._files.read(path), Names(self._run.branch)
            root = syntax_of(file).root
            place = Span(self._project.read(path))
            exports = Value(Names(self._run.branch), place)
            own = {"__dirname": file.directory, "__filename": path, "__url": path, "__file__": path}
            names.update({key: Value(text, place) for key, text in own.items()})
            names.update(__name__=Value("__main__" if is_main else file.name, place), exports=exports)
            names["module"] = module = Value(Names(self._run.branch), place)
            assert isinstance(module.data, dict)
            module.data["exports"] = exports
            self._modules[path] = Value(names, place).but(rest=opaque(place))
            self._statements.follow(root.children, Scope(names))
            if module["exports"] is not exports or exports.entries:
                self._modules[path] = module["exports"]
        return self._modules[path]

    def module(self, name: str, importer: Node) -> Value:
        if path := self._files.imported(name, importer.file, self._tops):
            return self._module(path)
        dotted = name.removeprefix("node:").replace("/", ".")
        return library(self._app, dotted, lambda: importer.span)

    def builtin(self, name: str, place: Place) -> Value:
        return library(self._app, name, place)

    def lost_call(self, name: str, given: Arguments) -> None:
        for one in (one for one in given.positional if name == "add" and isinstance(one, Instance)):
            self._aspects += of_type(one.member("visit", given.place), Function)
        if fold(name) == "setattribute" and given.at(0, "key").text == IDLE_KEY:
            self._app.override_any(["LoadBalancerAttributes"], given.region)
        self._app.override_any(override_steps(name, given.at(0, "path")), given.region)

    def assign(self, owner: Value, name: str, value: Value) -> None:
        if isinstance(owner, Construct):
            owner.override([name], props(value))
        else:
            self._app.override_any([name], value.place)


def _uses_cdk(file: SourceFile) -> bool:
    return any(name in file.data for name in _PACKAGES) and not file.is_minified


def _data(node: Document) -> Value:
    """JSON as a program loads it."""
    data = node_data(node, _data)
    value = Value(dict(data) if node.is_mapping and data is not None else data, lambda: node.span)  # type: ignore[arg-type]
    if node.is_string or node.text is None:
        return value
    return value.but(data=value.flag if value.number is None else value.number)
