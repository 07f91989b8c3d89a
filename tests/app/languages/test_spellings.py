"""Whole small apps, as their frameworks' guides lay them out, and as editors save them."""

import textwrap
from pathlib import Path

import pytest

from sselint.app.files import TRANSLATED, searched_in
from sselint.app.search import endpoints_of
from sselint.model import Options
from sselint.sources.project import Project

# Each with its stream's path and heartbeat. All send the header.
APPS = {
    "axum": (
        "/api/rooms/{id}",
        15,
        {
            "src/main.rs": """
                #[tokio::main]
                async fn main() -> Result<()> {
                    axum::serve(listener, app(state)).with_graceful_shutdown(stop()).await?;
                    Ok(())
                }
                fn app(state: State) -> Router {
                    let api = if state.open { web::routes(state.clone()) } else { Router::new() };
                    Router::new().nest("/api", api).with_state(state)
                }
            """,
            "src/web/mod.rs": """
                pub use self::live::*;
                pub fn routes(state: State) -> Router<State> {
                    return Router::<State>::new().route("/rooms/{id}", axum::routing::get(Rooms::watch));
                }
            """,
            "src/web/live.rs": """
                pub struct Rooms;
                impl Rooms {
                    pub async fn watch() -> impl IntoResponse {
                        let mut response = events(all()).into_response();
                        response.headers_mut().insert("X-Accel-Buffering", "no".parse().unwrap());
                        response
                    }
                }
                fn events<S>(all: S) -> Sse<S> {
                    Sse::new(all).keep_alive(axum::response::sse::KeepAlive::default())
                }
            """,
        },
    ),
    "actix": (
        "/v1/events",
        10,
        {
            "src/main.rs": """
                async fn main() {
                    HttpServer::new(move || {
                        let bare = DefaultHeaders::new().add(("X-Accel-Buffering", "no"));
                        App::new().wrap(bare).service(web::scope("/v1").route("/events", web::get().to(events)))
                    });
                }
                async fn events() -> HttpResponse {
                    let body = stream! {
                        loop {
                            match timeout(Duration::from_secs(10), rx.recv()).await {
                                Ok(one) => yield one,
                                Err(_) => yield Bytes::from_static(b": idle\\n\\n"),
                            }
                        }
                    };
                    HttpResponse::Ok().content_type(mime::TEXT_EVENT_STREAM).streaming(body)
                }
            """
        },
    ),
    "aspnet": (
        "/api/feeds/live",
        20,
        {
            "Paths.cs": """
                public static class Paths {
                    public const string Api = "api";
                    public static class Feeds { public const string Root = Api + "/feeds"; }
                }
            """,
            "Feeds.Base.cs": "[Route(Paths.Feeds.Root)]\npublic partial class FeedsController { }\n",
            "Feeds.cs": """
                namespace Shop {
                    public partial class FeedsController {
                        [HttpGet("live")]
                        public async Task Live(CancellationToken stop) {
                            Response.StartEvents();
                            await Pump(stop);
                        }
                        async Task Pump(CancellationToken stop) {
                            while (!stop.IsCancellationRequested) {
                                var first = await Task.WhenAny(next, Task.Delay(Gap, stop));
                                if (first != next) await Response.WriteAsync(": keep-alive\\n\\n");
                            }
                        }
                        private static readonly TimeSpan Gap = TimeSpan.FromSeconds(20);
                    }
                }
            """,
            "Responses.cs": """
                public static class Responses {
                    public static void StartEvents(this HttpResponse response) {
                        response.Headers.ContentType = MediaTypeNames.Text.EventStream;
                        response.Headers.Append("X-Accel-Buffering", "no");
                    }
                }
            """,
        },
    ),
    "rails": (
        "/api/v1/chats/{chat_id}/stream",
        15,
        {
            "config/routes.rb": """
                Rails.application.routes.draw do
                  namespace :api, defaults: { format: :json } do
                    constraints(Signed.new) do
                      namespace :v1 do
                        resources :chats, only: [] do
                          resource :stream, only: :show, module: :chats
                        end
                      end
                    end
                  end
                end
            """,
            "app/controllers/api/v1/chats/streams_controller.rb": """
                class Api::V1::Chats::StreamsController < Api::BaseController
                  include Streaming

                  def show
                    with_events { |sse| relay(sse) }
                  end
                end
            """,
            "app/controllers/concerns/streaming.rb": """
                module Streaming
                  GAP = 15

                  private

                  def with_events
                    response.set_header("X-Accel-Buffering", "no")
                    response.content_type = "text/event-stream"
                    keep_open
                    yield
                  end

                  def keep_open
                    Thread.new do
                      until response.stream.closed?
                        sleep GAP
                        response.stream.write ":\\n\\n"
                      end
                    end
                  end
                end
            """,
        },
    ),
    "laravel": (
        "/hooks/v1/jobs/{job}",
        5,
        {
            "bootstrap/app.php": """
                <?php
                return Application::configure()->withRouting(
                    api: __DIR__.'/../routes/api.php',
                    then: function () {
                        Route::middleware('api')->prefix('hooks')->group(base_path('routes/hooks.php'));
                    },
                );
            """,
            "routes/hooks.php": """
                <?php
                use App\\Http\\Controllers\\{Jobs, Users};
                Route::name('v1.')
                    ->prefix('v1')
                    ->group(static function (): void {
                        Route::get('jobs/{job}', [Jobs::class, 'watch'])->whereNumber('job');
                    });
            """,
            "app/Http/Controllers/Jobs.php": """
                <?php
                namespace App\\Http\\Controllers;
                class Jobs {
                    public function __construct(private readonly Streamer $out) {}
                    public function watch(Job $job) { return $this->out->send($job); }
                }
            """,
            "app/Streamer.php": """
                <?php
                class Streamer {
                    private const GAP = 5;
                    private const HEADERS = ['Content-Type' => 'text/event-stream', 'X-Accel-Buffering' => 'no'];
                    public function send($job) {
                        return new StreamedResponse(function () {
                            while (! connection_aborted()) {
                                echo ':' . "\\n\\n";
                                sleep(self::GAP);
                            }
                        }, 200, self::HEADERS);
                    }
                }
            """,
        },
    ),
    "phoenix": (
        "/api/events",
        20,
        {
            "lib/router.ex": """
                defmodule ShopWeb.Router do
                  use Phoenix.Router
                  scope "/api", ShopWeb do
                    pipe_through :api
                    get("/events", EventController, :index)
                  end
                end
            """,
            "lib/event_controller.ex": """
                defmodule ShopWeb.EventController do
                  @headers [{"content-type", "text/event-stream"}, {"x-accel-buffering", "no"}]

                  def index(%{assigns: %{user: nil}} = conn, _), do: send_resp(conn, 401, "")

                  def index(conn, _params) do
                    schedule()
                    conn |> merge_resp_headers(@headers) |> send_chunked(200) |> loop
                  end

                  defp schedule, do: Process.send_after(self(), :beat, 20_000)

                  defp loop(conn) do
                    receive do
                      :beat ->
                        schedule()
                        with {:ok, conn} <- chunk(conn, ": hi\\n\\n"), do: loop(conn)
                    end
                  end
                end
            """,
        },
    ),
    "webflux": (
        "/shop/orders/live",
        15,
        {
            "pom.xml": "<project/>",
            "src/main/resources/application.yml": "spring:\n  webflux:\n    base-path: /shop\n",
            "Paths.kt": 'object Paths {\n    const val ORDERS = "/orders"\n}\n',
            "Orders.kt": """
                @RestController @RequestMapping(Paths.ORDERS)
                class Orders(private val bus: Bus, @param:Value($$"${a:#{null}}") val port: Int?) {
                    @Operation(summary = "Follows (all) orders", tags = [Tag(name = "a")])
                    @GetMapping(path = ["/live"])
                    fun live(response: ServerHttpResponse): Flow<ServerSentEvent<String>> {
                        response.headers.add("X-Accel-Buffering", "no")
                        return merge(bus.all(), beats())
                    }

                    private fun beats() = flow {
                        while (true) {
                            emit(ServerSentEvent.builder<String>().comment("hi").build())
                            delay(15.seconds)
                        }
                    }
                }
            """,
        },
    ),
}
SAVED = {
    "plain": str.encode,
    "crlf-bom-tabs": lambda text: text.replace("\n", "\r\n").replace("    ", "\t").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
}


def write(root, files, save=str.encode):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes((str.encode if name.endswith(".yml") else save)(textwrap.dedent(text).lstrip()))


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", APPS)
def test_an_app(endpoints, name, saved):
    path, heartbeat, files = APPS[name]
    write(Path.cwd(), files, SAVED[saved])
    [found] = endpoints({})
    assert (found.path, found.whole, found.heartbeat) == (path, True, heartbeat)
    assert found.headers["X-Accel-Buffering"] == "no"


@pytest.mark.parametrize("name", APPS)
def test_a_damaged_file_raises_nothing(endpoints, name):
    files = APPS[name][2]
    for cut, text in files.items():
        for end in range(0, len(text), 37):
            write(Path.cwd(), files | {cut: text[:end] + text[end + 23 :]})
            assert all(found.evidence for found in endpoints({}))


def test_only_the_files_on_a_streams_way_are_parsed(workspace):
    others = {f"app/models/model{n}.rb": f"class Model{n}\n  def show; end\nend\n" for n in range(50)}
    write(Path.cwd(), APPS["rails"][2] | others | {"lib/a.rs": "fn main() {}"})
    project = Project(["."], Options())
    endpoints_of(project)
    files = (file for language in TRANSLATED for file in searched_in(project).files(language))
    assert sorted(file.name for file in files if file.parsed) == ["routes.rb", "streaming.rb", "streams_controller.rb"]
