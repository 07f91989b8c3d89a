"""Fragments for Nginx Proxy Manager, nginx-proxy and Elastic Beanstalk."""

import re

import pytest

from tests.rig import one_nginx, refusal, running

STREAM = ("--stream", "http://chat.example.test/chat")
UNBUFFERED = "proxy_buffering off;\n"
SINGLE = {
    ".ebextensions/a.config": "option_settings:\n  aws:elasticbeanstalk:environment: {EnvironmentType: SingleInstance}"
}
BEANSTALK = ".platform/nginx/conf.d/"
MANAGER = "services:\n  npm:\n    image: jc21/nginx-proxy-manager:2\n    volumes: [./custom:/data/nginx/custom]\n"
HOST = """server {
  set $forward_scheme http; set $server chat; set $port 8000;
  server_name chat.example.test;
  location / { include conf.d/include/proxy.conf; }
  include /data/nginx/custom/server_proxy[.]conf;
}"""


def proxy(files, tag="1.11", volume="./vhost.d:/etc/nginx/vhost.d", variables="VIRTUAL_HOST: chat.example.test"):
    services = f"""
        services:
          front: {{image: "nginxproxy/nginx-proxy:{tag}", volumes: ["{volume}"]}}
          chat: {{image: example.test/chat, environment: {{{variables}}}}}
          wiki: {{image: example.test/wiki, environment: [VIRTUAL_HOST=wiki.example.test]}}"""
    return {"compose.yaml": services, **{f"vhost.d/{name}": text for name, text in files.items()}}


def limit(workspace, files):
    """The read timeout that is reported, and where."""
    findings = workspace.write(files).report("check", *STREAM)["findings"]
    [found] = [one for one in findings if one["rule"] == "nginx-read-timeout"]
    seconds = re.search(r" is (\d+)s", found["message"])
    return int(seconds[1]) if seconds else None, found["file"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"hosts/chat.conf": HOST}, (90, "hosts/chat.conf")),
        ({"npm/advanced.conf": "location /chat { include conf.d/include/proxy.conf; }"}, (90, "npm/advanced.conf")),
        (
            {"a/proxy_host/1.conf": HOST, "a/custom/server_proxy.conf": "proxy_read_timeout 7;"},
            (7, "a/custom/server_proxy.conf"),
        ),
        ({"compose.yaml": MANAGER, "custom/server_proxy.conf": UNBUFFERED}, (90, "custom/server_proxy.conf")),
        ({"compose.yaml": MANAGER, "custom/http.conf": UNBUFFERED}, (None, "custom/http.conf")),
        (proxy({}, volume="vhosts:/etc/nginx/vhost.d"), (60, "compose.yaml")),
        (proxy({}, volume="/srv/vhosts:/etc/nginx/vhost.d"), (None, "compose.yaml")),
        (proxy({"default": "proxy_read_timeout 7;", "default_location": UNBUFFERED}), (7, "vhost.d/default")),
        (
            proxy(
                {
                    "chat.example.test_location_override": "location / { proxy_pass http://chat; }",
                    "default_location": "proxy_read_timeout 7;",
                }
            ),
            (60, "vhost.d/chat.example.test_location_override"),
        ),
        (
            proxy({"a": "proxy_read_timeout 7;"}, volume="./vhost.d/a:/etc/nginx/vhost.d/chat.example.test"),
            (7, "vhost.d/a"),
        ),
        (proxy({"a": "proxy_read_timeout 7;"}, volume="./vhost.d/a:/etc/nginx/conf.d/a.conf"), (7, "vhost.d/a")),
        (
            proxy({"chat.example.test": "proxy_read_timeout 7;"}, variables="VIRTUAL_HOST: $DOMAIN"),
            (7, "vhost.d/chat.example.test"),
        ),
        (
            proxy({"*.example.test": "proxy_read_timeout 7;"}, variables="VIRTUAL_HOST: '*.example.test'"),
            (7, "vhost.d/*.example.test"),
        ),
        (
            proxy(
                {"default": "proxy_read_timeout 7;"},
                variables="VIRTUAL_HOST_MULTIPORTS: '{chat.example.test: {/chat: {port: 1}}}'",
            ),
            (7, "vhost.d/default"),
        ),
        ({"vhost.d/chat.example.test_location": "proxy_read_timeout 7;"}, (7, "vhost.d/chat.example.test_location")),
        ({f"{BEANSTALK}a.conf": "client_max_body_size 9m;"}, (60, f"{BEANSTALK}a.conf")),
        (
            {
                f"{BEANSTALK}a.conf": "proxy_read_timeout 1h;",
                f"{BEANSTALK}elasticbeanstalk/b.conf": "proxy_read_timeout 7;",
            },
            (7, f"{BEANSTALK}elasticbeanstalk/b.conf"),
        ),
        (
            {
                ".platform/nginx/nginx.conf": "http { server { proxy_read_timeout 7; include "
                "conf.d/elasticbeanstalk/*.conf; } }"
            },
            (7, ".platform/nginx/nginx.conf"),
        ),
    ],
)
def test_the_fragment_that_decides(workspace, files, expected):
    assert limit(workspace, files) == expected


@pytest.mark.parametrize(
    ("files", "rules"),
    [
        (proxy({"default": "proxy_read_timeout 1h;"}, tag="1.4"), {}),
        (proxy({"default": "proxy_read_timeout 1h;"}), {"nginx-buffering": "warning"}),
        (
            proxy({"a": f"{UNBUFFERED}proxy_read_timeout 1h;"}, "1.8", "./vhost.d/a:/etc/nginx/proxy.conf"),
            {"nginx-http-version": "warning"},
        ),
    ],
)
def test_what_nginx_proxy_sets_depends_on_its_release_and_on_proxy_conf(workspace, files, rules):
    assert workspace.write(files).report("check", *STREAM)["rules"] == rules


def test_a_host_from_an_env_file_picks_the_fragment_and_is_not_shown(workspace):
    files = proxy({"default": "proxy_read_timeout 7;"}, variables="VIRTUAL_HOST: $DOMAIN")
    assert limit(workspace, {**files, ".env": "DOMAIN=chat.example.test"}) == (7, "vhost.d/default")
    assert "chat.example.test" not in workspace.run("check", "--stream", "/chat").stdout


def test_proxy_manager_has_a_read_timeout_in_http_already(workspace):
    report = workspace.write({"compose.yaml": MANAGER, "custom/http.conf": "proxy_read_timeout 1h;"}).report("check")
    assert [(one["rule"], one["file"]) for one in report["findings"]] == [
        ("nginx-invalid-directive", "custom/http.conf")
    ]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("aws:elasticbeanstalk:environment: {LoadBalancerType: application}", "error"),
        ("- {namespace: 'aws:elbv2:loadbalancer', option_name: IdleTimeout, value: 90}", "error"),
        ("aws:elb:policies: {ConnectionSettingIdleTimeout: 900}", None),
        ("aws:elasticbeanstalk:application:environment: {A: b}", "warning"),
    ],
)
def test_beanstalk_has_a_load_balancer_in_front(workspace, settings, expected):
    fragment = f"{UNBUFFERED}proxy_read_timeout 1h;"
    workspace.write({".ebextensions/a.config": f"option_settings:\n  {settings}", f"{BEANSTALK}a.conf": fragment})
    assert workspace.report("check", *STREAM)["rules"].get("alb-idle-timeout") == expected


LOCATION = "location / { proxy_pass http://app; proxy_http_version 1.1; %s }"


@one_nginx
@pytest.mark.parametrize(
    ("files", "name", "around"),
    [
        (
            {**SINGLE, f"{BEANSTALK}a.conf": "upstream a { server b; }\n"},
            f"{BEANSTALK}a.conf",
            f"include a; server {{ listen 8080; {LOCATION % ''} }}",
        ),
        (proxy({"default": "add_header A b;\r\n"}), "vhost.d/default", f"include a; {LOCATION % ''}"),
        (proxy({"default_location": "proxy_read_timeout 7;"}), "vhost.d/default_location", LOCATION % "include a;"),
        (
            {"compose.yaml": MANAGER, "custom/server_proxy.conf": "add_header A b;"},
            "custom/server_proxy.conf",
            f"proxy_read_timeout 90s; server {{ listen 8080; {LOCATION % ''} include a; }}",
        ),
    ],
)
def test_a_fixed_fragment_streams_in_real_nginx(workspace, nginx, files, name, around):
    assert workspace.write(files).run("check", *STREAM, "--fix").exit_code == 0
    config = {"nginx.conf": around, "a": (workspace.path / name).read_text()}
    assert "proxy_read_timeout 300s;" in config["a"] and refusal(nginx, config) is None
    with running(nginx, config) as site:
        assert site.streams("/chat")


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (proxy({}, volume="vhosts:/etc/nginx/vhost.d"), "vhost.d/chat.example.test_location"),
        (
            proxy({"default": "proxy_read_timeout 1h;", "wiki.example.test_location": "limit_rate 1m;"}),
            "the rate limit",
        ),
    ],
)
def test_a_fix_that_has_no_place_or_would_cost_another_host_is_refused(workspace, files, reason):
    result = workspace.write(files).run("check", *STREAM, "--diff")
    assert "+++" not in result.stdout and reason in " ".join(result.output.split())
