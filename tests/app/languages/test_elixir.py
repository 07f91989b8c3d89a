"""Phoenix and Plug."""

import pytest

OPEN = 'conn |> put_resp_content_type("text/event-stream") |> send_chunked(200)'
HEADER = 'put_resp_header(conn, "x-accel-buffering", "no")'


def phoenix(table, body=f"def show(conn, _), do: {OPEN}"):
    return {
        "mix.exs": "",
        "lib/router.ex": f"defmodule Web.Router do\nuse Web, :router\n{table}\nend",
        "lib/feed_controller.ex": f"defmodule Web.Api.FeedController do\n{body}\nend",
    }


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ('get "/a/:id", Web.Api.FeedController, :show', ["GET /a/{id}"]),
        ('scope "/a", Web do\nscope "/b", Api, as: :b do\npost "/", FeedController, :show\nend\nend', ["POST /a/b/"]),
        ('scope path: "/a", alias: Web.Api do\nresources "/b", FeedController, only: [:show]\nend', ["GET /a/b/{id}"]),
        ('alias Web.Api.FeedController\nmatch :*, "/a", FeedController, :show', ["/a"]),
        ('resources "/a", Other do\nget "/b", Web.Api.FeedController, :show\nend', ["GET /a/{id}/b"]),
        ('scope "/a", Web do\nget "/b", FeedController, :show\nend', ["..."]),
        ('get "/a", Web.Api.FeedController, :index', ["..."]),
    ],
)
def test_phoenix(routes, table, expected):
    assert routes(phoenix(table)) == expected


def test_a_helper_in_another_module_and_a_plug(routes):
    files = phoenix(
        'get "/a", Web.Api.FeedController, :show\nforward "/b", Web.Tail', "def show(c, _), do: Web.Events.open(c)"
    )
    files["lib/events.ex"] = (
        f'defmodule Web.Events do\n@doc "Sets text/event-stream"\ndef open(conn) do\n{OPEN}\nend\nend'
    )
    files["lib/tail.ex"] = "defmodule Web.Tail do\nalias Web.Events\ndef call(conn, _), do: conn |> Events.open()\nend"
    assert routes(files) == ["/b", "GET /a"]


def test_plug_router_under_a_forward(routes):
    files = phoenix('scope "/a" do\nforward "/b", Web.Inner\nend', "")
    files["lib/inner.ex"] = f'defmodule Web.Inner do\nuse Plug.Router\nget "/c" do\n{OPEN}\nend\nend'
    assert routes(files) == ["GET /a/b/c"]


@pytest.mark.parametrize(
    ("start", "clauses", "seconds"),
    [
        ("", 'after\n@gap -> chunk(conn, ": ping\\n\\n")\nwait(conn)', 25),
        ("", 'after\n@gap -> chunk(conn, ": ping\\n\\n")', None),
        ("", "after\n@gap -> wait(conn)", None),
        (":timer.send_interval(9_000, :beat)", ':beat -> chunk(conn, ":\\n\\n")\nwait(conn)', 9),
        ("", ':beat -> chunk(conn, ":\\n\\n")\nProcess.send_after(self(), :beat, 7000)\nwait(conn)', 7),
        ("Process.send_after(self(), :beat, 7000)", ':beat -> chunk(conn, ":\\n\\n")\nwait(conn)', None),
        (":timer.send_interval(9_000, {:beat, 1})", '{:beat, _} -> chunk(conn, ":\\n\\n")\nwait(conn)', 9),
        (":timer.send_interval(9_000, :beat)", '{:beat, _} -> chunk(conn, ":\\n\\n")\nwait(conn)', None),
        (":timer.send_interval(9_000, {:other, 1})", '{:beat, _} -> chunk(conn, ":\\n\\n")\nwait(conn)', None),
        ("", '{:beat, n} -> chunk(conn, ":\\n\\n")\nProcess.send_after(self(), {:beat, n}, 7000)\nwait(conn)', 7),
    ],
)
def test_heartbeat(endpoints, start, clauses, seconds):
    body = f"@gap :timer.seconds(25)\ndef show(conn, _) do\n{start}\n{OPEN} |> wait()\nend\n"
    body += f"defp wait(conn) do\nreceive do\n:stop -> conn\n{clauses}\nend\nend"
    [found] = endpoints(phoenix('get "/a", Web.Api.FeedController, :show', body))
    assert found.heartbeat == seconds


@pytest.mark.parametrize(
    ("pipeline", "plug", "is_sent"),
    [
        ("live", "", True),
        ("api", "", False),
        ("api", "plug :own when action in [:show]", True),
        ("api", "plug :own when action in [:index]", False),
    ],
)
def test_header_from_a_plug(endpoints, pipeline, plug, is_sent):
    table = f'pipeline :live do\nplug :bare\nend\nscope "/" do\npipe_through [:{pipeline}]\n'
    table += f'get "/a", Web.Api.FeedController, :show\nend\ndefp bare(conn, _), do: {HEADER}'
    [found] = endpoints(phoenix(table, f"{plug}\ndef show(conn, _), do: {OPEN}\ndefp own(conn, _), do: {HEADER}"))
    assert ("X-Accel-Buffering" in found.headers) == is_sent
