"""Whether a fault that a baseline or a base commit accepts has got worse."""

from collections.abc import Collection, Iterator
from math import inf

from sselint.model import Finding, Label, Severity
from sselint.model.duration import format_duration
from sselint.model.finding import Harm
from sselint.model.regexes import lazy_regex

_PARAMETER = lazy_regex(r"\{[^/]*\}")


def is_accepted(finding: Finding, severity: Severity, harms: Collection[Harm] | None, *, renamed: bool = False) -> bool:
    """Whether `finding` is no worse than it was with `severity` and `harms`. If it is worse, it is made to say how.

    `harms` is None where they were not recorded. A route that was `renamed` takes its streams to new paths.
    """
    if finding.severity > severity:
        return False
    if harms is None:
        return True
    # A stream that only earns a note does not suffer the error of another.
    least = min(finding.severity, Severity.WARNING)
    for harm, before in _with_former([harm for harm in finding.harms if harm.severity >= least], harms, renamed):
        changes = [_change(harm, old) for old in before] or [f"{harm.label} is new to this fault"]
        if all(changes):
            finding.message += f" ({changes[0]})"
            if not before and (span := finding.harms[harm]):
                finding.related += (Label(span, "this stream is new to the fault"),)
            return False
    return True


def _change(now: Harm, before: Harm) -> str:
    """How it got worse, if it did."""
    if now.limit < before.limit:
        return f"the limit was {'not known' if before.limit == inf else format_duration(before.limit)} before"
    # The length of a stream that is only assumed says nothing of one that was known and is gone.
    if now.length > before.length > 0 and now.assumed == before.assumed:
        return f"{now.label} needed only {format_duration(before.length)} before"
    return f"for {now.label} it was a {before.severity} before" if now.severity > before.severity else ""


def _with_former(now: list[Harm], before: Collection[Harm], renamed: bool) -> Iterator[tuple[Harm, Collection[Harm]]]:
    """Each harm with those that the same stream suffered before."""
    by_address: dict[tuple[str, str, str], list[Harm]] = {}
    for old in before:
        if not old.assumed:
            by_address.setdefault(_address(old), []).append(old)
    present = {_address(harm) for harm in now}
    by_path: dict[str, list[tuple[str, str, str]]] = {}
    for address in by_address:
        by_path.setdefault(address[2], []).append(address)
    gone = dict.fromkeys(address for address in by_address if address not in present)
    for harm in now:
        method, host, path = address = _address(harm)
        if harm.assumed:
            yield harm, before
            continue
        if address not in by_address:
            # A method or a host that is not known stands for any.
            same = (old for old in by_path.get(path, ()) if _agree(old[0], method) and _agree(old[1], host))
            # Each stream that is gone excuses one other at most.
            heirs = (old for old in gone if _agree(old[0], method) and (renamed or _is_respelt(old, address)))
            if former := next(same, None) or next(heirs, None):
                gone.pop(former, None)
                by_address[address] = by_address[former]
        yield harm, by_address.get(address, ())


def _address(harm: Harm) -> tuple[str, str, str]:
    return harm.method, harm.host, _PARAMETER.sub("{}", harm.path).rstrip("/")


def _agree(one: str, other: str) -> bool:
    return one == other or not (one and other)


def _is_respelt(old: tuple[str, str, str], new: tuple[str, str, str]) -> bool:
    """The server has another name, or the same stream is known more or less exactly, as once it is declared."""
    return old[2] == new[2] or _stands_for(old, new[2]) or _stands_for(new, old[2])


def _stands_for(address: tuple[str, str, str], path: str) -> bool:
    """A route that shows a stream gives no method, and only the start of its path. So does a path with parameters."""
    method, _, own = address
    stem, parameter, _ = own.partition("{}")
    if parameter:
        return path.startswith(stem) and path.count("/") == own.count("/")
    return not method and path.startswith(f"{own}/")
