"""Reading one app: its entry file, the files that it imports, and the resources that come of them."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from sselint.app.files import PYTHON, SCRIPT, SCRIPTS, SourceFile, codebase_of
from sselint.app.syntax import NAMES, Node, syntax_of
from sselint.model import InputError, Span
from sselint.model.index import grouped
from sselint.model.problem import SkippedInputError
from sselint.platforms.aws.attributes import IDLE_KEY
from sselint.platforms.aws.cdk.constructs import Construct, Synthesis, override_steps
from sselint.platforms.aws.cdk.library import library
from sselint.platforms.aws.cdk.objects import Arguments, Names, Object, fold, hidden, props, those
from sselint.platforms.aws.cdk.program import Class, Function, Instance, Run, Scope
from sselint.platforms.aws.cdk.statements import Statements
from sselint.sources.budget import Budget
from sselint.sources.documents import Node as Document
from sselint.sources.documents import read_documents
from sselint.sources.programs import TEST_DIRECTORY
from sselint.sources.project import Project
from sselint.sources.resource import Resource
from sselint.sources.values import Place, Value, node_data

_PACKAGES = (b"aws-cdk", b"aws_cdk")
# The calls that make something which a request can reach.
_FRONT = re.compile(
    rb"\b(?:(?:Application|Network)(?:LoadBalanc|MultipleTargetGroups)(?:er|\w*Service)|(?:CloudFrontWeb|Cfn)?Distribution"
    rb"|(?:Lambda|Spec|Cfn)?RestApi|HttpApi|CfnLoadBalancer|(?:add)?FunctionUrl|add_function_url|CfnUrl"
    rb"|CloudFrontTo[AL]\w+|ApiGatewayToLambda|AlbTo\w+)(?=\s*\()"
)
_NOT_DEPLOYED = re.compile(rf"/(?:{TEST_DIRECTORY}|dist|\.?venv)/|/test_|[._](?:test|spec|d)\.\w+$|\.json$")
_APP = re.compile(rb"\bApp\(")


class Reading:
    def __init__(self, project: Project, directory: str, paths: Collection[str]) -> None:
        """`paths` are the files that the app may import."""
        self._project = project
        self._directory = directory
        self._paths = paths
        self._by_name = grouped((os.path.basename(stem), (stem, path)) for path in paths for stem in _stems(path))
        self._modules: dict[str, Value] = {}
        self._files = {file.path: file for kind in (PYTHON, SCRIPT) for file in codebase_of(project).files(kind)}
        self._tops = [directory]
        # The `visit` methods that the CDK calls on every construct at the end.
        self._aspects: list[Object] = []
        self._config = self._settings("cdk.json")
        self._run = Run(Budget(project, project.name_of(os.path.join(directory, "cdk.json"))))
        self._app = Synthesis(self._run, directory, self._config["context"])
        self._statements = Statements(self._run, self)

    def resources(self) -> list[Resource]:
        """Raises InputError."""
        top = self._directory + os.sep
        own = [path for path in self._paths if path.startswith(top) and not _NOT_DEPLOYED.search(path[len(top) - 1 :])]
        users = [file for file in map(self._file, own) if _uses_cdk(file)]
        if not any(_FRONT.search(file.data) for file in self._files.values() if _uses_cdk(file)):
            return []
        entries = self._entries() or [file.path for file in users if _APP.search(file.data)]
        for entry in entries or [file.path for file in users if _FRONT.search(file.data)]:
            module = self.entered(entry)
            # With no app in sight, nothing says what a stack is given.
            for kind in () if entries else list(module.entries.values()):
                if isinstance(kind, Class) and kind.base and not kind.has_instance:
                    doubt, place = hidden(kind.place).but(provenance="no app here makes this stack"), kind.place
                    kind.call(
                        Arguments(
                            [doubt, Value(kind.name, place), doubt], Value({}, place).but(rest=doubt), place, place
                        )
                    )
        for aspect in list(self._aspects):
            with self._run.perhaps():
                aspect.call(Arguments([hidden(aspect.place)], Value({}, aspect.place), aspect.place, aspect.place))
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
        return [path for path in named if path in self._paths][-1:]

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

    def _file(self, path: str) -> SourceFile:
        if path not in self._files:
            codebase = codebase_of(self._project)
            self._files[path] = SourceFile(codebase, path, PYTHON if path.endswith(".py") else SCRIPT, b"")
            with self._project.reading():
                self._files[path] = SourceFile(codebase, path, self._files[path].language, codebase.content(path))
        return self._files[path]

    def _settings(self, name: str) -> Value:
        path = os.path.join(self._directory, name)
        source = self._project.read(path if path in self._paths else next(iter(self._paths)))
        return next(map(_data, read_documents(source) if path in self._paths else ()), None) or Value(
            None, Span(source)
        )

    def _module(self, path: str, *, is_main: bool = False) -> Value:
        if path.endswith(".json"):
            with suppress(InputError):
                return self._modules.get(path) or self._modules.setdefault(path, self._settings(path))
            return hidden(self._config.place)
        if path not in self._modules:
            file, names = self._file(path), Names(self._run.branch)
            root = syntax_of(file).root
            place = Span(self._project.read(path))
            exports = Value(Names(self._run.branch), place)
            own = {"__dirname": file.directory, "__filename": path, "__url": path, "__file__": path}
            names.update({key: Value(text, place) for key, text in own.items()})
            names.update(__name__=Value("__main__" if is_main else file.name, place), exports=exports)
            names["module"] = module = Value(Names(self._run.branch), place)
            assert isinstance(module.data, dict)
            module.data["exports"] = exports
            self._modules[path] = Value(names, place).but(rest=hidden(place))
            self._statements.follow(root.children, Scope(names))
            if module["exports"] is not exports or exports.entries:
                self._modules[path] = module["exports"]
        return self._modules[path]

    def module(self, name: str, importer: Node) -> Value:
        file = importer.file
        if file.language == PYTHON:
            dots = len(name) - len(name.lstrip("."))
            path = "./" * bool(dots) + "../" * (dots - 1) + name[dots:].replace(".", "/")
        else:
            path = re.sub(r"\.[mc]?[jt]sx?$|\.json$", "", name)
        is_relative = path.startswith(".")
        wanted = [
            os.path.normpath(os.path.join(top, path)) for top in ([file.directory] if is_relative else self._tops)
        ]
        alike = [
            (stem, found)
            for stem, found in self._by_name.get(os.path.basename(wanted[0]), ())
            if found.endswith(".py") == (file.language == PYTHON) and found.endswith(".json") == name.endswith(".json")
        ]
        fitting = [found for stem, found in alike if stem in wanted]
        if not (fitting or is_relative or name.startswith(("aws", "@aws", "node:"))) and "/" in path:
            # Through a search path or an alias, which can be set in many ways.
            ending = "/" + re.sub(r"^[@~#]\w*/", "", path)
            fitting = [found for stem, found in alike if stem.endswith(ending)]
            fitting = fitting if len({os.path.dirname(found) for found in fitting}) == 1 else []
        if fitting:
            # TypeScript, before what was compiled from it.
            return self._module(max(fitting, key=lambda found: found.endswith("ts")))
        dotted = name.removeprefix("node:").replace("/", ".")
        return library(self._app, dotted, lambda: importer.span)

    def builtin(self, name: str, place: Place) -> Value:
        return library(self._app, name, place)

    def lost_call(self, name: str, given: Arguments) -> None:
        for one in (one for one in given.positional if name == "add" and isinstance(one, Instance)):
            self._aspects += those(one.member("visit", given.place), Function)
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


def _stems(path: str) -> list[str]:
    """The paths by which a file is imported."""
    stem = os.path.splitext(path)[0]
    return [stem, os.path.dirname(stem)] if os.path.basename(stem) in ("index", "__init__") else [stem]


def _data(node: Document) -> Value:
    """JSON as a program loads it."""
    data = node_data(node, _data)
    value = Value(dict(data) if node.is_mapping and data is not None else data, lambda: node.span)  # type: ignore[arg-type]
    if node.is_string or node.text is None:
        return value
    return value.but(data=value.flag if value.number is None else value.number)
