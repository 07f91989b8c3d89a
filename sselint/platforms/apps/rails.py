"""Rack::ETag, which Rails includes by default."""

import re
from collections.abc import Iterator

from sselint.app.files import RUBY
from sselint.app.options import matches_among
from sselint.app.packages import release_of
from sselint.app.syntax import FUNCTIONS
from sselint.model import Buffering, Origin, Setting
from sselint.model.logic import all_of, negated
from sselint.model.regexes import lazy_regex
from sselint.platforms.apps.app import App
from sselint.platforms.apps.hop import AppHop

# lib/rack/etag.rb: before 2.2 it skips `no-cache`, which a live response has, and from 3.0 any body that is no array.
_FIRST, _MENDED = "2.2", "3.0"
# actionpack asks for Rack 2 from the one release, and allows Rack 3 from the other.
_RAILS_ON_RACK_2, _RAILS_ON_RACK_3 = "5.0", "7.1"
_SPARES = rb"""(?i)["'](?:last-modified|etag)["']|\.(?:last_modified|\w*etag) =|\bfresh_when\b|hijack"""
_REMOVES = rb"""\b(?:delete!?|swap)[ (]+["':]*Rack::ETag|Rack::ETag\.(?:prepend|class_eval)|class ETag\b"""
_STREAMS = lazy_regex(r"stream\.write|SSE\.new")
_SHARED = lazy_regex(r"/concerns/|/(?:application|base|api)_controller\.rb")
_CHANGE = 'set response.headers["Last-Modified"] = Time.now.httpdate before the first write'


def _has_etag(app: App) -> bool:
    own = (file for file in app.files(RUBY, b"ETag") if file.name not in ("development.rb", "test.rb"))
    is_removed = any(matches_among(own, _REMOVES))
    return bool(app.files(RUBY, b"< Rails::Application", b"use Rack::ETag")) and not is_removed


def _is_spared(app: App) -> bool:
    """By the action and its filters, or by any method that controllers share, other than an action that streams."""
    assert app.code and app.endpoint
    router, (_, trail, route) = app.routes.router_of(app.code.start.file), app.code
    own = app.traits.reach([*trail, *(router.middleware(route, trail, app.endpoint) if router and route else ())])
    shared = (file for file in app.files(RUBY, b"odified", b"ETag", b"etag") if _SHARED.search(file.path))
    for mark in matches_among(dict.fromkeys([*(code.file for code in own), *shared]), _SPARES):
        method = mark.enclosing(FUNCTIONS)
        may_run = (_SHARED.search(mark.file.path) or not route) and not (method and _STREAMS.search(method.text))
        if may_run or any(code.holds(mark) for code in own):
            return True
    return False


def hops(app: App) -> Iterator[AppHop]:
    # An action that a declared stream leads to may only hand the request over.
    writes = any(re.search(r"(?:\b|_)stream|response_body|SSE", code.text) for code in app.reach)
    if not (app.code and writes and app.shared(_has_etag)) or _is_spared(app):
        return
    start = app.code.start
    rack = release_of(start.file, "rack")
    rails = release_of(start.file, "rails") or release_of(start.file, "actionpack")
    on = all_of([negated(rack.is_before(_FIRST)), rack.is_before(_MENDED)]) if rack else None
    if on is None and rails:
        # Bundler takes the newest Rack that Rails allows.
        on = all_of([negated(rails.is_before(_RAILS_ON_RACK_2)), rails.is_before(_RAILS_ON_RACK_3)])
    if on is not False:
        release = rack or rails
        why = f"{release.span.place} means Rack {_FIRST}" if on and release else "it depends on the release of Rack"
        setting = Setting[object]("whether Rack::ETag holds the stream", True, Origin.DEFAULT, start.span, why)
        state = "Rack::ETag reads the whole response to work out its digest"
        buffering = Buffering("rails-etag", setting, on, state, _CHANGE)
        yield AppHop(
            "rails", "Rack::ETag", start.span, buffering=buffering, spares=lambda it: "last-modified" in it.headers
        )
