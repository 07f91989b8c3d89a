"""Which `.tfvars` files a root module is applied with."""

import os
import re
from collections.abc import Sequence
from itertools import islice

from sselint.model.index import grouped
from sselint.model.regexes import lazy_regex
from sselint.sources.resource import Resource
from sselint.sources.walk import ancestors

MAX_DEPLOYMENTS = 100
_SUFFIX = r"(?:\.auto)?\.tfvars(?:\.json)?$"
_SAMPLE = lazy_regex(r"(?i)(?:^|[-_.])(?:examples?|samples?|templates?|dist|tests?)[-_.]")
_SHARED = lazy_regex(rf"(?i)(?:_?common|shared|globals?|base|defaults?|secrets?|tags){_SUFFIX}")
_ENVIRONMENTS = lazy_regex(r"(?i)envs?|environments?|stages?|workspaces?|(?:tf)?vars|configs?")


def is_sample(path: str) -> bool:
    return bool(_SAMPLE.search(os.path.basename(path)))


def automatic(directory: str, names: Sequence[str]) -> list[str]:
    """Those that Terraform loads by itself, in its order, in which the last wins."""
    loaded = [name for name in names if name in ("terraform.tfvars", "terraform.tfvars.json")]
    loaded += [name for name in names if name.endswith((".auto.tfvars", ".auto.tfvars.json"))]
    return [os.path.join(directory, name) for name in loaded]


def deployments(paths: Sequence[str]) -> dict[str, list[str]]:
    """The files that are taken to be given together with `-var-file`, by the file or directory that names them."""
    shared = [path for path in sorted(paths) if _SHARED.fullmatch(os.path.basename(path))]
    own = grouped((_environment(path), path) for path in sorted(paths) if path not in shared)
    return {
        name if files[1:] else files[0]: [one for one in shared if _serves(one, name)] + files
        for name, files in own.items()
    } or dict.fromkeys(shared[:1], shared)


def applied_together(resources: Sequence[Resource]) -> list[list[Resource]]:
    """The resources of all root modules for each environment, such as prod. A module that lacks it gives its first."""
    scopes: dict[str, dict[str, str]] = {}
    for scope in dict.fromkeys(one.scope for one in resources):
        home, _, deployment = scope.partition("\0")
        own, name = scopes.setdefault(home, {}), re.sub(_SUFFIX, "", os.path.basename(deployment))
        is_generic = name == "terraform" or name in own
        own[os.path.basename(os.path.dirname(deployment)) + "/" + name if is_generic else name] = scope
    names = dict.fromkeys(name for own in scopes.values() for name in own) or [""]
    choices = (frozenset(own.get(name) or next(iter(own.values())) for own in scopes.values()) for name in names)
    chosen = islice(dict.fromkeys(choices), MAX_DEPLOYMENTS)
    return [[one for one in resources if one.scope in together] for together in chosen]


def reach(path: str) -> str:
    """The directory whose modules a file may be for, if it lies in none: infra/ for infra/envs/prod/eu/a.tfvars."""
    above = list(islice(ancestors(os.path.dirname(path)), 3))
    return os.path.dirname(next((one for one in above if _ENVIRONMENTS.fullmatch(os.path.basename(one))), above[0]))


def _environment(path: str) -> str:
    """As in envs/prod/network.tfvars, where a directory holds one environment's files."""
    directory = os.path.dirname(path)
    is_own = _ENVIRONMENTS.fullmatch(os.path.basename(os.path.dirname(directory)))
    return directory if is_own and not _ENVIRONMENTS.fullmatch(os.path.basename(directory)) else path


def _serves(shared: str, environment: str) -> bool:
    return _environment(shared) in (shared, environment)
