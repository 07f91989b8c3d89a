"""The rules' examples, their fixes and the choice of a backend, held against real HAProxy."""

import random
import re
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection

import pytest

from sselint.engine.rule_files import load_rule
from sselint.live.origin import Script
from sselint.model import Options, Request
from sselint.platforms import haproxy as platform
from sselint.platforms.haproxy.timeouts import parse_time
from sselint.sources.project import Project
from tests.programs import each_binary, fronted, listening

each_haproxy = each_binary("haproxy")
SPEEDUP = 300
# `listening` ends a program with SIGQUIT, which HAProxy only takes as a request for a dump.
LAUNCHER = "trap 'kill -9 $child; wait' QUIT; \"$0\" -db -f real.cfg & child=$!; wait"


def examples(rule):
    return [example.files["haproxy.cfg"] for example in (load_rule(rule).bad, load_rule(rule).good)]


@contextmanager
def running(haproxy, text, directory):
    with fronted() as site:
        text = text.replace(" :8080", f" 127.0.0.1:{site.port}").replace("app:8000", f"127.0.0.1:{site.origin_port}")
        scaled = r"(timeout (?:client|server|tunnel)) (\d+)s"
        text = re.sub(scaled, lambda found: f"{found[1]} {int(found[2]) * 1000 // SPEEDUP}ms", text)
        (directory / "real.cfg").write_text("global\n maxconn 50\n nbthread 1\n" + text)
        with listening(["sh", "-c", LAUNCHER, haproxy], site.port, directory):
            yield site


def is_accepted(haproxy, text, directory):
    (directory / "real.cfg").write_text(text.replace("app:8000", "127.0.0.1:8000"))
    return subprocess.run([haproxy, "-c", "-f", "real.cfg"], cwd=directory, capture_output=True).returncode == 0


SURVIVES = {
    "haproxy-server-timeout": lambda site: site.survives("/chat", 120 / SPEEDUP),
    "haproxy-tcp-timeout": lambda site: site.survives("/chat", 120 / SPEEDUP),
    "haproxy-wait-for-body": lambda site: not site.holds("/chat") and site.streams("/chat"),
}


@each_haproxy
@pytest.mark.parametrize("rule", SURVIVES)
def test_the_bad_example_breaks_and_its_fix_and_the_good_one_stream(haproxy, rule, workspace, tmp_path):
    bad, good = examples(rule)
    assert workspace.write({"haproxy.cfg": bad}).run("check", "--stream", "/chat", "--fix").exit_code == 0
    for text, survives in ((bad, False), ((workspace.path / "haproxy.cfg").read_text(), True), (good, True)):
        text = text.replace("server 300s", "server 3000s") if "wait-for-body" in text else text
        with running(haproxy, text, tmp_path) as site:
            assert SURVIVES[rule](site) is survives


@each_haproxy
def test_the_compressor_holds_where_the_rule_says_so(haproxy, workspace, tmp_path):
    version = re.search(r"\d+\.\d+\.\d+", subprocess.run([haproxy, "-v"], capture_output=True, text=True).stdout)[0]
    bad, good = (text.replace("300s", "3000s") for text in examples("haproxy-compression"))
    too_late = bad + "  http-response set-header Cache-Control no-transform\n"
    for text in (bad, good, too_late):
        workspace.write({"haproxy.cfg": text, "Dockerfile": f"FROM haproxy:{version}\n"})
        is_reported = "haproxy-compression" in workspace.report("check", "--stream", "/chat")["rules"]
        with running(haproxy, text, tmp_path) as site:
            if is_reported:
                assert any(site.holds("/chat", Script(padding=size)) for size in range(12))
            else:
                assert all(site.streams("/chat", Script(padding=size)) for size in range(2))


@each_haproxy
def test_a_time_is_refused_where_haproxy_refuses_it(haproxy, tmp_path):
    bad, _ = examples("haproxy-invalid-value")
    for time in ("1.5h", "90m", "1h30m", "10min", "30S", "24d", "25d", "2147483647", "2147483648", "500us", "5u"):
        assert is_accepted(haproxy, bad.replace("1.5h", time), tmp_path) == (parse_time(time) is not None), time


PATHS = ["/", "/a", "/a/", "/a/b", "/A/b", "/a/b/c", "/ab", "/b", "/b/a", "/b/c.x", "/c/b/c"]
HOSTS = ["a.example.com", "b.example.com", "example.org"]
TESTS = """path /a /b|path_beg /a/|path_beg -i /A/B /b|path_end /c .x|path_reg '^/[ab]/.$'|path_dir b|path_sub b/
|path -m beg /b|path,lower /a/b|url_beg /a|url_sub k=1|urlp(k) 1|urlp(k) -m found|method POST|base_beg example.org/a
|hdr(host) -i A.example.com|hdr_beg(host) b.|hdr_dom(host) example.com|req.hdr(Host),lower -m end .org
|hdr(accept) text/event-stream|hdr(Upgrade) -i websocket|ssl_fc|path_beg "/a"'/b' /c\\ d""".replace("\n", "").split("|")
ACTIONS = [
    "set-path /a/b",
    "set-path /b%[path]",
    "set-path %[path,regsub(^/a/,/)]",
    r"replace-path ^/a(/.*) \1",
    r"replace-path /b/(.*) /c/\1",
    "set-header Host b.example.com",
    "deny",
    "allow",
]


def random_condition(rng):
    def term():
        name = rng.choice(["p", "q", "METH_GET", *(f"{{ {rng.choice(TESTS)} }}" for _ in range(4))])
        return rng.choice(["", "", "", "!", "! "]) + name

    alternatives = (" ".join(term() for _ in range(rng.choice([1, 1, 2]))) for _ in range(rng.choice([1, 1, 2])))
    return rng.choice(["if ", "if ", "if ", "unless "]) + rng.choice([" || ", " or "]).join(alternatives)


def random_frontend(rng, seed):
    yield from (f"frontend f{seed}", f"bind unix@f{seed}")
    yield from (f"acl {name} {rng.choice(TESTS)}" for name in "ppq")
    lines = [f"use_backend b{number} {random_condition(rng)}" for number in range(4)]
    lines += [f"http-request {rng.choice(ACTIONS)} {random_condition(rng)}" for _ in range(rng.randint(0, 3))]
    lines += ["default_backend b4"] * (rng.random() < 0.8)
    yield from rng.sample(lines, len(lines))


@each_haproxy
def test_the_backend_and_the_path_are_those_that_haproxy_picks(haproxy, workspace, tmp_path):
    seeds, rng = range(80), random.Random(0)
    lines = ["defaults", "mode http", "timeout connect 20s"]
    lines += [line for seed in seeds for line in random_frontend(random.Random(seed), seed)]
    for number in range(5):
        lines += [f"backend b{number}", r"http-request replace-path ^/a/(.*) /\1" * (number == 2), "server s app:8000"]
    workspace.write({"haproxy.cfg": "\n".join(lines)})
    frontends = platform.read(Project(["."], Options())).proxies
    answer = 'http-request return status 200 content-type text/plain lf-string "backend %[be_name] %[path]"'
    lines = [answer if line.startswith("server") else line for line in lines]
    lines += ["listen door", "bind :8080", *(f"server f{seed} unix@f{seed} weight 0" for seed in seeds)]
    lines += [f"use-server f{seed} if {{ hdr(x-seed) {seed} }}" for seed in seeds]
    with running(haproxy, "\n".join(lines) + "\n", tmp_path) as real:
        client = HTTPConnection("127.0.0.1", real.port, timeout=20)
        for seed, frontend in zip(seeds, frontends, strict=True):
            for path in PATHS:
                method, host, query = rng.choice(["GET", "POST"]), rng.choice(HOSTS), rng.choice(["", "k=1", "k=2"])
                request = Request(path, method, "http", host, query=query, is_declared=True)
                headers = {**request.headers, "Host": host, "X-Seed": str(seed)}
                client.request(method, f"{path}?{query}".rstrip("?"), headers=headers)
                response = client.getresponse()
                seen = [response.read().decode()][: response.status == 200]
                assert [f"{one.hop.name} {one.sent.path}" for one in frontend.route(request)] == seen, (seed, request)
        client.close()
