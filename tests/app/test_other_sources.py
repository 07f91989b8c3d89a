"""Go, Spring, streams without a route, OpenAPI, and files that are not the app's own."""

import subprocess

import pytest

SET = 'w.Header().Set("Content-Type", "text/event-stream")'
FEED = 'app = FastAPI()\n# é\n@app.get("/feed")\ndef feed():\n    return EventSourceResponse(events())\n'


def test_gin_groups_through_functions_and_packages(routes):
    assert routes(
        {
            "main.go": """
                package main
                func main() {
                    r := gin.Default()
                    v1 := r.Group("/api/v1", auth())
                    router.Register(v1, talk, mail)
                }
            """,
            "router/router.go": """
                package router
                func Register(r *gin.RouterGroup, talk *handler.Talk, mail *handler.Mail) {
                    { g := r.Group("/mail"); g.POST("/send", mail.Send) }
                    { g := r.Group("/talk"); g.POST("/:id/send", talk.Send) }
                }
            """,
            "handler/talk.go": "package handler\nfunc (t *Talk) Send(c *gin.Context) { start(c.Writer) }\n",
            "handler/mail.go": "package handler\nfunc (m *Mail) Send(c *gin.Context) {}\n",
            "handler/sse.go": f"package handler\nfunc start(w http.ResponseWriter) {{ {SET} }}\n",
        }
    ) == ["POST /api/v1/talk/{id}/send"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('http.HandleFunc("/feed", feed)', "/feed"),
        ('mux := http.NewServeMux(); mux.Handle("GET /feed/{id}", auth(http.HandlerFunc(feed)))', "GET /feed/{id}"),
        (
            'in := http.NewServeMux(); in.HandleFunc("/feed", feed); http.Handle("/a/", http.StripPrefix("/a", in))',
            "/a/feed",
        ),
        ('r := chi.NewRouter(); r.Route("/a", func(r chi.Router) { r.With(auth).Get("/feed", feed) })', "GET /a/feed"),
        ('r := chi.NewRouter(); in := chi.NewRouter(); in.Get("/feed", feed); r.Mount("/b", in)', "GET /b/feed"),
        ('r := mux.NewRouter(); in := r.PathPrefix("/c").Subrouter(); in.HandleFunc("/feed", feed)', "/c/feed"),
        ('own.Reg(group, "/feed", http.MethodPost, feed)', "POST .../feed"),
        ("r.NoRoute(feed)", "..."),
    ],
)
def test_go_routers(routes, body, expected):
    source = f"package main\nfunc feed(w http.ResponseWriter, r *http.Request) {{ {SET} }}\nfunc main() {{ {body} }}\n"
    assert routes({"main.go": source}) == [expected]


def test_spring(routes):
    assert routes(
        {
            "pom.xml": "<project/>",
            "src/main/resources/application.yml": "server:\n  servlet:\n    context-path: /shop\n",
            "src/main/java/Talk.java": """
                @RestController
                @RequestMapping(Paths.TALK)
                class Talk {
                    @GetMapping(value = "/a", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
                    Flux<String> a() { return null; }

                    @PostMapping("/b/{id}")
                    public SseEmitter b() { return service.open(); }

                    @RequestMapping(path = {"/c"}, method = RequestMethod.GET)
                    public Flux<ServerSentEvent<String>> c() { return null; }

                    @GetMapping("/d")
                    String d() { return client.get().accept(MediaType.TEXT_EVENT_STREAM).retrieve().block(); }
                }
            """,
            "src/main/java/Paths.java": 'class Paths { static final String TALK = "/talk"; }',
        }
    ) == ["GET /shop/talk/a", "GET /shop/talk/c", "POST /shop/talk/b/{id}"]


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("feed.php", "<?php header('Content-Type: text/event-stream');", [".../feed.php"]),
        ("feed.pl", 'print $q->header(-type => "text/event-stream");', ["..."]),
        ("feed.rb", 'response.headers["Content-Type"] = "text/event-stream"', ["..."]),
        ("Feed.cs", 'Response.ContentType = "text/event-stream";', ["..."]),
        ("feed.ex", 'conn |> put_resp_content_type("text/event-stream")', ["..."]),
        ("main.rs", "    Sse::new(stream)", ["..."]),
        ("main.rs", 'client.get(url).header(ACCEPT, "text/event-stream")', []),
        ("main.rs", "// Content-Type: text/event-stream", []),
        ("main.go", 'package a\nfunc f() { req.Header.Set("Content-Type", "text/event-stream") }', []),
    ],
)
def test_the_literal_marks_a_service(routes, name, source, expected):
    assert routes({name: source}) == expected


def test_openapi_3(routes):
    assert routes(
        {
            "contract.yaml": """
                openapi: 3.1.0
                servers: [{url: "https://example.com/v1"}]
                paths:
                  /runs/{id}:
                    get: {responses: {200: {$ref: "#/components/responses/Live"}}}
                    put: {responses: {200: {content: {application/json: {}}}}}
                    post: {requestBody: {content: {text/event-stream: {}}}}
                components:
                  responses:
                    Live: {content: {text/event-stream: {}}}
            """
        }
    ) == ["GET /v1/runs/{id}"]


def test_swagger_2(routes):
    document = '{"basePath": "/api", "paths": {"/a": {"post": {"produces": ["text/event-stream"]}}}, "swagger": "2.0"}'
    assert routes({"docs/swagger.json": document}) == ["POST /api/a"]


@pytest.mark.parametrize(
    "name", ["tests/feed.py", "test_feed.py", "feed_test.py", "vendor/x/feed.py", "third_party/feed.py", "venv/feed.py"]
)
def test_tests_and_vendored_code_are_left_out(routes, name):
    assert routes({name: FEED}) == []


def test_ignored_files_are_left_out(workspace, routes):
    subprocess.run(["git", "init", "-q"], check=True)
    assert routes({".gitignore": "old/\n", "old/feed.py": FEED}) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_files_as_people_save_them(endpoints, encoding):
    [found] = endpoints({"feed.py": FEED.replace("\n", "\r\n").replace("    ", "\t").encode(encoding)})
    assert (found.path, found.evidence[0].span.line) == ("/feed", 5)
    assert found.evidence[0].span.text == "EventSourceResponse("


def test_source_is_never_run(workspace, routes):
    assert routes({"feed.py": f'open("ran", "w")\n{FEED}'}) == ["GET /feed"]
    assert not (workspace.path / "ran").exists()


@pytest.mark.parametrize(
    "rest",
    [
        "def broken(:\n",
        "x = " + "(" * 5000 + "EventSourceResponse(1)" + ")" * 5000 + "\n" * 50,
        "a = b\nb = a\n@a.get(a)\ndef loop():\n    return loop(EventSourceResponse(1))\n",
    ],
    ids=["syntax error", "deep", "circular"],
)
def test_odd_code_does_not_hide_the_rest(routes, rest):
    assert "GET /feed" in routes({"feed.py": FEED + rest})
