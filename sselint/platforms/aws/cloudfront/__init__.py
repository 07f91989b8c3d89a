"""CloudFront distributions, judged behaviour by behaviour."""

from sselint.model import Platform
from sselint.platforms.aws.resources import find_resources
from sselint.sources.project import Project

_DISTRIBUTIONS = (
    "aws_cloudfront_distribution",
    "module:terraform-aws-modules/cloudfront/aws",
    "AWS::CloudFront::Distribution",
)


def read(project: Project) -> Platform:
    resources = find_resources(project, _DISTRIBUTIONS)
    if not resources:
        return Platform()
    from sselint.platforms.aws.cloudfront.platform import CloudFront

    return CloudFront(project, resources)
