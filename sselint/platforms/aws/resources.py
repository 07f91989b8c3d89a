"""AWS resources from every format: those that `sources` reads, the CDK's and the Serverless Framework's."""

from collections import Counter
from collections.abc import Iterable

from sselint.model import InputError, Source
from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.platforms.aws.cdk.apps import app_directories, exported_by, read_app
from sselint.sources import resources as declared
from sselint.sources.candidates import DOCUMENT_SUFFIXES
from sselint.sources.project import Project
from sselint.sources.resource import Resource, TypeFilter, is_synthesized
from sselint.sources.values import document_value
from sselint.sources.walk import ancestors

_SERVICE = lazy_regex(r"(?:^|[/\\])serverless(?:(?:[-_.](?!compose)[\w-]+)?\.(?:ya?ml|json)|\.[cm]?[jt]s)$")
_PROVIDER = lazy_regex(r"""(?s)\A(?=.*?\bservice["']?\s*[:,]).*?\bprovider["']?\s*[:,]""")
_FRONT_EVENT = lazy_regex(r"(?m)^[ \t-]*+(?:http|httpApi|alb|url):")
BEANSTALK = lazy_regex(r"(.*)/\.(?:ebextensions/[^/]*\.config|(?:platform|ebextensions)/nginx/.*\.conf)$")
_FRONTS = (
    *("AWS::ElasticLoadBalancingV2::LoadBalancer", "AWS::CloudFront::Distribution", "AWS::Lambda::Url"),
    *("AWS::ApiGateway::RestApi", "AWS::ApiGatewayV2::Api"),
)


def find_resources(
    project: Project, types: Iterable[str], *, siblings: bool = False, quiet: Iterable[str] = ()
) -> list[Resource]:
    """As `sources.resources.find_resources`."""
    apps = project.once(_Apps)
    wanted = TypeFilter(types)
    found = declared.find_resources(project, types, siblings=siblings, quiet=quiet)
    own = (one for one in apps.resources if one.type in wanted and (siblings or one.in_input))
    return [*(one for one in found if one.source not in apps.superseded), *own]


class _Apps:
    """The CDK apps, the Serverless Framework services and the Elastic Beanstalk applications."""

    def __init__(self, project: Project) -> None:
        self.resources: list[Resource] = []
        self.superseded: set[Source] = set()
        directories = app_directories(project)
        fronts = declared.find_resources(project, _FRONTS, quiet=_FRONTS) if directories else []
        synthesized = (one for one in fronts if is_synthesized(one.source))
        by_directory = grouped((top, one) for one in synthesized for top in ancestors(one.source.path or "/"))
        for directory in directories:
            with project.reading():
                self._choose(project, directory, read_app(project, directory), by_directory.get(directory, []))
        for path in [*project.named, *(path for path in project.found if "serverless" in path[-60:])]:
            if _SERVICE.search(path):
                with project.reading():
                    self._read_service(project, path)

        extensions = ((found[1], path) for path in project.found if "/." in path and (found := BEANSTALK.match(path)))
        for directory, paths in grouped(extensions).items():
            from sselint.platforms.aws.beanstalk import balancers

            try:
                self.resources += balancers(project, directory, paths)
            except InputError as error:
                project.skip_for(error, ", so its load balancer is not known")

    def _read_service(self, project: Project, path: str) -> None:
        source = project.read(path)
        if not _PROVIDER.search(source.text):
            return
        from sselint.platforms.aws.framework.services import read_service
        from sselint.sources.documents import read_documents

        configs = [] if path.endswith(DOCUMENT_SUFFIXES) else [exported_by(project, path)]
        try:
            configs = configs or [document_value(document) for document in read_documents(source)[:1]]
        except InputError:
            # A broken file that holds nothing of ours must not fail a project's check.
            if path in project.named or _FRONT_EVENT.search(source.text):
                raise
        for config in configs:
            if not config["provider"].is_mapping and not config["provider"].text:
                project.skip("the service that this file exports could not be worked out", source.name)
            resources, parts = read_service(project, config)
            self.resources += resources
            self.superseded |= parts

    def _choose(self, project: Project, directory: str, own: list[Resource], fronts: list[Resource]) -> None:
        """An app is judged once: by its source, unless its templates were named or show more."""
        templates = {one.source for one in fronts}
        inputs = [*map(project.real_path, project.named), *project.directories]
        is_named = any(path.endswith("cdk.out") or path in {one.path for one in templates} for path in inputs)
        shown = Counter(one.type for one in fronts)
        if templates and (is_named or shown - Counter(one.type for one in own)):
            project.notices.append(f"the CDK app in {project.name_of(directory)} was judged by its templates")
            return
        self.resources += own
        self.superseded |= templates
        for name in sorted(source.name for source in templates):
            project.skip("this template was left out, since its source was read: name it to judge it", name)
