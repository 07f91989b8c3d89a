"""Edits that set one value in Terraform, YAML or JSON, in the file's own style."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from sselint.model import Edit, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.excerpts import Excerpt
from sselint.sources.nodes import Node
from sselint.sources.resource import is_synthesized
from sselint.sources.values import Value

New = str | int | bool | Mapping[str, Any] | Sequence[Any]
_PLAIN_YAML = lazy_regex(r"(?!(?:true|false|yes|no|on|off|null|y|n)$)[a-z_][\w./-]*", re.IGNORECASE)
_IDENTIFIER = lazy_regex(r"[A-Za-z_][\w-]*")
_BLOCK_SCALAR = lazy_regex(r"(?:[!&]\S*\s+)*[|>]([0-9+-]*)")


class NotEditable(Exception):
    """Why a value cannot be edited, worded for the user."""


def set_value(value: Value, new: New) -> Edit:
    """Replace a literal, or add the key that is missing. Raises NotEditable."""
    if value.vacancy:
        container, key = value.vacancy
        if container.absent:
            return set_value(container, {key: new})
        syntax = _syntax(container)
        if not container.is_mapping or (isinstance(syntax, Node) and not syntax.is_mapping):
            raise NotEditable(f"{key} cannot be added here, since this is not a mapping")
        return _add_entry(syntax, key, new) if isinstance(syntax, Node) else _add_attribute(syntax, key, new)
    syntax = _syntax(value)
    if isinstance(syntax, Span):
        return Edit(syntax, new if isinstance(new, str) else json.dumps(new))
    old = syntax.span.text
    if value.is_mapping or value.is_list or old.startswith(("|", ">", "!")):
        raise NotEditable("the value is not a plain literal, so change it by hand")
    if old.startswith(("'", '"')) and isinstance(new, (int, str)):
        text = new if isinstance(new, str) else json.dumps(new)
        if old[0] == "'" and text.isprintable():
            return Edit(syntax.span, "'" + text.replace("'", "''") + "'")
        new = text
    if not isinstance(syntax, Node):
        return Edit(syntax.span, as_hcl(new))
    if isinstance(new, str) and new.isdecimal() and old.isdecimal():
        new = int(new)
    return Edit(syntax.span, ("" if old else " ") + _inline(new, syntax))


def append_item(value: Value, new: New) -> Edit:
    """Add to a YAML or JSON list, which may be absent. Raises NotEditable."""
    if value.absent:
        return set_value(value, [new])
    node = _syntax(value)
    if not isinstance(node, Node) or not node.is_list:
        raise NotEditable("the list is not written out here, so change it by hand")
    if node.is_flow:
        return _into_brackets(node, [item.span for item in node.items], _inline(new, node))
    if _ends_in_open_scalar(node):
        raise NotEditable("a line added here would change the block scalar above it, so change it by hand")
    return _after_block(node, _block_lines([new]), node.span.position[1] - 1)


def _syntax(value: Value) -> Any:
    source = value.span.source
    if isinstance(source, Excerpt):
        raise NotEditable("a plan or state is not source: change the Terraform that it was made from")
    if source.path is None and not source.is_rendered:
        raise NotEditable("this input is not a file that can be edited")
    if (source.path or "").endswith((".py", ".ts", ".js", ".mjs", ".cjs", ".mts", ".cts")) and value.syntax is None:
        raise NotEditable("program source is not edited, so change it by hand")
    if is_synthesized(source):
        raise NotEditable("the CDK writes this template: change the construct, and synthesize again")
    if value.syntax is None:
        if value.known and value.provenance:
            raise NotEditable(f"the value is not a literal here, so change it at its source: {value.provenance}")
        raise NotEditable("the value is not a literal here, so change it by hand")
    if isinstance(value.syntax, Node) and value.syntax.is_shared:
        raise NotEditable("the value is under a YAML anchor, so an edit would reach its aliases too")
    return value.syntax


def _leading(span: Span) -> str:
    """What stands before a span on its line."""
    text = span.source.text
    return text[text.rfind("\n", 0, span.start) + 1 : span.start]


def _insert(span: Span, offset: int, text: str) -> Edit:
    return Edit(Span(span.source, offset, offset), text)


def _line_end(span: Span) -> int:
    """The end of the last line of a span, before the line break."""
    text = span.source.text
    end = text.find("\n", max(span.start, span.end - 1))
    return len(text) if end < 0 else end - (text[end - 1 : end] == "\r")


def _inline(new: New, node: Node) -> str:
    return _yaml_scalar(new) if isinstance(new, str) and not node.is_json else json.dumps(new)


def _yaml_scalar(new: New) -> str:
    return new if isinstance(new, str) and _PLAIN_YAML.fullmatch(new) else json.dumps(new)


def _block_lines(new: New) -> list[str]:
    lines = []
    if isinstance(new, Mapping):
        for key, member in new.items():
            if isinstance(member, (Mapping, list)):
                lines += [f"{_yaml_scalar(key)}:", *(f"  {line}" for line in _block_lines(member))]
            else:
                lines.append(f"{_yaml_scalar(key)}: {_yaml_scalar(member)}")
    elif isinstance(new, list):
        for item in new:
            first, *rest = _block_lines(item)
            lines += [f"- {first}", *(f"  {line}" for line in rest)]
    return lines or [_yaml_scalar(new)]


def _after_block(node: Node, lines: list[str], indent: int) -> Edit:
    span = node.span
    return _insert(span, _line_end(span), "".join(f"{span.source.newline}{' ' * indent}{line}" for line in lines))


def _ends_in_open_scalar(node: Node) -> bool:
    """Whether a line after a block collection would add a line break to its last value, or take some from it."""
    while (node.is_mapping or node.is_list) and not node.is_flow:
        node = node.pairs[-1][1] if node.is_mapping else node.items[-1]
    header = _BLOCK_SCALAR.match(node.span.text)
    if header is None or "-" in header[1]:
        return False
    return "+" in header[1] or _line_end(node.span) == len(node.span.source.text)


def _add_entry(node: Node, key: str, new: New) -> Edit:
    if not node.is_flow:
        first, lines = node.pairs[0][0].span, _block_lines({key: new})
        if _ends_in_open_scalar(node):
            margin = first.source.newline + " " * (first.position[1] - 1)
            return _insert(first, first.start, "".join(line + margin for line in lines))
        return _after_block(node, lines, first.position[1] - 1)
    members = [name.span._replace(end=max(name.span.end, value.span.end)) for name, value in node.pairs]
    return _into_brackets(node, members, f"{_inline(key, node)}: {_inline(new, node)}")


def _into_brackets(node: Node, members: Sequence[Span], text: str) -> Edit:
    span = node.span
    if not members:
        return _insert(span, span.end - 1, text)
    if any(member.start < span.start for member in members) or "*" in span.source.text[members[-1].end : span.end]:
        raise NotEditable("the collection holds a YAML alias, so change it by hand")
    before = _leading(members[-1])
    return _insert(span, members[-1].end, "," + (" " if before.strip() else span.source.newline + before) + text)


def as_hcl(new: object) -> str:
    if isinstance(new, Mapping):
        return "{ " + ", ".join(f"{_hcl_key(key)} = {as_hcl(member)}" for key, member in new.items()) + " }"
    return json.dumps(new, ensure_ascii=False).replace("${", "$${").replace("%{", "%%{")


def _hcl_key(key: str) -> str:
    return key if _IDENTIFIER.fullmatch(key) else as_hcl(key)


def _add_attribute(syntax: Any, key: str, new: New) -> Edit:
    span, is_block = syntax.span, syntax.kind == "block"
    if is_block and isinstance(new, Mapping):
        raise NotEditable(f"there is no {key} here to add the setting to, so add it by hand")
    line, newline = f"{_hcl_key(key)} = {as_hcl(new)}", span.source.newline
    outer = re.sub(r"\S.*", "", _leading(span))
    members = [part for body in syntax.all("body") for part in body.parts] if is_block else syntax.all("object_elem")
    closing = span._replace(start=span.end - 1)
    if not _leading(closing).strip():
        # After a blank line, `terraform fmt` aligns it with nothing, so no other line has to change.
        indent = _leading(members[-1].span) if members else outer + "  "
        start = closing.start - len(_leading(closing))
        gap = newline if members and span.source.line_text(closing.position[0] - 1).strip() else ""
        return _insert(span, start, f"{gap}{outer + '  ' if indent.strip() else indent}{line}{newline}")
    if not is_block:
        return _insert(span, members[-1].span.end, f", {line}") if members else Edit(span, f"{{ {line} }}")
    # A block on one line may hold only one attribute.
    inside = span._replace(start=syntax.all("block_start")[0].span.end, end=closing.start)
    kept = f"{newline}{outer}  {inside.text.strip()}{newline}" if inside.text.strip() else ""
    return Edit(inside, f"{kept}{newline}{outer}  {line}{newline}{outer}")
