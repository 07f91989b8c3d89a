"""Heartbeats outside the handler, and what only looks like one."""

import pytest

from sselint.model.http import UNKNOWN_INTERVAL

PING = '": ping\\n\\n"'


def express(body, before=""):
    return {"a.js": f'{before}\napp.get("/feed", (req, res) => {{ res.type("text/event-stream"); {body} }});'}


def spring(members, body="all.add(e);", enabled="@EnableScheduling"):
    return {
        "A.java": f"""{enabled} @RestController class A {{
            Set<SseEmitter> all = new HashSet<>();
            @GetMapping("/feed") SseEmitter feed() {{ var e = new SseEmitter(); {body} return e; }}
            {members} }}"""
    }


def go(body, called="push.Run"):
    return {
        "go.mod": "module a",
        "main.go": 'package main\nfunc feed(w W) {\nw.Header().Set("Content-Type", "text/event-stream")\n'
        f"{called}(w)\n}}",
        "push/push.go": f"package push\nfunc Run(w W) {{\nt := time.NewTicker(9 * time.Second)\n{body}\n}}",
    }


def flask(wait, made="Hub"):
    return {
        "app.py": f'app = Flask(__name__)\napp.source = {made}()\n@app.get("/feed")\ndef follow():\n'
        '    return Response(current_app.source.follow(), mimetype="text/event-stream")',
        "hub.py": f"class Hub:\n    def follow(self):\n        while True:\n            {wait}\n"
        '            yield Event(type="ping")',
    }


def csharp(turn, time="Gap"):
    return {
        "A.cs": f"""class A {{
    static readonly TimeSpan Gap = TimeSpan.FromSeconds(12);
    async Task Feed() {{
        Response.ContentType = "text/event-stream";
        using var timer = new PeriodicTimer({time});
        while (await timer.WaitForNextTickAsync())
        {{
            {turn}
        }}
    }}
    async Task Other() {{
        while (true) await Response.WriteAsync({PING});
    }}
}}"""
    }


def nest(body, member=""):
    source = f"@Controller() class A {{\n@Sse('feed')\nfeed() {{ {body} }}\n{member}\n}}"
    return {"a.ts": f"const GAP = 25 * 1000;\n{source}"}


def axum(rest):
    return {"a.rs": f"fn feed() {{\n    Sse::new(events){rest}\n}}"}


SHARED = f"const all = new Set(); setInterval(() => {{ for (const one of all) one.write({PING}); }}, 8000);"
EACH = '{ all.forEach(one -> one.send(SseEmitter.event().comment("x"))); }'
TO_ALL = "this.all.forEach((one) => one.next({ type: 'ping', data: '' }));"
SEND = 'e.send(SseEmitter.event().name("ping"))'


@pytest.mark.parametrize(
    ("files", "seconds"),
    [
        (express("all.add(res);", SHARED), 8),
        (express("others.add(res);", SHARED), None),
        (express("const all = []; all.push(res);", SHARED), None),
        (
            express("join(res);", "import { join } from './b.js';")
            | {"b.js": SHARED + "export function join(r) { all.add(r); }"},
            8,
        ),
        (express("setInterval(() => res.write(PING), 7000);", f"const PING = {PING};"), 7),
        (
            express("setInterval(() => beat(res), 7000);", "import { beat } from './b.js';")
            | {"b.js": f"export const beat = (r) => r.write({PING});"},
            7,
        ),
        (
            express(
                "beat(res);",
                f"const beat = (r) => r.write({PING}); function other(r) {{ setInterval(() => beat(r), 7000); }}",
            ),
            None,
        ),
        (express(f"function beat() {{ res.write({PING}); setTimeout(beat, 6000); }} beat();"), 6),
        (express(f"function beat() {{ setTimeout(() => {{ res.write({PING}); beat(); }}, 6000); }} beat();"), 6),
        (express(f"setTimeout(() => res.write({PING}), 6000);"), None),
        (express(f"setInterval(() => console.log({PING}), 6000);"), None),
        (spring(f"@Scheduled(fixedRate = 20_000) void beat() {EACH}"), 20),
        (spring(f"@Scheduled(fixedDelay = 2, timeUnit = TimeUnit.MINUTES) void beat() {EACH}"), 120),
        (spring(f'@Scheduled(fixedRateString = "${{gap:5000}}") void beat() {EACH}'), 5),
        (spring(f"@Scheduled(fixedRate = 20_000) void beat() {EACH}", enabled=""), None),
        (spring(f"@Scheduled(fixedRate = 20_000) void beat() {EACH}", body="others.add(e);"), None),
        (spring("", f"pool.scheduleAtFixedRate(() -> {SEND}, 0, 15, TimeUnit.SECONDS);"), 15),
        (spring("", f"while (true) {{ {SEND}; Thread.sleep(4000); }}"), 4),
        (spring("", 'Flux.interval(Duration.ofSeconds(3)).map(i -> Event.builder().comment("x").build());'), 3),
        (nest("return merge(events, interval(20_000).pipe(map(() => ({ type: 'heartbeat', data: '' }))));"), 20),
        (nest("return merge(events, timer(0, 9000).pipe(map(() => ({ data: 'ping' }))));"), 9),
        (nest("return merge(events, timer(9000).pipe(map(() => ({ data: 'ping' }))));"), None),
        (nest("interval(5000).pipe(map(() => ({ type: 'ping' }))).subscribe(report); return events;"), None),
        (nest("return interval(5000).pipe(take(1), map(() => ({ type: 'ping' })));"), None),
        (nest("interval(5000).subscribe(() => this.logger.log('event: ping')); return events;"), None),
        (nest("this.all.add(one); return one;", f"@Interval(12_000) beat() {{ {TO_ALL} }}"), 12),
        (nest("this.all.add(one); return one;", f"@Interval('beat', GAP) beat() {{ {TO_ALL} }}"), 25),
        (nest("this.others.add(one); return one;", f"@Interval(12_000) beat() {{ {TO_ALL} }}"), None),
        (nest("this.all.add(one); return one;", "@Interval(12_000) beat() { this.peer.ping(this.all.size); }"), None),
        (nest("return this.bus.asObservable();", "@Interval(7000) beat() { this.bus.next({ type: 'ping' }); }"), 7),
        (nest("return this.news.asObservable();", "@Interval(7000) beat() { this.bus.next({ type: 'ping' }); }"), None),
        (express("setInterval(() => socket.send(JSON.stringify({ type: 'ping' })), 7000);"), None),
        (express("setInterval(() => res.write(`data: ${JSON.stringify({ type: 'ping' })}\\n\\n`), 7000);"), 7),
        (go(f"for range t.C {{ fmt.Fprint(w, {PING}) }}"), 9),
        (go(f"for range t.C {{ fmt.Fprint(w, {PING}) }}", "jobs.Run"), None),
        (go(f"for range updates {{ fmt.Fprint(w, {PING}) }}"), None),
        (go(f"for {{ select {{\ncase <-t.C: renew()\ncase u := <-updates: fmt.Fprint(w, {PING})\n}} }}"), None),
        (go(f"for {{ select {{\ncase <-t.C: fmt.Fprint(w, {PING})\ncase <-time.After(limit): return\n}} }}"), 9),
        (flask("with Timeout(5, False): yield queue.get()"), 5),
        (flask("with Timeout(5, False): yield queue.get()", "Other"), None),
        (flask("yield queue.get()"), None),
        (csharp(f"await Response.WriteAsync({PING});"), 12),
        (csharp(f"await Response.WriteAsync({PING});", "options.Gap"), UNKNOWN_INTERVAL),
        (csharp(f"if (++turns % 50 == 0) await Response.WriteAsync({PING});"), None),
        (csharp("await Renew();"), None),
        (axum(""), None),
        (axum(".keep_alive(KeepAlive::default())"), 15),
        (axum(".keep_alive(KeepAlive::new().interval(Duration::from_secs(90)))"), 90),
        (axum(".keep_alive(KeepAlive::new().interval(config.gap))"), UNKNOWN_INTERVAL),
    ],
)
def test_heartbeat(endpoints, files, seconds):
    [found] = endpoints(files)
    assert found.heartbeat == seconds
