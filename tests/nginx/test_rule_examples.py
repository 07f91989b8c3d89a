"""Each nginx rule's examples run in real nginx, and the client sees what the rule claims.

A scenario takes nginx, an example's files, and whether that is the bad one. It asserts on both.
"""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sselint.engine.rule_files import load_rule
from sselint.engine.rules import rule_ids
from sselint.live.observation import Ending
from sselint.live.observer import observe
from sselint.live.origin import Script
from tests.rig import GLANCE, PATIENCE, OnEvent, each_nginx, refusal, running

SCENARIOS = {}
NGINX_RULES = [rule_id for rule_id in rule_ids() if rule_id.startswith("nginx-")]
ASKS_NOT_TO_BE_BUFFERED = Script(headers={"X-Accel-Buffering": "no"})


def scenario(*rules):
    def register(function):
        SCENARIOS.update(dict.fromkeys(rules, function))
        return function

    return register


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_every_nginx_rule_has_a_scenario():
    assert sorted(SCENARIOS) == NGINX_RULES


@each_nginx
@pytest.mark.parametrize("kind", ["bad", "good"])
@pytest.mark.parametrize("rule_id", NGINX_RULES)
def test_the_client_sees_what_the_rule_claims(nginx, rule_id, kind):
    SCENARIOS[rule_id](nginx, getattr(load_rule(rule_id), kind).files, kind == "bad")


@scenario(
    "nginx-buffering",
    "nginx-dead-location",
    "nginx-accel-header-misplaced",
    "nginx-lost-semicolon",
    "nginx-wrong-family",
    "nginx-rate-limit",
)
def held(nginx, files, bad, script=None):
    with running(nginx, files) as site:
        assert (site.holds if bad else site.streams)("/mcp", script)


@scenario("nginx-accel-header-ignored", "nginx-accel-header-lost")
def held_despite_the_apps_header(nginx, files, bad):
    held(nginx, files, bad, ASKS_NOT_TO_BE_BUFFERED)


@scenario("nginx-gzip")
def held_for_clients_that_accept_gzip(nginx, files, bad):
    with running(nginx, files) as site:
        assert (site.holds if bad else site.streams)("/mcp")
        assert site.streams("/mcp", encoding="identity")
        assert site.observe("/mcp").headers.get("content-encoding") == ("gzip" if bad else None)


@scenario("nginx-bom", "nginx-invalid-directive")
def refused(nginx, files, bad):
    if bad:
        assert refusal(nginx, files).startswith(('unknown directive "\ufeff', '"proxy_read_timeout" directive invalid'))
    else:
        held(nginx, files, bad)


@scenario("nginx-read-timeout", "nginx-stream-timeout")
def cut_in_a_silence(nginx, files, bad):
    if "stream {" in files["nginx.conf"] and "stream" in (refusal(nginx, files) or ""):
        pytest.skip(f"{nginx} has no stream module")
    # The limits become 0.6s and 3s. Both silences are above the first and not above the second.
    with running(nginx, files, speedup=100) as site:
        seen = site.observe("/mcp", Script(silence=2.9 if bad else 0.8))
    assert (seen.events < 2, seen.ending is Ending.COMPLETE and seen.status == 200) == (bad, not bad)


@scenario("nginx-http-version", "nginx-chunked-off")
def a_crash_looks_like_the_end(nginx, files, bad):
    with running(nginx, files) as site:
        assert site.streams("/mcp")
        seen = site.observe("/mcp", Script(dies=True))
    assert (seen.events, seen.ending) == (1, Ending.COMPLETE if bad else Ending.BROKEN)


@scenario("nginx-cache-replay")
def replayed(nginx, files, bad):
    with running(nginx, files) as site:
        first, second = site.observe("/mcp"), site.observe("/mcp")
    assert (first.events, second.events) == (2, 2)
    assert len(site.requests) == (1 if bad else 2)
    assert not bad or second.opening == first.opening


@scenario("nginx-cache-lock")
def the_second_client_waits(nginx, files, bad):
    release = threading.Event()
    with running(nginx, files) as site, ThreadPoolExecutor() as clients:
        site.script = Script(gate=lambda _: release.wait(PATIENCE))
        first = clients.submit(asyncio.run, observe(site.call("/mcp")))
        until(lambda: site.requests)
        second = clients.submit(asyncio.run, observe(site.call("/mcp")))
        started = time.monotonic()
        until(lambda: len(site.requests) == 2 or (bad and time.monotonic() > started + GLANCE))
        reached_the_app = len(site.requests)
        release.set()
        assert (first.result().events, second.result().events) == (2, 2)
    assert reached_the_app == (1 if bad else 2)


@scenario("nginx-client-abort")
def the_app_is_not_told(nginx, files, bad):
    with running(nginx, files) as site:
        site.observe("/mcp", Script(silence=PATIENCE), OnEvent(lambda: True))
        exchange = site.exchanges[0]
        exchange.ended.wait(GLANCE if bad else PATIENCE)
        assert exchange.peer_left is not bad


@scenario("nginx-http2-header")
def http2_clients_reject_it(nginx, files, bad):
    with running(nginx, files) as site:
        assert site.streams("/mcp")
        seen = site.observe("/mcp", http2=True)
    assert (seen.malformed, seen.events) == ((True, 0) if bad else (False, 2))


@scenario("nginx-intercept-errors")
def the_error_is_replaced(nginx, files, bad):
    with running(nginx, files) as site:
        seen = site.observe("/mcp", Script(status=429, headers={"Retry-After": "7"}))
    assert seen.headers.get("retry-after") == (None if bad else "7")
    assert seen.opening == b"try later" if bad else b"sselint" in seen.opening


@scenario("nginx-post-retry")
def posted_twice(nginx, files, bad):
    with running(nginx, files, speedup=1000) as site:
        seen = site.observe("/mcp", Script(delay=PATIENCE), method="POST")
        until(lambda: len(site.requests) >= (2 if bad else 1))
    assert seen.status == 504
    assert [request.method for request in site.requests] == ["POST"] * (2 if bad else 1)


@scenario("nginx-shutdown-timeout")
def cut_by_a_reload(nginx, files, bad):
    # The limits become 0.2s and 6s.
    with running(nginx, files, speedup=50) as site:
        seen = site.observe("/mcp", Script(silence=5 if bad else 0.8), OnEvent(site.sandbox.reload))
    assert (seen.events, seen.ending) == ((1, Ending.BROKEN) if bad else (2, Ending.COMPLETE))


@scenario("nginx-slash-redirect")
def redirected(nginx, files, bad):
    with running(nginx, files) as site:
        seen = site.observe("/mcp", method="POST")
    assert (seen.status, len(site.requests)) == ((301, 0) if bad else (200, 1))
    assert not bad or seen.headers["location"].endswith("/mcp/")
