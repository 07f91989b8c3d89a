"""Reading the load balancers of one region through boto3. Every call is a Describe."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from sselint.model import InputError, Problem, Source
from sselint.model.problem import NothingToCheck
from sselint.platforms.aws.attributes import DRAIN_KEY, IDLE_KEY, TCP_IDLE_KEY
from sselint.platforms.aws.elb import resource_types as types
from sselint.platforms.aws.elb.described import described, described_rules
from sselint.platforms.aws.elb.model import TCP_PROTOCOLS
from sselint.platforms.aws.elb.platform import LoadBalancers
from sselint.sources.documents import Node, read_documents
from sselint.sources.project import Project
from sselint.sources.resource import Resource
from sselint.sources.values import Value, document_value, unknown

# Called with the number of load balancers that were read, and the number that there are.
Progress = Callable[[int, int], None]
_ATTEMPTS = 6
_DENIED = ("AccessDenied", "AccessDeniedException", "UnauthorizedOperation")
_BAD_CREDENTIALS = (
    "ExpiredToken",
    "ExpiredTokenException",
    "InvalidClientTokenId",
    "SignatureDoesNotMatch",
    "AuthFailure",
)
# All that is kept of a response. Rules can hold secrets, in header conditions and in OIDC settings.
_KEPT = frozenset(
    {"LoadBalancerArn", "LoadBalancerName", "DNSName", "Type", "Attributes", "Key", "Value", "Listeners", "ListenerArn"}
    | {"Port", "Protocol", "DefaultActions", "Rules", "Priority", "Conditions", "Field", "Values", "RegexValues"}
    | {"PathPatternConfig", "HostHeaderConfig", "HttpRequestMethodConfig", "Actions", "ForwardConfig", "Weight"}
    | {"Transforms", "UrlRewriteConfig", "Rewrites", "Regex", "Replace"}
    | {"TargetGroups", "TargetGroupArn", "TargetGroupName", "TargetType"}
    | {"ConnectionSettings", "IdleTimeout", "ConnectionDraining", "Enabled", "Timeout"}
)
_NOT_CHECKED = "not checked"
_MAX_PAGES = 1000
# What each entry of a listing must have, by the listing's key.
_REQUIRED = {
    "LoadBalancers": ("LoadBalancerName", "LoadBalancerArn"),
    "LoadBalancerDescriptions": ("LoadBalancerName",),
    "Listeners": ("ListenerArn",),
    "TargetGroups": ("TargetGroupArn",),
    "Rules": ("Priority",),
    "Attributes": ("Key",),
}


def connect(profile: str | None, region: str | None) -> tuple[Any, Any]:
    """The elbv2 and elb clients. Raises InputError."""
    import boto3
    from botocore.config import Config

    config = Config(retries={"mode": "standard", "total_max_attempts": _ATTEMPTS}, connect_timeout=5, read_timeout=30)
    try:
        session = boto3.Session(profile_name=profile, region_name=region or os.environ.get("AWS_REGION"))
        if not session.region_name:
            raise InputError("no region is set: add --region, or set AWS_REGION")
        return session.client("elbv2", config=config), session.client("elb", config=config)
    except (BotoCoreError, ValueError) as error:
        raise InputError(str(error)) from None


class _Gone(Exception):
    """The resource was deleted while the scan ran."""


class Scan:
    """Calls are made one after another: reads are throttled by account, and other tools share the allowance."""

    def __init__(self, project: Project, clients: tuple[Any, Any], progress: Progress | None = None) -> None:
        self._project = project
        self._v2, self._classic = clients
        self._progress = progress
        self._region = self._v2.meta.region_name

    def platform(self, names: Sequence[str] = ()) -> LoadBalancers:
        """`names` are names or ARNs, to read only those."""
        resources: list[Resource] = []
        try:
            listed = self._listed(names)
            for done, (kind, entry) in enumerate(listed):
                if self._progress:
                    self._progress(done, len(listed))
                try:
                    resources += self._read(kind, entry)
                except _Gone:
                    self._project.notices.append(f"{entry['LoadBalancerName']} was deleted during the scan")
        except InputError as error:
            self._project.fail(error)
        if not resources and not self._project.problems:
            self._project.problems.append(NothingToCheck(f"nothing to check: found no load balancer in {self._region}"))
        platform = LoadBalancers(self._project, resources)
        for hop in platform.hops:
            hop.has_all_rules, hop.aws_region = True, self._region
        return platform

    def _listed(self, names: Sequence[str]) -> list[tuple[str, dict[str, Any]]]:
        current = self._call(self._v2, "describe_load_balancers", "LoadBalancers", "load balancers")
        classic = self._call(
            self._classic, "describe_load_balancers", "LoadBalancerDescriptions", "Classic load balancers"
        )
        listings = ((types.BALANCER, current), (types.CLASSIC, classic))
        listed = [(kind, entry) for kind, entries in listings if entries != _NOT_CHECKED for entry in entries]
        listed = [(kind, entry) for kind, entry in listed if entry.get("Type") != "gateway"]
        if _NOT_CHECKED not in (current, classic):
            for name in sorted(set(names).difference(*(_names(entry) for _, entry in listed))):
                self._project.fail(InputError(f'there is no load balancer "{name}" in {self._region}'))
        return [(kind, entry) for kind, entry in listed if not names or _names(entry).intersection(names)]

    def _call(self, client: Any, operation: str, key: str, subject: str, **arguments: Any) -> Any:
        """One key of a response, over all its pages, or _NOT_CHECKED. Raises InputError if no call can succeed."""
        try:
            return _answer(client, operation, key, arguments)
        except ClientError as error:
            code = error.response.get("Error", {}).get("Code", "")
            if code in _BAD_CREDENTIALS:
                raise InputError(f"AWS refused the credentials ({code}): sign in again, or check --profile") from None
            if code in ("TargetGroupNotFound", "ListenerNotFound"):
                return []
            if code == "LoadBalancerNotFound" and arguments:
                raise _Gone from None
            action = f"elasticloadbalancing:{error.operation_name}"
            cause = f"{action} was denied" if code in _DENIED else f"{action} failed with {code or 'no error code'}"
            self._project.problems.append(Problem(f"{_NOT_CHECKED}: {subject}, because {cause}"))
            return _NOT_CHECKED
        except BotoCoreError as error:
            raise InputError(f"{_NOT_CHECKED}: {subject}: {str(error).splitlines()[0]}") from None
        except Exception:
            # botocore's parser trusts the answer, so a wrong one can raise anything. Its errors quote the answer.
            cause = "the answer is not the API's; check the endpoint, and any proxy or sign-in page before it"
            raise InputError(f"{_NOT_CHECKED}: {subject}: {cause}") from None

    def _attributes(self, kind: str, subject: str, **arguments: str) -> Any:
        found = self._call(self._v2, f"describe_{kind}_attributes", "Attributes", subject, **arguments)
        judged = (IDLE_KEY, TCP_IDLE_KEY, DRAIN_KEY, "stickiness.enabled", "stickiness.type")
        return found if found == _NOT_CHECKED else [item for item in found if item.get("Key") in judged]

    def _read(self, kind: str, entry: dict[str, Any]) -> list[Resource]:
        name = entry["LoadBalancerName"]
        if kind == types.CLASSIC:
            call = ("describe_load_balancer_attributes", "LoadBalancerAttributes", f"the idle timeout of {name}")
            entry["Attributes"] = self._call(self._classic, *call, LoadBalancerName=name)
        else:
            self._complete(entry, name, entry["LoadBalancerArn"])
        label = f"{self._region}/{entry.get('Type', 'classic')}/{name}"
        document = read_documents(Source(label, json.dumps(_pruned(entry), indent=2)))[0]
        return list(_resources(kind, label, _value(document)))

    def _complete(self, entry: dict[str, Any], name: str, arn: str) -> None:
        """Add its attributes, listeners, rules and target groups to a load balancer's entry."""
        client, application = self._v2, entry.get("Type") != "network"
        if application:
            entry["Attributes"] = self._attributes("load_balancer", f"the idle timeout of {name}", LoadBalancerArn=arn)
        for operation, key in (("describe_listeners", "Listeners"), ("describe_target_groups", "TargetGroups")):
            subject = f"the {operation.removeprefix('describe_').replace('_', ' ')} of {name}"
            entry[key] = self._call(client, operation, key, subject, LoadBalancerArn=arn)
        for listener in _entries(entry["Listeners"]):
            subject, own = f"port {listener.get('Port')} of {name}", listener["ListenerArn"]
            if application:
                listener["Rules"] = self._call(
                    client, "describe_rules", "Rules", f"the rules on {subject}", ListenerArn=own
                )
            elif listener.get("Protocol") in TCP_PROTOCOLS:
                listener["Attributes"] = self._attributes("listener", f"the idle timeout on {subject}", ListenerArn=own)
        for group in _entries(entry["TargetGroups"]):
            if group.get("TargetType") != "lambda":
                subject = f"the draining of {group.get('TargetGroupName')}"
                group["Attributes"] = self._attributes("target_group", subject, TargetGroupArn=group["TargetGroupArn"])


def _answer(client: Any, operation: str, key: str, arguments: dict[str, Any]) -> Any:
    """Raises whatever botocore does, and KeyError or ValueError for an answer that lacks something."""
    if client.can_paginate(operation):
        pages = list(islice(client.get_paginator(operation).paginate(**arguments), _MAX_PAGES))
        if pages[-1].get("NextMarker"):
            raise ValueError("the listing does not end")
        found = [item for page in pages for item in page.get(key, [])]
    else:
        found = getattr(client, operation)(**arguments)[key]
    if not all(item[name] for name in _REQUIRED.get(key, ()) for item in found):
        raise ValueError("an entry has no name")
    return found


def _names(entry: dict[str, Any]) -> set[str]:
    return {entry[key] for key in ("LoadBalancerName", "LoadBalancerArn") if key in entry}


def _entries(result: Any) -> list[dict[str, Any]]:
    return [] if result == _NOT_CHECKED else list(result)


def _pruned(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _pruned(value) for key, value in data.items() if key in _KEPT}
    return [_pruned(item) for item in data] if isinstance(data, list) else data


def _value(node: Node) -> Value:
    if node.text == _NOT_CHECKED:
        return unknown(node.span, "the call that reads it failed")
    return document_value(node, _value)


def _resources(kind: str, scope: str, balancer: Value) -> Iterator[Resource]:
    yield described(kind, scope, balancer, balancer["Attributes"])
    for listener in balancer["Listeners"].items:
        # Listeners that could not be read stand as one of which nothing is known.
        entry = Value({"ListenerArn": Value(scope, listener.place)}, listener.place) if listener.unknown else listener
        yield described(
            types.LISTENER, scope, entry, listener["Attributes"], LoadBalancerArn=balancer["LoadBalancerArn"]
        )
        for rule in described_rules(scope, listener["Rules"], entry["ListenerArn"]):
            rule.certain = rule["Priority"].known
            yield rule
    for group in balancer["TargetGroups"].items:
        entry = Value({"TargetType": group}, group.place) if group.unknown else group
        yield described(types.GROUP, scope, entry, group["Attributes"])
