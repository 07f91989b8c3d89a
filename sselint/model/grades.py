"""The scales on which findings, hops and links are graded."""

from enum import IntEnum, StrEnum, auto


class _Scale(IntEnum):
    def __str__(self) -> str:
        return self._name_.lower()


class Severity(_Scale):
    NOTE = 1
    WARNING = 2
    ERROR = 3


class Verdict(_Scale):
    """What a hop does to a stream, from best to worst."""

    STREAMS = 0
    FRAGILE = 1
    UNKNOWN = 2
    HELD = 3
    CUT = 4


class Certainty(_Scale):
    """How sure we are that a route carries a stream."""

    NONE = 0
    ASSUMED = 1
    DETECTED = 2
    DECLARED = 3


class LinkCertainty(_Scale):
    """How sure we are of what stands behind a hop."""

    GUESSED = 1
    INFERRED = 2
    STATED = 3


class Kind(StrEnum):
    """What a finding is about."""

    IDLE = auto()
    TOTAL = auto()
    BUFFERING = auto()
    COMPRESSION = auto()
    CACHE = auto()
    OTHER = auto()
