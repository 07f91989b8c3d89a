"""AWS resources from every format: those that `sources` reads, and those that CDK source would synthesize."""

from collections import Counter
from collections.abc import Iterable

from sselint.model import Source
from sselint.platforms.aws.cdk.apps import app_directories, read_app
from sselint.sources import resources as declared
from sselint.sources.editing import is_synthesized
from sselint.sources.project import Project
from sselint.sources.resource import Resource, TypeFilter
from sselint.sources.walk import is_within

_FRONTS = (
    *("AWS::ElasticLoadBalancingV2::LoadBalancer", "AWS::CloudFront::Distribution", "AWS::Lambda::Url"),
    *("AWS::ApiGateway::RestApi", "AWS::ApiGatewayV2::Api"),
)


def find_resources(
    project: Project, types: Iterable[str], *, siblings: bool = False, quiet: Iterable[str] = ()
) -> list[Resource]:
    """As `sources.resources.find_resources`."""
    if _Apps not in project.shared:
        project.shared[_Apps] = _Apps(project)
    apps: _Apps = project.shared[_Apps]
    wanted = TypeFilter(types)
    found = declared.find_resources(project, types, siblings=siblings, quiet=quiet)
    own = (one for one in apps.resources if one.type in wanted and (siblings or one.in_input))
    return [*(one for one in found if one.source not in apps.superseded), *own]


class _Apps:
    """An app is judged once: by its source, unless its templates were named or show more."""

    def __init__(self, project: Project) -> None:
        self.resources: list[Resource] = []
        self.superseded: set[Source] = set()
        for directory in app_directories(project):
            with project.reading():
                self._choose(project, directory, read_app(project, directory))

    def _choose(self, project: Project, directory: str, own: list[Resource]) -> None:
        fronts = declared.find_resources(project, _FRONTS, quiet=_FRONTS) if own else []
        templates = {one.source for one in fronts if is_within(one.source.path or "", directory)}
        templates = set(filter(is_synthesized, templates))
        inputs = [*map(project.real_path, project.named), *project.directories]
        is_named = any(path.endswith("cdk.out") or path in {one.path for one in templates} for path in inputs)
        shown = Counter(one.type for one in fronts if one.source in templates)
        if templates and (is_named or shown - Counter(one.type for one in own)):
            project.notices.append(f"the CDK app in {project.name_of(directory)} was judged by its templates")
            return
        self.resources += own
        self.superseded |= templates
        for name in sorted(source.name for source in templates):
            project.skip("this template was left out, since its source was read: name it to judge it", name)
