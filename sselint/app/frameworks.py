"""What is particular to each framework: how it starts a stream, names a route and mounts a router."""

from typing import NamedTuple

from sselint.app import libraries as lib
from sselint.app import other_libraries as other
from sselint.app.files import CSHARP, ELIXIR, GO, JAVA, KOTLIN, OTHER, PHP, PYTHON, RUBY, RUST, SCRIPT
from sselint.app.libraries import Library
from sselint.model.http import EVENT_STREAM
from sselint.model.regexes import lazy_regex


class Signal(NamedTuple):
    """Code that starts a stream."""

    language: str
    # In every match. A file without one is not looked at again.
    needle: bytes
    pattern: bytes
    # Those that spell it so. The first is meant where the files do not say.
    libraries: tuple[Library, ...] = ()
    content_type: str = EVENT_STREAM
    # For a call that makes a whole server: its default path.
    serves: str | None = None
    # It may as well be a download, so it counts only on a route that is named like a model's answer.
    weak: bool = False
    # It may as well be a whole document, so the code must also give it a media type that tokens are sent in.
    needs_type: bool = False
    # Clients are written the same way, so it counts only where a route leads to it.
    needs_route: bool = False
    # For a call that is told its transport: those that this signal is about.
    transports: tuple[str, ...] = ()


_TEXT = "text/plain"
_EVENT_SOURCE = (lib.SSE_STARLETTE, lib.FASTAPI)
# FastMCP and fastapi-mcp answer through the SDK.
_MCP = (lib.MCP_PYTHON,)
_MCP_TRANSPORTS = (lib.MCP_SDK, lib.MCP_SERVER, lib.MCP_NODE)
_RUNS_MCP = rb"""run(?:_async)?\((?=\s*["']|(?:[^()]|\([^()]*\)){0,300}?transport)"""
_LIVE_BODY = rb"(?=\s*[\w.]{0,80}(?:\.body|[sS]tream|readable)\b)"
_YIELDS_EVENTS = rb"(?=(?s:(?!\n {0,4}\w[\w ]*function ).){0,4000}?text/event-stream)"
SIGNALS = (
    Signal(PYTHON, b"EventSourceResponse", rb"EventSourceResponse\(", _EVENT_SOURCE),
    Signal(PYTHON, b"EventSourceResponse", rb"EventSourceResponse\b(?<=[=(.]EventSourceResponse)(?!:)", _EVENT_SOURCE),
    Signal(PYTHON, b"EventSourceResponse", rb"EventSourceResponse\b(?<== EventSourceResponse)", _EVENT_SOURCE),
    Signal(PYTHON, b"aiohttp_sse", rb"sse_response\(", (lib.AIOHTTP_SSE,)),
    Signal(
        PYTHON, b"django_eventstream", rb"""include\((?=\s*["']?django_eventstream\.urls)""", (lib.DJANGO_EVENTSTREAM,)
    ),
    # Its `mount_http` answers in JSON.
    Signal(PYTHON, b"fastapi_mcp", rb"mount\((?=\s*(?:\)|mount_path|\w*(?:router|app)\b))", _MCP, serves="/mcp"),
    Signal(PYTHON, b"fastapi_mcp", rb"mount_sse\(", _MCP, serves="/sse"),
    Signal(PYTHON, b"_app(", rb"http_app\(", _MCP, serves="/mcp"),
    Signal(PYTHON, b"_app(", rb"streamable_http_app\(", _MCP, serves="/mcp"),
    Signal(PYTHON, b"_app(", rb"sse_app\(", _MCP, serves="/sse"),
    Signal(PYTHON, b"mcp", _RUNS_MCP, _MCP, serves="/mcp", transports=("http", "streamable-http")),
    Signal(PYTHON, b"mcp", _RUNS_MCP, _MCP, serves="/sse", transports=("sse",)),
    Signal(PYTHON, b"mcp", rb"run_(?:streamable_)?http_async\(", _MCP, serves="/mcp"),
    Signal(PYTHON, b"mcp", rb"run_sse_async\(", _MCP, serves="/sse"),
    Signal(PYTHON, b"connect_sse", rb"connect_sse(?=\(\s*(?:request\.)?scope)", _MCP),
    Signal(PYTHON, b"mcp", rb"handle_request(?=\(\s*(?:request\.)?scope)", _MCP),
    Signal(PYTHON, b"StreamableHTTPSessionManager", rb"handle_request(?<=\.handle_request)(?=\s*[,)])", _MCP),
    Signal(PYTHON, b"StreamableHTTPASGIApp", rb"StreamableHTTPASGIApp\(", _MCP),
    Signal(PYTHON, b"flask_sse", rb"register_blueprint\((?=\s*sse\b)", serves=""),
    Signal(PYTHON, b"Streaming", rb"Streaming(?:Http)?Response\(", content_type=_TEXT, weak=True),
    Signal(PYTHON, b"stream_with_context", rb"stream_with_context\(", content_type=_TEXT, weak=True),
    Signal(PYTHON, b"yield", rb"Response\((?=\s*\w+\()", weak=True, needs_type=True),
    Signal(PYTHON, b"stream=True", rb"Response\((?=\s*(?:\w+\s*,|\())", weak=True, needs_type=True),
    Signal(SCRIPT, b"@Sse", rb"Sse\(", (lib.NEST,)),
    Signal(SCRIPT, b"SSE", rb"streamSSE\("),
    Signal(SCRIPT, b"SSE", rb"new SSEServerTransport\(", (lib.SSE_TRANSPORT,)),
    Signal(SCRIPT, b".sse", rb"sse(?<=reply\.sse)\.", (lib.FASTIFY_SSE,)),
    Signal(SCRIPT, b".sse", rb"sse(?:(?<=reply\.sse)|(?<=res\.sse))\(", (lib.FASTIFY_SSE_V2,)),
    Signal(SCRIPT, b".sse", rb"sse(?<=res\.sse)\.", (lib.FASTIFY_SSE_V2, lib.FASTIFY_SSE)),
    Signal(SCRIPT, b"StreamableHTTP", rb"new \w*StreamableHTTP\w+(?<!Client)Transport\(", _MCP_TRANSPORTS),
    Signal(SCRIPT, b"StreamableHTTP", rb"new StreamableHTTPTransport\(", (lib.HONO_MCP,)),
    Signal(SCRIPT, b"better-sse", rb"create(?:Session|Response)\(", (lib.BETTER_SSE,)),
    # use-next-sse 0.2.3 and remix-utils 9.3.1 send neither the header nor a heartbeat.
    Signal(SCRIPT, b"use-next-sse", rb"createSSEHandler\("),
    Signal(SCRIPT, b"remix-utils", rb"eventStream\("),
    Signal(SCRIPT, b"hono/streaming", rb"stream(?:Text)?\((?=\s*\w+\s*,)", content_type=_TEXT, weak=True),
    Signal(SCRIPT, b"createMcpHandler", rb"createMcpHandler\(", (lib.MCP_HANDLER, lib.MCP_SERVER_HANDLER)),
    Signal(SCRIPT, b"createEventStream", rb"createEventStream\((?=event\b)", (lib.H3,)),
    Signal(SCRIPT, b"createEventStream", rb"createEventStream\((?=e(?:vt?)?\b)", (lib.H3,), needs_route=True),
    Signal(SCRIPT, b"new EventStream", rb"new EventStream\((?=event\b)", (lib.H3,), needs_route=True),
    Signal(SCRIPT, b"MessageStream", rb"(?:to|create|pipe)UIMessageStream(?:To)?Response\(", (lib.AI_SDK,)),
    Signal(SCRIPT, b"AgentUIStream", rb"(?:create|pipe)AgentUIStream(?:To)?Response\(", (lib.AI_SDK,)),
    Signal(SCRIPT, b"StreamResponse(", rb"(?:to|create)(?:Data|Text|AI)StreamResponse\(", content_type=_TEXT),
    Signal(SCRIPT, b"StreamToResponse(", rb"pipe(?:Data|Text|AI)StreamToResponse\(", content_type=_TEXT),
    Signal(SCRIPT, b"StreamingTextResponse(", rb"new StreamingTextResponse\(", content_type=_TEXT),
    Signal(SCRIPT, b"res.write(", rb"res\.write\(", content_type=_TEXT, weak=True),
    Signal(SCRIPT, b"ReadableStream(", rb"new ReadableStream\(", content_type=_TEXT, weak=True),
    Signal(SCRIPT, b"Response(", rb"new (?:Next)?Response\(" + _LIVE_BODY, weak=True, needs_type=True),
    Signal(SCRIPT, b"c.body(", rb"c\.body\(" + _LIVE_BODY, weak=True, needs_type=True),
    Signal(SCRIPT, b".pipe(", rb"pipe\((?=res\b)", weak=True, needs_type=True),
    Signal(GO, b"Flush()", rb"Flush\(\)", weak=True, needs_type=True),
    Signal(GO, b"SSE", rb"SSEvent\(|NewSSE(?:Server|Handler)\("),
    Signal(GO, b"r3labs/sse", rb"sse\.New\("),
    Signal(GO, b"hertz-contrib/sse", rb"sse\.NewStream\("),
    Signal(GO, b'/sse"', rb"sse\.(?:NewWriter|Encode)\("),
    Signal(GO, b"NewStreamableHTTP", rb"NewStreamableHTTP(?:Server|Handler)\("),
    Signal(JAVA, b"Sse", rb"new SseEmitter\w*\(|SseEmitter>?\s+\w+\s*\(|SseEventSink\s+\w+\s*[,)]"),
    Signal(JAVA, b"ServerSentEvent", rb"Flux<ServerSentEvent[^\n(;=]{0,80}\s\w+\s*\(", needs_route=True),
    Signal(JAVA, b"Flux<", rb"Flux<(?:String|ChatResponse)>\s+\w+\s*\(", content_type=_TEXT, weak=True),
    Signal(KOTLIN, b"SseEmitter", rb"SseEmitter\("),
    Signal(KOTLIN, b"SseEmitter", rb"SseEmitter(?=>?\s*[{=])", needs_route=True),
    Signal(KOTLIN, b"ServerSentEvent", rb"Fl(?:ux|ow)<ServerSentEvent", needs_route=True),
    Signal(KOTLIN, b".sse()", rb"sse(?<=\.sse)\(\)", needs_route=True),
    Signal(KOTLIN, b"ktor.server.sse", rb"sse(?<![.\w]sse)(?=\s*[({])", (other.KTOR,)),
    Signal(KOTLIN, b"Flux<", rb"Flux<(?:String|ChatResponse)>(?=\s*[{=])", content_type=_TEXT, weak=True),
    Signal(CSHARP, b"ServerSentEvents", rb"ServerSentEvents(?<=Results\.ServerSentEvents)(?=[(<])", (other.ASP_NET,)),
    Signal(CSHARP, b"MapMcp", rb"MapMcp\(", (other.MCP_CSHARP,)),
    Signal(RUST, b"Sse::", rb"Sse::new\(", (other.AXUM,)),
    Signal(RUST, b"Sse::", rb"Sse::from_\w*(?:stream|receiver)\(", (other.ACTIX_LAB,)),
    Signal(RUST, b"EventStream!", rb"EventStream!(?=\s*\{)", (other.ROCKET,)),
    Signal(RUST, b"stream::{Event", rb"EventStream::from\(", (other.ROCKET,)),
    Signal(RUST, b"StreamableHttpService", rb"StreamableHttpService::new\(", (other.MCP_RUST,)),
    Signal(RUBY, b"SSE.new", rb"SSE\.new(?=[( ]\s*(?:\w+\.)?(?:response\.)?stream\b)"),
    Signal(
        PHP, b"eventStream(", rb"eventStream(?:(?<=\)->eventStream)|(?<=Response::eventStream))\(", (other.LARAVEL,)
    ),
    Signal(PHP, b"/event-stream", rb"stream(?<=\)->stream)\(" + _YIELDS_EVENTS, (other.LARAVEL_GENERATOR,)),
    Signal(
        PHP,
        b"use Symfony\\Component\\HttpFoundation\\EventStreamResponse",
        rb"new EventStreamResponse\(",
        (other.SYMFONY,),
    ),
    Signal(OTHER, b"Sse", rb"SseEmitter\(|Flux<ServerSentEvent"),
)
# The media type, spelled out or as a library's constant.
MEDIA_TYPE = lazy_regex(rb"text/event-stream|TEXT_EVENT_STREAM\w*|SERVER_SENT_EVENTS\b|Text\.EventStream\b")
MEDIA_TYPE_NEEDLES = {
    **dict.fromkeys((PYTHON, SCRIPT, GO, RUBY, PHP, ELIXIR), (b"/event-stream",)),
    **dict.fromkeys((JAVA, RUST, OTHER), (b"/event-stream", b"_EVENT")),
    KOTLIN: (b"/event-stream", b"_EVENT", b"Text.EventStream"),
    CSHARP: (b"/event-stream", b"Text.EventStream"),
}
# The attribute with which htmx opens a stream.
SSE_ATTRIBUTE = lazy_regex(rb"""sse-connect=["']([^"'\n]+)""")
BROWSER_CLIENTS = lazy_regex(rb"new (?:window\.)?(?:\w*EventSource\w*|SSE)\(|(?:fetch|use|create)EventSource\(")

# Routers whose handlers return a fetch Response.
FETCH_ROUTERS = (b"new Hono", b"itty-router")
VERBS = frozenset({"get", "post", "put", "patch", "delete"})
# Calls and decorators that join a path to a handler, in lower case.
ROUTES = VERBS | (
    {"route", "api_route", "add_api_route", "add_route", "add_url_rule", "add_resource", "add_get", "add_post"}
    | {
        "path",
        "method",
        "methodfunc",
        "re_path",
        "url",
        "register",
        "mount",
        "all",
        "any",
        "use",
        "handle",
        "handlefunc",
        "sse",
        "custom_route",
    }
    | {"requestmapping", "getmapping", "postmapping", "putmapping", "patchmapping", "deletemapping"}
)
# Those that are called on no router: the list that they are put in is what gets mounted.
LISTED_ROUTES = frozenset({"path", "re_path", "url", "Route", "Mount", "StripPrefix"})
# Decorators that give a class's routes a prefix.
CONTROLLERS = frozenset({"Controller", "RequestMapping", "Path"})
PATH_KEYWORDS = ("path", "url", "value", "rule")
# Calls that put a router, or a function that fills one, under a prefix.
MOUNTS = LISTED_ROUTES | (
    {"include_router", "register_blueprint", "blueprint", "add_namespace", "add_router", "add_subapp", "mount"}
    | {"use", "route", "register", "group", "Group"}
)
PREFIX_KEYWORDS = ("prefix", "url_prefix")
# Calls whose result stands for the router or the routes that they are given.
WRAPS_ROUTER = lazy_regex(r"^(?:include|Starlette|FastAPI|Router|fp|list)$|Middleware|[pP]lugin|_patterns$")
# Calls that make a router under their receiver, with the prefix first.
GROUPS = frozenset({"Group", "PathPrefix", "Party", "basePath", "route"})
# Calls that make a whole application, whose paths are complete unless something mounts it.
APPLICATIONS = lazy_regex(
    r"\w*(?:FastAPI|Starlette|Flask|Quart|Sanic|Hono)|Application|express|[Ff]astify|Koa|Elysia|AutoRouter|Default"
    r"|New(?:ServeMux|Router|Mux)?|(?i:(?:create|make|get|build)_?app\w*)"
)
# Where a service sets one prefix for all its routes: the file's name, and the setting.
GLOBAL_PREFIXES = {
    JAVA: (
        lazy_regex(r"(?:application|bootstrap)[\w-]*\.(?:ya?ml|properties)"),
        lazy_regex(
            r"(?m)^[^#\n]*(?:context-path|webflux(?:\.|:\s+)base-path|mvc(?:\.|:\s+)servlet(?:\.|:\s+)path)"
            r"""\s*[:=]\s*["']?(?:\$\{\w+:)?(/[\w/.-]*)"""
        ),
    ),
    "ktor": (
        lazy_regex(r"application[\w-]*\.(?:ya?ml|conf)"),
        lazy_regex(r"""(?m)^[^#\n]*rootPath\s*[:=]\s*["']?(/[\w/.-]*)"""),
    ),
    "next": (lazy_regex(r"next\.config\.\w+"), lazy_regex(r"""(?m)^[^/\n]*basePath\s*:\s*["'`](/[\w/.-]*)""")),
}
# Frameworks that take the URL from the file's path: Next.js, SvelteKit, Nuxt, and Cloudflare Pages or Vercel functions.
FILE_ROUTES = lazy_regex(
    r"(?:.*?/app(?P<next>(?:/.*)?)/route|.*?/pages(?P<pages>/api/.*)|.*?/routes(?P<svelte>(?:/.*)?)/\+server"
    r"|/server(?P<nuxt>/api/.*)|/server/routes(?P<nitro>/.*)|/functions(?P<function>/.*)|(?P<vercel>/api/.*))\.[cm]?[jt]sx?"
)
