"""Middleware gives its header only to the streams that it covers."""

import pytest

SET = 'r.headers["X-Accel-Buffering"] = "no"'
HOOK = f"def hook(r):\n    {SET}\n"


def flask(rest):
    head = """app = Flask(__name__)
api = Blueprint("api", __name__)
own = Blueprint("own", __name__)
other = Blueprint("other", __name__)
api.register_blueprint(own)
app.register_blueprint(api, url_prefix="/a")
app.register_blueprint(other, url_prefix="/a")
@own.get("/feed")
def feed():
    return Response(events(), mimetype="text/event-stream")
"""
    return {"app.py": head + rest}


def express(before="", after="", given=""):
    return {
        "a.js": f"""const app = express();
        const other = express.Router();
        function hook(req, res, next) {{ res.set("X-Accel-Buffering", "no"); next(); }}
        {before}
        app.get("/a/feed", {given} (req, res) => {{ res.type("text/event-stream"); }});
        {after}"""
    }


def go(body):
    return {
        "main.go": """package main
func hook(c *gin.Context) { c.Header("X-Accel-Buffering", "no") }
func feed(c *gin.Context) { c.Header("Content-Type", "text/event-stream") }
func main() {
r := gin.New()
"""
        + body.replace(";", "\n")
        + "\n}"
    }


def spring(annotation, member="", config=""):
    return {
        "A.java": '@RestController class A { @GetMapping("/a/feed") SseEmitter feed() { return new SseEmitter(); } }',
        "Hook.java": f"""{annotation} class Hook extends OncePerRequestFilter {{
            static final String NAME = "X-Accel-Buffering";
            void doFilterInternal(Response r) {{ r.setHeader(NAME, "no"); }} {member} }}""",
        "Config.java": f"class Config {{ void register() {{ {config} }} }}",
    }


def django(listed):
    return {
        "urls.py": 'def feed(r):\n    return StreamingHttpResponse(e(), content_type="text/event-stream")\n'
        'urlpatterns = [path("feed", feed)]',
        "hooks.py": f"class Hook:\n    def __call__(self, r):\n        {SET}\n",
        "settings.py": f"MIDDLEWARE = [{listed}]",
    }


SKIP = 'boolean shouldNotFilter(Request r) { return %sr.getRequestURI().startsWith("/b"); }'
BEAN = 'var bean = new FilterRegistrationBean<>(new Hook()); bean.addUrlPatterns("%s");'
GUARD = '@app.after_request\ndef hook(r):\n    if request.path.startswith("%s"):\n        ' + SET
WRAPPED = "def wrap(app):\n    app.add_middleware(Hook)\nclass Hook:\n    def dispatch(self, r):\n        " + SET


@pytest.mark.parametrize(
    ("files", "sends"),
    [
        (express("app.use(settings.filesPrefix, hook);"), False),
        (express("app.use(`${settings.base}/files`, hook);"), False),
        (express("app.use(`${settings.base}/a`, hook);"), True),
        (express("app.use(others, hook);"), True),
        (express("other.use(hook); extension.load(other);"), False),
        (express("function extend(router) { router.use(hook); }"), False),
        (express("function extend(app) { app.use(hook); }"), True),
        (go('r.GET("/a/feed", feed)};func extend(g *gin.RouterGroup) {;g.Use(hook)'), False),
        (flask("@app.after_request\n" + HOOK), True),
        (flask("@own.after_request\n" + HOOK), True),
        (flask("@api.after_request\n" + HOOK), True),
        (flask("@other.after_request\n" + HOOK), False),
        (flask("@other.after_app_request\n" + HOOK), True),
        (flask(HOOK + "app.after_request(hook)"), True),
        (flask(HOOK + "other.after_request(hook)"), False),
        (flask(HOOK), False),
        (flask(GUARD % "/a"), True),
        (flask(GUARD % "/b"), False),
        (flask(WRAPPED), True),
        (django('"hooks.Hook"'), True),
        (django(""), False),
        (express("app.use(hook);"), True),
        (express(after="app.use(hook);"), False),
        (express('app.use("/a", hook);'), True),
        (express('app.use("/a/fe", hook);'), False),
        (express('app.use(["/b", "/a"], hook);'), True),
        (express('other.use(hook); app.use("/b", other);'), False),
        (express('app.get("/b", hook, download);'), False),
        (express(given="hook,"), True),
        (go('r.Use(hook); g := r.Group("/a"); g.GET("/feed", feed)'), True),
        (go('g := r.Group("/a", hook); g.GET("/feed", feed)'), True),
        (go('g := r.Group("/a"); g.Use(hook); h := g.Group("/b"); h.GET("/feed", feed)'), True),
        (go('g := r.Group("/a"); g.Use(hook); r.GET("/a/feed", feed)'), False),
        (go('r.Group(func(r chi.Router) { r.Use(hook) }); r.Get("/feed", feed)'), False),
        (go('r.Group(func(r chi.Router) { r.Use(hook); r.Get("/feed", feed) })'), True),
        (go('r.GET("/feed", feed); http.ListenAndServe(":80", hook(r))'), True),
        (spring("@Component"), True),
        (spring(""), False),
        (spring('@WebFilter("/a/*")'), True),
        (spring('@WebFilter("/b/*")'), False),
        (spring("@Component", SKIP % ""), True),
        (spring("@Component", SKIP % "!"), False),
        (spring("", config=BEAN % "/a/*"), True),
        (spring("", config=BEAN % "/b/*"), False),
    ],
)
def test_covers(endpoints, files, sends):
    [found] = endpoints(files)
    assert bool(found.headers) == sends


@pytest.mark.parametrize(
    ("condition", "is_sent"),
    [
        ('not request.path.startswith("/files")', False),
        ('not request.path.startswith("/a/")', True),
        ('request.path == "/"', True),
        ('request.path in ("/a", "/health")', True),
        ('r.mimetype != "text/csv"', False),
        ('r.mimetype != "text/event-stream"', True),
        ("is_quiet()", True),
    ],
)
def test_middleware_that_returns_first(endpoints, condition, is_sent):
    [found] = endpoints(flask(f"@app.after_request\ndef hook(r):\n    if {condition}:\n        return r\n    {SET}\n"))
    assert ("X-Accel-Buffering" in found.headers) is is_sent


@pytest.mark.parametrize(
    ("config", "is_sent"),
    [
        ("@Bean Filter raw() { return (q, r, next) -> { %s }; }", True),
        ("Filter raw() { return (q, r, next) -> { %s }; }", False),
        ('void add(Registry all) { all.addInterceptor(r -> { %s }).addPathPatterns("/feed/**"); }', True),
        ('void add(Registry all) { all.addInterceptor(r -> { %s }).excludePathPatterns("/feed/**"); }', False),
        ('void add(Registry all) { all.addInterceptor(r -> { %s }).excludePathPatterns("/**/*.js"); }', True),
    ],
)
def test_springs_filters_under_a_context_path(endpoints, config, is_sent):
    files = {
        "pom.xml": "",
        "application.properties": "server.servlet.context-path=/shop",
        "Feed.java": 'class Feed { @GetMapping("/feed/all") SseEmitter all() { return new SseEmitter(0L); } }',
        "Web.java": "class Web { %s }" % (config % 'r.setHeader("X-Accel-Buffering", "no");'),
    }
    [found] = endpoints(files)
    assert (found.path, "X-Accel-Buffering" in found.headers) == ("/shop/feed/all", is_sent)
