"""From the options of the command or of `sselint.probe` to a finished probe."""

import asyncio
from collections.abc import Mapping
from typing import Any

from sselint.live.observer import Call, Watcher
from sselint.live.probe.mcp import probe_mcp
from sselint.live.probe.request import build_call, with_preset
from sselint.live.probe.run import Probe, probe
from sselint.model import InputError

_NEEDS = {"tool": "mcp", "arguments": "tool", "model": "preset", "prompt": "preset"}


def call_for(values: Mapping[str, Any], *, reads_files: bool) -> Call:
    """`values` are named as the command's options. Only the command takes `@FILE` for a body. Raises InputError."""
    for option, needed in _NEEDS.items():
        if values[option] and not values[needed]:
            raise InputError(f"--{option} needs --{needed}")
    if values["mcp"] and (values["data"] or values["preset"] or values["method"]):
        raise InputError("--mcp makes its own requests: leave out the method, the body and --preset")
    if values["data"] and (values["model"] or values["prompt"]):
        raise InputError("a body replaces the preset's: leave out --model and --prompt")
    base = Call(
        values["url"],
        http2=values["http2"],
        idle_timeout=values["idle_timeout"],
        timeout=values["timeout"],
        trust=not values["insecure"] and (values["cacert"] or True),
        reads_refusals=False,
    )
    call = build_call(base, values["method"], values["headers"], values["data"], reads_files=reads_files)
    return with_preset(call, values["preset"], values["model"], values["prompt"]) if values["preset"] else call


def measure(call: Call, values: Mapping[str, Any], watcher: Watcher | None = None) -> Probe:
    watcher = watcher or Watcher()
    if values["mcp"]:
        return asyncio.run(probe_mcp(call, values["tool"], values["arguments"] or {}, watcher))
    return asyncio.run(probe(call, watcher))
