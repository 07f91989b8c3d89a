"""The rules' examples, their fixes and the choice of a router, held against real Traefik."""

import http.client
import random
import re
import subprocess
import time
from contextlib import closing, contextmanager
from functools import cache

import pytest
import yaml

from sselint.engine.rule_files import load_rule
from sselint.live.origin import Script
from sselint.model import Options, Request
from sselint.platforms import traefik as platform
from sselint.sources.project import Project
from tests.programs import Refused, each_binary, fronted, listening
from tests.rig import PATIENCE

each_traefik = each_binary("traefik")
newest_traefik = each_binary("traefik", only_last=True)
SPEEDUP = 400
QUIET = "global:\n  checkNewVersion: false\n  sendAnonymousUsage: false\n"


@cache
def version(traefik):
    banner = subprocess.run([traefik, "version"], capture_output=True, text=True, check=True).stdout
    return tuple(map(int, re.search(r"(\d+)\.(\d+)\.(\d+)", banner).groups()))


def ask(site, path, method="GET", host="example.com"):
    with closing(http.client.HTTPConnection("127.0.0.1", site.port, timeout=PATIENCE)) as connection:
        connection.request(method, path, headers={"Host": host, "Accept": "text/event-stream"})
        return connection.getresponse().status


@contextmanager
def running(traefik, files, directory):
    with fronted() as site:
        static = files["traefik.yml"].replace(":8080", f"127.0.0.1:{site.port}")
        static = re.sub(r"(?<=Timeout: )(\d+)s", lambda found: f"{int(found[1]) / SPEEDUP}s", static)
        (directory / "traefik.yml").write_text(QUIET + static)
        (directory / "dynamic.yml").write_text(
            files["dynamic.yml"].replace("app:8000", f"127.0.0.1:{site.origin_port}")
        )
        with listening([traefik, "--configFile=traefik.yml"], site.port, directory):
            # It listens before it has read its routers.
            deadline = time.monotonic() + PATIENCE
            while ask(site, "/") == 404 and time.monotonic() < deadline:
                time.sleep(0.02)
            yield site


def fixed(workspace, files):
    assert workspace.write(files).run("check", "--stream", "/chat", "--fix").exit_code == 0
    return {name: (workspace.path / name).read_text() for name in files}


@newest_traefik
def test_a_write_timeout_cuts_until_it_is_fixed(traefik, workspace, tmp_path):
    rule = load_rule("traefik-write-timeout")
    for files, survives in ((rule.bad.files, False), (fixed(workspace, rule.bad.files), True), (rule.good.files, True)):
        with running(traefik, files, tmp_path) as site:
            assert site.survives("/chat", 120 / SPEEDUP, Script(ping=0.03)) is survives


@newest_traefik
def test_buffering_holds_all_but_the_streams_own_router(traefik, tmp_path):
    rule = load_rule("traefik-buffering")
    with running(traefik, rule.bad.files, tmp_path) as site:
        assert site.holds("/chat")
    with running(traefik, rule.good.files, tmp_path) as site:
        assert site.streams("/chat")


@each_traefik
def test_only_an_early_traefik_3_holds_what_it_compresses(traefik, workspace, tmp_path):
    rule, is_early = load_rule("traefik-compress"), (3,) < version(traefik) < (3, 3, 5)
    with running(traefik, rule.bad.files, tmp_path) as site:
        assert (site.holds if is_early else site.streams)("/chat", encoding="gzip, br")
        assert site.streams("/chat", encoding="gzip")
    for files in (fixed(workspace, rule.bad.files), rule.good.files) if is_early else ():
        with running(traefik, files, tmp_path) as site:
            assert site.streams("/chat", encoding="gzip, br")


@newest_traefik
def test_days_are_refused(traefik, tmp_path):
    files = load_rule("traefik-invalid-value").bad.files
    with pytest.raises(Refused, match="unknown unit"), running(traefik, files, tmp_path):
        pass


PATHS = ["/", "/a", "/a/", "/a/b", "/A/b", "/ab", "/b/a?x=1", "/b/c", "/c/b/c"]
MATCHERS = [
    *("Path(`/a`)", "Path(`/a/b`)", "PathPrefix(`/a`)", 'pathprefix("/b/")', "PathPrefix(`/`)", "Method(`POST`)"),
    *("PathRegexp(`^/[ab]/.$`)", "PathPrefix(`/c`, `/a/`)", "Path(`/{one:[ab]}/{two}`)", "Query(`x`, `1`)"),
    *("Query(`x=1`)", "Header(`Accept`, `text/event-stream`)", "HeadersRegexp(`Accept`, `html`)", "Path(`a`)"),
]
REWRITES = {
    "strip": {"stripPrefix": {"prefixes": ["/a/b", "/a"]}},
    "add": {"addPrefix": {"prefix": "/b"}},
    "whole": {"replacePath": {"path": "/c"}},
    "regex": {"replacePathRegex": {"regex": "^/b/(.*)", "replacement": "/a/$1"}},
    "cut": {"stripPrefixRegex": {"regex": ["^/[bc]/"]}},
    "both": {"chain": {"middlewares": ["strip", "add"]}},
}


def random_rule(rng, depth):
    if not depth or rng.random() < 0.5:
        return "!" * (rng.random() < 0.15) + rng.choice(MATCHERS)
    rule = rng.choice([" && ", " || "]).join(random_rule(rng, depth - 1) for _ in range(2))
    return rng.choice(["{}", "({})", "!({})"]).format(rule)


@each_traefik
def test_the_router_and_the_path_are_those_that_traefik_picks(traefik, workspace, tmp_path):
    rng, hosts = random.Random(1), [f"s{number}.example.com" for number in range(20)]
    routers = {"ready": {"rule": "Host(`example.com`)", "service": "app"}}
    for number, host in enumerate(hosts * 6):
        routers[f"r{number}"] = {
            "rule": f"Host(`{host}`) && ({random_rule(rng, 2)})",
            "priority": rng.choice([0, 0, rng.randint(30, 90)]),
            "middlewares": [f"r{number}", *rng.sample(list(REWRITES), rng.randint(0, 2))]
            + ["absent"] * (rng.random() < 0.05),
            "service": rng.choice(["app"] * 20 + ["absent"]),
        }
    marks = {name: {"headers": {"customRequestHeaders": {"X-Router": name}}} for name in routers}
    services = {"app": {"loadBalancer": {"servers": [{"url": "http://app:8000"}]}}}
    dynamic = yaml.dump({"http": {"routers": routers, "middlewares": REWRITES | marks, "services": services}})
    files = {**load_rule("traefik-compress").bad.files, "dynamic.yml": dynamic}
    files["compose.yaml"] = files["compose.yaml"].replace("3.0.0", ".".join(map(str, version(traefik))))
    workspace.write(files)
    (server,), ties = platform.read(Project(["."], Options())).proxies, 0
    with running(traefik, files, tmp_path) as real:
        for host, url in ((host, url) for host in hosts for url in PATHS):
            (path, _, query), method, before = url.partition("?"), rng.choice(["GET", "POST"]), len(real.requests)
            ask(real, url, method, host)
            seen = [(one.headers["x-router"], one.uri.partition("?")[0]) for one in real.requests[before:]]
            forwards = server.route(Request(path, method, "http", host, query=query, is_declared=True))
            predicted = [(one.hop.short_name, one.sent.path) for one in forwards]
            ties += (is_tie := len(predicted) > 1 and all(one.doubt for one in forwards))
            assert seen[0] in predicted if is_tie else predicted == seen, (host, method, url)
    assert ties < len(hosts)
