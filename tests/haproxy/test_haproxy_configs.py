import random

import pytest

from sselint.platforms.haproxy import conditions

CUT, MAYBE = {"haproxy-server-timeout": "error"}, {"haproxy-server-timeout": "warning"}


def config(front="", back="", time="30s", mode="http"):
    return (
        f"defaults\n mode {mode}\n timeout server {time}\n"
        f"frontend web\n bind :80\n{front}\n default_backend app\n"
        f"backend app\n{back}\n server a app:8000\n"
        "backend long\n timeout server 1h\n server a app:8000\n"
    )


def compose(environment="{}", image="haproxy:3.0"):
    mounts = "[./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg]"
    return f"services:\n  edge: {{image: '{image}', environment: {environment}, volumes: {mounts}}}\n"


def judge(workspace, files, *options, stream="/chat"):
    files = files if isinstance(files, dict) else {"haproxy.cfg": files}
    return workspace.write(files).report("check", *(["--stream", stream] if stream else []), *options)


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (config(time="3600"), CUT),
        (config(time="'1m30s' # \""), CUT),
        (config(time="0"), {}),
        (config(time="30d"), {"haproxy-invalid-value": "error", **MAYBE}),
        (config(front="use_backend long if { hdr(Upgrade) -i websocket }"), CUT),
        (config(front="http-request deny unless { src 10.0.0.0/8 }"), CUT),
        (config(front="use_backend long if { src 10.0.0.0/8 }"), MAYBE),
        (config(front="use_backend app if { src 10.0.0.0/8 }"), CUT),
        (config(front="use_backend long if { path -f streams.lst }"), MAYBE),
        (config(front="use_backend %[path,map_beg(routes.map)]"), MAYBE),
        (config(front="use_backend elsewhere"), MAYBE),
        (config(front="http-request redirect scheme https unless { ssl_fc }"), {"stream-unrouted": "error"}),
        (config(back="http-request set-timeout server 1h if { hdr(x-long) 1 }"), MAYBE),
        (config(back=".if feature(QUIC)\ntimeout server 1h\n.endif"), MAYBE),
        (config(back=".if 0\n.elif streq(a,a)\ntimeout server 1h\n.else\ntimeout server 1s\n.endif"), {}),
        ("global\n setenv WAIT 9s\n" + config(time='"$WAIT"'), CUT),
        *((config(time=placeholder), MAYBE) for placeholder in ("{{ wait | default('1h') }}", "${WAIT}", "__WAIT__")),
        (config(time="1h") + "defaults\n timeout server 9s\nlisten db\n bind :5000\n server a db:5000\n", {}),
        ("listen db\n bind :80\n timeout server 9s\n server a db:5432\n" + config(time="1h"), {}),
        ("listen unbound\n mode http\n timeout server 9s\n server a b:80\n" + config(time="1h"), {}),
        (config(time="1h") + "listen local\n bind 127.0.0.1:81\n timeout server 9s\n server a b:80\n", {}),
        (config(time="1h", back="http-response wait-for-body time 9s at-least 1"), {}),
        (config(time="1h", back="http-response wait-for-body time 9s if { status 500 }"), {}),
    ],
)
def test_what_a_config_comes_to(workspace, text, rules):
    assert judge(workspace, text)["rules"] == rules


@pytest.mark.parametrize("name", ["haproxy.cfg", "lb.cfg", "haproxy.conf"])
@pytest.mark.parametrize(
    "save",
    [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), lambda text: text.encode("utf-16")],
)
def test_a_file_is_read_and_fixed_however_it_is_saved(workspace, name, save):
    text = config(time="30s\t# kürzer", back="\thttp-response wait-for-body time 9s").rstrip()
    assert workspace.write({name: save(text)}).run("check", "--stream", "/chat", "--fix").exit_code == 0
    fixed = text.replace("30s", "300s").replace("9s", "9s unless { res.hdr(content-type) -m beg text/event-stream }")
    assert (workspace.path / name).read_bytes() == save(fixed)


def test_both_limits_of_tcp_mode_are_fixed(workspace):
    text = config(mode="tcp", front="timeout client 30s")
    assert judge(workspace, text)["rules"] == {**CUT, "haproxy-tcp-timeout": "error"}
    workspace.run("check", "--stream", "/chat", "--fix")
    assert (workspace.path / "haproxy.cfg").read_text() == text.replace("30s", "300s")


def test_emit_prints_the_whole_setting(workspace):
    result = workspace.write({"haproxy.cfg": config()}).run("check", "--stream", "/chat", "--emit")
    assert "timeout server 300s" in result.stdout


def test_a_header_that_it_sets_reaches_an_nginx_further_out(workspace):
    nginx = "server { listen 80; location / { proxy_pass http://edge; proxy_read_timeout 1h; } }"
    services = compose() + "  web: {image: nginx, volumes: [./nginx.conf:/etc/nginx/conf.d/default.conf]}\n"
    for line, buffers in (("", True), ("http-response set-header X-Accel-Buffering no", False)):
        files = {"haproxy.cfg": config(back=line), "nginx.conf": nginx, "compose.yaml": services}
        rules = judge(workspace, files)["rules"]
        assert (rules["haproxy-server-timeout"], rules["nginx-buffering"] != "note") == ("error", buffers)


def test_the_backend_is_picked_by_host(workspace):
    text = config(front="use_backend long if { hdr(host) -i chat.example.com }")
    assert judge(workspace, text, stream="https://chat.example.com/a")["rules"] == {}
    assert judge(workspace, text, stream="https://www.example.com/a")["rules"] == CUT
    assert judge(workspace, text)["rules"] == MAYBE


@pytest.mark.parametrize(
    ("written", "environment", "rules"),
    [
        ('"${WAIT-30s}"', "{}", CUT),
        ('"${WAIT-30s}"', "{WAIT: 1h}", {}),
        ('"${WAIT}s"', "{WAIT: 30}", CUT),
        ('"$WAIT"', "{}", MAYBE),
        ('"${WAIT-30s}"', "[WAIT]", MAYBE),
    ],
)
def test_variables_come_from_the_container(workspace, written, environment, rules):
    files = {"haproxy.cfg": config(time=written), "compose.yaml": compose(environment)}
    assert judge(workspace, files)["rules"] == rules
    workspace.run("check", "--stream", "/chat", "--fix")
    # Only a default that applies is written in the config.
    wanted = files["haproxy.cfg"].replace("-30s", "-300s" if environment == "{}" else "-30s")
    assert (workspace.path / "haproxy.cfg").read_text() == wanted


def test_two_deployments_give_one_finding(workspace):
    files = {"compose.yaml": compose("{WAIT: 1h}"), "compose.prod.yaml": compose("{WAIT: 9s}")}
    report = judge(workspace, {"haproxy.cfg": config(time='"$WAIT"'), **files})
    assert (len(report["hops"]), [finding["severity"] for finding in report["findings"]]) == (1, ["error"])


@pytest.mark.parametrize(
    ("tag", "holds"), [("2.6.12", True), ("2.8.0-alpine", True), ("2.4.30", True), ("2.6", False), ("lts", False)]
)
def test_the_version_comes_from_the_image(workspace, tag, holds):
    text = config(time="1h", front="compression algo gzip")
    assert (
        bool(judge(workspace, {"haproxy.cfg": text, "compose.yaml": compose(image=f"haproxy:{tag}")})["rules"]) is holds
    )


def test_the_files_of_a_directory_are_one_config(workspace):
    head, tail = config().split("backend app\n\n")
    report = judge(workspace, {"haproxy.cfg": head, "conf.d/app.cfg": "backend app\n" + tail})
    assert (report["rules"], report["skipped"]) == (CUT, [])


def test_a_frontend_can_lead_to_another(workspace):
    door = "listen idle\n bind :81\nlisten door\n bind :443\n server own 127.0.0.1:8443\n server b 127.0.0.1:81\n"
    report = judge(workspace, door + config().replace(":80\n", "127.0.0.1:8443\n"), stream="https://example.com/chat")
    assert report["rules"] == CUT and sum(hop["certainty"] == "declared" for hop in report["hops"]) == 2


@pytest.mark.parametrize(
    "rewrite", [r"replace-path ^/v1(/.*) \1", r"replace-path /v1(/)?(.*) /\2", "set-path %[path,regsub(^/v1/,/)]"]
)
def test_a_stream_in_the_source_is_found_behind_a_stripped_prefix(workspace, rewrite):
    app = "from flask import *\napp = Flask(__name__)\n@app.get('/chat')\n"
    app += "def chat():\n  return Response(tokens(), mimetype='text/event-stream')\n"
    text = config(back=f"http-request {rewrite}").replace("default_backend app", "use_backend app if { path_beg /v1 }")
    report = judge(workspace, {"haproxy.cfg": text, "app/main.py": app, "app/requirements.txt": "flask"}, stream=None)
    assert (report["rules"], report["streams"][0]["url"]) == (CUT, "/v1/chat")


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (config(), {}),
        (config(front="# sselint: stream"), CUT),
        (config(back="# Server-sent events"), CUT),
        (config(front="acl s path_end /sse\nuse_backend app if s"), CUT),
        (config(front="use_backend app if { hdr(accept) text/event-stream }"), CUT),
        (config(front="use_backend long if { path /sse }"), {}),
        (config(back="# SSE\nhttp-request set-timeout server 1h if { path /a }"), {"haproxy-server-timeout": "note"}),
    ],
)
def test_a_route_can_show_a_stream(workspace, text, rules):
    assert judge(workspace, text, stream=None)["rules"] == rules


def test_an_ignore_comment_covers_its_own_route(workspace):
    comment = "# sselint: ignore[haproxy-server-timeout] short"
    text = config(front=f"use_backend app if {{ path /a }} {comment}")
    assert (judge(workspace, text, stream="/a")["rules"], judge(workspace, text)["rules"]) == ({}, CUT)
    assert judge(workspace, config(back=comment))["rules"] == {}
    assert judge(workspace, config(time=f"30s {comment}"))["rules"] == {}


@pytest.mark.parametrize("form", ["text", "json", "sarif"])
def test_a_report_shows_only_the_setting(workspace, form):
    secret = "{ hdr(x-key) hunter2 } # hunter2"
    back = f"http-request set-timeout server 9s if TRUE || {secret}\nhttp-response wait-for-body time 9s if {secret}"
    workspace.write({"haproxy.cfg": config(front=f"use_backend app if {secret}", back=back)})
    result = workspace.run("check", "--stream", "/chat", "--format", form)
    assert result.exit_code == 1 and "hunter2" not in result.output


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('http-request set-header X "a', "quote is not closed"),
        ("use_backend app if { path /a", 'no closing "}"'),
        ("use_backend app if nowhere", "does not define"),
        (".if 1", "no .endif"),
        (".else", "follows no .if"),
        ("backend", "no name"),
        ('setenv A "' + "$B" * 20 + '"', "limit"),
    ],
)
def test_bad_input_names_its_cause_and_line(workspace, line, cause):
    report = judge(workspace, {"haproxy.cfg": config(front=line), "compose.yaml": compose(f"{{B: {'b' * 9000}}}")})
    assert (report["status"], report["problems"][0]["line"]) == (2, 6)
    assert cause in report["problems"][0]["message"]


@pytest.mark.parametrize("text", [config(back="{% for a in b %}"), config(back="{{ range . }}"), "backend a\n"])
def test_what_is_not_read_is_listed(workspace, text):
    report = judge(workspace, {"haproxy.cfg.j2": text}, "--allow-empty", stream=None)
    assert (report["status"], [entry["file"] for entry in report["skipped"]]) == (0, ["haproxy.cfg.j2"])


def test_other_programs_files_are_left_alone(workspace):
    files = {"rsyslog/haproxy.conf": "local0.* 'log\n", "tool.cfg": "[a]\nlisten = 80\n  server = b\n"}
    report = judge(workspace, files, "--allow-empty", stream=None)
    assert (report["status"], report["skipped"]) == (0, [])


def test_a_request_meets_only_the_conditions_that_can_take_it(workspace, monkeypatch):
    met, holds = [], conditions.Condition.holds
    monkeypatch.setattr(conditions.Condition, "holds", lambda *args: met.append(1) or holds(*args))
    front = "\n".join(
        f"use_backend long if {{ path_beg /s{n}/ }}\nhttp-request deny if {{ path /s{n} }}" for n in range(200)
    )
    assert judge(workspace, config(front=front))["rules"] == CUT
    assert len(met) < 600


def test_any_text_ends_in_a_verdict_or_a_clear_error(workspace):
    starts = "use_backend app,use_backend,default_backend,acl a,acl,bind,server s,server,mode,timeout server,timeout,"
    starts += "http-request,http-request set-path,http-request replace-path,http-request set-timeout server,redirect,"
    starts += "http-request set-header,http-response wait-for-body,compression algo,listen a,defaults,setenv,.if,.endif"
    words = (
        "if unless { } { } ! || a TRUE path path_reg hdr(host) -m -i -f / /a ( \\1 \\ %[path] \"$A\" '' : 1s 0 tcp from"
    )
    words += " {{a}} \0 \\x00 é # at-least"
    for seed in range(200):
        rng = random.Random(seed)
        front, back = (
            "\n".join(
                " ".join([rng.choice(starts.split(",")), *rng.choices(words.split(), k=rng.randint(0, 4))])
                for _ in range(3)
            )
            for _ in range(2)
        )
        report = judge(workspace, config(front, back), "--all")
        assert (report["status"] == 2) == bool(report["problems"])
