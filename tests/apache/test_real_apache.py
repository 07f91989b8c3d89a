"""The rules' examples, their fixes and the choice of a route and a worker, held against real httpd."""

import os
import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from sselint.engine.rule_files import load_rule
from sselint.model import Options, Request
from sselint.platforms import apache as platform
from sselint.sources.project import Project
from tests.programs import Refused, each_binary, fronted, listening

each_apache = each_binary("apache2")
# With -X, prefork is one process that ends on SIGQUIT.
MODULES = ("mpm_prefork", "authz_core", "proxy", "proxy_http", "proxy_fcgi", "rewrite", "headers")


@contextmanager
def running(apache2, text, directory):
    modules = os.path.join(os.path.dirname(apache2), "../lib/apache2/modules")
    with fronted() as site:
        text = re.sub(r"(?m)^(?:ServerRoot|Listen) .*", "", text).replace("*:8080", f"*:{site.port}")
        text = text.replace("app:8000", f"127.0.0.1:{site.origin_port}")
        text = re.sub(r"(ProxyTimeout )(\d+)", lambda found: f"{found[1]}{int(found[2]) // 60}", text)
        lines = [f"LoadModule {name}_module {modules}/mod_{name}.so" for name in MODULES]
        lines += [f"Listen 127.0.0.1:{site.port}", "ServerName localhost", "PidFile pid", "ErrorLog error.log"]
        lines += ["User #65534", "Group #65534", "DocumentRoot /usr/lib", "DefaultRuntimeDir ."]
        lines += ["<Directory />", "AllowOverride None", "</Directory>"]
        (directory / "real.conf").write_text(text + "\n" + "\n".join(lines) + "\n")
        command = [apache2, "-X", "-d", str(directory), "-f", "real.conf"]
        with listening(command, site.port, directory):
            yield site


def examples(rule):
    return [example.files["httpd.conf"] for example in (load_rule(rule).bad, load_rule(rule).good)]


def fixed(workspace, text):
    assert workspace.write({"httpd.conf": text}).run("check", "--stream", "/chat", "--fix").exit_code == 0
    return (workspace.path / "httpd.conf").read_text()


@each_apache
def test_a_short_timeout_cuts_and_its_fixes_and_the_good_example_do_not(apache2, workspace, tmp_path):
    bad, good = examples("apache-proxy-timeout")
    core = bad.replace("ProxyTimeout 60", "Timeout 1")
    shared = bad.replace("ProxyTimeout 60", "ProxyPass /up http://app:8000/ timeout=1")
    shared = shared.replace("8000/\n", "8000/v1/ timeout=600\n")
    texts = [bad, core, shared, good, *(fixed(workspace, text) for text in (bad, core, shared))]

    def survives(number):
        (directory := tmp_path / f"httpd{number}").mkdir()
        with running(apache2, texts[number], directory) as site:
            return site.survives("/chat", 2)

    with ThreadPoolExecutor(len(texts)) as pool:
        assert list(pool.map(survives, range(len(texts)))) == [False] * 3 + [True] * 4


@each_apache
def test_fastcgi_holds_and_its_fixes_and_the_good_example_stream(apache2, workspace, tmp_path):
    bad, good = examples("apache-fcgi-buffering")
    handler = re.sub("ProxyPass .*", '<Location /chat>\nSetHandler "proxy:fcgi://app:8000"\n</Location>', bad)
    for text in (bad, handler):
        with running(apache2, text, tmp_path) as site:
            assert site.holds("/chat")
    for text in (good, fixed(workspace, bad), fixed(workspace, handler)):
        with running(apache2, text, tmp_path) as site:
            assert site.streams("/chat")


@each_apache
def test_a_timeout_of_zero_is_refused(apache2, tmp_path):
    with pytest.raises(Refused, match="at least 1"), running(apache2, examples("apache-invalid-value")[0], tmp_path):
        pass


PATHS = ["/", "/a", "/a/", "/a/b", "/A/b", "/a/b/c", "/ab", "/b", "/b/a"]
PREFIXES = ["/", "/a", "/a/", "/a/b", "/b", "/b/"]
PATTERNS = ["^/a/(.*)$", "^/(b.*)", "^/[ab]/(.)$", "^/(a)$"]
BASES = ["/", "/x/", "/x/y/", "/z/"]


def random_lines(rng):
    """Each route marks its URL with LINE, after the part that workers share."""
    for _ in range(rng.randint(2, 6)):
        kind, prefix, pattern = rng.randrange(9), rng.choice(PREFIXES), rng.choice(PATTERNS)
        base = "http://app:8000" + rng.choice(BASES)
        url = base + rng.choice(["", "LINE/"])
        if kind < 3:
            yield f"ProxyPass {prefix} {url if prefix.endswith('/') else url + 'p'} timeout=LINE"
        elif kind == 3:
            yield rng.choice([f"ProxyPass {prefix} !", f"ProxyPassMatch {pattern} !"])
        elif kind == 4:
            yield f"ProxyPassMatch {pattern} {url}$1 timeout=LINE"
        elif kind == 5:
            yield from (f"<Location {prefix}>", rng.choice([f"ProxyPass {url} timeout=LINE"] * 3 + ["ProxyPass !"]))
            yield "</Location>"
        elif kind == 6:
            yield from (f"<Proxy {base}>", "ProxySet timeout=LINE", "</Proxy>")
        else:
            yield rng.choice(["", "", "RewriteCond %{REQUEST_URI} !/b", "RewriteCond %{HTTP:Upgrade} =websocket [NC]"])
            ends = [f"{url}$1 [P]", f"{url}$1 [NC,P]", "/b/$1 [PT]", "/a/b", "- [L]", "- [F]"]
            yield f"RewriteRule {pattern} {rng.choice(ends)}"


@each_apache
def test_the_route_and_the_worker_are_those_that_httpd_picks(apache2, workspace, tmp_path):
    lines = ["ProxyPass /b/a http://app:8000/z/ timeout=LINE", "LogLevel proxy:trace2"]
    for seed in range(int(os.environ.get("SSELINT_TEST_SEEDS", 40))):
        lines += ["<VirtualHost *:8080>", f"ServerName s{seed}.example.com", "RewriteEngine On"]
        lines += [*random_lines(random.Random(seed)), "</VirtualHost>"]
    text = "".join(line.replace("LINE", str(number)) + "\n" for number, line in enumerate(lines, 1))
    workspace.write({"httpd.conf": text})
    servers = platform.read(Project(["."], Options())).proxies
    with running(apache2, text, tmp_path) as real, open(tmp_path / "error.log") as log:
        for seed, server in enumerate(servers):
            for path in PATHS:
                before = len(real.requests)
                real.observe(path, host=f"s{seed}.example.com")
                worker = re.findall(r"found worker http://[^/]*(\S*) for", log.read())
                seen = [(request.uri, worker) for request in real.requests[before:]]
                forwards = server.route(Request(path, "GET"))
                predicted = [(one.sent.path, [own.name.split("8000")[1] for own in one.workers]) for one in forwards]
                assert predicted == seen, (seed, path)
