"""What `sselint.probe` returns. This module imports no HTTP client, so that `import sselint` stays quick."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple


class ProbeResult(NamedTuple):
    # "streams", "held", "cut" or "inconclusive".
    verdict: str
    cause: str
    next_step: str
    # 0 streams, 1 held or cut, 2 could not tell.
    exit_status: int
    # All that `sselint probe --format json` prints, such as "events" and "longest_silence".
    details: Mapping[str, Any]

    def to_json(self) -> str:
        return json.dumps(self.details, indent=2) + "\n"
