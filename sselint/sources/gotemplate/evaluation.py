"""Running a template. What cannot be evaluated is an unknown value, so only syntax and the budget stop it."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from sselint.model import InputError, Span
from sselint.model.problem import SkippedInputError
from sselint.sources.budget import Budget, OverBudgetError
from sselint.sources.gotemplate import functions, strings
from sselint.sources.gotemplate.actions import Chain, Function, Literal, Pipeline, TemplateError, Term
from sselint.sources.gotemplate.data import (
    HOLE,
    Run,
    Strings,
    Table,
    Unknown,
    copy_of,
    cut,
    hole,
    joined,
    origin_of,
    placed,
    runs_of,
    substituted,
    text_of,
    truth,
    unknown_in,
)
from sselint.sources.gotemplate.holes import outline
from sselint.sources.gotemplate.printing import shown
from sselint.sources.gotemplate.regexes import Regexes
from sselint.sources.gotemplate.syntax import Action, Call, Control, ParseError, Statement, Verbatim, definitions, parse
from sselint.sources.project import Project
from sselint.sources.values import literal

_NO_VALUE = "<no value>"
_FAILURES = (TemplateError, TypeError, ValueError, AttributeError, LookupError, ArithmeticError)
FUNCTIONS = strings.LAYOUT | strings.INSPECTING | functions.CHOOSING | functions.SHALLOW
FUNCTIONS |= functions.COPYING | functions.COMPARING
_TAKE_UNKNOWN = {*strings.LAYOUT, *functions.CHOOSING, "set", "unset", "include", "tpl"}
_GO_THROUGH = {*strings.LAYOUT, *functions.COPYING, *functions.COMPARING, "urlquery"}
_CHANGE_MAPS = {"set", "unset", "merge", "mergeOverwrite"}
_GIVE_STRINGS = {"splitList", "regexSplit", "regexFindAll", "keys", "sortAlpha", "toStrings"}
_ITEMS_A_STEP = 8
_SMALL_TEXT = 64
_SWITCHES = ("enabled", "enable", "create")
# A variable's value, and the unknown condition under which it was declared.
Scope = dict[str, list[Any]]
# A mapping and a key of it.
Switch = tuple[dict[str, Any], str]


class Record(dict[str, Any]):
    """An object of Helm's that has methods as well as entries."""

    methods: Mapping[str, Callable[..., Any]]


class Template:
    """A file, a definition in one, or a string for `tpl`."""

    def __init__(self, text: str, place: Span, definition: int | None = None) -> None:
        """`place` is where all of the text is written."""
        self.text = text
        self.place = place
        self.definition = definition
        self._is_copy = runs_of(text) == [(len(text), place, True, None, "")]
        self._parts: dict[tuple[int, int], str] = {}
        self._constants: dict[int, Any] = {}

    @cached_property
    def body(self) -> list[Statement]:
        """Raises InputError."""
        try:
            return parse(self.text, self.definition)
        except ParseError as error:
            place = self.span(error.offset, error.offset)
            raise SkippedInputError(f"this template cannot be read: {error}", place) from None

    def definitions(self) -> "list[tuple[str, Template]]":
        return [(name, Template(self.text, self.place, offset)) for name, offset in definitions(self.text)]

    def part(self, at: tuple[int, int]) -> str:
        if at not in self._parts:
            self._parts[at] = copy_of(self.span(*at)) if self._is_copy and at[0] < at[1] else cut(self.text, *at)
        return self._parts[at]

    def span(self, start: int, end: int) -> Span:
        source, offset, _ = self.place
        if self._is_copy and start < end:
            return Span(source, offset + start, offset + end)
        first, *_ = runs_of(self.part((start, max(end, start + 1)))) or [Run(0)]
        return first.value.span if first.value is not None else first.at or self.place

    def constant(self, term: Literal, action_start: int) -> Any:
        value, start, end = term.value, action_start + term.start, action_start + term.end
        if start not in self._constants:
            is_text = isinstance(value, str)
            written = self.span(start + is_text, end - is_text)
            if isinstance(value, str) and ("\n" in value or "{{" in value) and written.text == value:
                self._constants[start] = self.part((start + 1, end - 1))
            else:
                self._constants[start] = placed(value, literal(written) if written.text == str(value) else None)
        return self._constants[start]


def _without_no_value(text: str) -> str:
    return substituted(text, _NO_VALUE, "") if _NO_VALUE in text else text


def _regex_functions(_: Project) -> strings.Functions:
    """Those of one run share their time limit."""
    return Regexes().functions()


class _Included(NamedTuple):
    text: str
    last_switch: Switch | None
    # Kept, so that no other object gets its id.
    dot: Any


class _Jump(Exception):
    """`break` or `continue`."""


class Evaluator:
    """For one template. `named` finds a definition."""

    def __init__(self, named: Callable[[str], Template | None], budget: Budget, project: Project) -> None:
        self._named = named
        self._budget = budget
        self._local: dict[str, Template] = {}
        self._template: Template
        # Where the action that is being evaluated starts.
        self._action = 0
        # The unknown condition under which the current statement runs, if any.
        self._doubt: Unknown | None = None
        # What was printed under such conditions, and is in the output only as holes.
        self.doubted: list[str] = []
        # An action that follows such text is left out, for speed.
        self.skips_after: re.Pattern[str] | None = None
        # The last switch that was found to be off.
        self.last_switch: Switch | None = None
        # What each definition has printed for each dot since a map was last changed. Names and labels recur.
        self._included: dict[tuple[Template, int], _Included] = {}
        self._functions = FUNCTIONS | project.once(_regex_functions)
        self._functions |= {"include": self._include, "tpl": self._tpl, "set": self._set, "unset": self._unset}

    def render(self, template: Template, dot: Any) -> str:
        """Raises InputError."""
        try:
            return _without_no_value(self._run(template, dot))
        except RecursionError:
            cause = "nests too deeply, or makes a value that holds itself"
        except MemoryError:
            cause = "makes a larger text or list than the limit"
        except TimeoutError:
            cause = "runs regexes for longer than the limit"
        raise OverBudgetError(f"this template {cause}", template.place._replace(end=template.place.start))

    def _run(self, template: Template, dot: Any) -> str:
        outer, action, self._template = getattr(self, "_template", template), self._action, template
        out: list[str] = []
        try:
            with self._budget.nested():
                self._statements(template.body, dot, {"$": [dot, self._doubt]}, out)
        finally:
            self._template, self._action = outer, action
        self._paid(text := joined(out))
        return text

    def _paid(self, result: Any) -> Any:
        """Small values are covered by the step that made them."""
        if isinstance(result, str):
            if len(result) > _SMALL_TEXT:
                self._budget.step(len(runs_of(result)) // _ITEMS_A_STEP + len(result) // 200)
        elif isinstance(result, (list, dict)) and len(result) >= _ITEMS_A_STEP:
            self._budget.step(len(result) // _ITEMS_A_STEP)
        return result

    def _statements(self, body: Sequence[Statement], dot: Any, scope: Scope, out: list[str]) -> None:
        self._budget.step(len(body) + 1)
        for statement in body:
            if type(statement) is Verbatim:
                out.append(text := self._template.part(statement))
                if len(text) > _SMALL_TEXT:
                    self._paid(text)
            elif type(statement) is Action:
                pipeline, self._action, _ = statement
                if pipeline.variables:
                    self._pipeline(pipeline, dot, scope)
                elif not (self.skips_after and out and self.skips_after.search(out[-1][-80:])):
                    out.append(self._printed(self._pipeline(pipeline, dot, scope), statement))
            elif type(statement) is Control:
                self._control(statement, dot, dict(scope), out)
            elif type(statement) is Call:
                pipeline, self._action, _ = statement.argument
                argument = self._pipeline(pipeline, dot, scope)
                out.append(self._printed(self._include(statement.name, argument), statement.argument))
            elif self._doubt:
                out.append(hole(self._doubt))
            else:
                raise _Jump(statement[0])

    def _printed(self, value: Any, action: Action) -> str:
        if isinstance(value, str):
            self._paid(value)
        else:
            self._weigh([value])
        text, at = _NO_VALUE if value is None else shown(value), self._template.span(action.start, action.end)
        runs = [run if run.at else Run(run.length, at, False, run.value, run.why) for run in runs_of(text)]
        return text_of(text, runs)

    def _control(self, control: Control, dot: Any, scope: Scope, out: list[str]) -> None:
        keyword, subject, body, otherwise = control
        pipeline, self._action, _ = subject
        value = self._pipeline(pipeline, dot, scope)
        holds = truth(value)
        if isinstance(holds, Unknown):
            arms = [self._in_doubt(holds, body, dot if keyword == "if" else holds, scope)]
            arms.append(self._in_doubt(holds, otherwise, dot, scope))
            self.doubted += arms
            is_same = arms[0] == arms[1]
            out.append(arms[0] if is_same else self._printed(outline(arms, holds), subject))
        elif not holds:
            self._statements(otherwise, dot, scope, out)
        elif keyword != "range":
            self._statements(body, dot if keyword == "if" else value, scope, out)
        elif isinstance(value, (dict, list, int)):
            items = range(value) if isinstance(value, int) else value
            for key, item in sorted(items.items()) if isinstance(items, dict) else enumerate(items):
                for name, own in zip(reversed(pipeline.variables), (item, key), strict=False):
                    self._bind(scope, name, own, pipeline.assigns)
                try:
                    self._statements(body, item, dict(scope), out)
                except _Jump as jump:
                    if jump.args[0] == "break":
                        break
        else:
            out.append(self._printed(Unknown("range is given no list"), subject))

    def _in_doubt(self, doubt: Unknown, body: Sequence[Statement], dot: Any, scope: Scope) -> str:
        outer, self._doubt, out = self._doubt, Unknown(doubt.why), list[str]()
        self._statements(body, dot, dict(scope), out)
        self._doubt = outer
        return "".join(out)

    def _bind(self, scope: Scope, name: str, value: Any, assigns: bool) -> None:
        if assigns and name in scope:
            scope[name][0] = value if scope[name][1] is self._doubt else self._doubt
        else:
            scope[name] = [value, self._doubt]

    def _pipeline(self, pipeline: Pipeline, dot: Any, scope: Scope) -> Any:
        piped: list[Any] = []
        for head, *terms in pipeline.commands:
            self._budget.step(1 + len(terms))
            if type(head) is Function and head.name in ("and", "or"):
                value = self._either(head.name == "or", terms, piped, dot, scope)
            else:
                arguments = [self._term(term, dot, scope) for term in terms] + piped if terms else piped
                value = self._term(head, dot, scope, arguments)
            piped = [value]
        for name in pipeline.variables:
            self._bind(scope, name, piped[0], pipeline.assigns)
        return piped[0] if piped else None

    def _either(self, decides: bool, terms: Sequence[Term], piped: Sequence[Any], dot: Any, scope: Scope) -> Any:
        """`or` and `and` stop at the first argument that decides."""
        value = doubt = None
        for index in range(len(terms) + len(piped)):
            value = self._term(terms[index], dot, scope) if index < len(terms) else piped[0]
            holds = truth(value)
            if holds is decides:
                # After an unknown argument it is not known which is the result, but only whether that is empty.
                return doubt if doubt and decides and value != 1 else value
            doubt = doubt or (holds if isinstance(holds, Unknown) else None)
        return doubt or value

    def _term(self, term: Term, dot: Any, scope: Scope, arguments: Sequence[Any] = ()) -> Any:
        if type(term) is Chain:
            base = term.base
            if not isinstance(base, str):
                value = self._term(base, dot, scope)
            else:
                value = dot if not base else scope[base][0] if base in scope else Unknown(f"{base} is not defined")
            for name in term.fields:
                if type(value) is Record and name in value.methods:
                    value = self._call(name, arguments if name == term.fields[-1] else (), value.methods[name])
                elif isinstance(value, dict):
                    table, value = value, value.get(name, value.rest if type(value) is Table else None)
                    if name in _SWITCHES and not value:
                        self.last_switch = table, name
                elif value is not None and type(value) is not Unknown:
                    value = Unknown(f".{name} is asked of a value that has no fields")
            return value
        if type(term) is Literal:
            return self._template.constant(term, self._action)
        if type(term) is Function:
            name = term.name
            if name not in self._functions and name.startswith("must"):
                name = name[4:5].lower() + name[5:]
            if name not in self._functions:
                return Unknown(f"the function {name} is not evaluated")
            return self._call(name, arguments, self._functions[name])
        assert type(term) is Pipeline
        return self._pipeline(term, dot, scope)

    def _call(self, name: str, arguments: Sequence[Any], function: Callable[..., Any]) -> Any:
        if name not in _TAKE_UNKNOWN:
            for argument in arguments:
                if unknown := unknown_in(argument):
                    return unknown
        if name in _CHANGE_MAPS:
            self._included = {}
        if name in _GO_THROUGH or name == "dict":
            # A merge enters only the maps that its last argument shares with the others.
            weighed = arguments[::2] if name == "dict" else arguments[:-1] if "merge" in name else arguments
            if (unknown := self._weigh(weighed)) and name in functions.COMPARING:
                return unknown
            if name == "without" and arguments and isinstance(arguments[0], list):
                self._budget.step(len(arguments) * len(arguments[0]))
        elif name not in ("set", "unset", "include", "tpl", "hasKey", "get", "index"):
            for argument in arguments:
                self._paid(argument)
        if self._doubt and name in ("merge", "mergeOverwrite"):
            doubted = [dict.fromkeys(one, self._doubt) for one in arguments[1:] if isinstance(one, dict)]
            arguments = [*arguments[:1], *doubted]
        try:
            result = self._paid(function(*arguments))
        except _FAILURES:
            return next(filter(None, map(unknown_in, arguments)), Unknown(f"{name} fails on what it is given"))
        if name in _GIVE_STRINGS:
            return Strings(result)
        return placed(result, origin_of(arguments)) if type(result) in (str, int, float) else result

    def _weigh(self, values: Sequence[Any]) -> Unknown | None:
        """Pay for all that the values hold, which can be far more than it took to make them. Returns an unknown one."""
        waiting, unknown = list(values), None
        while waiting:
            value = waiting.pop()
            if type(value) is int or (isinstance(value, str) and len(value) <= _SMALL_TEXT and HOLE not in value):
                continue
            if isinstance(self._paid(value), (dict, list)):
                self._budget.step()
                waiting += value.values() if isinstance(value, dict) else value
            else:
                unknown = unknown or unknown_in(value)
        return unknown

    def _include(self, name: Any, dot: Any) -> str | Unknown:
        if unknown := unknown_in(name):
            return unknown
        template = self._local.get(name) or self._named(name)
        if template is None:
            return Unknown(f'"{name}" is defined in no chart that is here')
        if self._doubt or self._local:
            return self._run(template, dot)
        # A change to a map during the run puts an empty record in the place of this one.
        included, earlier, self.last_switch = self._included, self.last_switch, None
        try:
            if (key := (template, id(dot))) not in included:
                included[key] = _Included(self._run(template, dot), self.last_switch, dot)
            self.last_switch = included[key].last_switch
        finally:
            self.last_switch = self.last_switch or earlier
        return included[key].text

    def _tpl(self, given: Any, dot: Any) -> str:
        text = strings.as_text(given)
        if "{{" not in text:
            return text
        self._budget.step(len(text) // 20 + text.count("{{") * len(runs_of(text)) // 200)
        template, outer = Template(text, self._template.place), self._local
        self._local = outer | dict(template.definitions())
        try:
            return _without_no_value(self._run(template, dot))
        except InputError as error:
            raise error if isinstance(error, OverBudgetError) else TemplateError() from None
        finally:
            self._local = outer

    def _set(self, table: Any, key: str, value: Any) -> Any:
        if isinstance(table, dict):
            table[strings.as_text(key)] = self._doubt or value
        return table

    def _unset(self, table: Any, key: str) -> Any:
        if isinstance(table, dict) and key in table:
            table.pop(key) if not self._doubt else self._set(table, key, None)
        return table
