import pytest

from tests.apps.rig import HELD, STREAMS, example, served
from tests.programs import each_binary, free_port

LOCK = "GEM\n  specs:\n    rack (%s)\n"
DELETE = "Rails.application.config.middleware.delete Rack::ETag"
CONCERN = 'module Live\n  def prepare\n    headers["ETag"] = "0"\n  end\nend'

BOOT = """
    require "rails"
    require "action_controller/railtie"
    require_relative "config/application"
    class ApplicationController < ActionController::API; end
    module Answer
      def self.each_word = %w[one word at a time].each { |word| yield word; sleep 0.3 }
    end
    Rails.application.config.eager_load = true
    Rails.application.initialize!
    run Rails.application
"""


@each_binary("puma")
@pytest.mark.parametrize(("kind", "expected"), [("bad", HELD), ("good", STREAMS)])
def test_real_rails_on_rack_2_holds_only_the_bad_example(workspace, puma, kind, expected):
    port, variables = free_port(), {"SECRET_KEY_BASE": "unused"}
    workspace.write(example("rails-etag", kind) | {"config.ru": BOOT})
    command = [puma, "-e", "production", "-b", f"tcp://127.0.0.1:{port}"]
    assert served(command, port, workspace.path, variables=variables) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"Gemfile": 'gem "rails"', "Gemfile.lock": LOCK % "2.2.6.4"}, "error"),
        ({"Gemfile.lock": LOCK % "2.1.4"}, None),
        ({"Gemfile": 'gem "rails"', "Gemfile.lock": LOCK % "3.1.0"}, None),
        ({"Gemfile": 'gem "rails", "~> 7.1"'}, None),
        ({"Gemfile": 'gem "rails"'}, "note"),
        ({"config/initializers/live.rb": DELETE}, None),
        ({"config/initializers/live.rb": "# " + DELETE}, "error"),
        ({"config/environments/development.rb": DELETE}, "error"),
        ({"app/controllers/concerns/live.rb": CONCERN}, None),
        ({"app/controllers/pages_controller.rb": CONCERN}, "error"),
    ],
)
def test_rack_etag(workspace, files, expected):
    assert workspace.write(example("rails-etag", "bad") | files).report("check")["rules"].get("rails-etag") == expected


@pytest.mark.parametrize(
    ("locked", "options", "expected"),
    [
        ({"cowboy": "2.12.0"}, "", ("error", "total")),
        ({"cowboy": "1.1.2"}, "", None),
        ({"cowboy": "2.12.0", "bandit": "1.5.0"}, "", None),
        ({"cowboy": "2.12.0"}, "idle_timeout: 120_000", ("error", "total")),
        ({"cowboy": "2.12.0"}, "idle_timeout: :timer.hours(1)", None),
        ({"cowboy": "2.12.0"}, "idle_timeout: limit", ("warning", "total")),
        ({"cowboy": "2.12.0"}, "reset_idle_timeout_on_send: true", None),
        ({"cowboy": "2.10.0"}, "reset_idle_timeout_on_send: true", ("error", "total")),
    ],
)
def test_cowboy_with_a_heartbeat(workspace, locked, options, expected):
    files = {
        "mix.exs": "",
        "mix.lock": "".join(f'"{name}": {{:hex, :{name}, "{version}"}},\n' for name, version in locked.items()),
        "config/runtime.exs": f"config :chat, Endpoint, http: [protocol_options: [{options}]]",
    }
    findings = workspace.write(files).report("check", "--stream", "/chat", "--heartbeat", "15s")["findings"]
    assert next(((one["severity"], one["kind"]) for one in findings), None) == expected


@pytest.mark.parametrize(("hook", "expected"), [("", None), (", only: :other", "error")])
def test_a_filter_spares_only_its_own_actions(workspace, hook, expected):
    live = "include ActionController::Live"
    added = f'{live}\n  before_action :fresh{hook}\n  def fresh\n    headers["Last-Modified"] = "0"\n  end'
    assert (
        workspace.write(example("rails-etag", "bad", {live: added})).report("check")["rules"].get("rails-etag")
        == expected
    )
