import re

import yaml

from tests.topology.projects import app

CONFIG = "server { location /api/ { proxy_pass http://app:9000; proxy_http_version 1.1; } }\n"
APP = """
    app = FastAPI()

    @app.post("/api/rooms/{room}/talk")
    def talk(room):
        return EventSourceResponse(events())

    @app.get("/internal/feed")
    def feed():
        return EventSourceResponse(events())
"""


def uncommented(text, key):
    """As a person would: the key's line, and the indented ones under it."""
    return re.sub(rf"(?m)^# {key}:.*\n(?:#  .*\n)*", lambda block: re.sub(r"(?m)^# ", "", block[0]), text)


def test_it_asks_only_about_the_streams_that_it_could_not_place(workspace):
    before = workspace.write({"nginx.conf": CONFIG, "main.py": APP}).report("check")
    assert "the 1 stream that it could not place" in workspace.run("init").stdout
    text = (workspace.path / ".sselint.yaml").read_text()
    assert yaml.safe_load(text) == {"think_gap": "240s"}
    assert "#   POST /api/rooms/{room}/talk  (main.py:5)" in text
    assert yaml.safe_load(uncommented(text, "streams"))["streams"] == [{"url": "/internal/feed", "method": "GET"}]
    assert workspace.report("check") == before


def test_it_stays_short_and_offers_a_baseline_where_the_check_fails(workspace):
    paths = [f"/{prefix}/{number}/out" for prefix in ("api", "elsewhere") for number in range(60)]
    text = workspace.write({"nginx.conf": CONFIG, "main.py": app(*paths)}).run("init", "--print").stdout
    assert len(text.splitlines()) <= 35
    assert text.count("and 55 more") == 2
    workspace.write({".sselint.yaml": uncommented(text, "baseline")}).run("check", "--write-baseline")
    assert workspace.run("check").exit_code == 0


def test_a_heartbeat_or_a_header_that_the_app_drops_later_is_missed(workspace):
    workspace.write({"nginx.conf": CONFIG, "main.py": APP}).run("init")
    assert workspace.report("check")["status"] == 0
    plain = APP.replace("EventSourceResponse(events())", 'StreamingResponse(events(), media_type="text/event-stream")')
    rules = workspace.write({"main.py": plain}).report("check")["rules"]
    assert (rules["nginx-read-timeout"], rules["nginx-buffering"]) == ("error", "warning")


def test_it_never_overwrites(workspace):
    result = workspace.write({"nginx.conf": CONFIG, ".sselint.yml": "think_gap: 1m\n"}).run("init")
    assert result.exit_code == 2
    assert "exists already" in result.stderr
    assert "think_gap: 240s" in workspace.run("init", "--print").stdout
    assert not (workspace.path / ".sselint.yaml").exists()
    assert (workspace.path / ".sselint.yml").read_text() == "think_gap: 1m\n"


def test_finding_nothing_does_not_declare_that_there_is_nothing(workspace):
    assert workspace.write({"site/nginx.conf": CONFIG}).run("init", "site").exit_code == 0
    assert workspace.report("nginx", "site")["hops"][0]["certainty"] == "assumed"


def test_odd_names_stay_in_their_comments(workspace):
    workspace.write({"nginx.conf": CONFIG, "a\nignore: [nginx]\n.py": APP.replace("/feed", "/fäd:")}).run("init")
    settings = yaml.safe_load(uncommented((workspace.path / ".sselint.yaml").read_text(), "streams"))
    assert list(settings) == ["think_gap", "streams"]
    assert settings["streams"][0]["url"] == "/internal/fäd:"
