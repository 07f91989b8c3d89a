"""Routes that are set up alike are judged once. That must change nothing in the report."""

import random

import pytest

from sselint.platforms.nginx.forward import NginxForward
from tests.nginx.configs import main

SETTINGS = [
    "proxy_buffering off;",
    "proxy_read_timeout 30s;",
    "proxy_read_timeout 1h;",
    "proxy_http_version 1.0;",
    "gzip on; gzip_types text/event-stream;",
    "chunked_transfer_encoding off;",
    "add_header Connection keep-alive; add_header X-Accel-Buffering no;",
    "proxy_cache pages; proxy_cache_valid 1m; proxy_cache_lock on;",
    "proxy_next_upstream error non_idempotent;",
    "proxy_intercept_errors on; error_page 502 /busy.html;",
    "proxy_ignore_client_abort on;",
    "limit_rate 100;",
    "include shared.inc;",
    "include missing.inc;",
    "if ($arg_plain) { gzip off; }",
]
PATHS = ["/", "/sse", "/mcp/", "/api/", "/v1/.*", "/healthz"]
PASSES = ["proxy_pass http://one;", "proxy_pass http://two;", "uwsgi_pass one;"]


def fleet(dice):
    """Few kinds of block, so that most have a twin, with their directives at different places."""
    kinds = [" ".join(dice.sample(SETTINGS, dice.randrange(3))) for _ in range(3)]
    servers = ["upstream one { server a:1; }", "upstream two { server a:1; server b:1; }"]
    for number in range(12):
        locations = (
            f"location {path} {{{' ' * dice.randrange(4)}\n{dice.choice(PASSES)}\n{dice.choice(kinds)}\n}}"
            for path in dice.sample(PATHS, 2)
        )
        listen, own = dice.choice(["80", "443 ssl", "443"]), dice.choice(["", kinds[0]])
        servers.append(f"server {{ server_name s{number}.test;\nlisten {listen};\n{own}\n{' '.join(locations)} }}")
    return main("\n".join(servers))


@pytest.mark.parametrize("seed", range(30))
def test_the_report_is_the_same_as_when_each_route_is_judged(workspace, monkeypatch, seed):
    workspace.write({"nginx.conf": fleet(random.Random(seed)), "shared.inc": "proxy_ignore_client_abort on;"})
    runs = [("--all", "--format", "sarif"), ("--stream", "POST /v1/chat", "--diff"), ("--all", "--diff", "-v")]
    runs.append(("--all", "--diff", "--format", "json"))
    once = [workspace.run("nginx", "nginx.conf", *arguments).output for arguments in runs]
    monkeypatch.setattr(NginxForward, "likeness", None)
    assert [workspace.run("nginx", "nginx.conf", *arguments).output for arguments in runs] == once


def test_each_twin_is_reported_at_its_own_line(workspace):
    site = "server {{ server_name {}.test;\nlocation /sse {{\nproxy_pass http://app;\nproxy_read_timeout 9s; }} }}"
    workspace.write({"nginx.conf": main("\n".join(map(site.format, "ab")))})
    findings = workspace.report("nginx", "nginx.conf")["findings"]
    assert [one["line"] for one in findings if one["rule"] == "nginx-read-timeout"] == [6, 10]


@pytest.mark.parametrize(
    ("usual", "odd", "reason"),
    [
        (("", "proxy_pass http://app;"), ("", "proxy_pass http://app\nproxy_buffering on;"), 'a missing ";" hides'),
        (
            ("if ($arg_slow) { set $pace 1k; }", "proxy_pass http://app;"),
            ("if ($arg_slow) { set $limit_rate 1k; }", "proxy_pass http://app;"),
            "would turn off the rate limit",
        ),
    ],
)
def test_a_route_does_not_get_the_fix_of_one_that_only_looks_like_it(workspace, usual, odd, reason):
    site = "server {{ server_name {}.test; {}\nlocation /api/ {{\n{} }} }}"
    workspace.write({"nginx.conf": main(site.format("a", *usual) + site.format("b", *odd))})
    result = workspace.run("nginx", "nginx.conf", "--all", "--diff")
    assert result.stdout.count("+proxy_buffering off;") + result.stdout.count(" proxy_buffering off;") == 1
    assert reason in result.stderr
