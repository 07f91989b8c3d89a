"""Next.js as a proxy in front of a back end, and its Pages API routes."""

import pytest

COMPRESS, TIMEOUT = "nextjs-compress", "nextjs-proxy-timeout"
BOTH = {COMPRESS: "error", TIMEOUT: "error"}
BACK_END = """
    from fastapi import FastAPI
    app = FastAPI()

    @app.get("/api/rooms/{room}/feed")
    def feed(room):
        return StreamingResponse(rows(), media_type="text/event-stream", headers={%s})
"""
PROJECT = {
    "api/main.py": BACK_END % "",
    "api/requirements.txt": "fastapi",
    "web/package.json": '{"dependencies": {"next": "16.0.0"}}',
}
RULE = '{ source: "/api/:path*", destination: "http://localhost:8000/api/:path*" }'
REWRITES = f"rewrites: async () => [{RULE}]"
CONFIG = {"web/next.config.js": f"module.exports = {{ {REWRITES} }};"}
COMPOSE = "services:\n  web: { build: web }\n  api: { build: api }\n"
CONTAINERS = {"compose.yaml": COMPOSE, **dict.fromkeys(("web/Dockerfile", "api/Dockerfile"), "FROM a\nCOPY . .")}


def rules(workspace, files, *options):
    report = workspace.write(PROJECT | files).report("check", *options)
    assert report["problems"] == []
    return report["rules"]


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        (f"export default withA(withB({{ x: 1 }})({{ {REWRITES} }}), {{ compress: false }});", BOTH),
        (f"const all = [withA]; export default (phase) => all.reduce((c, one) => one(c), {{ {REWRITES} }});", BOTH),
        (f"const c = {{ {REWRITES} }}; c.compress = false; module.exports = c;", {TIMEOUT: "error"}),
        (f"export default {{ {REWRITES}, experimental: {{ proxyTimeout: 10 * 60_000 }} }};", {COMPRESS: "error"}),
        (f"export default {{ {REWRITES}, ...shared }};", {COMPRESS: "note", TIMEOUT: "note"}),
        (f"export default {{ rewrites() {{ const all = []; all.push({RULE}); return {{ fallback: all }}; }} }};", BOTH),
        (f'export default {{ rewrites: () => process.env.NODE_ENV === "development" ? [{RULE}] : [] }};', {}),
        (f'export default {{ {REWRITES}, output: process.env.STATIC ? "export" : undefined }};', {}),
        (
            "export default { rewrites() { const to = process.env.API_URL; if (!to) return [];"
            'return ["api", "v1"].map((one) => ({ source: `/${one}/:a*`, destination: `${to}/${one}/:a*` })); } };',
            BOTH,
        ),
        ('export default { rewrites: () => [{ source: "/api/:a*", destination: "/old/:a*" }] };', {}),
        (
            'export default { rewrites: () => [{ source: "/stats/:a*", destination: "https://a.example.com/:a*" }] };',
            {},
        ),
    ],
)
def test_the_config_is_evaluated_for_production(workspace, config, expected):
    assert rules(workspace, {"web/next.config.ts": config}) == expected


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({"web/vercel.json": "{}"}, {}),
        ({"web/vercel.json": "{}", **CONTAINERS}, BOTH),
        ({"api/main.py": BACK_END % '"Cache-Control": "no-transform"'}, {TIMEOUT: "error"}),
        ({"web/app/api/rooms/1/feed/route.ts": "export function GET() {}"}, {}),
        ({"web/app/api/rooms/[id]/feed/route.ts": "export function GET() {}"}, BOTH),
        ({"web/a.ts": "fetch(`/api/rooms/${id}/feed`);"}, BOTH),
        ({"web/a.ts": "fetch(`${process.env.API}/api/rooms/${id}/feed`);"}, {COMPRESS: "note", TIMEOUT: "note"}),
    ],
)
def test_whether_the_stream_passes_the_rewrite(workspace, others, expected):
    assert rules(workspace, CONFIG | others) == expected


@pytest.mark.parametrize("options", [(), ("--stream", "/api/rooms/1/feed")])
@pytest.mark.parametrize(("upstream", "hops"), [("web:3000", ["nginx", "nextjs"]), ("api:8000", ["nginx"])])
def test_a_proxy_in_front_leads_through_it_or_past_it(workspace, options, upstream, hops):
    nginx = (
        f"server {{ location / {{ proxy_pass http://web:3000; }} location /api/ {{ proxy_pass http://{upstream}; }} }}"
    )
    report = workspace.write(PROJECT | CONFIG | CONTAINERS | {"nginx.conf": nginx}).report("check", *options)
    assert [[report["hops"][one]["platform"] for one in stream["hops"]] for stream in report["streams"]] == [hops]


MIDDLEWARE = """
    import { NextResponse } from "next/server";
    export async function middleware(request) {
      if (!request.cookies.get("session")) return NextResponse.redirect(new URL("/login", request.url));
      const { pathname } = request.nextUrl;
      if (pathname.startsWith("/b/")) return NextResponse.rewrite(new URL(pathname.replace("/b", ""), TARGET));
      return NextResponse.next();
    }
    export const config = { matcher: ["/((?!_next).*)"] };
"""
HEADERS = (
    'export default { headers: () => [{ source: "/:a*", headers: [{ key: "Content-Encoding", value: "none" }] }], %s };'
)


@pytest.mark.parametrize(
    ("target", "others", "expected"),
    [
        ('process.env.API || "http://api:8000"', {}, BOTH),
        ('"http://api:8000"', {"web/next.config.js": HEADERS % ""}, {TIMEOUT: "error"}),
        ("request.url", {}, {}),
        ("request.url", {"web/next.config.js": HEADERS % REWRITES}, BOTH),
    ],
)
def test_middleware_rewrites_get_the_configs_headers(workspace, target, others, expected):
    assert rules(workspace, {"web/src/middleware.ts": MIDDLEWARE.replace("TARGET", target)} | others) == expected


@pytest.mark.parametrize(
    ("more", "others", "is_held"),
    [
        ("", {}, True),
        ("res.flush();", {}, False),
        ("", {"web/next.config.js": "module.exports = { compress: false };"}, False),
        ("", {"web/next.config.js": HEADERS % ""}, False),
        ("", {"web/vercel.json": "{}"}, False),
    ],
)
def test_a_pages_api_route(workspace, more, others, is_held):
    source = (
        f'export default (req, res) => {{ res.setHeader("Content-Type", "text/event-stream"); res.write(1); {more} }};'
    )
    assert (COMPRESS in rules(workspace, {"web/pages/api/feed.js": source} | others)) == is_held


@pytest.mark.parametrize(
    "body",
    [
        "return load();",
        "const f = (n) => [...f(n), ...f(n)]; return f(1);",
        "let all = [1, 2]; for (const a of all) all.push(all, ...all); return all;",
        "return " + "[" * 3000 + "]" * 3000,
    ],
)
def test_a_config_that_cannot_be_evaluated_ends_and_finds_no_fault(workspace, body):
    assert rules(workspace, {"web/next.config.js": f"export default {{ rewrites() {{ {body} }} }};"}) == {}


def test_the_apps_own_stream_is_not_behind_its_rewrite(workspace):
    config = CONFIG["web/next.config.js"].replace('source: "/api', 'source: "/old')
    route = 'export const GET = () => new Response(feed(), { headers: { "Content-Type": "text/event-stream" } });'
    files = {"next.config.js": config, "app/api/feed/route.js": route, "package.json": PROJECT["web/package.json"]}
    report = workspace.write(files).report("check")
    assert ([stream["url"] for stream in report["streams"]], report["rules"]) == (["/api/feed"], {})
