"""A Caddyfile with its snippets and imported files pasted in."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from glob import glob

from sselint.model import InputError, Source
from sselint.model.regexes import lazy_regex
from sselint.platforms.caddy.syntax import UNKNOWN, Directive, Environment, Token, parse
from sselint.sources.nodes import MAX_NESTING
from sselint.sources.project import Project
from sselint.sources.walk import is_within

MAX_PASTED = 1_000_000
_ARGUMENT = lazy_regex(r"\{args(?:\.|\[)([0-9]{1,4})\]?\}")
_ARGUMENTS = lazy_regex(r"\{args\[([0-9]{0,4}):([0-9]{0,4})\]\}")


class Caddyfile:
    def __init__(
        self,
        project: Project,
        source: Source,
        environment: Environment,
        mounts: Mapping[str, str],
        render: Callable[[Source], Source],
    ) -> None:
        """`mounts` lead from the container's paths to the checkout's. Raises InputError."""
        self._project = project
        self._mounts = mounts
        self._parse = cache(lambda source: parse(render(source), environment))
        self._snippets: dict[str, Sequence[Directive]] = {}
        self._pasted = 0
        self.source = source
        self.imported: set[Source] = set()
        # The imports that name no file here.
        self.missing: list[Directive] = []
        self.directives = list(self._expanded(self._parse(source), None, 0))

    def _expanded(self, directives: Sequence[Directive], call: Directive | None, depth: int) -> Iterator[Directive]:
        """`call` is the import that brought them in."""
        for directive in directives:
            self._pasted += 1 + len(directive.tokens) if call else 0
            if depth > MAX_NESTING or self._pasted > MAX_PASTED:
                limit = f"{MAX_NESTING} levels" if depth > MAX_NESTING else f"{MAX_PASTED:,} words"
                raise InputError(f"imports go past the limit of {limit}", directive.span)
            name, block = directive.name, directive.block
            if name[:1] + name[-1:] == "()" and block is not None:
                self._snippets[name[1:-1]] = block
            elif call and name == "{block}":
                yield from call.block or ()
            elif call and name.startswith("{blocks."):
                yield from (inner for given in call.all(name[8:-1]) for inner in given.block or ())
            else:
                tokens = (
                    [one for token in directive.tokens for one in _filled(token, call)] if call else directive.tokens
                )
                directive = Directive(tokens, block and list(self._expanded(block, call, depth + 1)), directive.region)
                if name == "import" and directive.args:
                    yield from self._expanded(self._imported(directive), directive, depth + 1)
                else:
                    yield directive

    def _imported(self, call: Directive) -> Sequence[Directive]:
        pattern, origin = call.args[0], call.region.source.path or ""
        if pattern in self._snippets:
            return self._snippets[pattern]
        directives: list[Directive] = []
        paths = [] if UNKNOWN in pattern else self._files(pattern, origin)
        self.missing += [call] * (not paths)
        for path in paths:
            try:
                source = self._project.read(path, origin=origin)
            except InputError as error:
                self._project.fail(error)
                self.missing.append(call)
            else:
                self.imported.add(source)
                directives += self._parse(source) if source.path != origin else ()
        return directives

    def _files(self, pattern: str, origin: str) -> list[str]:
        """In the container that runs the file, else beside it."""
        homes = [os.path.dirname(there) for there, here in self._mounts.items() if here == origin]
        inside = os.path.normpath(os.path.join(homes[0] if homes else "/etc/caddy", pattern))
        places = [(here, inside[len(there) :]) for there, here in self._mounts.items() if is_within(inside, there)]
        for home, rest in [*(places if homes or pattern[0] == "/" else ()), (os.path.dirname(origin), None)]:
            wanted = pattern if rest is None else rest.lstrip("/")
            if not wanted:
                return [home]
            if self._project.may_read(os.path.join(home, wanted), origin):
                paths = (os.path.join(home, name) for name in sorted(glob(wanted, root_dir=home)))
                if found := list(filter(os.path.isfile, paths)):
                    return found
        return []


def _filled(token: Token, call: Directive) -> Sequence[Token]:
    """A word that is an argument and nothing else takes the argument's place too, since a fix belongs there."""
    given = call.tokens[2:]
    if several := _ARGUMENTS.fullmatch(token.text):
        return given[int(several[1] or 0) : int(several[2] or len(given))]
    if one := _ARGUMENT.fullmatch(token.text):
        return given[int(one[1]) :][:1]
    # Arguments that are built from each other can double in length at each step.
    text = _ARGUMENT.sub(lambda part: "".join(one.text for one in given[int(part[1]) :][:1]), token.text)[:4096]
    return [Token(text, token.span)]
