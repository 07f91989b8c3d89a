"""Spring and Ktor."""

import pytest

from sselint.model.http import UNKNOWN_INTERVAL


def spring(members, **others):
    controller = f'@RestController\n@RequestMapping(ROOT)\nclass Talk {{\n{members}\n}}\n\nconst val ROOT = "/talk"\n'
    return {"pom.xml": "", "Talk.kt": controller, **{f"{name}.kt": text for name, text in others.items()}}


def ktor(block, rest=""):
    return {
        "App.kt": f"import io.ktor.server.sse.*\nfun Application.module() {{\nrouting {{\n{block}\n}}\n}}\n{rest}\n"
    }


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ('@GetMapping("/a", produces = [MediaType.TEXT_EVENT_STREAM_VALUE])\nfun a() = hub.all()', ["GET /talk/a"]),
        (
            '@PostMapping(\n  value = ["/b"], // (\n)\nsuspend fun b(): SseEmitter {\nreturn hub.one()\n}',
            ["POST /talk/b"],
        ),
        (
            '@GetMapping("$ROOT/{id}")\nfun c(@PathVariable id: Int): Flow<ServerSentEvent<A>> = x',
            ["GET /talk/talk/{id}"],
        ),
        ("@GetMapping\nfun d() = SseEmitter(0L)", ["GET /talk"]),
        ('@PostMapping("/e")\nfun e() {\nall.add(SseEmitter())\n}', []),
    ],
)
def test_spring(routes, members, expected):
    assert routes(spring(members)) == expected


def test_spring_service_with_a_shared_timer(endpoints):
    hub = """
        @EnableScheduling
        class Hub {
            private val all = mutableSetOf<Any>()
            fun join(): Any {
                val one = SseEmitter(0L)
                all.add(one)
                return one
            }
            @Scheduled(fixedRate = 20_000)
            fun beat() {
                all.forEach { it.send(SseEmitter.event().comment("")) }
            }
        }
    """
    [found] = endpoints(spring('@GetMapping("/a")\nfun a() = hub.join()', Hub=hub))
    assert (found.path, found.heartbeat) == ("/talk/a", 20)


def test_spring_filter_sends_the_header(endpoints):
    servlet = """
        @Component
        class Headers : OncePerRequestFilter() {
            override fun doFilterInternal(response: Response) {
                response.setHeader("X-Accel-Buffering", "no")
            }
        }
    """
    [found] = endpoints(spring("@GetMapping\nfun d() = SseEmitter(0L)", Headers=servlet))
    assert "X-Accel-Buffering" in found.headers


def test_spring_router_functions(routes):
    source = """
        fun all(feed: Feed) = coRouter {
            "/api".nest {
                GET("/feed", feed::follow)
            }
        }
        class Feed {
            suspend fun follow(request: ServerRequest) = ok().sse().bodyAndAwait(x)
        }
    """
    assert routes({"All.kt": source}) == ["GET /api/feed"]


@pytest.mark.parametrize(
    ("block", "rest", "expected"),
    [
        ('route("/a") {\nauthenticate("jwt") {\nsse("/{id}") { }\n}\n}', "", ["GET /a/{id}"]),
        ('route("/a", HttpMethod.Post) {\nsse { }\n}', "", ["POST /a"]),
        ('route("/a") { feeds() }', 'fun Route.feeds() {\nsse("b") { }\n}', ["GET /a/b"]),
        ("", 'fun Route.feeds() {\nsse("/b") { }\n}', ["GET .../b"]),
        ('post("/a") {\ncall.respondTextWriter(ContentType.Text.EventStream) { }\n}', "", ["POST /a"]),
        ('get("/a") {\ncall.respondBytesWriter(contentType = ContentType.Text.EventStream) { }\n}', "", ["GET /a"]),
        ('get("/a") {\nclient.sse("/b") { }\nclient.get("/c") { accept(ContentType.Text.EventStream) }\n}', "", []),
    ],
)
def test_ktor(routes, block, rest, expected):
    assert routes(ktor(block, rest)) == expected


@pytest.mark.parametrize(
    ("body", "seconds"),
    [
        ("", None),
        ("heartbeat()", 30),
        ("heartbeat {\nperiod = 2.minutes\n}", 120),
        ("heartbeat {\nperiod = settings.gap\n}", UNKNOWN_INTERVAL),
        ("// heartbeat()", None),
        ("cluster.heartbeat()", None),
        ('launch {\nwhile (true) {\nsend(ServerSentEvent(comments = "hi"))\ndelay(8_000)\n}\n}', 8),
    ],
)
def test_ktor_heartbeat(endpoints, body, seconds):
    [found] = endpoints(ktor(f'sse("/a") {{\n{body}\n}}'))
    assert (found.heartbeat, found.headers) == (seconds, {"X-Accel-Buffering": "no"})


@pytest.mark.parametrize(("where", "is_sent"), [("/a", True), ("/b", False)])
def test_ktor_plugin_covers_its_own_route(endpoints, where, is_sent):
    plugin = 'install(DefaultHeaders) {\nheader("X-Accel-Buffering", "no")\n}\n'
    stream = "get {\ncall.respondTextWriter(ContentType.Text.EventStream) { }\n}\n"
    blocks = (f'route("{path}") {{\n{plugin * (path == where)}{stream * (path == "/a")}}}' for path in ("/a", "/b"))
    [found] = endpoints(ktor("\n".join(blocks)))
    assert ("X-Accel-Buffering" in found.headers) == is_sent
