"""From an expression's text to its tree."""

from sselint.model.regexes import lazy_regex
from sselint.platforms.cloudflare.expressions.literals import Cursor, read_literal, read_members
from sselint.platforms.cloudflare.expressions.patterns import validate_regex, wildcard_pieces
from sselint.platforms.cloudflare.expressions.syntax import (
    EACH,
    HOLE,
    Access,
    Comparison,
    Expression,
    ExpressionError,
    Literal,
    Logic,
    Members,
    Open,
    Partial,
    Term,
)

MAX_NESTING = 50

_NAME = lazy_regex(r"[A-Za-z_][A-Za-z0-9_]*(?:\.[A-Za-z0-9_]+)*")
_NOT = lazy_regex(r"not(?![\w.])|!(?!=)")
_CONSTANT = lazy_regex(r"(true|false)(?![\w.])")
_CONNECTIVE = lazy_regex(r"or|xor|and|\|\||\^\^|&&")
_OPERATOR = lazy_regex(
    r"eq|ne|lt|le|gt|ge|in|contains|matches|wildcard|strict wildcard|bitwise_and|[=!<>]=|[<>~]|&(?!&)"
)
_SPELLINGS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge", "~": "matches"}
_SPELLINGS |= {"&": "bitwise_and", "||": "or", "^^": "xor", "&&": "and"}
_TEXT_OPERATORS = ("contains", "matches", "wildcard", "strict wildcard")
_TEXT_FIELD = lazy_regex(r"(?:raw\.)?http\.(?:host|request\.(?:method|full_uri|uri(?:\.path|\.query)?))")


def parse(text: str) -> Expression:
    """Raises ExpressionError."""
    try:
        return _Parser(text).whole()
    except ExpressionError:
        # A hole can stand for any text, so one that breaks the grammar is no proof of a mistake.
        if holes := HOLE.findall(text):
            return Open(holes[0], hash(text))
        raise


def parse_value(text: str) -> Term:
    """An expression that gives a string, as in a URL rewrite. Raises ExpressionError."""
    return _Parser(text).whole_value()


class _Parser(Cursor):
    _depth = 0
    _calls = 0

    def whole(self) -> Expression:
        expression = self._expression()
        self._finish()
        return expression

    def whole_value(self) -> Term:
        self._calls = 1
        value = self._argument()
        self._finish()
        return value

    def _finish(self) -> None:
        if self.position < len(self.text):
            self.fail("expected an operator in lower case, such as eq, contains or and,")

    def _expression(self) -> Expression:
        """`and` binds tightest, then `xor`, then `or`."""
        first = self._unary()
        match = self.take(_CONNECTIVE)
        if not match:
            return first
        alternatives = [[[first]]]
        while match:
            connective = _SPELLINGS.get(match[0], match[0])
            if connective == "or":
                alternatives.append([[]])
            elif connective == "xor":
                alternatives[-1].append([])
            alternatives[-1][-1].append(self._unary())
            match = self.take(_CONNECTIVE)
        return _group("or", [_group("xor", [_group("and", terms) for terms in each]) for each in alternatives])

    def _unary(self) -> Expression:
        self._depth += 1
        if self._depth > MAX_NESTING:
            self.fail(f"it nests deeper than the limit of {MAX_NESTING}")
        expression: Expression
        if self.take_text("("):
            expression = self._expression()
            self.expect(")")
        elif self.take(_NOT):
            expression = Logic("not", (self._unary(),))
        elif constant := self.take(_CONSTANT):
            expression = constant[1] == "true"
        else:
            expression = self._test()
        self._depth -= 1
        return expression

    def _test(self) -> Expression:
        subject = self._subject()
        if isinstance(subject, Access) and EACH in subject.indexes and not self._calls:
            self.fail("[*] needs any() or all() around it")
        holds_text = isinstance(subject, Access) and _TEXT_FIELD.fullmatch(subject.name)
        match = self.take(_OPERATOR)
        if not match:
            if holds_text and not self._calls:
                self.fail("expected an operator in lower case, such as eq, contains or matches,")
            return subject
        operator = _SPELLINGS.get(match[0], match[0])
        operand = self._operand(operator)
        if (holds_text or operator in _TEXT_OPERATORS) and isinstance(operand, int):
            self.fail("expected a string, not the number that ends")
        return Comparison(subject, operator, operand)

    def _operand(self, operator: str) -> Literal | Members:
        if operator == "in":
            return read_members(self)
        operand = read_literal(self, regex=operator == "matches")
        if operand is None:
            self.fail("expected a string in double quotes, a number or an address")
        if isinstance(operand, bytes) and operator == "matches":
            validate_regex(operand)
        elif isinstance(operand, bytes) and operator.endswith("wildcard"):
            wildcard_pieces(operand)
        return operand

    def _subject(self) -> Access | Open:
        name = self.take(_NAME)
        if not name:
            if unknown := self.take(HOLE):
                return Open(unknown[1])
            self.fail("expected a field or a function")
        arguments: list[Term] | None = None
        if self.take_text("("):
            self._calls += 1
            arguments = []
            while not self.take_text(")"):
                if arguments:
                    self.expect(",")
                arguments.append(self._argument())
            self._calls -= 1
        indexes = []
        while self.take_text("["):
            indexes.append(self._index())
            self.expect("]")
        return Access(name[0], None if arguments is None else tuple(arguments), tuple(indexes))

    def _argument(self) -> Term:
        literal = read_literal(self)
        return self._expression() if literal is None else literal

    def _index(self) -> object:
        if self.take_text("*"):
            return EACH
        index = read_literal(self)
        if index is None or (isinstance(index, int) and index < 0):
            self.fail("expected a key in double quotes, a position or *")
        return Open(" ".join(HOLE.findall(index.text))) if isinstance(index, Partial) else index


def _group(operator: str, operands: list[Expression]) -> Expression:
    return operands[0] if len(operands) == 1 else Logic(operator, tuple(operands))
