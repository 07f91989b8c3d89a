"""How the time between heartbeats is spelt."""

import pytest

from sselint.model.http import UNKNOWN_INTERVAL

RESOURCES = "src/main/resources/"
SEND = 'open.forEach(one -> one.send(SseEmitter.event().comment("idle")));'


def spring(timer, **files):
    feed = f"""@EnableScheduling @RestController
class Feed {{
    @Value("${{feed.every:12000}}") private long every;
    @GetMapping("/feed") SseEmitter feed() {{ var one = new SseEmitter(0L); open.add(one); return one; }}
    {timer}
}}"""
    return {"pom.xml": "", "Feed.java": feed, **files}


@pytest.mark.parametrize(
    ("schedule", "settings", "expected"),
    [
        ('cron = "0/25 * * * * ?"', {}, 25),
        ('cron = "0 */2 * * * *"', {}, 120),
        ('cron = "0 0 3 * * *"', {}, None),
        ('cron = "*/5 * * * * MON"', {}, None),
        ('fixedDelayString = "PT40S"', {}, 40),
        ('fixedRateString = "${feed.every}"', {}, UNKNOWN_INTERVAL),
        ('fixedRateString = "${feed.every:5000}"', {"application.properties": "feed.every=90000"}, 90),
        ('fixedRateString = "${feed.every}"', {"application.yml": "feed:\n  every: ${EVERY:7s}"}, 7),
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n"])
def test_springs_schedules(endpoints, schedule, settings, expected, saved):
    files = {RESOURCES + name: saved(text) for name, text in settings.items()}
    [found] = endpoints(spring(f"@Scheduled({schedule}) void tick() {{ {SEND} }}", **files))
    assert found.heartbeat == expected


@pytest.mark.parametrize(
    ("time", "expected"),
    [("Duration.ofSeconds(9)", 9), ("0, every, MILLISECONDS", 12), ("0, MINUTES.toMillis(2), MILLISECONDS", 120)],
)
def test_a_scheduler_in_java(endpoints, time, expected):
    [found] = endpoints(spring(f"void start() {{ pool.scheduleAtFixedRate(() -> {{ {SEND} }}, {time}); }}"))
    assert found.heartbeat == expected


def test_a_job_in_another_class_pings_the_emitters(endpoints):
    job = "class Job {\n private Feed feed;\n @Scheduled(fixedRate = 8000) void run() { feed.pingAll(); }\n}"
    [found] = endpoints(spring(f"void pingAll() {{ {SEND} }}", **{"Job.java": job}))
    assert found.heartbeat == 8


@pytest.mark.parametrize(
    ("parameter", "given", "expected"),
    [
        ("every = 5000", "", 5),
        ("every = 5000", "80_000", 80),
        ("every", "Number(process.env.EVERY) || 6000", 6),
        ("every", "parseInt(process.env.EVERY ?? '7', 10) * 1000", 7),
        ("every", "process.env.EVERY", UNKNOWN_INTERVAL),
        ("every", "Number(process.env.EVERY) * 1000", UNKNOWN_INTERVAL),
        ("every", "Number(process.env.EVERY ?? 0) * 1000", None),
        ("every = null", "", None),
        ("{ every = 5000 } = {}", "", 5),
        ("{ every = 5000 } = {}", "{ every: 70000 }", 70),
    ],
)
def test_a_helper_is_told_its_time(endpoints, parameter, given, expected):
    [found] = endpoints(
        {
            "app.js": f"""function idle(res, {parameter}) {{ setInterval(() => res.write(":\\n\\n"), every); }}
            app.get("/feed", (req, res) => {{ res.type("text/event-stream"); idle(res, {given}); }});"""
        }
    )
    assert found.heartbeat == expected


def test_a_variables_default_in_python(endpoints):
    text = """EVERY = int(os.getenv("EVERY", "11"))
def events():
    while True:
        yield ": idle\\n\\n"
        time.sleep(EVERY)
@app.get("/feed")
def feed():
    return Response(events(), mimetype="text/event-stream")
"""
    assert [found.heartbeat for found in endpoints({"app.py": text})] == [11]


def test_an_interval_stream_in_rust(endpoints):
    text = """fn routes() -> Router { Router::new().route("/feed", get(feed)) }
async fn feed() -> impl IntoResponse {
    let idle = IntervalStream::new(interval(Duration::from_secs(9))).map(|_| Event::default().comment("idle"));
    Sse::new(events().merge(idle))
}"""
    assert [found.heartbeat for found in endpoints({"main.rs": text})] == [9]


@pytest.mark.parametrize(
    "sends",
    [
        'for (var one : open) {\n one.send(SseEmitter.event()\n .comment("idle"));\n }',
        'open.values()\n .stream().filter(Feed::isOpen).forEach(one -> one.send(SseEmitter.event().comment("idle")));',
    ],
)
def test_ways_to_go_through_the_emitters(endpoints, sends):
    [found] = endpoints(spring(f"@Scheduled(fixedRate = 8000) void tick() {{ {sends} }}"))
    assert found.heartbeat == 8


def test_a_store_that_is_injected_and_a_path_from_the_settings(endpoints):
    feed = """class Feed { @GetMapping("${feed.base}/all") SseEmitter all() {
        var one = new SseEmitter(0L); emitterStore.save(one); return one; } }"""
    job = f"""@EnableScheduling class Job {{
        @Scheduled(fixedRate = 8000) void run() {{ {SEND.replace("open", "emitterStore.findAll()")} }} }}"""
    settings = {RESOURCES + "application.properties": "feed.base=/news"}
    [found] = endpoints({"pom.xml": "", "Feed.java": feed, "Job.java": job, **settings})
    assert (found.path, found.heartbeat) == ("/news/all", 8)
