"""Libraries that bring their own stream, header or heartbeat."""

import json

import pytest

FASTAPI_MCP = "from fastapi_mcp import FastApiMCP\napp = FastAPI()\nmcp = FastApiMCP(app)\n"
FAST_MCP = 'from mcp.server.fastmcp import FastMCP\nmcp = FastMCP("tools")\n'
SDK = "@modelcontextprotocol/sdk"
SERVER = "@modelcontextprotocol/server"


@pytest.mark.parametrize(
    ("name", "source", "path", "heartbeat"),
    [
        (
            "main.py",
            "from sse_starlette import EventSourceResponse as Events\n"
            'app = FastAPI()\n@app.get("/feed")\ndef feed(): return Events(rows())\n',
            "/feed",
            15,
        ),
        (
            "main.py",
            "class Events(EventSourceResponse): pass\n"
            'app = FastAPI()\n@app.get("/feed")\ndef feed(): return Events(rows())\n',
            "/feed",
            15,
        ),
        ("main.py", FAST_MCP + 'option(choices=["stdio", "http"])\nmcp.run(transport=args.transport)', "/mcp", 15),
        ("main.py", FASTAPI_MCP + "mcp.mount()", "/mcp", 15),
        ("main.py", FASTAPI_MCP + 'mcp.mount_sse(mount_path="/tools")\nmcp.mount_http()', "/tools", 15),
        ("main.py", FAST_MCP + 'chosen = os.getenv("TRANSPORT", "sse")\nmcp.run(transport=chosen)', "/sse", 15),
        (
            "main.py",
            "from aiohttp_sse import sse_response\nasync def feed(request): sse_response(request, ping_interval=40)\n"
            'app = web.Application()\napp.router.add_get("/feed", feed)\n',
            "/feed",
            40,
        ),
        ("urls.py", 'urlpatterns = [path("feed/", include(django_eventstream.urls))]', "/feed/", 20),
        (
            "main.ts",
            'import { createSession } from "better-sse";\nconst app = express();\n'
            'app.get("/feed", (req, res) => createSession(req, res));',
            "/feed",
            10,
        ),
    ],
)
def test_the_library_sends_the_header_and_pings(endpoints, name, source, path, heartbeat):
    assert [(e.path, bool(e.headers), e.heartbeat) for e in endpoints({name: source})] == [(path, True, heartbeat)]


@pytest.mark.parametrize(
    "source",
    [
        FASTAPI_MCP + 'mcp.mount_http()\napp.mount("/static", files)',
        FAST_MCP + 'mcp.run(transport="stdio")\nsubprocess.run(["curl", "http"])',
    ],
)
def test_mcp_servers_that_do_not_stream(routes, source):
    assert routes({"main.py": source}) == []


@pytest.mark.parametrize(
    ("allowed", "lock", "options", "expected"),
    [
        ("^1.29.0", {}, "", (False, None)),
        ("latest", {}, "", (False, None)),
        ("^1.30.0", {}, "", (True, 15)),
        ("^1.30.0", {}, "keepAliveMs: 40_000", (True, 40)),
        ("^1.30.0", {}, "keepAliveMs: 0", (True, None)),
        ("^1.9.0", {"package-lock.json": f'"node_modules/{SDK}": {{\n  "version": "1.31.0",'}, "", (True, 15)),
        ("^1.9.0", {"pnpm-lock.yaml": f"packages:\n  '{SDK}@1.31.0':\n"}, "", (True, 15)),
        ("^1.9.0", {"yarn.lock": f'"{SDK}@^1.9.0":\n  version "1.31.0"\n'}, "", (True, 15)),
        ("^1.9.0", {"yarn.lock": f'"{SDK}@npm:^1.9.0":\n  version: 1.12.0\n'}, "", (False, None)),
    ],
)
def test_the_typescript_sdk_is_judged_by_its_version(endpoints, allowed, lock, options, expected):
    source = f'app.post("/mcp", async () => {{ new StreamableHTTPServerTransport({{ {options} }}); }});'
    [found] = endpoints({"api/main.ts": source, "api/package.json": manifest(**{SDK: allowed})["package.json"], **lock})
    assert ("X-Accel-Buffering" in found.headers, found.heartbeat) == expected


@pytest.mark.parametrize(
    ("mark", "expected"), [("", "GET /api/v1/jobs/log"), ('@Version("2")', "GET /api/v2/jobs/log")]
)
def test_nest_versions_in_the_url(routes, mark, expected):
    main = 'app.setGlobalPrefix("api");\napp.enableVersioning({ type: VersioningType.URI, defaultVersion: "1" });'
    controller = f'@Controller("jobs")\nexport class Jobs {{ {mark} @Sse("log") log() {{}} }}'
    assert routes({"main.ts": main, "jobs.ts": controller}) == [expected]


def test_a_flask_extension_that_is_given_its_app_later(routes):
    source = (
        'api = Api()\nspace = Namespace("answers", path="/")\napi.add_namespace(space)\n'
        '@space.route("/ask")\nclass Ask(Resource):\n'
        '    def post(self): return Response(rows(), mimetype="text/event-stream")\n'
        "app = Flask(__name__)\napi.init_app(app)\n"
    )
    assert routes({"main.py": source}) == ["POST /ask"]


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("page.html", '<div hx-ext="sse" sse-connect="/rooms/{{ room }}/feed">', ["GET /rooms/{value}/feed"]),
        ("feed.js", "const at = (id) => `/jobs/${id}/log`;\nnew EventSource(at(job));", ["GET /jobs/{value}/log"]),
        ("bot.js", 'import { EventSource } from "eventsource";\nnew EventSource(`${site}/feed`);', []),
        ("reload.js", 'new EventSource("/esbuild"); new EventSource("/__webpack_hmr");', []),
    ],
)
def test_browser_libraries(routes, name, source, expected):
    assert routes({name: source}) == expected


def sent(found):
    return sorted((one.method or "", "X-Accel-Buffering" in one.headers, one.heartbeat) for one in found)


def manifest(**versions):
    return {"package.json": json.dumps({"dependencies": versions})}


FROM_FASTAPI = "from fastapi.sse import EventSourceResponse\n"
AS_CLASS = '@app.get("/feed", response_class=EventSourceResponse)\nasync def feed():\n'
DEFAULT_CLASS = (
    'r = APIRouter(default_response_class=EventSourceResponse)\n@r.get("/feed")\ndef feed(): yield 1\n'
    '@r.get("/file", response_class=StreamingResponse)\ndef file(): yield 1\napp.include_router(r)\n'
)
RETURNED = '@app.get("/feed")\nasync def feed():\n    return EventSourceResponse(rows())\n'


@pytest.mark.parametrize(
    ("imports", "route", "acts"),
    [
        (FROM_FASTAPI, AS_CLASS + "    yield 1\n", True),
        (FROM_FASTAPI, RETURNED, False),
        (FROM_FASTAPI, AS_CLASS + "    def rows():\n        yield 1\n    return EventSourceResponse(rows())\n", False),
        (
            FROM_FASTAPI,
            'def feed(): yield 1\napp.add_api_route("/feed", feed, response_class=EventSourceResponse)',
            True,
        ),
        (
            FROM_FASTAPI + "class Events(EventSourceResponse): pass\n",
            RETURNED.replace("EventSourceResponse", "Events"),
            False,
        ),
        (
            "from fastapi.responses import EventSourceResponse as Events\n",
            RETURNED.replace("EventSourceResponse", "Events"),
            False,
        ),
        ("from fastapi import sse\n", RETURNED.replace("return ", "return sse."), False),
        ("from fastapi import sse\n", AS_CLASS.replace("=", "=sse.") + "    yield 1\n", True),
        (FROM_FASTAPI, DEFAULT_CLASS, True),
        ("import fastapi.sse\n", RETURNED.replace("return ", "return fastapi.sse."), False),
        ("from shared import EventSourceResponse\n", RETURNED, False),
        ("from fastapi import FastAPI\nfrom sse_starlette.sse import EventSourceResponse\n", RETURNED, True),
    ],
)
def test_fastapi_acts_only_for_a_handler_that_yields(endpoints, imports, route, acts):
    [found] = endpoints({"main.py": f"{imports}app = FastAPI()\n{route}", "shared.py": FROM_FASTAPI})
    assert (found.path, bool(found.headers), found.heartbeat) == ("/feed", acts, 15 if acts else None)


@pytest.mark.parametrize("is_json", [True, False])
@pytest.mark.parametrize(
    ("made", "used"),
    [
        ("manager = StreamableHTTPSessionManager(server, json_response={})", "manager"),
        ("manager = StreamableHTTPSessionManager(server, None, {})", "manager"),
        ("WHOLE = {}\nmanager = StreamableHTTPSessionManager(server, json_response=WHOLE)", "manager"),
        ("given = dict(json_response={})\nmanager = StreamableHTTPSessionManager(server, **given)", "manager"),
        (
            "def start(app): app.state.mcp = StreamableHTTPSessionManager(server, json_response={})",
            "scope['app'].state.mcp",
        ),
        ("manager = StreamableHTTPServerTransport(None, is_json_response_enabled={})", "manager"),
        ("manager = FastMCP(json_response={})", "manager.session_manager"),
    ],
)
def test_a_session_manager_streams_unless_it_answers_in_json(routes, made, used, is_json):
    main = (
        f"import mcp\nfrom tools import manager\nasync def handle(scope, receive, send):\n"
        f'    await {used}.handle_request(scope, receive, send)\napp = Starlette(routes=[Mount("/mcp", app=handle)])'
    )
    assert routes({"main.py": main, "tools.py": made.format(is_json)}) == ([] if is_json else ["/mcp"])


def test_each_session_manager_has_its_own_mode(routes):
    source = (
        "whole = StreamableHTTPSessionManager(server, json_response=True)\n"
        "live = StreamableHTTPSessionManager(server)\n"
        'app = Starlette(routes=[Mount("/a", app=whole.handle_request), Mount("/b", app=live.handle_request),\n'
        'Route("/c", StreamableHTTPASGIApp(whole)), Route("/d", StreamableHTTPASGIApp(live))])'
    )
    assert routes({"main.py": source}) == ["/b", "/d"]


def test_the_returned_response_has_the_say_over_the_routes_class(endpoints):
    source = f"app = FastAPI()\n{AS_CLASS}    return EventSourceResponse(rows(), ping=0)"
    assert sent(endpoints({"main.py": source})) == [("GET", True, None)]


def test_the_older_mcp_transport_has_no_json_mode(routes):
    assert routes({"main.py": 'mcp = FastMCP("tools", json_response=True)\nmcp.run("sse")'}) == ["/sse"]


@pytest.mark.parametrize(
    ("verb", "expected"),
    [
        ("post", [("POST", False, None)]),
        ("get", [("GET", False, 30)]),
        ("all", [("GET", False, 30), ("POST", False, None)]),
    ],
)
def test_hono_mcp_pings_only_on_get(endpoints, verb, expected):
    source = (
        'import { StreamableHTTPTransport } from "@hono/mcp";\nconst transport = new StreamableHTTPTransport();\n'
        f'const app = new Hono();\napp.{verb}("/mcp", (c) => transport.handleRequest(c));'
    )
    assert sent(endpoints({"main.ts": source, **manifest(**{SDK: "^1.32.0"})})) == expected


@pytest.mark.parametrize(
    ("module", "options", "expected"),
    [
        (SERVER, "{}", (True, 15)),
        (SERVER, "SLOW", (True, 90)),
        (SERVER, "{ ...SLOW, keepAliveMs: 0 }", (True, None)),
        (f"{SDK}/server/webStandardStreamableHttp.js", "{}", (False, None)),
    ],
)
def test_the_import_decides_between_the_sdks(endpoints, module, options, expected):
    source = (
        f'import {{ WebStandardStreamableHTTPServerTransport }} from "{module}";\n'
        f"const SLOW = {{ keepAliveMs: 90000 }};\n"
        f'app.post("/mcp", () => new WebStandardStreamableHTTPServerTransport({options}));'
    )
    assert sent(endpoints({"main.ts": source, **manifest(**{SDK: "1.20.0", SERVER: "^2.0.0"})})) == [
        ("POST", *expected)
    ]


@pytest.mark.parametrize(
    ("package", "version", "options", "expected"),
    [
        (SERVER, "^2.6.0", "{}", [("POST", True, None)]),
        (SERVER, "^2.6.0", "{ keepAliveMs: 5000 }", [("POST", True, None)]),
        (SERVER, "^2.6.0", '{ responseMode: "sse" }', [("POST", True, 15)]),
        (SERVER, "^2.6.0", '{ responseMode: "sse", keepAliveMs: 5000 }', [("POST", True, 5)]),
        (SERVER, "^2.6.0", '{ responseMode: "json" }', []),
        ("mcp-handler", "^2.0.0", "{}", [("POST", True, None)]),
        ("mcp-handler", "^1.1.0", "{}", [("POST", False, None)]),
        ("@acme/handlers", "^3.0.0", "{}", [("POST", False, None)]),
    ],
)
def test_create_mcp_handler(endpoints, package, version, options, expected):
    source = (
        f'import {{ createMcpHandler }} from "{package}";\nconst handler = createMcpHandler(make, {options});\n'
        'const app = new Hono();\napp.post("/mcp", (c) => handler.fetch(c.req.raw));'
    )
    assert sent(endpoints({"main.ts": source, **manifest(**{SERVER: "^2.6.0", package: version})})) == expected


@pytest.mark.parametrize(
    ("registered", "route", "call", "expected"),
    [
        ("sse", "true", "reply.sse.send(rows())", (True, 30)),
        ("sse", "true", "res.sse.send(rows())", (True, 30)),
        ("sse, { heartbeatInterval: 90_000 }", "true", "reply.sse.send(rows())", (True, 90)),
        ('require("@fastify/sse"), { heartbeatInterval: 0 }', "true", "reply.sse.send(rows())", (True, None)),
        ('import("@fastify/sse"), { heartbeatInterval: 90_000 }', "true", "reply.sse.send(rows())", (True, 90)),
        ("sockets, { heartbeatInterval: 90_000 }", "true", "reply.sse.send(rows())", (True, 30)),
        ("sse", "{ heartbeat: false }", "reply.sse.send(rows())", (True, None)),
        ("FastifySSEPlugin", "true", "reply.sse(rows())", (False, None)),
    ],
)
def test_the_fastify_plugins(endpoints, registered, route, call, expected):
    files = {
        "plugins.js": f'import sse from "@fastify/sse";\nexport default (app) => app.register({registered});',
        "main.js": f'const app = Fastify();\napp.get("/feed", {{ sse: {route} }}, async (request, reply) => {call});',
    }
    assert sent(endpoints(files | manifest(**{"@fastify/sse": "^0.6.0"}))) == [("GET", *expected)]


@pytest.mark.parametrize(
    ("own", "call", "header"),
    [
        ("", "createEventStream(event).send()", True),
        ("", "createEventStream(e).send()", True),
        ("", "new EventStream(event)", True),
        ("const createEventStream = (event) => open(event);", "createEventStream(event)", False),
    ],
)
def test_h3(endpoints, own, call, header):
    source = f"{own}\nexport default defineEventHandler((event) => {call});"
    assert sent(endpoints({"server/api/feed.get.ts": source})) == [("GET", header, None)]


@pytest.mark.parametrize(
    ("allowed", "lock", "heartbeat"),
    [
        ("7.0.123", {}, 20),
        ("7.0.122", {}, None),
        ("6.0.297", {}, 20),
        ("6.0.296", {}, None),
        ("8.0.0", {}, 20),
        ("^7.0.0", {}, 20),
        ("^4.3.0", {}, None),
        ("catalog:", {}, 20),
        ("^7.0.0", {"package-lock.json": '"node_modules/ai": {\n  "version": "7.0.50",'}, None),
        ("^7.0.0", {"pnpm-lock.yaml": "packages:\n  /ai@7.0.50:\n"}, None),
        ("^7.0.0", {"bun.lock": '"ai": ["ai@7.0.50", ""]'}, None),
        ("^7.0.0", {"pnpm-lock.yaml": "  ai@4.0.0:\n  ai@7.1.0:\n  openai@7.0.1:\n  '@acme/ai@7.0.1':\n"}, 20),
    ],
)
def test_the_ai_sdk_pings_where_its_release_takes_the_option(endpoints, allowed, lock, heartbeat):
    source = "export const POST = () => streamText(asked).toUIMessageStreamResponse({ keepAliveMs: 20_000 });"
    found = endpoints({"app/chat/route.ts": source, **manifest(ai=allowed), **lock})
    assert sent(found) == [("POST", True, heartbeat)]
