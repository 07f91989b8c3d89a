"""Rails, Sinatra and Rack."""

import pytest

TYPE = 'response.headers["Content-Type"] = "text/event-stream"'
HEADER = 'response.headers["X-Accel-Buffering"] = "no"'


def rails(table, body=f"def watch\n{TYPE}\nend", name="JobsController", **others):
    return {
        "Gemfile": 'gem "rails"',
        "config/routes.rb": f"Rails.application.routes.draw do\n{table}\nend\n",
        "app/controllers/jobs_controller.rb": f"class {name} < ApplicationController\n{body}\nend\n",
        **{f"app/{file}.rb": text for file, text in others.items()},
    }


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ('get "/live", to: "jobs#watch"', ["GET /live"]),
        ("post 'live/:id(.:format)' => 'jobs#watch', :as => :live", ["POST /live/{id}"]),
        ('get "jobs/watch"', ["GET /jobs/watch"]),
        ('match "/a", controller: :jobs, action: :watch, via: [:get, :post]', ["/a"]),
        ("resources(:jobs) { get :watch }", ["GET /jobs/{job_id}/watch"]),
        ("resources :jobs do\nmember do\npost 'watch'\nend\nend", ["POST /jobs/{id}/watch"]),
        ("resources(:jobs, path: 'work') { get :watch, on: :collection }", ["GET /work/watch"]),
        ("resource(:job) { get :watch }", ["GET /job/watch"]),
        (
            "resources(:teams) { resources(:jobs) { get :watch, on: :member } }",
            ["GET /teams/{team_id}/jobs/{id}/watch"],
        ),
        ("resources(:teams, shallow: true) { resources(:jobs) { get :watch, on: :member } }", ["GET /jobs/{id}/watch"]),
        ("scope '(:locale)' do\nscope path: 'v1', controller: :jobs do\nget :watch\nend\nend", ["GET /v1/watch"]),
        ("concern(:live) { get :watch, on: :member }\nresources :jobs, concerns: :live", ["GET /jobs/{id}/watch"]),
        ('namespace(:admin) { get "a", to: "jobs#watch" }', ["..."]),
        ('# get "/live", to: "jobs#watch"', ["..."]),
    ],
)
def test_rails_routes(routes, table, expected):
    assert routes(rails(table)) == expected


def test_rails_modules_drawn_files_and_resources(routes):
    files = rails(
        "namespace(:api) { draw :v1 }", f"def index\n{TYPE}\nend\ndef show\n{TYPE}\nend", "Api::V1::JobsController"
    )
    files["config/routes/v1.rb"] = "scope module: :v1 do\nresources :jobs, only: %i[show]\nend"
    assert routes(files) == ["GET /api/jobs/{id}"]


def test_an_engine_is_where_it_is_mounted(routes):
    files = rails('mount Queue::Engine => "/queue"', name="Queue::JobsController")
    files["queue/config/routes.rb"] = 'Queue::Engine.routes.draw do\nget "a", to: "jobs#watch"\nend'
    assert routes(files) == ["GET /queue/a"]


@pytest.mark.parametrize(
    ("body", "concern"),
    [
        (f"before_action :open, only: :watch\ndef watch; end\ndef list; end\ndef open\n{TYPE}\nend", ""),
        ("include Live\ndef watch\nopen\nend\ndef list; end", f"def open\n{TYPE}\nend"),
        ("include Live\ndef list; end", "def watch\nSSE.new(response.stream)\nend"),
    ],
)
def test_rails_filters_and_concerns(routes, body, concern):
    files = rails('get "a", to: "jobs#watch"\nget "b", to: "jobs#list"', body, live=f"module Live\n{concern}\nend")
    assert routes(files) == ["GET /a"]


@pytest.mark.parametrize(
    ("source", "rackup", "expected"),
    [
        ("get '/feed', provides: 'text/event-stream' do\nend", "", "GET /feed"),
        ("namespace '/a' do\npost('/:id') { content_type 'text/event-stream' }\nend", "", "POST /a/{id}"),
        ("get('/feed') { content_type 'text/event-stream' }", "map('/b') { run Board }", "GET /b/feed"),
        (
            "def call(env)\n[200, { 'content-type' => 'text/event-stream' }, []]\nend",
            "map('/c') { run Board.new }",
            "/c",
        ),
    ],
)
def test_sinatra_and_rack(routes, source, rackup, expected):
    assert routes({"board.rb": f"class Board < Base\n{source}\nend", "config.ru": rackup}) == [expected]


@pytest.mark.parametrize(
    ("body", "seconds"),
    [
        ('loop do\nresponse.stream.write(": ping\\n\\n")\nsleep 20\nend', 20),
        ('Thread.new { loop { sleep GAP; sse.write("", event: "heartbeat") } }', 12),
        ('while true\nitem = queue.pop(timeout: 9)\nsse.write({}, event: "ping") unless item\nend', 9),
        ('loop do\nsleep 1\nsse.write({}, event: "ping") if turn % 90 == 0\nend', None),
        ('loop do\nRails.logger.info(event: "ping")\nsleep 5\nend', None),
        ('loop do\n# sse.write({}, event: "ping")\nsleep 5\nend', None),
        ('sse.write({}, event: "ping")\nsleep 5', None),
    ],
)
def test_heartbeat(endpoints, body, seconds):
    [found] = endpoints(rails('get "jobs/watch"', f"GAP = 12.seconds\ndef watch\n{TYPE}\n{body}\nend"))
    assert found.heartbeat == seconds


@pytest.mark.parametrize(
    ("own", "base", "is_sent"),
    [
        ("before_action :unbuffer", "", True),
        ("before_action :unbuffer, except: [:watch]", "", False),
        ("", "before_action :unbuffer", True),
        ("", "", False),
    ],
)
def test_header_from_a_filter(endpoints, own, base, is_sent):
    parent = f"class ApplicationController\n{base}\ndef unbuffer\n{HEADER}\nend\nend"
    [found] = endpoints(rails('get "jobs/watch"', f"{own}\ndef watch\n{TYPE}\nend", application_controller=parent))
    assert ("X-Accel-Buffering" in found.headers) == is_sent


@pytest.mark.parametrize(("own_site", "status"), [("passenger_enabled on;", 0), ("root /srv;", 1)])
def test_an_app_that_passenger_runs_is_not_behind_the_only_upstream(workspace, own_site, status):
    forum = "server {\nserver_name talk.example;\nlocation / { proxy_pass http://127.0.0.1:9000; }\n}\n"
    workspace.write(rails('get "jobs/watch"') | {"nginx.conf": f"{forum}server {{\n{own_site}\n}}\n"})
    assert workspace.run("check", ".").exit_code == status
