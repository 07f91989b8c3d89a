"""Masking envsubst, Jinja, Go, Helm, ERB and Terraform template syntax. Nothing is rendered."""

import os
import re
from bisect import bisect_right
from typing import NamedTuple

from sselint.model import InputError
from sselint.model.regexes import lazy_regex
from sselint.platforms.nginx.reading.syntax import FORK, HOLE, Branch, Directive, Document, Region

MAX_TEMPLATE_NESTING = 500
TEMPLATE_SUFFIXES = (".template", ".j2", ".jinja", ".jinja2", ".tpl", ".tmpl", ".gtpl", ".tftpl", ".erb", ".in")
# The shell fills in a heredoc as envsubst does a template.
TEMPLATE_NAME = lazy_regex(r"\.(?:template|j2|jinja2?|g?tpl|tmpl|tftpl|erb|in)(?:\.|$)|\.(?:ba)?sh$|^Dockerfile")
_SIGN = r"\{[{%#]|\$\{|%[{A-Z]|<%|__[A-Z]|@[A-Z]"
_SIGN_STARTS = ("{{", "{#", "${", "%", "__", "@")
_TAG = (
    r"(?P<comment>\{\{-?\s*/\*(?:(?!\{\{-?\s*/\*).)*?\*/\s*-?\}\}"
    r"|(?:^|(?<=[;}]))[ \t]*\{#COMMENT#\}|<%#(?:(?!<%).)*?%>)"
    r"|\{\{[-+]?(?P<go>(?:(?!\{\{)[^\n])*?|(?:(?!\{\{)[^;])*?)-?\}\}"
    r"|\{%[-+]?(?P<jinja>(?:(?!\{%).)*?)-?%\}|%\{~?(?P<hcl>[^}\n]*)\}|<%(?!=)-?(?P<erb>(?:(?!<%).)*?)-?%>"
    r"|<%=(?:(?!<%).)*?%>|(?<!\$)\$\{(?:[A-Z_]NAME|\w+[^\w}\n])(?:[^{}\n]|\{[^{}\n]*\})*+\}"
    r"|%[A-Z][A-Z0-9_]{2,}%|\b__[A-Z][A-Z0-9_]*__|@@?[A-Z][A-Z0-9_]+@@?"
)
_BARE_VARIABLE = r"(?<!\$)\$[A-Z_][A-Z0-9_]+\b"
_GO_OPENERS = ("if", "range", "with", "block", "define")
_OPENERS = (*_GO_OPENERS, "for", "unless", "macro")
_ALTERNATIVES = ("else", "elif", "elsif")
_SILENT_EXPRESSION = r"\s*(?:\\?\$\w+\s*:?=|ansible_managed\b|fail\b|.*\|\s*comment\b)"


class Masked(NamedTuple):
    text: str
    templated: bool
    branches: list[Branch]
    # The bodies of Go's `define` and Jinja's `macro` and block `set`, in order.
    definitions: list[Region]
    # Arms that were left out, because the blocks that they close cannot be matched with the first arm's.
    dropped: list[Branch]

    def printed(self, start: int, end: int) -> str:
        """The text, less the definitions between two offsets: they print nothing where they stand."""
        first, last = (bisect_right(self.definitions, edge, key=lambda body: body.start) for edge in (start, end - 1))
        pieces, position = [], 0
        for body in self.definitions[first:last]:
            if body.start >= position:
                pieces += [self.text[position : body.start], blank(self.text[body.start : body.end])]
                position = body.end
        return "".join([*pieces, self.text[position:]])


class _Construct(NamedTuple):
    keyword: str
    # The tag that opens it, each `else`, and at last the tag that closes it.
    tags: list[re.Match[str]]


def mask(text: str, file_name: str) -> Masked:
    """Text of the same length: HOLE where a value is filled in, spaces where a tag is silent. Raises InputError."""
    named = bool(TEMPLATE_NAME.search(file_name.rpartition(os.sep)[2]))
    if not named and not (any(map(text.__contains__, _SIGN_STARTS)) and re.search(_SIGN, text)):
        return Masked(text, False, [], [], [])
    # In a plain config, `{#` is a brace and a comment, and ${name} is nginx's own variable.
    jinja = named or "{%" in text or "{{" in text
    pattern = _TAG.replace("COMMENT", r"(?:(?!\{#).)*?" if jinja else r"(?:(?!\{#)[^\n])*?").replace(
        "NAME", "|[a-z]" if named else ""
    )
    constructs: list[_Construct] = []
    open_constructs: list[_Construct] = []

    def filler(tag: re.Match[str]) -> str:
        keyword = _keyword(tag)
        if keyword in _OPENERS:
            if len(open_constructs) == MAX_TEMPLATE_NESTING:
                raise InputError(f"template tags are nested deeper than the limit of {MAX_TEMPLATE_NESTING}", file_name)
            open_constructs.append(_Construct(keyword, [tag]))
        elif keyword in (*_ALTERNATIVES, "end") and open_constructs:
            open_constructs[-1].tags.append(tag)
            if keyword == "end":
                constructs.append(open_constructs.pop())
        return HOLE * len(tag[0]) if keyword is None else blank(tag[0])

    masked, count = re.subn(pattern, filler, text, flags=re.DOTALL | re.MULTILINE)
    if not (named or count):
        return Masked(text, False, [], [], [])
    masked = re.sub(_BARE_VARIABLE, lambda variable: HOLE * len(variable[0]), masked)
    return _with_branches(masked, constructs)


def placeholders(directive: Directive) -> list[str]:
    """Its arguments as the template has them, whatever they are filled with. Empty where it fills in none."""
    if directive.document.source.is_rendered:
        name, (source, start, end) = directive.name, directive.span.in_file
        masked = mask(source.text[start:end], source.name).text
        if HOLE in masked and masked.startswith(name) and masked.endswith((";", "{")):
            directive = Directive(Document(source, masked), name, masked[len(name) : -1], start, end)
    return [span.text for span in directive.arg_spans] if HOLE in directive.raw else []


def blank(text: str) -> str:
    return re.sub(r"[^\r\n]", " ", text)


def _keyword(tag: re.Match[str]) -> str | None:
    """What a tag does to the flow: "" for nothing, None where it prints something."""
    if tag["comment"]:
        return ""
    statement = tag["jinja"] or tag["hcl"] or tag["erb"]
    if statement is None:
        return _expression_keyword(tag["go"] or "")
    word = match[0] if (match := re.search(r"\w+", statement)) else ""
    if word in ("include", "extends", "render"):
        return None
    if word in ("endif", "endfor", "endunless", "endmacro", "endset", "end"):
        return "end"
    if word == "set" and "=" not in statement:
        return "macro"
    if tag["erb"] and re.search(r"\bdo\b", statement):
        return "for"
    return word if word in ("if", "for", "unless", "macro", *_ALTERNATIVES) else ""


def _expression_keyword(expression: str) -> str | None:
    """Between double braces, Go and Mustache have statements too."""
    if word := re.match(rf"\s*({'|'.join(_GO_OPENERS)}|else|end)(?:\s|$|(?<=if)\()", expression):
        return word[1]
    if section := re.match(r"([#^/])\w", expression):
        return "end" if section[1] == "/" else "if"
    return "" if re.match(_SILENT_EXPRESSION, expression) else None


def _with_branches(text: str, constructs: list[_Construct]) -> Masked:
    """`constructs` come inner first."""
    branches: list[Branch] = []
    definitions, dropped = [], []
    characters = list(text)
    for keyword, tags in constructs:
        start, end = tags[0].start(), tags[-1].end()
        if keyword in ("define", "macro"):
            name = re.search(r'(?:define\s*"|(?:macro|set)\s+)([^"(%|\s]*)', tags[0][0])
            definitions.append(Region(name[1] if name else "", tags[0].end(), tags[-1].start()))
            continue
        if keyword == "block":
            continue
        has_else = re.search(r"else\W*$", tags[-2][0]) is not None
        count = len(tags) - has_else
        arms = [Branch(tags[i].end(), tags[i + 1].start(), start, end, count) for i in range(len(tags) - 1)]
        if len(arms) == 1 and re.compile(r"[ \t]*#[ \t]*").fullmatch(text, start, end):
            # It comments out the rest of its line, which is therefore the branch.
            line_end = found if (found := text.find("\n", end)) >= 0 else len(text)
            characters[start:end] = " " * (end - start)
            branches.append(Branch(end - 1, line_end, start, line_end, 2))
        elif _is_value(text, arms):
            characters[start:end] = HOLE * (end - start)
        elif len(arms) == 1 or _align_blocks(characters, arms):
            branches += arms
        else:
            characters[arms[1].start : end] = blank(text[arms[1].start : end])
            dropped += arms[1:]
    definitions.sort(key=lambda body: body.start)
    return Masked("".join(characters), True, _nested(branches), definitions, dropped)


def _nested(branches: list[Branch]) -> list[Branch]:
    ordered: list[Branch] = []
    for branch in sorted(branches):
        around = len(ordered) - 1
        while around >= 0 and ordered[around].end <= branch.start:
            around = ordered[around].around
        ordered.append(branch._replace(around=around))
    return ordered


def _is_value(text: str, arms: list[Branch]) -> bool:
    """Whether a construct only chooses words within a line, as in `http{% if tls %}s{% endif %}://app`."""
    start, end = arms[0].group_start, arms[0].group_end
    if not re.compile(r"[^;{}\n]*+").fullmatch(text, start, end) or text[start:end].isspace():
        return False
    return len(arms) > 1 or not re.compile(r"[ \t\r]*+(?:\n|\Z)").match(text, end)


def _align_blocks(characters: list[str], arms: list[Branch]) -> bool:
    """Where every arm opens a block, or closes one, make the braces add up. False if that cannot be done."""
    bodies = [
        re.sub(r"#[^\n]*", lambda comment: blank(comment[0]), "".join(characters[arm.start : arm.end])) for arm in arms
    ]
    opened = [body.count("{") - body.count("}") for body in bodies]
    if min(opened) > 0:
        for arm in arms[:-1]:
            characters[arm.end] = FORK
    elif set(opened) == {-1} and all(body.rstrip().endswith("}") for body in bodies):
        for arm, body in zip(arms[:-1], bodies, strict=False):
            characters[arm.start + body.rindex("}")] = " "
    elif max(opened) < 0:
        return False
    return True
