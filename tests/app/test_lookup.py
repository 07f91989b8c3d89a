"""A declared stream finds its handler, though nothing in the source shows that it streams."""

import pytest

from sselint.app.lookup import answering
from sselint.app.search import endpoints_of
from sselint.model import Options, Request
from sselint.sources.project import Project

HEADER = '"X-Accel-Buffering", "no"'
APPS = {
    "minimal API": {
        "Program.cs": f"""var app = WebApplication.Create();
        app.MapGroup("/api").MapGet("/feed", (HttpResponse r) => {{ r.Headers.Append({HEADER}); }});"""
    },
    "controller": {
        "FeedController.cs": f"""[Route("api/feed")]
        public class FeedController {{
            [HttpGet]
            public void Get() {{ Response.Headers.Append({HEADER}); }}
        }}"""
    },
    "axum": {
        "main.rs": f"""fn main() {{ axum::serve(socket, Router::new().route("/api/feed", get(follow))); }}
        fn follow() -> Response {{ Response::builder().header({HEADER}).body(events()) }}"""
    },
    "Ktor": {"App.kt": f'fun main() {{\n routing {{\n get("/api/feed") {{ call.response.header({HEADER}) }}\n }}\n}}'},
    "Rails": {
        "config/routes.rb": 'Rails.application.routes.draw do\n get "/api/feed", to: "news#follow"\nend',
        "news_controller.rb": f"class NewsController\n def follow\n response.set_header({HEADER})\n end\nend",
    },
    "Laravel": {
        "routes/api.php": "<?php\nRoute::get('/feed', [News::class, 'follow']);",
        "News.php": f"<?php\nclass News {{ function follow() {{ return events()->header({HEADER}); }} }}",
    },
    "Phoenix": {
        "router.ex": 'defmodule Router do\n use Phoenix.Router\n get "/api/feed", News, :follow\nend',
        "news.ex": f"defmodule News do\n def follow(conn, _) do\n put_resp_header(conn, {HEADER})\n end\nend",
    },
}


def headers_for(path, method="GET"):
    project = Project(["."], Options())
    found = answering(project, Request(method=method, path=path), endpoints_of(project), lambda file: True)
    return [one.headers for one in found]


@pytest.mark.parametrize("name", APPS)
def test_the_handlers_header_counts_for_its_own_route(workspace, name):
    workspace.write(APPS[name])
    assert headers_for("/api/feed") == [{"X-Accel-Buffering": "no"}]
    assert headers_for("/api/feed", "POST") == headers_for("/other/feed/more") == []


def test_the_request_shows_a_prefix_that_the_source_does_not(workspace):
    text = f"""const app = express(), news = express.Router();
    app.use("/api", (req, res, next) => {{ res.set({HEADER}); next(); }});
    news.get("/feed", (req, res) => {{ res.type("text/event-stream"); }});
    app.use(settings().prefix, news);"""
    workspace.write({"app.js": text})
    assert [one.headers for one in endpoints_of(Project(["."], Options()))] == [{}]
    assert headers_for("/api/feed") == [{"X-Accel-Buffering": "no"}]
    assert headers_for("/v2/feed") == [{}]
