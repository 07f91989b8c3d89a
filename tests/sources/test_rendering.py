"""Rendered text leads back to the files that it was made from."""

import re

import pytest

from sselint.fix.edits import apply_edits
from sselint.model import Edit, Options, Source, Span
from sselint.sources.budget import MAX_STEPS, Budget, OverBudgetError
from sselint.sources.documents import read_documents
from sselint.sources.editing import NotEditable
from sselint.sources.origins import in_files, written_at
from sselint.sources.project import Project
from sselint.sources.rendering import Rendering
from sselint.sources.values import document_value


def budget():
    return Budget(Project([], Options()), "site.tpl")


def rendering(template, values):
    """`<name>` stands for a key of the YAML text `values`."""
    source = Source("site.tpl", template, "/site.tpl")
    if isinstance(values, str):
        values = document_value(read_documents(Source("values.yaml", values, "/values.yaml"))[0])
    out, done = Rendering(source, budget()), 0
    for found in re.finditer(r"<(\w+)>", template):
        out.copy(Span(source, done, found.start()))
        out.fill(values[found[1]], Span(source, *found.span()))
        done = found.end()
    out.copy(Span(source, done, len(template)))
    return out


def span_of(source, text):
    return Span(source, source.text.index(text), source.text.index(text) + len(text))


def edited(span, text):
    edit = in_files(Edit(span, text))
    return apply_edits(edit.span.source.text, [edit])


def test_a_setting_is_placed_in_the_template_and_its_value_in_the_values():
    source = rendering("<head>\nread_timeout <wait>;\n", "head: |\n  one\n  two\nwait: 9s\n").source()
    setting = span_of(source, "read_timeout 9s;")
    assert (setting.place, setting.in_file.text) == ("site.tpl:2", "read_timeout <wait>;")
    assert written_at(setting).place == "values.yaml:4"
    assert span_of(source, "two").place == "values.yaml:3"


def test_a_host_within_an_argument_is_not_the_value_of_the_setting():
    source = rendering("pass http://api:<port>;", "port: 80\n").source()
    assert written_at(Span(source, 0, len(source.text))) is None


@pytest.mark.parametrize(
    ("template", "values", "old", "new", "result"),
    [
        ("timeout <a>;", "a: '9s' # short\n", "9s", "300s", "a: '300s' # short\n"),
        ("timeout <a>s;", "a: 9\n", "9s", "300s", "a: 300\n"),
        ("timeout <a>m;", "a: 1\n", "1m", "310s", "a: 6\n"),
        ('timeout: "<a>"', "a: 9\n", '"9"', '"300"', "a: 300\n"),
        ("buffering <a>;", 'a: "on"\n', "on", "off", 'a: "off"\n'),
        ("host <a>; timeout 9s;", "a: longer\n", "9s", "300s", "host <a>; timeout 300s;"),
    ],
)
def test_an_edit_goes_to_where_the_text_is_written(template, values, old, new, result):
    assert edited(span_of(rendering(template, values).source(), old), new) == result


def test_a_value_that_is_made_of_another_is_edited_in_that():
    inner = rendering("<a>s", "a: 9\n").value()
    source = rendering("timeout <b>;", {"b": inner}).source()
    assert written_at(span_of(source, "timeout 9s;")).place == "values.yaml:1"
    assert edited(span_of(source, "9s"), "300s") == "a: 300\n"


def test_a_line_added_to_a_block_scalar_gets_its_indentation():
    source = rendering("<a>", "a: |\n    route {\n      pass;\n    }\n").source()
    end = span_of(source, "pass;").end
    assert edited(Span(source, end, end), "\n  more;") == "a: |\n    route {\n      pass;\n      more;\n    }\n"


def test_a_value_is_not_changed_where_another_use_would_lose():
    source = rendering("read_timeout <a>;\nconnect_timeout <a>;", "a: 9s\n").source()
    with pytest.raises(NotEditable, match=r"connect_timeout \(site.tpl:2\)"):
        edited(span_of(source, "9s"), "300s")


def test_the_budget_names_the_template():
    with pytest.raises(OverBudgetError, match=r"site\.tpl: this template takes more"):
        budget().step(MAX_STEPS + 1)
