"""The rules' examples, their fixes and the choice of a route, held against real Caddy."""

import random
import re
import subprocess
from contextlib import contextmanager

import pytest

from sselint.engine.rule_files import load_rule
from sselint.live.origin import Script
from sselint.model import Options, Request
from sselint.platforms import caddy as platform
from sselint.sources.project import Project
from tests.programs import Refused, each_binary, fronted, listening

each_caddy = each_binary("caddy")
SPEEDUP = 200
OWN_OPTIONS = "admin off\n auto_https off\n default_bind 127.0.0.1\n"


def version(caddy):
    banner = subprocess.run([caddy, "version"], capture_output=True, text=True, check=True).stdout
    return tuple(map(int, re.search(r"(\d+)\.(\d+)", banner).groups()))


@contextmanager
def running(caddy, text, directory):
    with fronted() as site:
        text = text.replace(":8080", f":{site.port}").replace("app:8000", f"127.0.0.1:{site.origin_port}")
        text = re.sub(r"(timeout|write) (\d+)s", lambda found: f"{found[1]} {int(found[2]) / SPEEDUP}s", text)
        text = "{\n" + OWN_OPTIONS + (text[2:] if text.startswith("{\n") else "}\n" + text)
        (directory / "real.conf").write_text(text)
        with listening([caddy, "run", "--adapter", "caddyfile", "--config", "real.conf"], site.port, directory):
            yield site


SURVIVES = {
    "caddy-read-timeout": lambda site: site.survives("/chat", 120 / SPEEDUP),
    "caddy-write-timeout": lambda site: site.survives("/chat", 120 / SPEEDUP, Script(ping=0.03)),
    "caddy-buffering": lambda site: not site.holds("/chat") and site.streams("/chat"),
}


@each_caddy
@pytest.mark.parametrize("rule", SURVIVES)
def test_the_bad_example_breaks_and_its_fix_and_the_good_one_stream(caddy, rule, workspace, tmp_path):
    bad, good = (example.files["Caddyfile"] for example in (load_rule(rule).bad, load_rule(rule).good))
    if version(caddy) < (2, 7):
        bad = bad.replace("response_buffers 64KiB", "buffer_responses")
        workspace.write({"Dockerfile": "FROM caddy:2.6.2\n"})
    assert workspace.write({"Caddyfile": bad}).run("check", "--stream", "/chat", "--fix").exit_code == 0
    for text, survives in ((bad, False), ((workspace.path / "Caddyfile").read_text(), True), (good, True)):
        with running(caddy, text, tmp_path) as site:
            assert SURVIVES[rule](site) is survives


@each_caddy
def test_only_an_old_encoder_holds_a_large_event(caddy, tmp_path):
    rule, large = load_rule("caddy-encode"), Script(padding=600)
    with running(caddy, rule.bad.files["Caddyfile"], tmp_path) as site:
        assert (site.holds if version(caddy) < (2, 9) else site.streams)("/chat", large)
    with running(caddy, rule.good.files["Caddyfile"], tmp_path) as site:
        assert site.streams("/chat", large)


@each_caddy
def test_a_bare_number_is_refused(caddy, tmp_path):
    text = load_rule("caddy-invalid-value").bad.files["Caddyfile"]
    with pytest.raises(Refused, match="missing unit"), running(caddy, text, tmp_path):
        pass


PATHS = ["/", "/a", "/a/", "/a/b", "/A/b", "/a/b/c", "/ab", "/b", "/b/a", "/b/c", "/c/b/c"]
PATTERNS = ["/a", "/a*", "/a/*", "/a/b", "/a/b*", "/b/*", "/*/b", "/b/a", "/c*"]
NAMED = ["path /a/b /b/*", "not path /a/*", "path */c", "method POST", "path_regexp ^/[ab]/.$", "path /a/*"]


def random_lines(rng, depth):
    for _ in range(rng.randint(1, 4)):
        matcher = rng.choice([*PATTERNS, *(f"@m{number}" for number in range(len(NAMED))), "", "", ""])
        kind = rng.choice(
            ["reverse_proxy"] * 4 + ["respond", "rewrite", "uri"] + ["handle", "handle_path", "route"] * depth
        )
        if kind == "reverse_proxy":
            yield from (f"reverse_proxy {matcher} app:8000 {{", "header_up X-Line LINE", "}")
        elif kind == "respond":
            yield f"respond {matcher or '/b'} 204"
        elif kind == "rewrite":
            yield f"rewrite {matcher or '*'} {rng.choice(['/a/b', '/b{uri}', '/c'])}"
        elif kind == "uri":
            yield f"uri {matcher} {rng.choice(['strip_prefix /a/b', 'strip_prefix /b', 'replace /b /c'])}"
        else:
            yield f"{kind} {rng.choice(['/a/*', '/b/*', '/a/b/*']) if kind == 'handle_path' else matcher} {{"
            yield from (*random_lines(rng, depth - 1), "}")


@each_binary("caddy", only_last=True)
def test_the_route_and_the_path_are_those_that_caddy_picks(caddy, workspace, tmp_path):
    lines = []
    for seed in range(60):
        lines += [f"http://s{seed}.example.com:8080 {{", *(f"@m{n} {text}" for n, text in enumerate(NAMED))]
        lines += [*random_lines(random.Random(seed), 2), "}"]
    text = "".join(line.replace("LINE", str(number)) + "\n" for number, line in enumerate(lines))
    workspace.write({"Caddyfile": text})
    sites = platform.read(Project(["."], Options())).proxies
    with running(caddy, text, tmp_path) as real:
        for seed, site in enumerate(sites):
            for path in PATHS:
                before = len(real.requests)
                real.observe(path, host=f"s{seed}.example.com")
                seen = [(int(request.headers["x-line"]), request.uri) for request in real.requests[before:]]
                predicted = [(one.hop.span.line, one.sent.path) for one in site.route(Request(path, "GET"))]
                assert predicted == seen, (seed, path)
