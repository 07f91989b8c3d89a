"""A template as text and tags with their places. Jinja's own parser reads each tag, but keeps only line numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from jinja2 import TemplateSyntaxError, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from sselint.model import Span
from sselint.model.problem import SkippedInputError
from sselint.model.regexes import lazy_regex
from sselint.sources.budget import MAX_DEPTH, Budget

SANDBOX = ImmutableSandboxedEnvironment(extensions=["jinja2.ext.do"])
_LONGEST_TAG = 5000
_OPENING = lazy_regex(r"\{[{%#]")
_INSIDE = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[^"'])*?"""
_TAG = lazy_regex(
    rf"\{{\{{[-+]?(?P<expression>{_INSIDE})[-+]?\}}\}}(?!\}})|\{{%[-+]?\s*(?P<statement>(?P<word>\w+){_INSIDE})[-+]?%\}}",
    re.DOTALL,
)
_COMMENT = lazy_regex(r"\{#.*?#\}", re.DOTALL)
_END_OF_RAW = lazy_regex(r"\{%[-+]?\s*endraw\s*[-+]?%\}")
_SPACE, _LINE_BREAK = re.compile(r"\s*"), re.compile(r"(?:\r?\n)?")
_BLOCKS = ("if", "for", "macro", "block", "call", "filter", "with", "autoescape")


@dataclass(repr=False)
class Tag:
    """`word` is "" for an expression and "#" for a comment. `body` follows it, up to the next tag of its block."""

    word: str
    code: str
    span: Span
    body: "list[Part]" = field(default_factory=list)


# Text, or the tags of one construct from its first to its last.
Part = Span | list[Tag]


def parse(template: Span, budget: Budget) -> list[Part]:
    """Raises SkippedInputError."""
    top: list[Part] = []
    opened: list[list[Tag]] = []
    for token in _tokens(template, budget):
        body = opened[-1][-1].body if opened else top
        if isinstance(token, Span):
            body.append(token)
        elif token.word in ("elif", "else") or token.word.startswith("end"):
            if not opened or (token.word.startswith("end") and token.word != f"end{opened[-1][0].word}"):
                raise SkippedInputError("its values were not filled in, since this tag fits no block", token.span)
            opened[-1].append(token)
            del opened[len(opened) - token.word.startswith("end") :]
        else:
            body.append(construct := [token])
            if token.word in _BLOCKS or (token.word == "set" and "=" not in token.code.partition("|")[0]):
                opened.append(construct)
            if len(opened) > MAX_DEPTH:
                raise SkippedInputError(f"this template nests deeper than the limit of {MAX_DEPTH}", token.span)
    if opened:
        raise SkippedInputError("its values were not filled in, since this block has no end", opened[-1][0].span)
    return top


def _tokens(template: Span, budget: Budget) -> Iterator[Span | Tag]:
    """With white space trimmed as Ansible has it: `trim_blocks` is on."""
    source, done, end = template
    text = source.text
    while opening := _OPENING.search(text, done, end):
        start, is_comment = opening.start(), opening[0] == "{#"
        found = (
            _COMMENT.match(text, start, end) if is_comment else _TAG.match(text, start, min(end, start + _LONGEST_TAG))
        )
        if not found:
            raise SkippedInputError(
                "its values were not filled in, since this tag has no end", Span(source, start, start + 2)
            )
        budget.step(1 + len(found[0]) // 10)
        yield Span(source, done, done + len(text[done:start].rstrip()) if found[0][2] == "-" else start)
        word = "#" if is_comment else found["word"] or ""
        if word == "raw" and (closing := _END_OF_RAW.search(text, found.end(), end)):
            yield Span(source, found.end(), closing.start())
            found = closing
        else:
            code = "" if is_comment else found["statement"] or found["expression"]
            yield Tag(word, code, Span(source, *found.span()))
        trimmed = _SPACE if found[0][-3] == "-" else _LINE_BREAK if word and found[0][-3] != "+" else None
        done = after.end() if trimmed and (after := trimmed.match(text, found.end(), end)) else found.end()
    yield Span(source, done, end)


@lru_cache(maxsize=4096)
def tree_of(word: str, code: str, is_block: bool = False) -> nodes.Node | None:
    """A tag's statement, or the expression that it prints or tests. None where Jinja would refuse it."""
    if word in ("if", "elif"):
        return tree_of("", code.removeprefix(word))
    try:
        if word:
            return SANDBOX.parse(f"{{% {code} %}}" + f"{{% end{word} %}}" * is_block).body[0]
        return next(SANDBOX.parse(f"{{{{ {code} }}}}").body[0].iter_child_nodes())
    except (TemplateSyntaxError, RecursionError, ValueError):
        return None
