"""The functions that the commands and other programs call."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from sselint.engine.config import Paths, load_options
from sselint.engine.named_baselines import apply_named_baselines
from sselint.engine.option_values import named, read_overrides, seconds, texts
from sselint.engine.option_values import text as text_of
from sselint.engine.rules import unknown_name
from sselint.engine.run import PLATFORMS, judge_project
from sselint.fix import run as fixing
from sselint.live.probe.result import ProbeResult
from sselint.model import InputError, Options, Stream
from sselint.model import Report as PlainReport
from sselint.model.stream import DEFAULT_THINK_GAP
from sselint.sources.project import Project


class Report(PlainReport):
    """The result of a run. The model knows no format, so the one that programs need is added here."""

    def to_json(self) -> str:
        """What `--format json` prints."""
        from sselint.report.json_report import render

        return render(self)


class Fixes(fixing.Fixes):
    """What `fix` did: the reports `before` and `after`, the findings that were `fixed`, and the `changes`."""

    before: Report
    after: Report


def lint(
    paths: Paths = ".",
    options: Options | None = None,
    *,
    platforms: Sequence[str] = PLATFORMS,
    text: str | bytes | None = None,
) -> Report:
    """Judge the files and directories in `paths`, or `text` in place of a file.

    Without `options`, each proxy config is judged under the nearest `.sselint.yaml` above it. Input that
    cannot be read lands in `Report.problems`.
    """
    return _judge(platforms)(_project(paths, options, text))


def fix(
    paths: Paths = ".",
    options: Options | None = None,
    *,
    platforms: Sequence[str] = PLATFORMS,
    text: str | bytes | None = None,
    write: bool = True,
) -> Fixes:
    """Make the safe edits to what `lint` would judge. `Fixes.after` reports what remains.

    With `text` or `write=False` no file is touched, and `Fixes.changes` holds the result.
    """
    run = fixing.apply_fixes if write and text is None else fixing.preview_fixes
    return Fixes(*run(_project(paths, options, text), _judge(platforms)))


def render_location(
    path: str,
    upstream: str,
    *,
    think_gap: float | str = DEFAULT_THINK_GAP,
    heartbeat: float | str | None = None,
    template_dir: str | os.PathLike[str] | None = None,
) -> str:
    """An nginx `location` block that lets a stream through. Times are seconds, or text such as "5m".

    Raises InputError for a value that cannot be written safely.
    """
    from sselint.fix.render import render_snippets
    from sselint.platforms.nginx.fixing.generating import location_blocks

    stream = Stream(think_gap=seconds(think_gap), heartbeat=None if heartbeat is None else seconds(heartbeat))
    return render_snippets(location_blocks([stream.at(path)], upstream), template_dir)


def probe(
    url: str,
    *,
    method: str | None = None,
    headers: Mapping[str, str | None] | None = None,
    data: str | bytes | Mapping[str, object] | None = None,
    mcp: bool = False,
    tool: str | None = None,
    arguments: Mapping[str, object] | None = None,
    preset: Literal["anthropic", "openai"] | None = None,
    model: str | None = None,
    prompt: str | None = None,
    idle_timeout: float | str = 300,
    timeout: float | str = 600,
    http2: bool = False,
    cacert: str | os.PathLike[str] | None = None,
    insecure: bool = False,
) -> ProbeResult:
    """Measure whether a deployed stream's bytes keep arriving, as `sselint probe` does with the same options.

    It blocks, so call it through `asyncio.to_thread` from async code. A network failure is a verdict. A bad argument
    raises InputError.
    """
    from sselint.live.durations import read_interval
    from sselint.live.probe.display import result_of
    from sselint.live.probe.plan import call_for, measure

    if preset not in (None, "anthropic", "openai"):
        raise InputError('preset: expected "anthropic" or "openai"')
    words = {"method": method, "tool": tool, "preset": preset, "model": model, "prompt": prompt, "cacert": cacert}
    times = {"idle_timeout": idle_timeout, "timeout": timeout}
    values = {
        **{name: None if word is None else named(name, text_of, word) for name, word in words.items()},
        **{name: named(name, read_interval, str(time)) for name, time in times.items()},
        "mcp": mcp,
        "http2": http2,
        "insecure": insecure,
        "url": named("url", text_of, url),
        "headers": named("headers", _header_lines, headers or {}),
        "data": [] if data is None else [named("data", _body, data)],
        "arguments": arguments and json.loads(named("arguments", _json_object, arguments)),
    }
    return result_of(measure(call_for(values, reads_files=False), values))


def _header_lines(headers: object) -> list[str]:
    """In curl's spelling. A name with a colon or an @ would there mean another header, or a file."""
    if not isinstance(headers, Mapping) or any(":" in text_of(name) or "@" in name for name in headers):
        raise InputError("expected a mapping from header names to values")
    return [
        f"{name};" if value == "" else f"{name}: {text_of('' if value is None else value)}"
        for name, value in headers.items()
    ]


def _body(data: object) -> str:
    if isinstance(data, bytes):
        return data.decode("utf-8", "surrogateescape")
    return data if isinstance(data, str) else _json_object(data)


def _json_object(value: object) -> str:
    if not isinstance(value, Mapping):
        raise InputError(f"expected a mapping, not {type(value).__name__}")
    try:
        return json.dumps(dict(value))
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot be sent as JSON: {error}") from None


def _project(paths: Paths, options: Options | None, text: str | bytes | None) -> Project:
    if not isinstance(text, str | bytes | None):
        raise InputError(f"text: expected text or bytes, not {type(text).__name__}")
    if not isinstance(options, Options | None):
        raise InputError(f"options: expected Options, as load_options returns, not {type(options).__name__}")
    names = ["-"] if text is not None else named("paths", texts, paths)
    stdin = text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text
    load = None if options else lambda config: load_options(config=config)
    return Project(
        names, Options(**read_overrides(vars(options))) if options else load_options(names), stdin=stdin, load=load
    )


def _judge(platforms: Sequence[str]) -> Callable[[Project], Report]:
    chosen = named("platforms", texts, platforms)
    for name in chosen:
        if name not in PLATFORMS:
            raise InputError(unknown_name("platform", name, PLATFORMS))
    return lambda project: Report(**vars(apply_named_baselines(project, judge_project(project, chosen))))
