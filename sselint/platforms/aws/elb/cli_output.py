"""Saved output of `aws elbv2` and `aws elb`. Attributes name no resource, so they are told apart by their keys."""

import os
import shlex
from collections.abc import Iterator, Sequence

from sselint.model import InputError, Problem, Source, Span
from sselint.platforms.aws.attributes import DRAIN_KEY, IDLE_KEY, TCP_IDLE_KEY
from sselint.platforms.aws.elb import resource_types as types
from sselint.platforms.aws.elb.cli_formats import TEXT_ROUTING, response_parts
from sselint.platforms.aws.elb.described import described, described_rules
from sselint.platforms.aws.elb.model import TCP_PROTOCOLS
from sselint.sources.project import Project
from sselint.sources.resource import Resource
from sselint.sources.values import Value, unknown

_LISTINGS = ("LoadBalancers", "LoadBalancerDescriptions", "Listeners", "Rules", "TargetGroups")
_ALB_ONLY = ("routing.http.desync", "routing.http2.", "client_keep_alive.")
_PRINT_IDLE = "aws elbv2 describe-load-balancer-attributes --load-balancer-arn"
_PRINT_TCP_IDLE = "aws elbv2 describe-listener-attributes --listener-arn"
_PRINT_CLASSIC = "aws elb describe-load-balancer-attributes --load-balancer-name"


def read_output(project: Project, sources: Sequence[Source]) -> list[Resource]:
    """Named files are read together, and found files by directory."""
    named = {project.real_path(path) for path in project.named}
    outputs: dict[str, _Output] = {}
    for source in sources:
        scope = os.path.dirname(source.path) if source.path and source.path not in named else ""
        output = outputs.setdefault(scope, _Output(project, f"{scope}#output", asked_for=not scope))
        with project.reading():
            output.add(source)
    return [resource for output in outputs.values() for resource in output.resources()]


class _Output:
    def __init__(self, project: Project, scope: str, asked_for: bool) -> None:
        self._project = project
        self._scope = scope
        self._asked_for = asked_for or project.sole_platform == "alb"
        self._listed: dict[str, list[Value]] = {name: [] for name in _LISTINGS}
        self._attributes: dict[str, list[Value]] = {
            kind: [] for kind in (types.BALANCER, types.CLASSIC, types.LISTENER, types.GROUP)
        }
        # Files that cannot be judged on their own.
        self._incomplete: list[Source] = []

    def add(self, source: Source) -> None:
        parts = list(response_parts(source))
        before = sum(map(len, self._attributes.values()))
        for name, value in parts:
            if name in self._listed:
                self._listed[name] += [item for item in value.items if item.is_mapping]
            elif name == "LoadBalancerAttributes" and value["ConnectionSettings"]["IdleTimeout"]:
                self._attributes[types.CLASSIC].append(value)
            elif name == "Attributes":
                for kind in _owners(value):
                    self._attributes[kind].append(value)
            elif name == TEXT_ROUTING:
                self._refuse("rules and listeners cannot be read from text output: use --output json", source.name)
            elif name in ("NextToken", "NextMarker"):
                self._refuse("is one page of a longer listing: run the command without --max-items", source.name)
        if before == sum(map(len, self._attributes.values())) and (parts or self._asked_for):
            self._incomplete.append(source)

    def _refuse(self, message: str, where: Span | str) -> None:
        """Output that merely lies in a project must not fail its check."""
        error = InputError(message, where)
        if self._asked_for:
            self._project.fail(error)
        else:
            self._project.skip_for(error)

    def resources(self) -> Iterator[Resource]:
        listed = self._listed
        balancers = [entry for entry in listed["LoadBalancers"] if entry["Type"].text != "gateway"]
        found = list(self._balancers(balancers))
        found += self._paired(types.CLASSIC, listed["LoadBalancerDescriptions"], _PRINT_CLASSIC, "LoadBalancerName")
        # With one load balancer in the input, whatever else is there belongs to it.
        only = found[0] if len(found) == 1 and not balancers else None
        link = {"LoadBalancerArn": Value("the only one", only.span)} if only else {}
        if only:
            only.values = only.values.but(data={**only.values.entries, "id": link["LoadBalancerArn"]})
        owner = link or ({"LoadBalancerArn": found[0]["arn"]} if len(found) == 1 else {})
        listeners = list(self._listeners(found, link, owner))
        rules = (
            described_rules(self._scope, Value(listed["Rules"], listed["Rules"][0].place)) if listed["Rules"] else []
        )
        found += [*listeners, *self._unlisted_listeners(rules, listeners, owner), *rules, *self._groups()]
        if not (balancers or listed["LoadBalancerDescriptions"]):
            self._ask_for_the_timeout()
        return iter(found)

    def _ask_for_the_timeout(self) -> None:
        """A target group's attributes can be judged, so they are no failure. They hold no idle timeout either."""
        run = f"Run: {_PRINT_IDLE} {self._some_arn()}"
        present = [kind for kind, found in self._attributes.items() if found]
        if not present:
            for source in self._incomplete:
                self._refuse(f"holds no attributes, and so no timeout. {run}", source.name)
        elif present == [types.GROUP]:
            message = f"not checked: the idle timeout, which a target group's attributes do not hold. {run}"
            self._project.skipped.append(Problem(message, self._attributes[types.GROUP][0].span.file))

    def _some_arn(self) -> str:
        """The load balancer that listeners, rules or target groups name."""
        arns = [entry["LoadBalancerArn"].partial for entry in self._listed["Listeners"]]
        arns += [arn for entry in self._listed["TargetGroups"] for arn in entry["LoadBalancerArns"].texts]
        for rule in self._listed["Rules"]:
            arns.append(rule["RuleArn"].partial.replace(":listener-rule/", ":loadbalancer/").rsplit("/", 2)[0])
        return shlex.quote(next(filter(None, arns), "ARN"))

    def _balancers(self, entries: list[Value]) -> Iterator[Resource]:
        has_listeners = bool(self._attributes[types.LISTENER])
        if len(entries) == 1 and entries[0]["Type"].text == "network" and has_listeners:
            yield described(types.BALANCER, self._scope, entries[0])
            return
        for resource in self._paired(types.BALANCER, entries, _PRINT_IDLE, "LoadBalancerArn"):
            keys = [item["Key"].partial for item in resource["LoadBalancerAttributes"].items]
            if resource["Type"].text == "application" or any(key.startswith((IDLE_KEY, *_ALB_ONLY)) for key in keys):
                yield resource
            elif not has_listeners:
                self._refuse(
                    f"holds no {IDLE_KEY}. An NLB keeps its timeout on each listener. Run: {_PRINT_TCP_IDLE} ARN",
                    resource.source.name,
                )

    def _paired(self, kind: str, entries: list[Value], command: str, argument: str) -> list[Resource]:
        """Attributes can be given a name only where there is one of each."""
        attributes = self._attributes[kind]
        if len(entries) == len(attributes) == 1:
            return [described(kind, self._scope, entries[0], attributes[0])]
        networks = [entry for entry in entries if entry["Type"].text == "network"]
        covered = len(attributes) + min(len(networks), len(self._attributes[types.LISTENER]))
        if len(entries) > covered:
            first = next((entry for entry in entries if entry not in networks), None)
            run = f"{command} {shlex.quote(first[argument].text or 'ARN')}" if first else f"{_PRINT_TCP_IDLE} ARN"
            lack = f"the attributes of {len(entries) - covered} of them" if covered else "attributes"
            self._refuse(
                f"lists load balancers without {lack}, which hold the timeouts. Run: {run}", entries[0].span.file
            )
        return [described(kind, self._scope, None, found) for found in attributes]

    def _listeners(
        self, balancers: list[Resource], link: dict[str, Value], owner: dict[str, Value]
    ) -> Iterator[Resource]:
        entries, attributes = self._listed["Listeners"], list(self._attributes[types.LISTENER])
        tcp = [entry for entry in entries if entry["Protocol"].text in TCP_PROTOCOLS]
        for entry in entries:
            if entry not in tcp:
                yield described(types.LISTENER, self._scope, entry, **link)
            elif len(tcp) == len(attributes) == 1:
                yield described(types.LISTENER, self._scope, entry, attributes.pop(), **link)
            elif len(tcp) > len(attributes):
                hidden = unknown(entry["Port"].place, f"this listener's attributes come from: {_PRINT_TCP_IDLE} ARN")
                yield described(types.LISTENER, self._scope, entry, hidden, **link)
        on_network = owner if balancers and balancers[0]["Type"].text == "network" else {}
        for found in attributes:
            yield described(types.LISTENER, self._scope, None, found, Protocol=Value("TCP", found.place), **on_network)

    def _unlisted_listeners(
        self, rules: list[Resource], listeners: list[Resource], owner: dict[str, Value]
    ) -> Iterator[Resource]:
        known = {listener["arn"].text for listener in listeners}
        for arn, rule in {rule["ListenerArn"].text: rule for rule in rules}.items():
            if owner and arn not in known:
                entry = Value({"ListenerArn": rule["ListenerArn"]}, rule.span)
                yield described(types.LISTENER, self._scope, entry, Protocol=Value("HTTP", rule.span), **owner)

    def _groups(self) -> list[Resource]:
        entries, attributes = self._listed["TargetGroups"], self._attributes[types.GROUP]
        if len(entries) == len(attributes) == 1:
            return [described(types.GROUP, self._scope, entries[0], attributes[0])]
        return [described(types.GROUP, self._scope, entry) for entry in entries] + [
            described(types.GROUP, self._scope, None, found) for found in attributes
        ]


def _owners(attributes: Value) -> Iterator[str]:
    """Text output that several commands wrote in turn can hold more than one kind."""
    keys = [item["Key"].partial for item in attributes.items]
    if any(key.startswith((IDLE_KEY, "deletion_protection.", "access_logs.", *_ALB_ONLY)) for key in keys):
        yield types.BALANCER
    if TCP_IDLE_KEY in keys:
        yield types.LISTENER
    if DRAIN_KEY in keys:
        yield types.GROUP
