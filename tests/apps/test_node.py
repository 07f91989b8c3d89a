"""Compression and timeouts in Node and Bun, as projects spell them."""

import json

import pytest

COMPRESSION, SOCKET, BUN = "express-compression", "node-socket-timeout", "bun-idle-timeout"
HANDLER = (
    '(req, res) => { res.setHeader("Content-Type", "text/event-stream"); OWN; feed.on("a", (a) => res.write(a)); }'
)
ROUTE = f'app.get("/api/feed", {HANDLER});'
EXPRESS = 'import express from "express";\nimport compression from "compression";\nconst app = express();\n'


def manifest(**packages):
    return {"package.json": json.dumps({"dependencies": packages or {"express": "^5.0.0"}})}


def rules(workspace, files, *options):
    report = workspace.write(manifest() | files).report("check", *options)
    assert report["problems"] == []
    assert report["streams"]
    return report["rules"]


def express(before="app.use(compression());", own="", after=""):
    return {"server.js": f"{EXPRESS}{before}\n{ROUTE.replace('OWN', own)}\n{after}"}


def filtered(test):
    return f"app.use(compression({{ filter: (req, res) => {{ if ({test}) return false; return compression.filter(req, res); }} }}));"  # noqa: E501


@pytest.mark.parametrize(
    ("before", "severity"),
    [
        ("app.use(compression());", "error"),
        ('app.use(require("compression")());', "error"),
        ('app.use("/api", compression());', "error"),
        ('app.use("/static", compression());', None),
        ('app.get("/page", compression(), page);', None),
        ("app.use(/^.static/, compression());", None),
        ("app.use(/^.api/, compression());", "error"),
        ('app.use((req, res, next) => { delete req.headers["accept-encoding"]; next(); }, compression());', None),
        ("const zip = compression({ threshold: 0 }); app.use([cors(), zip]);", "error"),
        ("for (const one of [cors(), compression()]) app.use(one);", "error"),
        ("const unused = compression();", None),
        ("// app.use(compression());", None),
        ('if (process.env.NODE_ENV === "production") app.use(compression());', "error"),
        ('if (process.env.NODE_ENV !== "production") app.use(compression());', None),
        ('if (process.env.GZIP === "1") app.use(compression());', None),
        ("if (settings.gzip) app.use(compression());", "note"),
        ("const admin = express(); admin.use(compression()); admin.listen(1);", None),
        ('const pages = express.Router(); pages.use(compression()); app.use("/pages", pages);', None),
        ('app.use((req, res, next) => req.path.endsWith("/feed") ? next() : compression()(req, res, next));', None),
        ('app.use((req, res, next) => req.path.endsWith("/zip") ? next() : compression()(req, res, next));', "error"),
        ('app.use(unless("/api/feed", compression()));', "note"),
        (filtered('req.headers["x-no-compression"]'), "error"),
        (filtered('req.headers.accept?.includes("text/event-stream")'), None),
        (filtered('/event-stream/.test(res.get("Content-Type") || "")'), None),
        (filtered('["/a", "/api/feed"].some((one) => req.originalUrl.startsWith(one))'), None),
        (filtered('req.url.indexOf("/other") !== -1'), "error"),
        (filtered("isLive(req)"), "note"),
    ],
)
def test_where_compression_is_mounted_and_what_it_filters(workspace, before, severity):
    assert rules(workspace, express(before)).get(COMPRESSION) == severity


@pytest.mark.parametrize(
    ("own", "after", "is_held"),
    [
        ('res.set("Cache-Control", "no-cache, no-transform")', "", False),
        ('res.set("Content-Encoding", "none")', "", False),
        ('res.set("Content-Encoding", "identity")', "", True),
        ("res.flushHeaders()", "", True),
        ("res.flush()", "", True),
        ("const out = res; out.write(1); out.flush()", "", False),
        ("res.write(1); logger.flush()", "", True),
        ("send(res)", "function send(res) { res.write(1); res.flush?.(); }", False),
        ("", f'app.get("/b", {HANDLER.replace("OWN", "res.write(1); res.flush()")});', True),
    ],
)
def test_what_the_handler_does(workspace, own, after, is_held):
    assert (COMPRESSION in rules(workspace, express(own=own, after=after))) == is_held


def test_a_filter_sees_the_headers_that_the_handler_sets(workspace):
    assert rules(workspace, express(filtered('res.get("X-Live")'), 'res.set("X-Live", "1")')) == {}


@pytest.mark.parametrize("is_first", [True, False])
def test_order_counts_across_files(workspace, is_first):
    lines = ["app.use(gzip);", 'app.use("/api", feeds);'][:: 1 if is_first else -1]
    files = {
        "server.js": f'{EXPRESS}import feeds from "./feeds.js";\nimport gzip from "./gzip.js";\n{"".join(lines)}',
        "gzip.js": 'import compression from "compression";\nexport default compression();',
        "feeds.js": f'const router = Router();\nrouter.get("/feed", {HANDLER});\nexport default router;',
    }
    assert (COMPRESSION in rules(workspace, files)) == is_first


@pytest.mark.parametrize(
    ("method", "is_held"), [(f'@Get("a") a{HANDLER.replace(" => {", " {", 1)}', True), ('@Sse("a") a() {}', False)]
)
def test_nest_says_no_transform_by_itself(workspace, method, is_held):
    main = "const app = await NestFactory.create(Root);\napp.use(compression());"
    files = {"main.ts": f'import * as compression from "compression";\n{main}'}
    files["feed.ts"] = f'@Controller("feed")\nexport class Feed {{\n{method}\n}}'
    assert (COMPRESSION in rules(workspace, files)) == is_held


@pytest.mark.parametrize(
    "files",
    [
        {
            "zip.js": "const zip = compression();\nexport default class { handle(a, b, next) { zip(a, b, next); } }",
            "start.js": 'import router from "@kit/router";\nrouter.use([() => import("./zip.js")]);',
        },
        {"zip.js": "class Web { static all = [compression()]; up() { Web.all.forEach((m) => this.webApp.use(m)); } }"},
    ],
)
def test_middleware_in_a_wrapper_or_a_list_covers_routes_that_cannot_be_followed(workspace, files):
    files = files | {"zip.js": f'import compression from "compression";\n{files["zip.js"]}'}
    files["files.js"] = f"{EXPRESS}app.use(compression());\napp.use(express.static('.'));\napp.listen(81);"
    report = workspace.write(manifest() | files | {"feed.js": f"export const feed = {HANDLER};"}).report("check")
    assert [(one["file"], one["severity"]) for one in report["findings"]] == [("zip.js", "error")]


def test_a_package_of_the_workspace_can_hold_the_server(workspace):
    files = {
        "core/package.json": '{"name": "@a/core"}',
        "core/start.js": f"{EXPRESS}app.use(compression());\nplugins.forEach((plugin) => plugin.attach(app));",
        "live/package.json": '{"name": "@a/live", "dependencies": {"@a/core": "*"}}',
        "live/feed.js": f"export function mount(app) {{ {ROUTE} }}",
    }
    assert rules(workspace, files) == {COMPRESSION: "error"}


@pytest.mark.parametrize(
    ("allowed", "middleware", "method", "expected"),
    [
        ("4.6.16", "compress", "get", {"hono-compress": "error"}),
        ("^4.6.0", "compress", "get", {}),
        ("^4.6.0", "etag", "get", {"hono-etag": "error"}),
        ("^4.6.0", "etag", "post", {}),
        ("5.0.6", "etag", "get", {}),
        ("latest", "etag", "get", {"hono-etag": "note"}),
    ],
)
def test_hono_by_version(workspace, allowed, middleware, method, expected):
    source = f'import {{ {middleware} }} from "hono/{middleware}";\nconst app = new Hono();\n'
    source += f'app.use("*", {middleware}());\napp.{method}("/a", (c) => streamSSE(c, write));'
    assert rules(workspace, {"app.ts": source} | manifest(hono=allowed)) == expected


@pytest.mark.parametrize(
    ("register", "is_held"),
    [
        ("await app.register(zip, { customTypes: (type) => type.startsWith('text/') })", True),
        ("await app.register(import('@fastify/compress'), { customTypes: /text/ })", True),
        ("await app.register(zip, { customTypes: /x-protobuf$/ })", False),
        ("await app.register(zip, { customTypes: /text/, global: false })", False),
        ("app.register(zip, { customTypes: /text/ })", False),
    ],
)
def test_fastify(workspace, register, is_held):
    source = f'import zip from "@fastify/compress";\nconst app = Fastify();\n{register};\n'
    source += 'app.get("/a", (request, reply) => reply.type("text/event-stream").send(rows()));'
    assert ("fastify-compress" in rules(workspace, {"app.js": source})) == is_held


@pytest.mark.parametrize(
    ("before", "own", "after", "severity"),
    [
        ("", "", "app.listen(80).setTimeout(2 * 60 * 1000);", "error"),
        ("", "", "const web = http.createServer(app); web.timeout = +process.env.T || 5000;", "error"),
        ("", "", "const web = app.listen(80); web.timeout = settings.load().timeout;", "note"),
        ("", "", "const web = app.listen(80); web.timeout = 0;", None),
        ("", "", "const web = app.listen(80, () => web.setTimeout(5000));", "error"),
        ("", "", "const web = app.listen(80); web.setTimeout(5000, () => log());", None),
        ("", "", "const web = express().listen(81); web.timeout = 5000;", None),
        ("", "", "const web = http.createServer((req, res) => res.end()); web.timeout = 5000;", None),
        ("", "", "client.timeout = 5000; window.setTimeout(5000);", None),
        ("", "res.setTimeout(0)", "app.listen(80).setTimeout(5000);", None),
        ("app.use((req, res, next) => { req.setTimeout(5000); next(); });", "", "", "error"),
        ("app.use((req, res, next) => { req.setTimeout(0); next(); });", "", "app.listen(80).setTimeout(5000);", None),
    ],
)
def test_socket_timeouts(workspace, before, own, after, severity):
    assert rules(workspace, express(before, own, after)).get(SOCKET) == severity


HONO = 'const app = new Hono();\napp.get("/a", (c) => streamSSE(c, write));\n'
LIFTS = 'Bun.serve({ fetch(req, s) { if (req.url.endsWith("%s")) s.timeout(req, 0); return app.fetch(req); } });'
SETTINGS = 'import settings from "./settings";\nBun.serve({ fetch: app.fetch, idleTimeout: settings.web.idle });'
STARTS_BUN = {"package.json": '{"scripts": {"start": "bun run src/index.ts"}, "dependencies": {"hono": "^4.9.0"}}'}


@pytest.mark.parametrize(
    ("rest", "others", "severity"),
    [
        ("Bun.serve({ fetch: app.fetch });", {}, "error"),
        ('import { serve } from "bun";\nserve({ fetch: app.fetch, idleTimeout: 120 });', {}, "error"),
        ("Bun.serve({ fetch: app.fetch, idleTimeout: 255 });", {}, None),
        ("Bun.serve({ fetch: app.fetch, ...settings });", {}, "note"),
        ("Bun.serve({ fetch(req, server) { server.timeout(req, 0); return app.fetch(req); } });", {}, None),
        ("Bun.serve({ fetch(req) { this.timeout(req, 0); return app.fetch(req); } });", {}, None),
        (LIFTS % "/a", {}, None),
        (LIFTS % "/upload", {}, "error"),
        ('Bun.serve({ fetch: app.fetch, routes: { "/upload": (req, s) => s.timeout(req, 0) } });', {}, "error"),
        ('app.post("/upload", (c) => c.env.timeout(c.req.raw, 0));\nBun.serve({ fetch: app.fetch });', {}, "error"),
        (SETTINGS, {"src/settings.ts": "export default { web: { idle: 30 } };"}, "error"),
        (SETTINGS, {"src/settings.ts": "export default { web: { idle: 0 } };"}, None),
        ("export default app;", STARTS_BUN, "error"),
        ("export default { fetch: app.fetch };", STARTS_BUN, "error"),
        ("export default { fetch: app.fetch } satisfies Options;", STARTS_BUN, "error"),
        ("export default { fetch: app.fetch, idleTimeout: 0 };", STARTS_BUN, None),
        ("export default app;", {}, None),
        ('import { serve } from "@hono/node-server";\nserve(app);\nBun.serve({ fetch: signIn });', {}, None),
    ],
)
def test_bun(workspace, rest, others, severity):
    assert rules(workspace, {"src/index.ts": HONO + rest} | others).get(BUN) == severity


GATEWAY = f'{EXPRESS}import {{ createProxyMiddleware as proxy }} from "http-proxy-middleware";\n'


@pytest.mark.parametrize(
    ("mount", "allowed", "path"),
    [
        ('app.use("/v", proxy({ OPTIONS }));', "^3.0.0", "/v/api/feed"),
        ('app.use("/api", proxy({ OPTIONS }));', "^2.0.0", "/api/feed"),
        ('app.use(proxy("/api/**", { OPTIONS }));', "^2.0.0", "/api/feed"),
        ('app.use(proxy({ OPTIONS, pathFilter: "/v", pathRewrite: { "^/v": "/api" } }));', "^3.0.0", "/v/feed"),
        ('app.use(proxy({ OPTIONS, pathFilter: ["/files"] }));', "^3.0.0", None),
    ],
)
def test_a_proxy_leads_to_the_back_ends_stream(workspace, mount, allowed, path):
    options = 'target: process.env.API ?? "http://feeds:80", proxyTimeout: 9000'
    files = {f"feeds/{name}": text for name, text in (express("") | manifest()).items()}
    files["edge/server.js"] = f"{GATEWAY}app.use(compression());\n{mount.replace('OPTIONS', options)}"
    files["edge/package.json"] = manifest(**{"http-proxy-middleware": allowed, "express": "5"})["package.json"]
    report = workspace.write(files).report("check")
    assert report["rules"] == (dict.fromkeys(("node-proxy-timeout", COMPRESSION), "error") if path else {})
    assert [stream["url"] for stream in report["streams"]] == [path or "/api/feed"]


def test_a_proxys_hook_can_keep_compression_off(workspace):
    hook = 'on: { proxyRes: (up) => { up.headers["cache-control"] = "no-transform"; } }'
    source = f'{GATEWAY}app.use(compression());\napp.use(proxy({{ target: "http://feeds", {hook} }}));'
    assert rules(workspace, {"server.js": source}, "--stream", "/feed") == {}
    assert COMPRESSION in rules(workspace, {"server.js": source.replace(hook, "")}, "--stream", "/feed")


WHOLE = "relay-whole-body"
ASK = "const up = await fetch(MODEL, { body: JSON.stringify({ stream: true }) });"
SDK = "const up = await openai.chat.completions.create({ stream: true });"


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        (f"{ASK} res.send(await up.text());", WHOLE),
        (f"{ASK} for (const line of (await up.text()).split(' ')) res.write(line);", WHOLE),
        (f"{ASK} let all = ''; up.body.on('data', (c) => all += c).on('end', () => res.end(all));", WHOLE),
        (f"{SDK} let all = ''; for await (const c of up) all += c.text; res.write(all);", WHOLE),
        ("const up = await axios.post(MODEL, { stream: true }); res.send(up.data);", WHOLE),
        (f"{ASK} if (!up.ok) return res.send(await up.text()); await pipeline(up.body, res);", None),
        (f"{ASK} if (old) return res.send(await up.text()); for await (const c of up.body) res.write(c);", None),
        (f"{SDK} res.write('a'); let all = ''; for await (const c of up) all += c.text; res.write(all);", None),
        ("const up = await fetch(MODEL); res.end(await up.text());", WHOLE),
        ("const up = await fetch(MODEL); if (odd) return res.end(await up.text()); hub.add(res);", None),
        (
            "http.get(MODEL, (up) => { let all = ''; up.on('data', (c) => all += c).on('end', () => res.end(all)); });",
            WHOLE,
        ),
        ("http.get(MODEL, (up) => up.pipe(res));", None),
        ("const up = await fetch(MODEL, { body: req.body }); res.write(await up.text());", WHOLE),
        ("const all = []; for await (const c of (await fetch(MODEL)).body) all.push(c); res.end(all.join(''));", WHOLE),
        ("const up = await fetch(PRICES); res.write(await up.text());", None),
        ("const up = await fetch(USERS, { body: req.body }); if (odd) return res.json(await up.json());", None),
        ("const up = await axios.post(MODEL, req.body, { responseType: 'stream' }); up.data.pipe(res);", None),
        ("const up = await api.get('/sse', { responseType: 'stream' }); up.data.pipe(res);", "relay-read-timeout"),
        (
            "const up = await fetch(MODEL, { dispatcher: new Agent({ bodyTimeout: 9000 }) }); up.body.pipe(res);",
            "relay-read-timeout",
        ),
        (
            "const signal = AbortSignal.timeout(9000); const up = await fetch(MODEL, { signal }); up.body.pipe(res);",
            "relay-abort-timeout",
        ),
    ],
)
def test_relays(workspace, body, rule):
    source = f'{EXPRESS}import axios from "axios";\nconst api = axios.create({{ timeout: 9000 }});\n'
    source += 'import http from "node:http";\n'
    source += f'app.post("/chat", async (req, res) => {{ res.type("text/event-stream"); {body} }});'
    assert rules(workspace, {"server.js": source}) == ({rule: "error"} if rule else {})


def test_one_relay_is_judged_for_each_path_that_it_tells_apart(workspace):
    branches = 'if (req.path === "/old") return res.send(await up.text()); up.body.pipe(res);'
    source = f'{EXPRESS}async function relay(req, res) {{ res.type("text/event-stream"); {ASK} {branches} }}\n'
    source += "".join(f'app.post("/{name}", relay);\n' for name in ("new", "old", "newer"))
    report = workspace.write(manifest() | {"server.js": source}).report("check")
    assert [report["hops"][one["hop"]]["name"] for one in report["findings"]] == ["POST /old"]


def test_fetch_waits_five_minutes(workspace):
    source = f'{EXPRESS}app.post("/chat", async (req, res) => {{ {ASK} Readable.fromWeb(up.body).pipe(res); }});'
    found = rules(workspace, {"server.js": source}, "--stream", "POST /chat", "--think-gap", "6m")
    assert found["relay-read-timeout"] == "error"


def test_a_plain_server_that_passes_any_url_on_is_a_relay(workspace):
    source = "http.createServer(async (req, res) => res.end(await (await fetch(API + req.url)).text())).listen(80);"
    assert rules(workspace, {"server.js": source}, "--stream", "/chat") == {WHOLE: "error"}


@pytest.mark.parametrize(
    ("send", "is_dropped"),
    [("res.write(chunk)", False), ("res.write(`data: ${JSON.parse(chunk).text}`)", True)],
)
def test_a_relay_that_parses_events_drops_the_heartbeat(workspace, send, is_dropped):
    source = f'{EXPRESS}app.get("/chat", async (req, res) => {{ {ASK} for await (const chunk of up.body) {send}; }});'
    files = {
        "server.js": source,
        "nginx.conf": "server { location / { proxy_pass http://app; proxy_buffering off; proxy_http_version 1.1; } }",
    }
    files["server.js"] = source.replace("for await", 'res.type("text/event-stream"); for await')
    found = rules(workspace, files, "--stream", "/chat", "--heartbeat", "15s")
    assert set(found) == ({"relay-dropped-heartbeat", "nginx-read-timeout"} if is_dropped else set())
