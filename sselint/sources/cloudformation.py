"""CloudFormation, SAM and CDK templates, evaluated with each parameter at its default."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

from sselint.model import Edit, InputError, Source, Span
from sselint.model.regexes import lazy_regex
from sselint.sources.documents import Node, read_documents
from sselint.sources.editing import New, NotEditable
from sselint.sources.resource import NESTED_STACKS, Resource, TypeFilter
from sselint.sources.uses import Kind, Uses
from sselint.sources.values import LazyEntries, Place, Reference, Value, document_value, either, joined, unknown

_SUBSTITUTION = lazy_regex(r"\$\{([^}]{0,255})\}")
# Where a Serverless Framework variable starts. CloudFormation's own `${AWS::Region}` and `${Table.Arn}` are none.
FRAMEWORK_VARIABLE = lazy_regex(r"(?<!\\)\$\{\s*+(?=[a-z][\w.-]*+(?:\(|:(?!:)))")


def nested_stacks(source: Source) -> Iterator[tuple[str, str, Span]]:
    """Each one's name, where its template is if that is plain text, and its place. Raises InputError."""
    for section in filter(None, (document.get("Resources") for document in read_documents(source))):
        for name, node in section.entries.items():
            if key := NESTED_STACKS.get(node.text_at("Type") or ""):
                yield name, node.text_at("Properties", key) or "", node.key_span


class Templates:
    """The templates in one file."""

    def __init__(self, source: Source, notices: list[str]) -> None:
        self._templates = [
            Template(_unwrapped(one), notices, source.path or source.name) for one in read_documents(source)
        ]

    def find(self, types: TypeFilter) -> Iterator[Resource]:
        for template in self._templates:
            yield from template.find(types)


def _unwrapped(document: Node) -> Node:
    """`aws cloudformation get-template` wraps a template, and so does a Serverless Framework file."""
    root = document.get("resources") if document.get("resources", "Resources") else document.get("TemplateBody")
    if root and root.is_string:
        raise InputError("the template is one string here: add --query TemplateBody --output text", root.span)
    return root or document


def _unfilled(node: Node) -> Value | None:
    is_variable = FRAMEWORK_VARIABLE.search(node.text or "")
    return unknown(node.span, "looked up when the stack is deployed") if is_variable else None


class Template:
    def __init__(
        self, root: Node, notices: list[str], scope: str, fill: Callable[[Node], Value | None] = _unfilled
    ) -> None:
        """`fill` gives the value of a scalar that holds a framework's variables, and None for any other node."""
        self._root = root
        self._scope = scope
        self._notices = notices
        self._fill = fill
        self._uses = Uses(self._settings)
        self._resources: dict[str, Resource] = {}
        self._conditions: dict[str, Value] = {}

    @cached_property
    def _whole(self) -> Value:
        return self.value(self._root)

    def find(self, types: TypeFilter) -> Iterator[Resource]:
        section = self._root.get("Resources")
        for name, written in self._included(section).entries.items() if section else ():
            node = self._included(written)
            if name.startswith("Fn::ForEach") and types.is_mentioned(node.span.text):
                raise InputError("Fn::ForEach is not expanded: lint the processed template", node.key_span)
            kind = node.text_at("Type") or ""
            if kind not in types:
                continue
            condition = node.text_at("Condition")
            created = self._condition(condition, node.key_span).flag if condition else True
            if created is False:
                if kind not in types.quiet:
                    reason = f"{condition} is false with the default parameters"
                    self._notices.append(f"{node.key_span.place}: {name} was left out: {reason}")
                continue
            if name not in self._resources:
                self._resources[name] = self._resource(name, kind, node, written.key_span)
                self._resources[name].certain = bool(created)
                self._resources[name].template = self._whole
            yield self._resources[name]

    def _resource(self, name: str, kind: str, node: Node, header: Span) -> Resource:
        properties = document_value(node, self.value)["Properties"].but(place=header)
        if properties.known and not properties.is_mapping:
            raise InputError(f"the Properties of {name} are not a mapping", header)
        if kind.startswith("AWS::Serverless::") and (shared := self._root.get("Globals", kind.rpartition(":")[2])):
            properties = _with_globals(properties, self.value(shared))
        region = header._replace(end=max(header.end, node.span.end)) if node.source is header.source else header
        return Resource(kind, name, name, self._scope, "cloudformation", header.source, properties, header, region)

    def _included(self, node: Node) -> Node:
        """The collection that a variable brings in from another place, or else the node itself."""
        filled = self._fill(node)
        written = filled.as_written if filled and filled.text is None else None
        return written.syntax if written is not None and isinstance(written.syntax, Node) else node

    def _settings(self) -> Iterator[tuple[Kind, Value]]:
        for resource in self._whole["Resources"].entries.values():
            yield (resource["Type"].partial,), resource
        yield from (((name,), self._whole[name]) for name in ("Globals", "Conditions", "Rules"))

    def value(self, node: Node) -> Value:
        def place() -> Span:
            return node.span

        try:
            if node.tag.startswith("!") and len(node.tag) > 1:
                return self._call(node.tag[1:], document_value(node, self.value), place)
            if node.is_mapping and len(node.entries) == 1:
                [(key, argument)] = node.entries.items()
                if key.startswith("Fn::") or key == "Ref" or (key == "Condition" and argument.text):
                    return self._call(key.removeprefix("Fn::"), self.value(argument), place)
            if (included := self._included(node)) is not node:
                return self.value(included)
            filled = self._fill(node)
            value = document_value(node, self.value) if filled is None else filled
        except RecursionError:
            return unknown(place, "nested too deeply to work out")
        if "Fn::Transform" in node.entries:
            value.rest = unknown(place, "a macro may set this")
        if "{{resolve:" in (node.text or ""):
            return unknown(place, "looked up when the stack is deployed")
        return value

    def _call(self, name: str, argument: Value, place: Place) -> Value:
        function = self._functions.get(name)
        if function is None:
            origin = "imported from another stack" if name == "ImportValue" else f"Fn::{name} is not worked out"
            return unknown(place, origin, argument.items)
        return unknown(place, argument.provenance, [argument]) if argument.unknown else function(argument, place)

    @cached_property
    def _functions(self) -> dict[str, Callable[[Value, Place], Value]]:
        return {
            "Ref": lambda name, place: self._ref(name.text or "", place),
            "GetAtt": lambda path, place: self._attribute(".".join(path.texts), place),
            "Condition": lambda name, place: self._condition(name.text or "", place),
            "If": self._if,
            "Sub": self._sub,
            "FindInMap": self._find_in_map,
            "Join": _join,
            "Select": _select,
            "Split": _split,
            "Equals": _equals,
            "Not": lambda operands, place: _logic(operands.items, place, decisive=True, result=False),
            "And": lambda operands, place: _logic(operands.items, place, decisive=False, result=False),
            "Or": lambda operands, place: _logic(operands.items, place, decisive=True, result=True),
            "ToJsonString": lambda document, place: document,
        }

    def _ref(self, name: str, place: Place) -> Value:
        if name == "AWS::NoValue":
            return Value(None, place)
        parameter = self._root.get("Parameters", name)
        if parameter is None:
            return self._attribute(name, place)
        kind, default = parameter.text_at("Type") or "", parameter.get("Default")
        if kind.startswith("AWS::SSM::Parameter::Value"):
            return unknown(place, f"the parameter {name} is read from Systems Manager")
        if default is None:
            return unknown(place, f"the parameter {name} has no default")
        provenance = f"from the default of the parameter {name} ({default.span.place})"
        value = self._taken(default, place, provenance)
        if limits := [key for key in ("AllowedValues", "AllowedPattern", "MaxValue") if parameter.get(key)]:
            value.edit_written = value.edit_written and partial(
                _within_limits, parameter, limits[0], value.edit_written
            )
        if value.text is not None and (kind == "CommaDelimitedList" or kind.startswith("List<")):
            return value.but(data=[value.but(data=part.strip()) for part in value.text.split(",")])
        return value

    def _taken(self, node: Node, place: Place, provenance: str) -> Value:
        filled = self._fill(node)
        return self._uses.take(document_value(node) if filled is None else filled, Value(None, place).span, provenance)

    def _attribute(self, path: str, place: Place) -> Value:
        name, _, attribute = path.partition(".")
        refs = () if name.startswith("AWS::") else (Reference(self._scope, name, attribute),)
        return unknown(place, f"{path} is known only once the stack is deployed").but(refs=refs)

    def _condition(self, name: str, place: Place) -> Value:
        if name not in self._conditions:
            self._conditions[name] = unknown(place, f"the condition {name} is not defined, or depends on itself")
            if node := self._root.get("Conditions", name):
                self._conditions[name] = self.value(node)
        return self._conditions[name]

    def _if(self, arguments: Value, place: Place) -> Value:
        name = arguments[0].text or ""
        condition = self._condition(name, place)
        if condition.flag is None:
            return either(arguments[1], arguments[2], place, f"depends on the condition {name}: {condition.provenance}")
        chosen = arguments[1 if condition.flag else 2]
        provenance = f"the condition {name} is {condition.text} with the default parameters"
        return chosen.but(provenance=chosen.provenance or provenance)

    def _sub(self, arguments: Value, place: Place) -> Value:
        text, variables = arguments[0], arguments[1].entries
        if text.text is None:
            return unknown(place, text.provenance)
        parts = []
        for index, piece in enumerate(_SUBSTITUTION.split(text.text)):
            if index % 2 == 0:
                parts.append(Value(piece, place))
            elif piece.startswith("!"):
                parts.append(Value(f"${{{piece[1:]}}}", place))
            else:
                parts.append(variables[piece] if piece in variables else self._ref(piece.strip(), place))
        return joined(parts, place)

    def _find_in_map(self, arguments: Value, place: Place) -> Value:
        keys = [arguments[index] for index in range(3)]
        if hidden := [key for key in keys if key.text is None]:
            return unknown(place, f"a key of the mapping is not known: {hidden[0].provenance}")
        if node := self._root.get("Mappings", *(key.partial for key in keys)):
            return self._taken(node, place, f"from the mapping {keys[0].text} ({node.span.place})")
        return arguments[3]["DefaultValue"] or unknown(place, f"the mapping {keys[0].text} has no such entry")


def _within_limits(parameter: Node, limit: str, edit: Callable[[Value, New], Edit], value: Value, new: New) -> Edit:
    """CloudFormation refuses a template whose default breaks the parameter's own constraint."""
    bound, text = document_value(parameter)[limit], str(new)
    if text in bound.texts or (limit == "MaxValue" and text.isdecimal() and int(text) <= (bound.number or 0)):
        return edit(value, new)
    raise NotEditable(f"the parameter's {limit} may not allow {new}, so change both by hand")


def _join(arguments: Value, place: Place) -> Value:
    return joined([part for item in arguments[1].items for part in (arguments[0], item)][1:], place)


def _select(arguments: Value, place: Place) -> Value:
    index, items = arguments[0].number, arguments[1]
    if index is None or items.unknown:
        return unknown(place, arguments[0].provenance or items.provenance, items.items)
    return items[int(index)].used_at(place, "") or unknown(place, "Fn::Select finds no such item")


def _split(arguments: Value, place: Place) -> Value:
    separator, text = arguments[0].text, arguments[1]
    if not separator or text.text is None:
        return unknown(place, text.provenance, [text])
    return Value([text.used_at(place, "").but(data=part) for part in text.text.split(separator)], place)


def _equals(arguments: Value, place: Place) -> Value:
    left, right = arguments[0], arguments[1]
    if left.text is None or right.text is None:
        return unknown(place, (left if left.text is None else right).provenance)
    booleans = {left.text.lower(), right.text.lower()} in ({"true"}, {"false"})
    return Value(booleans or left.text == right.text, place)


def _logic(operands: Sequence[Value], place: Place, decisive: bool, result: bool) -> Value:
    """`result` if any operand is `decisive`, and its opposite if none can be."""
    if any(operand.flag is decisive for operand in operands):
        return Value(result, place)
    hidden = [operand for operand in operands if operand.flag is None]
    return unknown(place, hidden[0].provenance) if hidden else Value(not result, place)


def _with_globals(own: Value, shared: Value) -> Value:
    """As SAM merges them: mappings key by key, lists joined, and otherwise the resource's own value."""
    if not shared:
        return own
    if shared.is_mapping and (own.is_mapping or own.absent):
        keys = dict.fromkeys([*shared.entries, *own.entries])
        return own.but(data=LazyEntries(keys, lambda key: _with_globals(own[key], shared[key])))
    if own.is_list and shared.is_list:
        return own.but(data=[*shared.items, *own.items])
    return own or shared.but(provenance=shared.provenance or "from Globals")
