"""Application, Network and Classic Load Balancers."""

import re
from collections.abc import Iterator

from sselint.model import InputError, Platform, Source
from sselint.model.problem import NothingToCheck
from sselint.model.regexes import lazy_regex
from sselint.platforms.aws.elb import resource_types, unread
from sselint.platforms.aws.resources import find_resources
from sselint.sources.candidates import DOCUMENT_SUFFIXES, candidates
from sselint.sources.documents import read_documents
from sselint.sources.project import STDIN, Project
from sselint.sources.resources import is_infrastructure

_OUTPUT_SIGNS = (
    b"timeout_seconds",
    b"tcp.idle_timeout",
    b"deletion_protection.enabled",
    b":elasticloadbalancing:",
    b"IdleTimeout",
    b"CONNECTIONSETTINGS",
    b"LoadBalancerDescriptions",
)
# The key that a response starts with, in JSON, YAML or text. Manifests and policies hold the signs too.
_OUTPUT_START = lazy_regex(
    r"""(?:\s|#.*\n|[-\[{"'])*+(?:(?:Attributes|LoadBalancer(?:s|Attributes|Descriptions)|Listeners|Rules|TargetGroups"""
    r"""|Next(?:Token|Marker)|ResponseMetadata|Key|Value)["']?\s*:|(?:ATTRIBUTES|LOADBALANCER[A-Z]+|LISTENERS|RULES"""
    r"""|TARGETGROUPS|ACCESSLOG|ADDITIONALATTRIBUTES|CONNECTION[A-Z]+)[ \t]|[a-z_]+(?:\.\w+)+\t)"""
)

# What `cdk.out/*` names beside the templates.
_CDK_BOOKKEEPING = lazy_regex(r"cdk\.out[/\\](?:.*[/\\.])?(?:(?:assets|manifest|metadata|tree)\.json|cdk\.out)$")


def read(project: Project) -> Platform:
    resources = find_resources(project, resource_types.ALL, siblings=True, quiet=resource_types.PARTS)
    if outputs := list(_saved_output(project)):
        from sselint.platforms.aws.elb.cli_output import read_output

        resources += read_output(project, outputs)
    project.skipped += unread.unrendered_templates(project)
    if not any(resource.format in ("plan", "state") for resource in resources):
        project.skipped += unread.remote_modules(project)
    platform = Platform()
    if resources:
        from sselint.platforms.aws import ecs
        from sselint.platforms.aws.elb.platform import LoadBalancers

        containers = find_resources(project, ecs.TYPES, siblings=True, quiet=ecs.TYPES)
        platform = LoadBalancers(project, resources + containers)
    if project.sole_platform == "alb" and not (platform.hops or project.problems or project.skipped):
        where = ", ".join(map(project.name_of, project.named + project.directories))
        project.problems.append(NothingToCheck(f"nothing to check: found no load balancer in {where}"))
    return platform


def _saved_output(project: Project) -> Iterator[Source]:
    signed = candidates(project, (*DOCUMENT_SUFFIXES, ".txt", ".text"), _OUTPUT_SIGNS)
    sources = dict.fromkeys(source for source in signed if _OUTPUT_START.match(source.text))
    if project.sole_platform == "alb":
        for path in project.named:
            with project.reading():
                if not (is_infrastructure(project, path) or _CDK_BOOKKEEPING.search(path)):
                    sources[_as_output(project.read(path))] = None
    return (source for source in sources if not is_infrastructure(project, source.path or STDIN))


def _as_output(source: Source) -> Source:
    """A file that was named as a load balancer's. Raises InputError."""
    text = source.text.lstrip()
    if _OUTPUT_START.match(text):
        return source
    if not text:
        cause = "is empty. If a command should have written it, that command failed"
    elif text.startswith("PK\x03\x04"):
        cause = "is a binary plan: convert it with `terraform show -json`"
    elif re.match(r"-{8,}\s*\|", text):
        cause = "is a table, which cannot be read: run the command with --output json"
    elif re.match(r"(?:aws: \[ERROR\]: )?(?:An error occurred|Unable to locate credentials)", text):
        cause = "holds an error message from the AWS CLI, not its output"
    elif _OUTPUT_START.match(text.partition("\n")[2]):
        cause = "starts with a line that is not part of the output, such as a prompt, a comment or a code fence"
    elif "alb.ingress.kubernetes.io" in text:
        cause = "is a Kubernetes manifest: use `sselint check`"
    else:
        if text.startswith(("{", "[")):
            read_documents(source)
        cause = (
            "is not Terraform, a plan, state, CloudFormation, or the output of "
            "`aws elbv2 describe-load-balancer-attributes`"
        )
    raise InputError(cause, source.name)
