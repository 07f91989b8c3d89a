"""axum, actix-web and Rocket."""

import pytest

RAW = 'HttpResponse::Ok().insert_header((CONTENT_TYPE, "text/event-stream"))'
LAYER = '.layer(Set::overriding(HeaderName::from_static("x-accel-buffering"), HeaderValue::from_static("no")))'


def crate(main, feeds="", body="Sse::new(items)", above=""):
    return {
        "Cargo.toml": "",
        "src/main.rs": f'const API: &str = "/api";\nfn main() {{\n{main}\n}}',
        "src/feeds.rs": f"{feeds}\n{above}\npub async fn follow() -> X {{\n{body}\n}}",
        "src/other.rs": 'pub fn router() -> Router { Router::new().route("/z", get(follow)) }\nfn follow() {}',
    }


ROUTER = 'pub fn router() -> Router { Router::new().route("/b", get(list).post(follow)) }'


@pytest.mark.parametrize(
    ("main", "feeds", "expected"),
    [
        ('let app = Router::new().route("/a/:id", get(feeds::follow));\naxum::serve(l, app);', "", "GET /a/{id}"),
        ('serve(l, Router::new().nest(API, feeds::router()).nest("/c", other::router()));', ROUTER, "POST /api/b"),
        (
            'let mut r = Router::new();\nif x { r = r.nest(&format!("{}/v1", API), feeds::router()); }\nserve(l, r);',
            ROUTER,
            "POST /api/v1/b",
        ),
        ("let r = Router::new().merge(feeds::router().layer(a));\ns.serve(r.into_make_service());", ROUTER, "POST /b"),
        ('use feeds::{router as live};\nserve(l, Router::new().nest("/a", live()));', ROUTER, "POST /a/b"),
        ("", ROUTER, "POST .../b"),
    ],
)
def test_axum(routes, main, feeds, expected):
    assert routes(crate(main, feeds)) == [expected]


def test_a_chain_of_hundreds_of_routes(routes):
    others = '.route("/x", get(x))\n' * 300
    assert routes(crate(f'serve(l, Router::new(){others}.route("/a", get(feeds::follow)){others});')) == ["GET /a"]


@pytest.mark.parametrize(
    ("main", "feeds", "above", "expected"),
    [
        ('App::new().service(web::scope("/a").service(feeds::follow))', "", '#[post("/b")]', "POST /a/b"),
        ('App::new().route("/a", web::get().to(feeds::follow))', "", "", "GET /a"),
        (
            'App::new().service(scope("/a").configure(feeds::fill))',
            'pub fn fill(c: &mut ServiceConfig) { c.service(web::resource("/b").route(web::put().to(follow))); }',
            "",
            "PUT /a/b",
        ),
        ('rocket::build().mount("/a", routes![feeds::follow, x])', "", '#[get("/b/<id>?<q>")]', "GET /a/b/{id}"),
        (
            'rocket::build().mount("/a", feeds::all())',
            "pub fn all() -> V { routes![follow] }",
            '#[get("/b")]',
            "GET /a/b",
        ),
        ("", "", '#[get("/b")]\n/// Follows.\n#[inline]', "GET .../b"),
    ],
)
def test_actix_and_rocket(routes, main, feeds, above, expected):
    assert routes(crate(main, feeds, RAW, above)) == [expected]


def test_mcp(endpoints):
    main = 'let tools = StreamableHttpService::new(a, b, c);\nserve(l, Router::new().nest_service("/mcp", tools));'
    [found] = endpoints(crate(main, body=""))
    assert (found.path, found.heartbeat, found.headers) == ("/mcp", 15, {"X-Accel-Buffering": "no"})


SELECT = """let mut t = interval(Duration::from_secs(7));
Sse::new(async_stream::stream! { loop { tokio::select! {
    Some(one) = rx.recv() => { yield one; }
    _ = t.tick() => { %s }
} } })"""


@pytest.mark.parametrize(
    ("body", "seconds"),
    [
        ("let k = KeepAlive::new().interval(GAP);\nSse::new(items).keep_alive(k)", 40),
        ('let t = interval(GAP);\nSse::new(items).keep_alive(KeepAlive::new().text("a"))', 15),
        ("Sse::new(items).keep_alive(state.pings)", None),
        ("Sse::from_receiver(rx).with_keep_alive(Duration::from_millis(2500))", 2.5),
        ("Sse::from_receiver(rx)", None),
        ("EventStream! { yield a; }", 30),
        ("EventStream! { yield a; }.heartbeat(None)", None),
        (SELECT % 'yield Event::default().comment("");', 7),
        (SELECT % "renew();", None),
    ],
)
def test_heartbeat(endpoints, body, seconds):
    [found] = endpoints(crate("", "const GAP: Duration = Duration::from_secs(40);", body))
    assert found.heartbeat == seconds


@pytest.mark.parametrize(
    ("chain", "is_sent"),
    [
        (f'.nest("/a", feeds::router()){LAYER}', True),
        (f'{LAYER}.nest("/a", feeds::router())', False),
        (f".merge(feeds::router()).merge(other::router(){LAYER})", False),
        (f".merge(feeds::router(){LAYER})", True),
    ],
)
def test_a_layer_covers_what_was_added_before_it(endpoints, chain, is_sent):
    [found] = endpoints(crate(f"serve(l, Router::new(){chain});", ROUTER))
    assert ("X-Accel-Buffering" in found.headers) == is_sent
