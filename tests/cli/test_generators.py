"""What `generate` prints lints clean, and streams in the real program."""

import pytest
import yaml

from tests.apache import test_real_apache
from tests.caddy import test_real_caddy
from tests.haproxy import test_real_haproxy
from tests.programs import each_binary
from tests.traefik import test_real_traefik

FILES = {
    "caddy": "Caddyfile",
    "traefik": "dynamic.yml",
    "haproxy": "haproxy.cfg",
    "apache": "httpd.conf",
    "envoy": "envoy.yaml",
    "kubernetes": "ingress.yaml",
    "kubernetes --kind f5": "ingress.yaml",
    "kubernetes --kind alb": "ingress.yaml",
    "kubernetes --kind httproute": "route.yaml",
    "cloudfront": "main.tf",
    "cloudfront --kind cloudformation": "stack.yaml",
}
PROXIES = list(FILES)[:5]
GENERATORS = [name for name in FILES if " " not in name]
APP = "http://app:8000"
ODD = "/a.b+c/~d@e:f"


def generate(workspace, generator, *options, upstream=APP):
    return workspace.run("generate", *generator.split(), "--upstream", upstream, *options)


def assert_clean(workspace, generator, streams, upstream=APP, gap="100s"):
    config = {"think_gap": gap, "streams": streams}
    result = generate(workspace.write({".sselint.yaml": yaml.safe_dump(config)}), generator, upstream=upstream)
    assert result.exit_code == 0, result.stderr
    report = workspace.write({FILES[generator]: result.stdout}).report("check")
    assert (report["status"], report["skipped"]) == (0, []), report["findings"]
    assert all(stream["hops"] for stream in report["streams"])


@pytest.mark.parametrize("generator", FILES)
@pytest.mark.parametrize("upstream", [APP, "https://app"])
def test_it_lints_clean(workspace, generator, upstream):
    if "httproute" in generator and upstream != APP:
        upstream = "app.team.svc.cluster.local:8000"
    streams = ["POST https://a.example/mcp", f"https://b.example:8443{ODD}", "http://c.example:8080/mcp/", "/", "/no"]
    assert_clean(workspace, generator, streams[: 3 if "f5" in generator else None], upstream)


@pytest.mark.parametrize("generator", PROXIES)
@pytest.mark.parametrize("upstream", ["http://[::1]:8000/v1", "unix:/run/app.sock"])
def test_a_proxy_takes_the_upstreams_that_nginx_does(workspace, generator, upstream):
    if generator == "traefik" and "unix" in upstream:
        assert (
            "cannot proxy to a Unix socket" in generate(workspace, generator, "--path", "/a", upstream=upstream).stderr
        )
    else:
        assert_clean(workspace, generator, ["/a-b", "/a_b"], upstream, "2h")


@pytest.mark.parametrize("generator", ["haproxy", "apache", "envoy", "kubernetes", "cloudfront"])
def test_the_limit_follows_the_silence(workspace, generator):
    assert_clean(workspace, generator, [{"url": "/a", "heartbeat": "15s"}], gap="1h")
    assert workspace.run("check", "--heartbeat", "70s").exit_code == 1


@pytest.mark.parametrize("generator", GENERATORS)
def test_text_that_a_config_would_obey_is_refused(workspace, generator):
    paths = [
        '/a"b',
        "/a`b",
        "/a'b",
        "/$a",
        "/a\\b",
        "/a%0Ab",
        "/a;b",
        "/a/../b",
        "//a",
        "/ä",
        "/{id}/x",
        "/a/*",
        "/a b",
    ]
    runs = [generate(workspace, generator, "--path", path, "--think-gap", "1m") for path in [*paths, 'http://a"b/c']]
    for upstream in ("http://user:hush@app", "http://app/?hush", "http://app\n}", "http://${APP}", "http://app/a%20b"):
        runs.append(generate(workspace, generator, "--path", "/a", "--think-gap", "1m", upstream=upstream))
    assert {(run.exit_code, run.stdout, "hush" in run.stderr) for run in runs} == {(2, "", False)}


@pytest.mark.parametrize(
    ("command", "upstream", "reason"),
    [
        ("cloudfront", APP, "add --heartbeat 15s"),
        ("cloudfront --heartbeat 15s", "http://10.0.0.1", "domain name"),
        ("cloudfront --heartbeat 15s", "http://app/v1", "leave the path out"),
        ("kubernetes --kind alb --think-gap 2h", APP, "above 4000s"),
        ("kubernetes --kind f5", APP, "needs a host"),
        ("kubernetes", "http://app.example.com", "the upstream is a Service"),
        ("kubernetes --name A_b", APP, "not a Kubernetes name"),
        ("haproxy --think-gap 30d", APP, "cannot be raised"),
        ("envoy --listen localhost:80", APP, "IP address"),
        ("caddy --listen 0", APP, "not an address to listen on"),
        ("apache --path http://a:1/x --path http://a:2/x", APP, "several ports"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(workspace, command, upstream, reason):
    result = generate(workspace, command, "--path", "/a", upstream=upstream)
    assert (result.exit_code, result.stdout, reason in result.stderr) == (2, "", True), result.stderr


def test_a_name_that_yaml_would_take_for_something_else_stays_text(workspace):
    text = generate(workspace, "kubernetes --name 123 --class on", "--path", "/a", upstream="http://no.null.svc").stdout
    metadata, spec = (yaml.safe_load(text)[key] for key in ("metadata", "spec"))
    assert (metadata["name"], metadata["namespace"], spec["ingressClassName"]) == ("123", "null", "on")
    assert spec["rules"][0]["http"]["paths"][0]["backend"]["service"] == {"name": "no", "port": {"number": 80}}


def test_a_template_can_be_replaced(workspace):
    workspace.write({"ours/haproxy.cfg.j2": "{{ sites[0].routes[0].path }} {{ upstream.port }} {{ seconds }}"})
    assert generate(workspace, "haproxy", "--path", "/a", "--template-dir", "ours").stdout == "/a 8000 300\n"


def for_real(workspace, generator, *listen):
    paths = ("--path", "/", "--path", ODD, "--path", "http://a.example/own")
    return generate(workspace, generator, *paths, *listen, upstream=f"{APP}/v1/").stdout


def assert_streams(site):
    assert site.streams(f"{ODD}/x")
    assert site.streams("/own/x", host="a.example")
    assert site.streams("/own/x", host="b.example")
    assert site.streams("/aXb+c/~d@e:f")
    sent = [request.uri.replace("//", "/") for request in site.requests[-4:]]
    assert sent == ["/v1/x", "/v1/x", "/v1/own/x", "/v1/aXb+c/~d@e:f"]


@each_binary("caddy")
def test_it_streams_in_caddy(caddy, workspace, tmp_path):
    with test_real_caddy.running(caddy, for_real(workspace, "caddy", "--listen", "127.0.0.1:8080"), tmp_path) as site:
        assert_streams(site)


@each_binary("traefik")
def test_it_streams_in_traefik(traefik, workspace, tmp_path):
    static = "entryPoints: {web: {address: ':8080'}}\nproviders: {file: {filename: dynamic.yml}}\n"
    files = {"traefik.yml": static, "dynamic.yml": for_real(workspace, "traefik")}
    with test_real_traefik.running(traefik, files, tmp_path) as site:
        assert_streams(site)


@each_binary("haproxy")
def test_it_streams_in_haproxy(haproxy, workspace, tmp_path):
    text = for_real(workspace, "haproxy", "--listen", "8080", "--think-gap", "2h")
    with test_real_haproxy.running(haproxy, text, tmp_path) as site:
        assert_streams(site)


@each_binary("apache2")
def test_it_streams_in_apache(apache2, workspace, tmp_path):
    with test_real_apache.running(apache2, for_real(workspace, "apache", "--listen", "8080"), tmp_path) as site:
        assert_streams(site)
