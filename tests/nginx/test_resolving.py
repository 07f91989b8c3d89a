import pytest

from tests.nginx.configs import DEFAULT_FAULTS, GOOD, PASS, main, site


def reached(workspace, config, stream):
    report = workspace.report("nginx", "-", "--stream", stream, stdin=config)
    return [f"{hop['context']} {hop['name']}".strip() for hop in report["hops"] if hop["certainty"] == "declared"]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("try_files $uri @app;", "@app"),
        ("try_files $uri $uri/ /v1/index?$args;", "/v1/"),
        ("error_page 418 = @app; return 418;", "@app"),
        ("error_page 404 = @app;", "@app"),
        (f"{PASS} rewrite ^/api/(.*) /v1/$1 last;", "/v1/"),
        (f"{PASS} rewrite ^/api/(?<rest>.*) /$rest; rewrite ^/x /v1/x;", "/v1/"),
        (f"{PASS} rewrite ^/api/(.*) /v1/$1 break;", "/api/"),
        (f"{PASS} if ($request_method = POST) {{ rewrite ^ /v1/ last; }}", "/v1/"),
        (f"{PASS} if ($request_method = OPTIONS) {{ return 204; }}", "/api/"),
        (f'{PASS} if ($http_x_key != "secret") {{ return 403; }}', "/api/"),
        (f"if ($http_x) {{ {PASS} }}", "/api/"),
    ],
)
def test_a_request_moves_between_locations(workspace, source, target):
    config = f"location /api/ {{ {source} }} location /v1/ {{ {PASS} }} location @app {{ {PASS} }}"
    assert reached(workspace, config, "POST /api/x") == [f"location {target}"]


@pytest.mark.parametrize(
    ("body", "status"),
    [("return 301 /a;", 301), ("root /srv;", 404), (f"internal; {PASS}", 404), ("rewrite ^ /x last;", 500)],
)
def test_a_declared_stream_that_nginx_answers_itself_is_an_error(workspace, body, status):
    report = workspace.report("nginx", "-", "--stream", "/x", stdin=site(GOOD, f"location / {{ {body} }}"))
    assert report["rules"] == {"stream-unrouted": "error"}
    assert f"answers {status}" in report["findings"][0]["consequence"]


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("http://a.example.com/", "a.example.com"),
        ("http://A.Example.com:80/", "a.example.com"),
        ("http://b.example.com/", "*.example.com"),
        ("http://b.c.example.com/", "*.c.example.com"),
        ("http://www.other.org/", "www.*"),
        ("http://api7.net/", r"~^api\d"),
        ("http://nobody.test/", "fallback"),
        ("https://a.example.com/", "a.example.com"),
    ],
)
def test_server_selection(workspace, url, name):
    names = ["www.*", "*.example.com", r"~^api\d", "*.c.example.com", "a.example.com"]
    servers = [site(server=f"server_name {name};", path="/", listen="80") for name in names]
    servers.append(site(server="server_name fallback;", path="/", listen="80 default_server"))
    assert reached(workspace, main("".join(servers)), url) == [f"{name} location /"]


def test_a_bare_path_applies_to_every_server_that_proxies_it(workspace):
    config = site(listen="81") + site(listen="82") + site(listen="83", path="/other")
    assert reached(workspace, config, "/sse") == ["81 location /sse", "82 location /sse"]


def test_the_url_says_whether_tls_holds_events(workspace):
    config = site("proxy_http_version 1.1; proxy_read_timeout 1h;", "listen 443 ssl;", listen="80")
    for url, severity in [("http://a/sse", "warning"), ("https://a/sse", "error"), ("/sse", "error")]:
        assert workspace.report("nginx", "-", "--stream", url, stdin=config)["rules"] == {"nginx-buffering": severity}


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        ("proxy_pass http://127.0.0.1:81;", "/api/"),
        ("proxy_pass http://localhost:81/v1/;", "/v1/"),
        ("proxy_pass http://inner/;", "/x"),
        ("rewrite ^/api/(.*) /v1/$1 break; proxy_pass http://inner/ignored/;", "/v1/"),
        ("set $up 127.0.0.1:81; proxy_pass http://$up/v1/fixed;", "/v1/"),
    ],
)
def test_a_pass_to_another_server_of_the_config_is_followed(workspace, outer, inner):
    locations = "".join(f"location {path} {{ {PASS} }}" for path in ("/api/", "/v1/", "/x"))
    config = (
        "upstream inner { server 127.0.0.1:81; }"
        f"server {{ listen 80; location /api/ {{ {outer} }} }} server {{ listen 81; {locations} }}"
    )
    assert reached(workspace, config, "http://a:80/api/x") == ["80 location /api/", f"81 location {inner}"]


def test_a_detected_route_is_judged_at_the_server_in_front_too(workspace):
    config = site(GOOD, listen="81") + "server { listen 80; location / { proxy_pass http://localhost:81; } }"
    assert workspace.report("nginx", "-", stdin=config)["rules"] == DEFAULT_FAULTS


def test_a_heartbeat_does_not_pass_a_hop_that_holds_it(workspace):
    outer = "server { listen 80; location / { proxy_pass http://127.0.0.1:81; proxy_buffering off; } }"
    options = ("--stream", "http://a:80/sse", "--heartbeat", "15s", "--select", "nginx-read-timeout")
    assert workspace.report("nginx", "-", *options, stdin=outer + site(GOOD, listen="81"))["findings"] == []
    held = workspace.report("nginx", "-", *options, stdin=outer + site(listen="81"))
    assert [(finding["line"], finding["column"]) for finding in held["findings"]] == [(1, 21)]


def test_a_regex_that_runs_away_is_refused(workspace):
    config = f'location ~ "^/(a|aa)+(?<=b)\\1$" {{ {PASS} }} location ~ ( {{ {PASS} }}'
    report = workspace.report("nginx", "-", "--stream", "/" + "a" * 60, stdin=config)
    assert report["status"] == 2
    assert "regex" in report["problems"][0]["message"]


@pytest.mark.parametrize("target", ["$from_a_map", "http://$from_a_map", "${BACKEND}"])
def test_an_unknown_upstream_is_not_taken_for_the_server_itself(workspace, target):
    config = (
        f"server {{ listen 80; location /a/ {{ rewrite ^ /b break; proxy_pass {target}; }} location /b {{ {PASS} }} }}"
    )
    assert reached(workspace, config, "/a/x") == ["80 location /a/"]


@pytest.mark.parametrize(
    ("entries", "target"),
    [
        ("default 0; ~event-stream 1;", "@app"),
        ("default 1; ~stream 1; TEXT/Event-Stream 0;", "/api/"),
        ("~*^TEXT/ 1; ~text 0;", "@app"),
        ("~json 1;", "/api/"),
        ("default 1; include more.map;", "/api/"),
        ("default $s;", "/api/"),
    ],
)
def test_a_map_steers_a_request(workspace, entries, target):
    routes = f"location /api/ {{ error_page 418 = @app; if ($s) {{ return 418; }} {PASS} }} location @app {{ {PASS} }}"
    config = f"map $http_accept $s {{ {entries} }} server {{ {routes} }}"
    assert reached(workspace, config, "/api/x") == [f"location {target}"]


def test_a_guard_built_from_a_variable_lets_the_request_by(workspace):
    guard = 'set $ok 0; if ($http_x_key = "k") { set $ok 1; } if ($ok = 0) { return 401; }'
    assert reached(workspace, f"location /a {{ {guard} {PASS} }}", "/a") == ["location /a"]


@pytest.mark.parametrize(("condition", "rules"), [("event-stream", {}), ("json", {"nginx-gzip": "warning"})])
def test_gzip_is_switched_off_in_an_if_that_the_stream_enters(workspace, condition, rules):
    config = site(f"{GOOD} if ($http_accept ~ {condition}) {{ gzip off; }}", "gzip on; gzip_types *;")
    assert workspace.report("nginx", "-", stdin=config)["rules"] == rules


def test_a_filled_in_base_path_may_be_empty(workspace):
    config = f"location / {{ {PASS} }} location {{{{ base }}}}/api/ {{ {PASS} }} location ${{BASE}}/b {{ {PASS} }}"
    assert reached(workspace, config, "/api/x") == ["location /", "location {{ base }}/api/"]


def test_an_upstream_leads_back_only_to_the_servers_on_its_own_socket(workspace):
    outer = "server { listen 80; location /sse { proxy_pass http://127.0.0.1:81; } }"
    inner = "server {{ listen {}; location / {{ proxy_pass http://app; }} }}"
    workspace.write({"nginx.conf": main("\n".join([outer, inner.format("10.0.0.1:81"), inner.format("81")]))})
    report = workspace.report("nginx", "nginx.conf")
    assert [report["hops"][hop]["line"] for hop in report["streams"][0]["hops"]] == [3, 5]
