import pytest

from sselint.app.files import SourceFile, codebase_of
from sselint.app.packages import depends_on, release_of
from sselint.app.versions import allowed_by
from sselint.model import Options, Source, Span
from sselint.sources.project import Project

LANGUAGES = {"py": "python", "js": "script", "go": "go", "rb": "other"}


def shown(release):
    if release is None:
        return None
    oldest, below = (".".join(map(str, version)) for version in release[:2])
    return oldest if release.is_exact else f"{oldest}..{below if release.below[0] < 10**9 else ''}"


@pytest.fixture
def program(tmp_path):
    def write(path, files, encoding="utf-8", newline="\n"):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding, newline=newline)
        codebase = codebase_of(Project([str(tmp_path)], Options()))
        return SourceFile(codebase, str(tmp_path / path), LANGUAGES[path[-2:]], b"")

    return write


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("1.2.3", "1.2.3"),
        ("^1.2.3", "1.2.3..2.0.0"),
        ("^0.45.1", "0.45.1..0.46.0"),
        ("^0", "0.0.0..1.0.0"),
        ("~1.2", "1.2.0..1.3.0"),
        ("~=5.2", "5.2.0..6.0.0"),
        ("~> 6.1.7", "6.1.7..6.2.0"),
        ("4.x", "4.0.0..5.0.0"),
        ("==5.2", "5.2.0"),
        ("==5.2.*", "5.2.0..5.3.0"),
        (">=0.40, <0.46,!=0.41", "0.40.0..0.46.0"),
        (">= 2", "2.0.0.."),
        ("1.2 - 1.4", "1.2.0..1.5.0"),
        ("^3 || ^4.1", "3.0.0..5.0.0"),
        ("5.0.0-beta.3", "5.0.0"),
        ("latest", None),
        ("^3 || next", None),
        ("github:me/fork#1.2.3", None),
        (">2,<1", None),
    ],
)
def test_ranges(written, expected):
    assert shown(allowed_by(Span(Source("", written), 0, len(written)))) == expected


def test_a_range_answers_only_what_is_sure():
    release = allowed_by(Span(Source("", ">=0.40,<0.46"), 0, 12))
    assert [release.is_before(version) for version in ("0.46", "0.45.3", "0.40.0")] == [True, None, False]


LOCKED = (
    '[[package]]\nname = "sse-starlette"\nversion = "2.0.0"\n\n[[package]]\nname = "starlette"\nversion = "0.45.3"\n'
)
PIPENV = '{"default": {\n  "starlette": {\n    "hashes": ["sha256:0"],\n    "version": "==0.44.0"\n}}}'
NPM = """{"packages": {
  "node_modules/hono": {\n    "version": "4.9.0"},
  "node_modules/tool/node_modules/hono": {\n    "version": "4.1.0"},
  "apps/old/node_modules/hono": {\n    "version": "4.6.1"}}}"""
PNPM = """importers:

  apps/new:
    dependencies:
      hono:
        specifier: ^4
        version: 4.9.0

  apps/old:
    dependencies:
      hono:
        specifier: 'catalog:'
        version: 4.6.1(zod@3.0.0)

packages:
  hono@4.6.1:
  hono@4.9.0:
"""
MEMBERS = {"package.json": "{}", **{f"apps/{name}/package.json": '{"hono": "^4"}' for name in ("old", "new")}}
GZIP = "github.com/gin-contrib/gzip"
CASES = [
    ("a/m.py", "starlette", {"uv.lock": LOCKED, "a/pyproject.toml": 'dependencies = ["starlette>=0.4"]'}, "0.45.3"),
    ("m.py", "starlette", {"poetry.lock": LOCKED, "pyproject.toml": 'starlette = "^0.47"'}, "0.45.3..0.48.0"),
    ("m.py", "starlette", {"uv.lock": LOCKED, "requirements.txt": "starlette==0.47.0"}, "0.45.3..0.47.1"),
    ("a/m.py", "starlette", {"pdm.lock": LOCKED, "a/requirements.txt": "starlette\n"}, None),
    ("m.py", "starlette", {"Pipfile.lock": PIPENV, "Pipfile": 'starlette = "*"'}, "0.44.0"),
    ("m.py", "starlette", {"requirements.txt": "sse-starlette==1.0\n# starlette==0.1\n"}, None),
    ("m.py", "flask-compress", {"requirements/base.txt": "six\nFlask_Compress == 1.17 \\\n --hash=0"}, "1.17.0"),
    ("m.py", "django", {"requirements.txt": "Django>=5.2,<6 ; python_version > '3'\n"}, "5.2.0..6.0.0"),
    ("m.py", "django", {"requirements.txt": "Django==5.2.*\n"}, "5.2.0..5.3.0"),
    ("m.py", "django", {"pyproject.toml": 'keywords = ["django"]\nx = ["django (>=5.1,<5.2)"]'}, "5.1.0..5.2.0"),
    ("m.py", "fastapi", {"pyproject.toml": 'fastapi = {extras = ["all"], version = "~0.110"}'}, "0.110.0..0.111.0"),
    ("m.py", "fastapi", {"Dockerfile": "RUN pip install fastapi[standard]==0.115.0 httpx"}, "0.115.0"),
    ("apps/old/src/m.js", "hono", {**MEMBERS, "package-lock.json": NPM}, "4.6.1"),
    ("apps/new/m.js", "hono", {**MEMBERS, "package-lock.json": NPM}, "4.9.0"),
    ("apps/old/m.js", "hono", {**MEMBERS, "pnpm-lock.yaml": PNPM}, "4.6.1"),
    ("apps/new/m.js", "hono", {**MEMBERS, "pnpm-lock.yaml": PNPM}, "4.9.0"),
    ("m.js", "hono", {"pnpm-lock.yaml": "packages:\n  /hono/3.1.0:\n"}, "3.1.0"),
    (
        "m.js",
        "hono",
        {"yarn.lock": 'hono@4.1.0, hono@^4:\n  version "4.1.0"\nhono@5:\n  version "5.2.0"'},
        "4.1.0..5.2.1",
    ),
    ("m.js", "hono", {"bun.lock": '"@x/hono": ["@x/hono@1.0.0"],\n"hono": ["hono@4.6.3", ""]'}, "4.6.3"),
    ("cmd/m.go", GZIP, {"go.mod": f"require (\n\t{GZIP}x v2.0.0\n\t{GZIP} v0.0.6 // indirect\n)"}, "0.0.6"),
    ("m.go", GZIP, {"go.mod": f"require {GZIP} v1.0.0\nreplace {GZIP} => {GZIP} v1.2.0"}, "1.0.0..1.2.1"),
    (
        "app/m.rb",
        "rack",
        {"Gemfile.lock": "  specs:\n    puma (5.6.0)\n      rack (>= 1)\n    rack (2.2.6.4)"},
        "2.2.6",
    ),
    ("app/m.rb", "rails", {"Gemfile": 'gem "rails", "~> 7.0.4"'}, "7.0.4..7.1.0"),
]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
@pytest.mark.parametrize(("path", "package", "files", "expected"), CASES)
def test_releases(program, path, package, files, expected, encoding, newline):
    assert shown(release_of(program(path, files, encoding, newline), package)) == expected


def test_the_place_is_the_version_alone(program):
    span = release_of(program("m.py", {"uv.lock": LOCKED}), "starlette").span
    assert (span.line, span.text) == (7, "0.45.3")


def test_a_dependency_needs_no_version(program):
    file = program("m.py", {"requirements.txt": "uvicorn[standard]\nflask-cors\n"})
    assert [depends_on(file, name) for name in ("uvicorn", "flask")] == [True, False]
