import random

import pytest

from sselint.model import InputError, Source
from sselint.platforms.nginx.reading.parser import parse
from sselint.platforms.nginx.reading.syntax import Document
from sselint.platforms.nginx.reading.templates import mask
from tests.nginx.configs import GOOD, site


def tree(text):
    def plain(directives):
        return [(d.name, *d.args, *([plain(d.children)] if d.children is not None else [])) for d in directives]

    return plain(parse(Document(Source("test.conf", text), text)).directives)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("add_header X ${host} always;", [("add_header", "X", "${host}", "always")]),
        ("add_header X a}b a#b;", [("add_header", "X", "a}b", "a#b")]),
        ("location ~ ^/a[^}]+ {}", [("location", "~", "^/a[^}]+", [])]),
        (r'a "b\\c\n" \;;', [("a", "b\\c\n", r"\;")]),
        ("a # b;\n c;", [("a", "c")]),
        ("# a\rb c;\nd;", [("d",)]),
        ('if ($a = "b") {}', [("if", "($a", "=", "b", ")", [])]),
        ("a\u00a0b c\u00a0d;", [("a\u00a0b", "c\u00a0d")]),
        ("\"a\" '';", [("a", "")]),
        ("content_by_lua_block{ x = [[ } ]] --[[ it's ]] y = {'}'} }\nb;", [("content_by_lua_block",), ("b",)]),
        ("map $a $b { content_by_lua_block 1; }", [("map", "$a", "$b", [("content_by_lua_block", "1")])]),
    ],
)
def test_tokens(text, expected):
    assert tree(text) == expected


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a;\nlocation /a { };", 2, 'unexpected ";"'),
        ('a;\n"oops\nb;', 2, "quote is never closed"),
        ("a;\ngzip", 2, 'not ended by ";"'),
        ("location /a {\nbrotli on }", 2, 'unexpected "}"'),
        ('add_header "X"b;', 1, 'unexpected "b"'),
        ("a {\nb {\n}", 1, 'no closing "}"'),
        ("a;\n}", 2, 'unexpected "}"'),
        ("x_by_lua_block { {", 1, 'no closing "}"'),
        ("a {" * 101, 1, "limit of 100"),
        ("include /a\0b;", 1, "zero byte"),
        ("include;", 1, "takes one path"),
    ],
)
def test_bad_syntax_names_file_line_and_cause(workspace, text, line, cause):
    report = workspace.write({"bad.conf": "server {}" + text, "good.conf": site()}).report(
        "nginx", "bad.conf", "good.conf"
    )
    assert report["status"] == 2
    assert [(problem["file"], problem["line"]) for problem in report["problems"]] == [("bad.conf", line)]
    assert cause in report["problems"][0]["message"]
    assert report["rules"]["nginx-buffering"] == "error"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("  ", "\t").encode(),
        lambda text: b"#caf\xe9 \xff" + text.replace("server {", "\nserver {").replace("\n  \n", "\n").encode(),
    ],
)
def test_files_as_people_save_them(workspace, saved):
    text = site("proxy_read_timeout 5s;")
    expected = workspace.write({"a.conf": text}).report("nginx", "a.conf")
    report = workspace.write({"a.conf": saved(text)}).report("nginx", "a.conf")
    assert [(f["fingerprint"], f["line"]) for f in report["findings"]] == [
        (f["fingerprint"], f["line"]) for f in expected["findings"]
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_bom_is_an_error_and_the_rest_is_checked(workspace, encoding):
    report = workspace.write({"a.conf": site(GOOD.replace("300", "5")).encode(encoding)}).report("nginx", ".")
    assert report["rules"] == {"nginx-bom": "error", "nginx-read-timeout": "error"}


PIECES = [
    *("{{", "}}", "{%", "%}", "{#", "#}", " if ", " else ", " end ", " endif ", " define ", "${", "A", "}", "{", ";"),
    *("\n", " ", '"', "'", "\\", "#", "$", ": |\n  ", "<<E\n", "\nE\n", "server {", "location /sse {", "if (", ")"),
    *("proxy_pass http://a;", "proxy_buffering ", "listen ", "rewrite ", "include ", "try_files ", "error_page "),
    *("location ", "return ", "server_name ", "set ", "~", "@", "= ", "upstream ", "http {", "stream {", "gzip_types "),
]


def test_masking_keeps_every_offset():
    rng = random.Random(1)
    for _ in range(2000):
        text = "".join(rng.choices(PIECES, k=rng.randint(1, 25)))
        assert len(mask(text, "a.conf.j2").text) == len(text), text


def test_any_text_is_parsed_or_refused():
    rng = random.Random(2)
    outcomes = set()
    for _ in range(3000):
        try:
            outcomes.add(bool(tree("".join(rng.choices(PIECES, k=rng.randint(1, 8))))))
        except InputError:
            outcomes.add(None)
    assert outcomes == {True, False, None}


def test_a_damaged_config_never_crashes_a_run(workspace):
    rng = random.Random(3)
    statuses = set()
    for _ in range(400):
        words = site(GOOD, "server_name a.example; location / { try_files $uri /sse; }").split(" ")
        for _ in range(rng.randint(1, 3)):
            words[rng.randrange(len(words))] = rng.choice([*PIECES, ""])
        statuses.add(workspace.run("nginx", "-", "--stream", "/x", "--all", stdin=" ".join(words)).exit_code)
    assert statuses == {0, 1, 2}
