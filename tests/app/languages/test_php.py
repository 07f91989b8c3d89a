"""Laravel, Symfony and plain scripts."""

import pytest

STREAM = "return response()->stream(function () { %s }, 200, ['Content-Type' => 'text/event-stream']);"
PING = 'echo ": ping\\n\\n";'


def laravel(table, body="", action="show", file="web", routing="", middleware=""):
    return {
        "composer.json": "{}",
        "bootstrap/app.php": f"<?php\nreturn Application::configure()->withRouting("
        f"{file}: __DIR__.'/../routes/{file}.php'{routing})"
        f"->withMiddleware(function ($middleware) {{ {middleware} }});",
        f"routes/{file}.php": f"<?php\nuse App\\Http\\Feed;\n{table}",
        "app/Http/Feed.php": f"<?php\nnamespace App\\Http;\nclass Feed {{\n"
        f"public function {action}() {{ {STREAM % body} }}\n}}",
    }


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        ("Route::get('a/{id}', [Feed::class, 'show'])->name('a');", {}, ["GET /a/{id}"]),
        ("Route::post('a', [Feed::class, 'show']);", {"file": "api"}, ["POST /api/a"]),
        ("Route::post('a', [Feed::class, 'show']);", {"file": "api", "routing": ", apiPrefix: 'v2'"}, ["POST /v2/a"]),
        ("Route::group(['prefix' => 'a'], function () { Route::any('b', 'Feed@show'); });", {}, ["/a/b"]),
        ("Route::controller(Feed::class)->prefix('a')->group(fn () => Route::get('b', 'show'));", {}, ["GET /a/b"]),
        ("Route::middleware('auth')->match(['post'], 'a', Feed::class);", {"action": "__invoke"}, ["POST /a"]),
        ("Route::apiResource('a.b', Feed::class)->only(['show']);", {}, ["GET /a/{id}/b/{id}"]),
        ("Route::resource('a', Feed::class)->except('show');", {}, ["..."]),
        ("Route::get('a', [\\Other\\Feed::class, 'show']);", {}, ["..."]),
        ("Route::get('a', function () { return response()->eventStream($f); });", {}, ["GET /a"]),
    ],
)
def test_laravel(routes, table, options, expected):
    assert routes(laravel(table, **options)) == expected


def test_laravel_files_that_a_provider_and_a_group_load(routes):
    files = laravel("Route::prefix('b')->group(function () { require __DIR__.'/more/live.php'; });", file="api")
    del files["bootstrap/app.php"]
    files["routes/more/live.php"] = "<?php Route::get('c', [\\App\\Http\\Feed::class, 'show']);"
    files["app/Providers/Routes.php"] = (
        "<?php class Routes extends ServiceProvider { function boot() {"
        " Route::prefix('a')->group(base_path('routes/api.php')); } }"
    )
    assert routes(files) == ["GET /a/b/c"]


@pytest.mark.parametrize(
    ("above", "table", "expected"),
    [
        ("#[Route('/b', methods: ['POST'])]", "all: {resource: ../src/, prefix: /v1}", ["POST /v1/a/b"]),
        ('/**\n* @Route("/b", methods={"GET"})\n*/', "all: {resource: {path: ../src/Web/}}", ["GET /a/b"]),
        ("#[Route(path: '/b')]", "all: {resource: ../lib/, prefix: /v1}", [".../a/b"]),
        ("", "one: {path: /c, controller: 'App\\Web\\Feed::show', methods: [GET]}", ["GET /c"]),
    ],
)
def test_symfony(endpoints, routes, above, table, expected):
    source = (
        "<?php\nnamespace App\\Web;\nuse Symfony\\Component\\HttpFoundation\\EventStreamResponse;\n#[Route('/a')]\n"
    )
    source += f"class Feed {{\n{above}\npublic function show() {{ return new EventStreamResponse($f); }}\n}}"
    files = {"composer.json": "{}", "config/routes.yaml": table, "src/Web/Feed.php": source}
    assert routes(files) == expected
    assert endpoints(files)[0].headers == {"X-Accel-Buffering": "no"}


def test_a_script_under_the_web_root(endpoints):
    source = f"<?php\nheader('Content-Type: text/event-stream');\nwhile (true) {{ {PING} sleep(10); }}"
    [found] = endpoints({"public/live/feed.php": source})
    assert (found.path, found.whole, found.heartbeat) == ("/live/feed.php", True, 10)


@pytest.mark.parametrize(
    ("body", "seconds"),
    [
        (f"while (true) {{ {PING} usleep(500000); }}", 0.5),
        (f"while (true) {{ if (time() - $last >= 25) {{ {PING} }} sleep(1); }}", 25),
        (f"foreach ($items as $item) {{ {PING} sleep(1); }}", None),
    ],
)
def test_heartbeat(endpoints, body, seconds):
    [found] = endpoints(laravel("Route::get('a', [Feed::class, 'show']);", body))
    assert found.heartbeat == seconds


@pytest.mark.parametrize(
    ("chain", "middleware", "body", "is_sent"),
    [
        ("", "", "echo 1;", False),
        ("", "", "yield 1;", True),
        ("->middleware(Bare::class)", "", "", True),
        ("->middleware(['auth', 'bare'])", "$middleware->alias(['bare' => Bare::class]);", "", True),
        ("", "$middleware->alias(['bare' => Bare::class]);", "", False),
        ("", "$middleware->append(Bare::class);", "", True),
        ("", "$middleware->web(append: [Bare::class]);", "", True),
        ("", "$middleware->api(append: [Bare::class]);", "", False),
    ],
)
def test_header(endpoints, chain, middleware, body, is_sent):
    files = laravel(f"Route::get('a', [Feed::class, 'show']){chain};", body, middleware=middleware)
    files["app/Bare.php"] = "<?php class Bare { function handle($r) { $r->headers->set('X-Accel-Buffering', 'no'); } }"
    [found] = endpoints(files)
    assert ("X-Accel-Buffering" in found.headers) == is_sent


def test_slim_hands_a_group_over_under_any_name(routes):
    text = """<?php $app->group('/v1', function ($inner) {
        $inner->get('/feed', fn ($request, $reply) => $reply->withHeader('Content-Type', 'text/event-stream'));
    });"""
    assert routes({"public/index.php": text}) == ["GET /v1/feed"]
