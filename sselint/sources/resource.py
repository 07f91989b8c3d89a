"""A resource of an infrastructure description, and the links between resources."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar, cast

from stringzilla import contains

from sselint.model import Hop, Setting, Source, Span
from sselint.model.hop import shown_once
from sselint.model.regexes import lazy_regex
from sselint.sources.values import Data, Place, Reference, Value

H = TypeVar("H", bound=Hop)
_IDENTIFIERS = ("arn", "id", "dns_name", "domain_name", "function_url", "invoke_arn")
_COMMENT_LINE = lazy_regex(r"^[ \t]*+(?:#|//).*", re.MULTILINE)
_CDK_MARKS = ("aws:cdk:path", "CDKMetadata", "/cdk-bootstrap/")
# The CloudFormation types that stand for another template, each with the property that names it.
NESTED_STACKS = {"AWS::CloudFormation::Stack": "TemplateURL", "AWS::Serverless::Application": "Location"}


@dataclass(eq=False, repr=False)
class Resource:
    """A block of Terraform, a resource of CloudFormation, or what an API reports of one."""

    # "aws_lb", "data.aws_lb", "AWS::Lambda::Url", or "module:" and the source of a module that is not local.
    type: str
    name: str
    # "module.web.aws_lb.this[0]", or a logical id.
    address: str
    # Within which an address is unique: `home`, and after a zero byte which of its deployments this is.
    scope: str
    # "terraform", "plan", "state", "cloudformation", or "api" for what a service reports.
    format: str
    source: Source
    values: Value
    # The header, and the whole text.
    span: Span
    region: Span
    # False for a resource that was read only because it lies beside a named file.
    in_input: bool = True
    # False where an unknown count, for_each or condition decides whether it exists.
    certain: bool = True
    # What findings call its deployment, where the same text can have several.
    deployment: str = ""

    @property
    def home(self) -> str:
        return home_of(self.scope)

    @cached_property
    def template(self) -> Value:
        """The whole CloudFormation template, which its reader sets. Absent in other formats."""
        return Value(None, self.span)

    def __getitem__(self, key: str) -> Value:
        return self.values[key]

    @cached_property
    def links(self) -> set[str]:
        """What `Value.links` holds for a value that points here."""
        # A reference without an index means every instance.
        addresses = {self.address, self.address.rpartition("[")[0] if self.address.endswith("]") else self.address}
        recorded = () if self.format in ("terraform", "cloudformation") else _IDENTIFIERS
        return {Reference(self.scope, address).key for address in addresses} | {
            text for name in recorded if (text := self.values[name].text)
        }

    @property
    def aliases(self) -> set[str]:
        return self.links | {self.address}


def home_of(scope: str) -> str:
    """The root module's directory, or the file, without the deployment."""
    return scope.partition("\0")[0]


class TypeFilter:
    """Exact type names, and prefixes that end in `*`."""

    def __init__(self, types: Iterable[str], quiet: Iterable[str] = (), *, each_deployment: bool = True) -> None:
        # Whether the caller can keep apart the instances of a resource in several deployments.
        self.each_deployment = each_deployment
        # The types for which a resource that is not created deserves no notice.
        self.quiet = set(quiet)
        self._exact = set(types)
        self._prefixes = tuple(name[:-1] for name in self._exact if name.endswith("*"))

    def __contains__(self, name: str) -> bool:
        return name in self._exact or name.startswith(self._prefixes)

    @cached_property
    def _spellings(self) -> list[tuple[str, str]]:
        """For each type, the text that a file must hold, and a pattern for its declaration in any format."""
        spellings = []
        for name in self._exact:
            word = name.rstrip("*").removeprefix("data.").removeprefix("module:")
            if name.startswith("module:"):
                # A registry module may also be named by its repository, as in terraform-aws-alb.git.
                repositories = ["terraform-{2}-{1}".format(*word.split("/"))] if word.count("/") == 2 else []
                spellings += [(source, re.escape(source)) for source in (word, *repositories)]
            else:
                whole = re.escape(word) + (r"\w*+" if name.endswith("*") else r"\b")
                keyword = "data" if name.startswith("data.") else "resource"
                spellings.append((word, rf'(?:{keyword}|[Tt]ype)\W++{whole}|"{whole}"\s*+:'))
        return spellings

    def _patterns_for(self, text: str) -> list[str]:
        data = text.encode("utf-8", "replace")
        return [pattern for word, pattern in self._spellings if contains(data, word)]

    def is_mentioned(self, text: str) -> bool:
        return bool(self._patterns_for(text))

    def is_declared(self, text: str) -> bool:
        """Whether text seems to declare one of the types. It need not parse."""
        patterns = self._patterns_for(text)
        code = _COMMENT_LINE.sub("", text) if patterns else ""
        return any(re.search(pattern, code) for pattern in patterns)


class ResourceIndex:
    def __init__(self, resources: Iterable[Resource]) -> None:
        self._by_link: dict[str, list[Resource]] = {}
        for resource in resources:
            for link in resource.links:
                self._by_link.setdefault(link, []).append(resource)

    def find(self, value: Value, *types: str) -> list[Resource]:
        """The resources that a value points at, by reference or by a literal ARN, id or DNS name."""
        found = dict.fromkeys(resource for link in sorted(value.links) for resource in self._by_link.get(link, ()))
        wanted = TypeFilter(types)
        return [resource for resource in found if not types or resource.type in wanted]


def is_synthesized(source: Source) -> bool:
    if {"cdk.out", "cdktf.out"} & set((source.path or "").split(os.sep)):
        return True
    return source.text.lstrip()[:1] == "{" and any(mark in source.text for mark in _CDK_MARKS)


def in_deployments(hops: Iterable[tuple[Resource, H]]) -> list[H]:
    """Names each hop's deployment. Returns those that reports show: one for all deployments of the same text."""
    seen: Counter[object] = Counter()
    keyed = []
    for resource, hop in hops:
        hop.deployed_by, key = resource.deployment, (resource.home, hop.span, hop.name, hop.context)
        seen[resource.scope, key] += 1
        keyed.append(((key, seen[resource.scope, key]), hop))
    shown_once(keyed)
    return [hop for _, hop in keyed if hop.shown_as is None]


def shaped(shape: object, place: Place) -> Value:
    """Nested dicts and lists as a value: the properties of a resource that a framework generates."""
    if isinstance(shape, dict):
        return Value({key: shaped(one, place) for key, one in shape.items()}, place)
    if isinstance(shape, list):
        return Value([shaped(one, place) for one in shape], place)
    return shape if isinstance(shape, Value) else Value(cast(Data, shape), place)


class _Called(Value):
    name = ""

    def setting(self, name: str, default: float | None) -> Setting[float]:
        return super().setting(self.name, default)

    def text_setting(self, name: str, default: str | None) -> Setting[str]:
        return super().text_setting(self.name, default)


def called(name: str, value: Value) -> Value:
    """A generated property that reports call by the name under which people write it."""
    named = _Called(None, value.place)
    vars(named).update(vars(value), name=name, unknown=value.unknown, provenance=value.provenance)
    return named


def heading(value: Value) -> Span:
    """The key that a value stands under in YAML or JSON. In Terraform, the value's own place."""
    key: Span | None = getattr(value.syntax, "key_span", None)
    return key or value.span


def block(value: Value) -> Span:
    """The text of a mapping or a block, from its heading on."""
    start = heading(value)
    return start._replace(end=max(start.end, value.syntax.span.end)) if value.syntax else start
