import random

import pytest

TIMEOUT = "transport http {\n read_timeout %s\n }"
SHORT = "reverse_proxy %s app:8000 {\n" + TIMEOUT % "30s" + "\n}"
SITE = ":80 {\n%s\n}\n"
CUT = {"caddy-read-timeout": "error"}


def judge(workspace, files, *options, stream="/chat"):
    files = files if isinstance(files, dict) else {"Caddyfile": files}
    return workspace.write(files).report("check", *(["--stream", stream] if stream else []), *options)


@pytest.mark.parametrize(
    "text",
    [
        SITE % (SHORT % ""),
        "example.com\n" + SHORT % "",
        "a.example.com,\nb.example.com {\n" + SHORT % "/chat" + "\n}",
        "{$DOMAIN} {\n" + SHORT % "" + "\n}",
        "{$DOMAIN}\n" + SHORT % "",
        "{\n{$OPTIONS}\n}\n{$EXTRA}\n" + SITE % (SHORT % ""),
        SITE % ('respond /x <<HTML\n } "\n HTML 200\nheader X "a } # \\" b"\n' + SHORT % "\\\n"),
        "(limit) {\n" + TIMEOUT % "{args[0]}" + "\n}\n" + SITE % "reverse_proxy app {\nimport limit 30s\n}",
        "(pass) {\nreverse_proxy app {\n{block}\n}\n}\n" + SITE % ("import pass {\n" + TIMEOUT % "0.5m" + "\n}"),
        SITE % ("@blocked remote_ip 10.0.0.0/8\nrespond @blocked 403\n" + SHORT % ""),
        SITE % ("@ws header Connection *Upgrade*\nreverse_proxy @ws other\n" + SHORT % ""),
        "{\norder reverse_proxy before respond\n}\n" + SITE % ("respond 404\n" + SHORT % ""),
    ],
)
def test_spellings_of_one_fault(workspace, text):
    assert judge(workspace, text)["rules"] == CUT


@pytest.mark.parametrize(
    "save",
    [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), lambda text: text.encode("utf-16")],
)
def test_a_file_is_read_and_fixed_however_it_is_saved(workspace, save):
    text = SITE % ("reverse_proxy app {\n\tresponse_buffers 1MB\n" + TIMEOUT % "30s # short" + "\n}")
    assert workspace.write({"Caddyfile": save(text)}).run("check", "--stream", "/chat", "--fix").exit_code == 0
    fixed = text.replace("\tresponse_buffers 1MB\n", "").replace("30s", "300s")
    assert (workspace.path / "Caddyfile").read_bytes() == save(fixed)


def test_the_site_is_picked_by_host(workspace):
    text = "*.example.com {\n" + SHORT % "" + "\n}\nchat.example.com {\nreverse_proxy app\n}\n"
    assert judge(workspace, text, stream="https://chat.example.com/a")["rules"] == {}
    assert judge(workspace, text, stream="https://www.example.com/a")["rules"] == CUT
    assert judge(workspace, text, stream="https://example.org/a")["rules"] == {"stream-unrouted": "error"}


def test_a_matcher_that_cannot_be_evaluated_makes_no_error(workspace):
    text = SITE % ("@own header X-Stream 1\nreverse_proxy @own app\n" + SHORT % "")
    assert "may or may not" in judge(workspace, text)["findings"][0]["message"]
    assert judge(workspace, text)["rules"] == {"caddy-read-timeout": "warning"}


def compose(environment="{}", image="caddy:2"):
    mounts = "[./Caddyfile:/etc/caddy/Caddyfile, ./sites:/etc/caddy/enabled]"
    return f"services:\n  edge: {{image: '{image}', environment: {environment}, volumes: {mounts}}}\n"


@pytest.mark.parametrize(
    ("written", "environment", "rules"),
    [
        ("{$WAIT:30s}", "{}", CUT),
        ("{$WAIT:30s}", "{WAIT: 1h}", {}),
        ("{$WAIT:1h}", "{WAIT: 30s}", CUT),
        ("{$WAIT}", "{}", {"caddy-read-timeout": "warning"}),
        ("{$WAIT:30s}", "[WAIT]", {"caddy-read-timeout": "warning"}),
    ],
)
def test_variables_come_from_the_container(workspace, written, environment, rules):
    files = {
        "Caddyfile": SITE % ("reverse_proxy app {\n" + TIMEOUT % written + "\n}"),
        "compose.yaml": compose(environment),
    }
    assert judge(workspace, files)["rules"] == rules
    workspace.run("check", "--stream", "/chat", "--fix")
    wanted = files["Caddyfile"].replace("30s", "300s") if (environment, rules) == ("{}", CUT) else files["Caddyfile"]
    assert (workspace.path / "Caddyfile").read_text() == wanted


def test_two_deployments_give_one_finding(workspace):
    text = SITE % ("reverse_proxy app {\n" + TIMEOUT % "{$WAIT}" + "\n}")
    files = {"Caddyfile": text, "compose.yaml": compose("{WAIT: 1h}"), "compose.prod.yaml": compose("{WAIT: 9s}")}
    report = judge(workspace, files)
    assert (len(report["hops"]), [finding["severity"] for finding in report["findings"]]) == (1, ["error"])


@pytest.mark.parametrize("pattern", ["sites/*", "/etc/caddy/enabled/*.caddy", "enabled/a.caddy"])
def test_an_imported_file_is_judged_once_under_the_main_files_options(workspace, pattern):
    main = "{\nservers {\ntimeouts {\nwrite 30s\n}\n}\n}\nimport " + pattern
    report = judge(
        workspace, {"Caddyfile": main, "sites/a.caddy": SITE % "reverse_proxy app", "compose.yaml": compose()}
    )
    assert (len(report["hops"]), report["rules"], report["skipped"]) == (1, {"caddy-write-timeout": "error"}, [])


def test_an_import_does_not_leave_the_checkout(workspace):
    (workspace.path.parent / "secret").write_text(SHORT % "/chat")
    (workspace.path / ".git").mkdir()
    report = judge(workspace, SITE % "import ../secret\nreverse_proxy app")
    assert (report["rules"], [entry["file"] for entry in report["skipped"]]) == ({}, ["Caddyfile"])


def test_the_path_that_is_passed_on_reaches_the_next_proxy(workspace):
    nginx = "server { listen 80; location / { proxy_pass http://app; }\n"
    nginx += "location /chat { proxy_pass http://app; proxy_buffering off; proxy_read_timeout 1h; } }"
    services = compose() + "  web: {image: nginx, volumes: [./nginx.conf:/etc/nginx/conf.d/default.conf]}\n"
    for directive, status in (("handle_path", 0), ("handle", 1)):
        text = SITE % f"{directive} /v1/* {{\nreverse_proxy web\n}}"
        files = {"Caddyfile": text, "nginx.conf": nginx, "compose.yaml": services}
        assert judge(workspace, files, stream="/v1/chat")["status"] == status


def test_a_stream_in_the_source_is_found_behind_a_stripped_prefix(workspace):
    app = "from flask import *\napp = Flask(__name__)\n@app.get('/chat')\n"
    app += "def chat():\n  return Response(tokens(), mimetype='text/event-stream')\n"
    text = SITE % ("handle_path /v1/* {\n" + SHORT % "" + "\n}")
    report = judge(workspace, {"Caddyfile": text, "app/main.py": app, "app/requirements.txt": "flask"}, stream=None)
    assert (report["rules"], report["streams"][0]["url"]) == (CUT, "/v1/chat")


def test_comments_declare_and_suppress(workspace):
    assert judge(workspace, SITE % (SHORT % ""), stream=None)["rules"] == {}
    assert judge(workspace, SITE % ("# sselint: stream\n" + SHORT % ""), stream=None)["rules"] == CUT
    assert judge(workspace, SITE % (SHORT % "/sse"), stream=None)["rules"] == CUT
    assert judge(workspace, SITE % ("# sselint: ignore[caddy-read-timeout] short\n" + SHORT % ""))["rules"] == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (":80 {\nreverse_proxy app\n", 'no closing "}"'),
        (":80 {\n}\n}\n", "closes no block"),
        (SITE % 'respond "hi', "quote is not closed"),
        ("(a) {\nimport a\n}\n" + SITE % "import a", "limit"),
        ("&(a) {\ninvoke a\n}\n" + SITE % "invoke a", "limit"),
    ],
)
def test_bad_input_names_its_cause_and_line(workspace, text, cause):
    report = judge(workspace, text)
    assert report["status"] == 2
    assert cause in report["problems"][0]["message"] and report["problems"][0]["line"]


@pytest.mark.parametrize("text", [":80 {\nproxy / app:8000\n}", "{% if a %}\n:80 {\n{% else %}\n:81 {\n{% endif %}\n}"])
def test_what_is_not_read_is_listed(workspace, text):
    assert [entry["file"] for entry in judge(workspace, text, "--allow-empty", stream=None)["skipped"]] == ["Caddyfile"]


def test_any_text_ends_in_a_verdict_or_a_clear_error(workspace):
    words = '{ } \n \n \n : " ` @a /a* * handle handle_path route reverse_proxy import (a) a &(a) invoke not path uri'
    words += " rewrite encode match header transport read_timeout {$X} {args[0]} {block} <<A A order servers , to"
    for seed in range(300):
        rng = random.Random(seed)
        lines = (" ".join(rng.choices(words.split(" "), k=rng.randint(1, 4))) for _ in range(8))
        text = "\n".join(line + " {\nreverse_proxy\n}" * (rng.random() < 0.3) for line in lines)
        text = SITE % text.replace("{ ", "").replace("} ", "").replace('"', "").replace("`", "") if seed % 2 else text
        report = judge(workspace, text, "--all")
        assert (report["status"] == 2) == bool(report["problems"])


@pytest.mark.parametrize(("value", "severity"), [("identity", None), ("gzip", "error"), ("$arg_coding", "warning")])
def test_a_matcher_sees_the_encodings_that_an_nginx_in_front_accepts(workspace, value, severity):
    nginx = "server { listen 80; location / { proxy_pass http://edge; proxy_buffering off; proxy_read_timeout 1h;\n"
    nginx += f"proxy_http_version 1.1; proxy_set_header Accept-Encoding {value}; }} }}"
    front = "  front: {image: nginx, volumes: [./nginx.conf:/etc/nginx/conf.d/default.conf]}\n"
    text = SITE % ("@plain header Accept-Encoding identity\nreverse_proxy @plain app\n" + SHORT % "")
    files = {"Caddyfile": text, "nginx.conf": nginx, "compose.yaml": compose() + front}
    assert judge(workspace, files)["rules"].get("caddy-read-timeout") == severity
