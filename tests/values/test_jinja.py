"""The evaluator against Jinja itself, on seeded random templates."""

import random
from contextlib import suppress

import jinja2
import pytest
import yaml

from sselint.model import InputError, Options, Source
from sselint.sources.budget import Budget
from sselint.sources.documents import read_documents
from sselint.sources.jinja.templates import Renderer
from sselint.sources.project import Project
from sselint.sources.values import Value, document_value

VALUES = "n: 7\nzero: 0\nword: Ab c\nempty: ''\nflag: off\nxs: [3, 1, 2]\nd: {k: v, m: 1.5}\ntext: \"a\\nb\\n\"\n"
NUMBERS = ("n", "zero", "4", "xs[1]", "d.m", "(xs | length)", "('12' | int)", "(xs | max)", "(none_such | default(5))")
WORDS = (
    "word",
    "empty",
    "'}}'",
    "d['k']",
    "(word | lower)",
    "(xs | join('-'))",
    "d.get('z', 'y')",
    "(text | indent(2))",
)


def expression(rng, depth=2):
    number, word = (lambda: rng.choice(NUMBERS)), (lambda: rng.choice(WORDS))
    if not depth:
        return rng.choice([number(), word(), "flag"])
    a, b, c = (expression(rng, depth - 1) for _ in range(3))
    return rng.choice(
        [
            a,
            f"({number()} {rng.choice(['+', '-', '*', '<', '>=', '=='])} {number()})",
            f"({a} ~ {b})",
            f"({a} if {b} else {c})",
            f"({a} {rng.choice(['and', 'or'])} {b})",
            f"(not {a})",
            f"({a} | default({b}, true))",
            f"({word()} in {word()})",
            f"({rng.choice(['n', 'none_such', 'd.z'])} is {rng.choice(['', 'not '])}defined)",
        ]
    )


def template(rng, depth=3):
    def tag(code):
        return f"{{%{rng.choice(['', '-'])} {code} {rng.choice(['', '-'])}%}}" + rng.choice(["", "\n", " \n "])

    if not depth:
        return rng.choice(
            [" a;\n", f"{{{{ {expression(rng)} }}}}\n", "{#- note #}\n", f" {{{{- {expression(rng)} -}}}} "]
        )
    a, b = template(rng, depth - 1), template(rng, depth - 1)
    return rng.choice(
        [
            a + b,
            tag(f"if {expression(rng)}") + a + tag(f"elif {expression(rng)}") + b + tag("else") + "z" + tag("endif"),
            tag("for n in xs if n > zero") + a + "{{ loop.index }}{{ loop.last }}" + tag("endfor") + b,
            tag("for word, zero in d | dictsort if word == 'm'") + a + tag("else") + b + tag("endfor"),
            tag(f"set flag = {expression(rng)}") + a,
            tag("set empty") + a + tag("endset") + b,
        ]
    )


def rendered(text):
    values = document_value(read_documents(Source("vars.yml", VALUES))[0])
    budget = Budget(Project([], Options()), "t.j2")

    def variable(name, place):
        return values[name] if name in values.entries else Value(None, place).but(missing=True)

    return Renderer(variable, lambda name: None, budget).render(Source("t.j2", text)).text


@pytest.mark.parametrize("seed", range(4))
def test_it_prints_what_jinja_prints(seed):
    rng, environment = random.Random(seed), jinja2.Environment(trim_blocks=True, keep_trailing_newline=True)
    for _ in range(40):
        # Jinja hides a variable from a loop if the template sets it further down.
        text = "{% set flag = flag %}{% set empty = empty %}" + template(rng)
        assert rendered(text) == environment.from_string(text).render(yaml.safe_load(VALUES)), text


def test_damaged_templates_end_without_a_crash():
    rng, outputs = random.Random(0), 0
    for _ in range(400):
        words = template(rng, 2).split(" ")
        words[rng.randrange(len(words))] = rng.choice([*words, "xs", "d", "(", "'", "{%", "**", "[::2]", "none", "|"])
        with suppress(InputError):
            outputs += isinstance(rendered(" ".join(words)), str)
    assert outputs > 100


@pytest.mark.parametrize(
    "code", ["word.__class__", "word * 1000000000", "9 ** 999", "word | center(99)", "word.format(n)"]
)
def test_what_is_not_listed_is_left_as_it_is(code):
    assert rendered(f"{{{{ n }}}} {{{{ {code} }}}}") == f"7 {{{{ {code} }}}}"
