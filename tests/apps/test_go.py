"""Small Go programs, each with the rule that it breaks. The sound ones differ from a broken one in one point."""

import re

import pytest

WRITE, CONTEXT, HOLDS, FLUSH, GZIP = (
    f"go-{name}" for name in ("write-timeout", "context-timeout", "timeout-handler", "no-flush", "gin-gzip")
)
PACKAGES = {
    **{name: name for name in ("bufio", "context", "flag", "fmt", "io", "os", "strconv", "strings", "time")},
    "http": "net/http",
    "httputil": "net/http/httputil",
    "url": "net/url",
    "chi": "github.com/go-chi/chi/v5",
    "middleware": "github.com/go-chi/chi/v5/middleware",
    "echo": "github.com/labstack/echo/v4",
    "echomw": "github.com/labstack/echo/v4/middleware",
    "gin": "github.com/gin-gonic/gin",
    "gzip": "github.com/gin-contrib/gzip",
    "mux": "github.com/gorilla/mux",
    "alice": "github.com/justinas/alice",
    "viper": "github.com/spf13/viper",
    "mcp": "github.com/modelcontextprotocol/go-sdk/mcp",
    "mcpgo": "github.com/mark3labs/mcp-go/server",
    "api": "shop/internal/api",
    "conf": "shop/internal/conf",
}
MODULE = "module shop\nrequire github.com/gin-gonic/gin v1.10.0\nrequire github.com/labstack/echo/v4 v4.12.0\n"
CHAT = """
func chat(w http.ResponseWriter, r *http.Request) {
    %s
    w.Header().Set("Content-Type", "text/event-stream")
    for {
        select {
        case <-r.Context().Done():
            return
        case word := <-words:
            fmt.Fprintf(w, "data: %%s\\n\\n", word)
            http.NewResponseController(w).Flush()
        }
    }
}
"""
GIN = 'func talk(c *gin.Context) { c.Stream(func(io.Writer) bool { c.SSEvent("m", next(c.Request.Context())) }) }\n'
ECHO = "func talk(c echo.Context) error { chat(c.Response(), c.Request()); return nil }\n"
LIFT = "http.NewResponseController(w).SetWriteDeadline(time.Time{})"
MUX = 'm := http.NewServeMux()\nm.HandleFunc("/chat", chat)\n'
SERVE = "s := &http.Server{Handler: %s, WriteTimeout: %s}\ns.ListenAndServe()"
TEN = "10 * time.Second"


def source(body, package="main"):
    used = "".join(f'\t{name} "{path}"\n' for name, path in PACKAGES.items() if re.search(rf"\b{name}\.[A-Z]", body))
    return f"package {package}\n\nimport (\n{used})\n{body}\n"


@pytest.fixture
def judge(workspace):
    def rules(main, extra="", *, first="", chat=CHAT, files=None, options=()):
        program = {"go.mod": MODULE, "main.go": source(f"func main() {{\n{main}\n}}\n{extra}")}
        program |= {"chat.go": source(chat % first if "%s" in chat else chat)} if chat else {}
        report = workspace.write(program | (files or {})).report("check", *options)
        assert report["streams"]
        assert report["problems"] == []
        return {rule if grade == "error" else f"{rule} {grade}" for rule, grade in report["rules"].items()}

    return rules


GETENV = """
func seconds(key string, otherwise int) time.Duration {
    if n, err := strconv.Atoi(os.Getenv(key)); err == nil {
        return time.Duration(n) * time.Second
    }
    return time.Duration(otherwise) * time.Second
}"""
TAGGED = 'type Config struct {\n Write time.Duration `env:"WRITE_TIMEOUT" envDefault:"15s" yaml:"write_timeout"`\n}'
TWO_STRUCTS = """
type Cache struct{ WriteTimeout time.Duration }
type Web struct{ WriteTimeout time.Duration }
type Config struct { Cache Cache; Web Web }
func load() *Config { return &Config{Cache: Cache{WriteTimeout: time.Second}, Web: Web{WriteTimeout: %s}} }
"""
FLAG = 'var limit time.Duration\nflag.DurationVar(&limit, "write", 20*time.Second, "")'
VIPER = 'viper.SetDefault("server.write_timeout", "30s")'


@pytest.mark.parametrize(
    ("before", "limit", "extra", "files", "expected"),
    [
        ("", TEN, "", {}, WRITE),
        ("", "time.Hour", "", {}, None),
        ("", "0", "", {}, None),
        ("", "patience", "const (\n base = 5\n patience = (base + 5) * time.Second\n)", {}, WRITE),
        ("", "conf.Write", "", {"internal/conf/c.go": source("var Write = time.Minute", "conf")}, WRITE),
        ("", 'seconds("WRITE", 30)', GETENV, {}, WRITE),
        ("", 'seconds("WRITE", 30)', GETENV, {"Dockerfile": "FROM golang\nCOPY . .\nENV WRITE=0"}, None),
        ("", 'seconds("WRITE", 0)', GETENV, {"Dockerfile": "FROM golang\nCOPY . .\nENV WRITE=5"}, WRITE),
        ("", 'seconds("WRITE", 9)', GETENV, {"Dockerfile": "FROM golang\nCOPY . .\nENV WRITE=$X"}, f"{WRITE} note"),
        ("var c Config", "c.Write", TAGGED, {}, WRITE),
        ("var c Config", "c.Write", TAGGED, {"config.yaml": "write_timeout: 1h"}, None),
        ("var c Config", "c.Write", TAGGED, {"config.yaml": "redis:\n  write_timeout: 1h"}, WRITE),
        ("c := load()", "c.Web.WriteTimeout", TWO_STRUCTS % "0", {}, None),
        ("c := load()", "c.Web.WriteTimeout", TWO_STRUCTS % TEN, {}, WRITE),
        ("var c Loader", "c.Get().Write", TAGGED + "\ntype Loader interface { Get() Config }", {}, WRITE),
        (FLAG, "limit", "", {}, WRITE),
        (FLAG, "limit", "", {"Dockerfile": 'FROM golang\nCOPY . .\nCMD ["/shop", "-write=0"]'}, None),
        ('n := flag.Int("write", 20, "")', "time.Duration(*n) * time.Second", "", {}, WRITE),
        (VIPER, 'viper.GetDuration("server.write_timeout")', "", {}, WRITE),
        (f'd := {TEN}\nif v := os.Getenv("W"); v != "" {{ d, _ = time.ParseDuration(v) }}', "d", "", {}, WRITE),
        ("", "remote.Limit()", "", {}, f"{WRITE} note"),
    ],
)
def test_where_a_write_timeout_comes_from(judge, before, limit, extra, files, expected):
    assert judge(f"{before}\n{MUX}{SERVE % ('m', limit)}", extra, files=files) == {expected} - {None}


SERVER = """
type Server struct { routes *http.ServeMux; web *http.Server }
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.routes.ServeHTTP(w, r) }
func New() *Server { s := &Server{routes: http.NewServeMux()}; s.routes.HandleFunc("/chat", chat); return s }
func (s *Server) Go() { s.web = &http.Server{Handler: s, WriteTimeout: time.Second}; s.web.ListenAndServe() }
"""
HELPER = "func serve(h http.Handler, d time.Duration) {\n" + SERVE % ("h", "d") + "\n}"
LOGGED = """
func logged(next http.Handler) http.Handler {
    return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { next.ServeHTTP(%s, r) })
}
type counting struct { http.ResponseWriter }
"""
OTHER = 'other := http.NewServeMux()\nother.HandleFunc("/items", http.NotFound)\n'
TABLE = """
m := http.NewServeMux()
for _, one := range []struct { path string; run http.HandlerFunc }{{"/chat", chat}} { m.Handle(one.path, one.run) }
"""


@pytest.mark.parametrize(
    ("main", "extra", "expected"),
    [
        (f"{MUX}{OTHER}go serve(other, {TEN})\nserve(m, 0)", HELPER, None),
        (f"{MUX}{OTHER}go serve(other, 0)\nserve(m, {TEN})", HELPER, WRITE),
        (f'{MUX}{OTHER}go http.ListenAndServe(":1", logged(m))\n{SERVE % ("logged(other)", TEN)}', LOGGED % "w", None),
        (f'{MUX}{OTHER}go http.ListenAndServe(":1", other)\n{SERVE % ("logged(m)", TEN)}', LOGGED % "w", WRITE),
        (f'{OTHER}go http.ListenAndServe(":1", other)\nNew().Go()', SERVER, WRITE),
        (f'{OTHER}go http.ListenAndServe(":1", other)\n{TABLE}{SERVE % ("m", TEN)}', "", WRITE),
        (f"{MUX}var s http.Server\ns.Handler = m\ns.WriteTimeout = {TEN}", "", WRITE),
        (f"{MUX}s := new(http.Server)\ns.Handler = m\ns.WriteTimeout = {TEN}", "", WRITE),
        (f"{MUX}{SERVE % ('m', TEN)}\ns.WriteTimeout = 0", "", None),
        (f'http.HandleFunc("/chat", chat)\n{SERVE % ("nil", TEN)}', "", WRITE),
        (
            f'http.HandleFunc("/chat", chat)\n{OTHER}go http.ListenAndServe(":1", nil)\n{SERVE % ("other", TEN)}',
            "",
            None,
        ),
        (f'e := echo.New()\ne.GET("/chat", talk)\ne.StartServer(&http.Server{{WriteTimeout: {TEN}}})', ECHO, WRITE),
        (
            f'e := echo.New()\ne.Server.WriteTimeout = {TEN}\ne.Group("/a").GET("/chat", talk)\ne.Start(":1")',
            ECHO,
            WRITE,
        ),
        (
            f'r := mux.NewRouter()\nr.Path("/chat").HandlerFunc(chat)\n{SERVE % ("cors.Default().Handler(r)", TEN)}',
            "",
            WRITE,
        ),
    ],
)
def test_only_the_server_that_serves_the_stream_counts(judge, main, extra, expected):
    assert judge(main, extra) == {expected} - {None}


def test_routes_in_another_package(judge):
    routes = 'type Rooms struct{}\nfunc (h *Rooms) Routes(r chi.Router) { r.Get("/chat", chat) }' + CHAT % ""
    main = (
        f'r := chi.NewRouter()\nr.Use(middleware.Timeout({TEN}))\nrooms := &api.Rooms{{}}\nr.Route("/a", rooms.Routes)'
    )
    files = {"internal/api/rooms.go": source(routes, "api")}
    assert judge(f"{main}\n{SERVE % ('r', TEN)}", chat="", files=files) == {WRITE, CONTEXT}


FLUSHES = "func (c *counting) Flush() { http.NewResponseController(c.ResponseWriter).Flush() }\n"
UNWRAPS = "func (c *counting) Unwrap() http.ResponseWriter { return c.ResponseWriter }\n"
WRAPS = LOGGED % "&counting{w}"
LIFTING = f"""
func lifted(next http.Handler) http.Handler {{
    return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {{
        if strings.HasSuffix(r.URL.Path, "%s") {{ {LIFT} }}
        next.ServeHTTP(w, r)
    }})
}}
"""


@pytest.mark.parametrize(
    ("first", "handler", "extra", "expected"),
    [
        (LIFT, "m", "", set()),
        ("patient(w)", "m", f"func patient(w http.ResponseWriter) {{ {LIFT} }}", set()),
        ("conn.SetWriteDeadline(time.Time{})", "m", "", {WRITE}),
        (f"// {LIFT}", "m", "", {WRITE}),
        (LIFT, "logged(m)", WRAPS + FLUSHES, {WRITE}),
        (LIFT, "logged(m)", WRAPS + UNWRAPS, set()),
        (LIFT, "logged(m)", WRAPS, {WRITE, FLUSH}),
        ("", "lifted(logged(m))", WRAPS + FLUSHES + LIFTING % "/chat", set()),
        ("", "logged(lifted(m))", WRAPS + FLUSHES + LIFTING % "/chat", {WRITE}),
        ("", "lifted(m)", LIFTING % "/export", {WRITE}),
    ],
)
def test_what_lifts_it(judge, first, handler, extra, expected):
    assert judge(MUX + SERVE % (handler, TEN), extra, first=first) == expected


CHI = "r := chi.NewRouter()\n"
TIMEOUT = f"middleware.Timeout({TEN})"
DEADLINE = """
func limit(d time.Duration) func(http.Handler) http.Handler {
    return func(next http.Handler) http.Handler {
        return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
            %s
            ctx, cancel := context.WithTimeout(r.Context(), d)
            defer cancel()
            next.ServeHTTP(w, %s)
        })
    }
}
"""
OWN = f'{CHI}r.Use(limit({TEN}))\nr.Get("/chat", chat)'
GIN_DEADLINE = """
func limit(c *gin.Context) {
    ctx, _ := context.WithTimeout(c.Request.Context(), time.Minute)
    c.Request = c.Request.WithContext(ctx)
    c.Next()
}
"""


def skipping(test):
    return DEADLINE % (f"if {test} {{ next.ServeHTTP(w, r); return }}", "r.WithContext(ctx)")


def listed(path):
    loop = f'for _, p := range []string{{"/ws", "{path}"}} {{ if strings.HasPrefix(path, p) {{ return true }} }}'
    return skipping("long(r.URL.Path)") + f"func long(path string) bool {{\n{loop}\nreturn false\n}}"


@pytest.mark.parametrize(
    ("main", "extra", "expected"),
    [
        (f'{CHI}r.With({TIMEOUT}).Get("/chat", chat)', "", CONTEXT),
        (f'{CHI}r.With({TIMEOUT}).Get("/items", http.NotFound)\nr.Get("/chat", chat)', "", None),
        (f'{CHI}r.Use({TIMEOUT})\nr.Route("/a", func(r chi.Router) {{ r.Get("/chat", chat) }})', "", CONTEXT),
        (f'{CHI}r.Group(func(r chi.Router) {{ r.Use({TIMEOUT}) }})\nr.Get("/chat", chat)', "", None),
        (f'{CHI}r.Group(func(r chi.Router) {{ r.Use({TIMEOUT}); r.Get("/chat", chat) }})', "", CONTEXT),
        (f'{CHI}r.Route("/a", add)', f'func add(g chi.Router) {{ g.Use({TIMEOUT}); g.Get("/chat", chat) }}', CONTEXT),
        (f'{CHI}in := chi.NewRouter()\nin.Get("/chat", chat)\nr.Use({TIMEOUT})\nr.Mount("/a", in)', "", CONTEXT),
        (f'{CHI}if remote.On() {{ r.Use({TIMEOUT}) }}\nr.Get("/chat", chat)', "", f"{CONTEXT} note"),
        (f'{MUX}http.ListenAndServe(":1", alice.New({TIMEOUT}).Then(m))', "", CONTEXT),
        (f'{MUX}http.ListenAndServe(":1", limit({TEN})(m))', DEADLINE % ("", "r.WithContext(ctx)"), CONTEXT),
        (OWN, DEADLINE % ("", "r.WithContext(ctx)"), CONTEXT),
        (OWN, DEADLINE % ("", "r"), None),
        (OWN, skipping('r.URL.Path == "/chat"'), None),
        (OWN, skipping('r.URL.Path == "/upload"'), CONTEXT),
        (OWN, skipping('strings.Contains(r.Header.Get("Accept"), "event-stream")'), None),
        (OWN, skipping('r.Header.Get("Upgrade") == "websocket"'), CONTEXT),
        (OWN, listed("/chat"), None),
        (OWN, listed("/upload"), CONTEXT),
    ],
)
def test_deadlines_on_the_context(judge, main, extra, expected):
    assert judge(main, extra) == {expected} - {None}


CHAINS = """
func chain(h http.Handler, all ...func(http.Handler) http.Handler) http.Handler {
    for i := len(all) - 1; i >= 0; i-- { h = all[i](h) }
    return h
}
func slow(next http.Handler) http.Handler { return http.TimeoutHandler(next, time.Hour, "") }
func plain(next http.Handler) http.Handler { return next }
"""
SPLITS = """
func split(next http.Handler) http.Handler {
    timed := http.TimeoutHandler(next, time.Hour, "")
    return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
        switch r.URL.Path {
        case "%s":
            next.ServeHTTP(w, r)
        default:
            timed.ServeHTTP(w, r)
        }
    })
}
"""
ECHO_TIMEOUT = 'e := echo.New()\ne.GET("/chat", talk)\ne.Use(echomw.TimeoutWithConfig(echomw.TimeoutConfig{%s}))'
SKIPPER = 'Timeout: time.Hour, Skipper: func(c echo.Context) bool { return strings.HasSuffix(c.Path(), "%s") }'


@pytest.mark.parametrize(
    ("main", "extra", "expected"),
    [
        (f'{MUX}http.ListenAndServe(":1", chain(m, plain, slow))', CHAINS, HOLDS),
        (f'{MUX}{OTHER}go http.Serve(l, chain(other, slow))\nhttp.ListenAndServe(":1", chain(m, plain))', CHAINS, None),
        (f'{MUX}var h http.Handler = m\nh = slow(h)\nhttp.ListenAndServe(":1", h)', CHAINS, HOLDS),
        (f'{MUX}http.ListenAndServe(":1", split(m))', SPLITS % "/chat", None),
        (f'{MUX}http.ListenAndServe(":1", split(m))', SPLITS % "/upload", HOLDS),
        (ECHO_TIMEOUT % "Timeout: time.Hour", ECHO, HOLDS),
        (ECHO_TIMEOUT % "", ECHO, None),
        (ECHO_TIMEOUT % (SKIPPER % "/chat"), ECHO, None),
        (ECHO_TIMEOUT % (SKIPPER % "/upload"), ECHO, HOLDS),
    ],
)
def test_middleware_that_keeps_the_response(judge, main, extra, expected):
    assert judge(main, extra) == {expected} - {None}


ZIPS = "r.Use(gzip.Gzip(1%s))\n"
POST = 'r.POST("/chat", talk)\n'


@pytest.mark.parametrize(
    ("main", "version", "expected"),
    [
        (ZIPS % "" + POST, "1.1.0", GZIP),
        (ZIPS % "" + POST, "1.2.0", None),
        (ZIPS % "" + POST.replace("POST", "GET"), "1.1.0", None),
        (POST + ZIPS % "", "1.1.0", None),
        (f'r.Group("/a", gzip.Gzip(1)).GET("/x", nil)\n{POST}', "1.1.0", None),
        (ZIPS % ', gzip.WithExcludedPathsRegexs([]string{"^/ch.*"})' + POST, "1.1.0", None),
        (ZIPS % ', gzip.WithExcludedPaths([]string{"/files"})' + POST, "1.1.0", GZIP),
        ("r.Use(limit)\n" + POST, "1.1.0", CONTEXT),
        (POST + "r.Use(limit)", "1.1.0", None),
    ],
)
def test_gin(judge, main, version, expected):
    files = {"go.mod": f"{MODULE}require github.com/gin-contrib/gzip v{version}\n"}
    assert judge("r := gin.New()\n" + main, GIN + GIN_DEADLINE, chat="", files=files) == {expected} - {None}


HANDLER = """
func chat(w http.ResponseWriter, r *http.Request) {
    w.Header().Set("Content-Type", "text/event-stream")
    %s
}
"""


@pytest.mark.parametrize(
    ("body", "extra", "expected"),
    [
        ("for { fmt.Fprint(w, <-words) }", "", FLUSH),
        ("for { send(w, <-words) }", "func send(w io.Writer, s string) { io.WriteString(w, s) }", FLUSH),
        (
            "for { send(w, <-words) }",
            "func send(w io.Writer, s string) { fmt.Fprint(w, s); w.(http.Flusher).Flush() }",
            None,
        ),
        ("for { library.Send(w, <-words) }", "", None),
        ("w.(http.Flusher).Flush()\nfor { fmt.Fprint(w, <-words) }", "", FLUSH),
        ("c := http.NewResponseController(w)\nc.Flush()\nfor { fmt.Fprint(w, <-words) }", "", FLUSH),
        ("push := w.(http.Flusher).Flush\nfor { fmt.Fprint(w, <-words); push() }", "", None),
        ("c := http.NewResponseController(w)\nc.Flush()\nfor { fmt.Fprint(w, <-words); library.Push(c) }", "", None),
        ('for _, one := range []string{"a"} { fmt.Fprint(w, one) }', "", None),
    ],
)
def test_a_handler_that_never_flushes(judge, body, extra, expected):
    assert judge(MUX, extra, first=body, chat=HANDLER) == {expected} - {None}


NGINX = "server { location / { proxy_pass http://shop:1; proxy_buffering off; proxy_http_version 1.1; } }"
ENDS = "%s\nfor { select {\ncase <-%s: return\ncase x := <-words: fmt.Fprint(w, x); w.(http.Flusher).Flush()\n} }"


@pytest.mark.parametrize(
    ("made", "awaited", "is_cut"),
    [
        (f"ctx, _ := context.WithTimeout(r.Context(), {TEN})", "ctx.Done()", False),
        (f"end := time.After({TEN})", "end", False),
        (f"http.NewResponseController(w).SetWriteDeadline(time.Now().Add({TEN}))", "quit", False),
        (f"ctx, _ := context.WithTimeout(r.Context(), {TEN})\nlookUp(ctx)", "r.Context().Done()", True),
    ],
)
def test_a_handlers_own_limit_is_the_streams_length(judge, made, awaited, is_cut):
    main, body = MUX + SERVE % ("m", "time.Minute"), ENDS % (made, awaited)
    expected = {WRITE, "nginx-read-timeout"} if is_cut else set()
    assert judge(main, first=body, chat=HANDLER, files={"nginx.conf": NGINX}) == expected


@pytest.mark.parametrize(
    ("main", "expected"),
    [
        (SERVE % ("mcp.NewStreamableHTTPHandler(pick, nil)", TEN), WRITE),
        (f'mcpgo.NewSSEServer(tools, mcpgo.WithHTTPServer(&http.Server{{WriteTimeout: {TEN}}})).Start(":1")', WRITE),
        (f'{OTHER}go mcpgo.NewSSEServer(tools).Start(":1")\n{SERVE % ("other", TEN)}', None),
        (f'{CHI}r.Use({TIMEOUT})\nr.Handle("/sse", mcpgo.NewSSEServer(tools).SSEHandler())', CONTEXT),
    ],
)
def test_mcp_servers(judge, main, expected):
    assert judge(main, chat="") == {expected} - {None}


@pytest.mark.parametrize("address", ["/api/chat", "/unknown"])
def test_a_declared_stream_through_a_reverse_proxy(judge, address):
    main = f'm := http.NewServeMux()\nm.Handle("/api/", httputil.NewSingleHostReverseProxy(to))\n{SERVE % ("m", TEN)}'
    assert judge(main, chat="", options=("--stream", address)) == {WRITE}


def test_a_comment_silences_it_and_windows_files_are_read(judge, workspace):
    main = MUX + SERVE % ("m", TEN)
    assert judge(main.replace("s :=", f"// sselint: ignore[{WRITE}] clients reconnect\ns :=")) == set()
    text = source(f"func main() {{\n{main}\n}}").replace("\n", "\r\n")
    assert judge("", files={"main.go": text.encode("utf-8-sig")}) == {WRITE}


def test_loops_in_the_source_end(judge):
    extra = (
        "func a(h http.Handler) http.Handler { return b(a(h)) }\nfunc b(h http.Handler) http.Handler { return a(h) }"
    )
    assert judge(MUX + SERVE % ("a(m)", "x"), extra + "\nvar x = y\nvar y = x") == {f"{WRITE} note"}


def test_middleware_still_counts_where_the_handler_is_not_known(judge):
    main = f'{CHI}r.Use({TIMEOUT})\nlibrary.Register(r)\nhttp.ListenAndServe(":1", r)'
    assert judge(main, chat="", options=("--stream", "/chat")) == {CONTEXT}


def test_a_deadline_for_the_middlewares_own_request_is_none_for_the_stream(judge):
    lookup = DEADLINE.replace("defer cancel()", "defer cancel()\nclient.Do(req.WithContext(ctx))") % ("", "r")
    assert judge(OWN, lookup) == set()


@pytest.mark.parametrize(
    ("kept", "expected"), [('if !strings.HasPrefix(line, "data: ") { continue }', True), ("", False)]
)
def test_a_relay_that_picks_out_events_drops_the_heartbeat(judge, kept, expected):
    upstream = (
        HANDLER
        % 'for range time.NewTicker(5 * time.Second).C { fmt.Fprint(w, ": ping\\n\\n"); w.(http.Flusher).Flush() }'
    )
    body = f"""resp, _ := http.Get("http://model:9000/chat")
        lines := bufio.NewScanner(resp.Body)
        for lines.Scan() {{\nline := lines.Text()\n{kept}\nfmt.Fprintln(w, line)\nw.(http.Flusher).Flush()\n}}"""
    files = {
        "model/go.mod": "module model",
        "model/main.go": source(f"func main() {{\n{MUX}}}{upstream}"),
        "nginx.conf": NGINX,
        "Dockerfile": "FROM golang\nCOPY *.go go.mod ./",
        "compose.yaml": "services:\n  shop: {build: .}\n  model: {build: model}",
    }
    assert ("nginx-read-timeout" in judge(MUX, first=body, chat=HANDLER, files=files)) is expected


def test_a_timeout_handler_also_ends_the_stream(judge, workspace):
    judge(f'{MUX}http.ListenAndServe(":1", http.TimeoutHandler(m, {TEN}, ""))')
    assert sorted(finding["kind"] for finding in workspace.report("check")["findings"]) == ["buffering", "total"]


def test_a_baseline_holds_when_lines_move(judge, workspace):
    main = MUX + SERVE % ("m", TEN)
    judge(main)
    workspace.run("check", "--write-baseline", "known.json")
    assert judge("\n\n" + main, options=("--baseline", "known.json")) == set()
    assert judge(main.replace("10", "5"), options=("--baseline", "known.json")) == {WRITE}


def test_a_writer_that_is_asserted_to_have_a_deadline_is_no_socket(judge):
    first = "if conn, ok := w.(deadlined); ok { conn.SetWriteDeadline(time.Time{}) }"
    assert judge(MUX + SERVE % ("m", TEN), first=first) == set()
    assert judge(MUX + SERVE % ("m", TEN), first="conn := dial()\nconn.SetWriteDeadline(time.Time{})") == {WRITE}


def test_a_deadline_that_the_handler_sets_before_its_helper_streams_is_its_own(judge):
    outer = f"ctx, _ := context.WithTimeout(r.Context(), {TEN})\nchat(w, r.WithContext(ctx))"
    extra = f"func limited(w http.ResponseWriter, r *http.Request) {{\n{outer}\n}}"
    assert judge(MUX.replace("chat)", "limited)") + 'http.ListenAndServe(":1", m)', extra) == set()


def test_deep_subrouters_lead_to_their_server(judge):
    nested = "".join(f'r{n + 1} := r{n}.PathPrefix("/p").Subrouter()\n' for n in range(8))
    main = f'r0 := mux.NewRouter()\n{nested}r8.HandleFunc("/chat", chat)\n'
    assert judge(f'{main}http.ListenAndServe(":1", http.TimeoutHandler(r0, {TEN}, ""))') == {HOLDS}


@pytest.mark.parametrize(
    ("version", "start", "expected"),
    [
        ("5.0.4", 'e.Start(":1")', WRITE),
        ("5.0.4", "echo.StartConfig{}.Start(ctx, e)", WRITE),
        ("5.0.4", "echo.StartConfig{BeforeServeFunc: func(s *http.Server) { s.WriteTimeout = 0 }}.Start(ctx, e)", None),
        ("5.0.4", 'http.ListenAndServe(":1", e)', None),
        ("5.1.0", 'e.Start(":1")', None),
        ("5.0.0-20230101000000-0123456789ab", 'e.Start(":1")', None),
    ],
)
def test_echo_5_0_starts_its_server_with_a_limit(judge, version, start, expected):
    main = source(f'func main() {{\ne := echo.New()\ne.GET("/chat", talk)\n{start}\n}}\n{ECHO}')
    files = {
        "main.go": main.replace("/v4", "/v5"),
        "go.mod": f"module a\nrequire github.com/labstack/echo/v5 v{version}",
    }
    assert judge("", files=files) == {expected} - {None}


def test_a_mux_for_profiling_is_not_taken_for_the_only_router(judge):
    profiling = OTHER.replace("/items", "/debug/pprof/") + SERVE % ("other", TEN)
    assert judge(f"{profiling}\nlibrary.Provide(chat)") == set()


def test_an_mcp_server_counts_beside_other_streams_and_under_no_other_route(judge, workspace):
    extra = f"func start() {{\n{SERVE % ('mcp.NewStreamableHTTPHandler(pick, nil)', TEN)}\n}}\n"
    extra += "func restart(w http.ResponseWriter, r *http.Request) { go start() }"
    main = f'{CHI}r.Method("GET", "/chat", http.HandlerFunc(chat))\nr.Post("/restart", restart)\n'
    assert judge(f'{main}http.ListenAndServe(":1", r)', extra) == {WRITE}
    assert {stream["url"] for stream in workspace.report("check")["streams"]} == {"/chat", "/..."}
