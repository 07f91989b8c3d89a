"""What shows that a route streams, in any proxy's config: a comment, or a word in its path."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache

from sselint.model import Certainty, Evidence, Forward, Hop, Proxy, Sign, Source, Span
from sselint.model.regexes import lazy_regex

_DECLARATION = lazy_regex(r"(?:#|//)[ \t]*sselint:[ \t]*stream\b", re.IGNORECASE)
_COMMENT = lazy_regex(r"(?:^|(?<=[\s;{}]))#[^\r\n]*", re.MULTILINE)
_ANY_COMMENT = lazy_regex("#.*")
_STREAM_WORDS = lazy_regex(
    r"(?<![a-z/-])sse(?![a-z]|-[a-z]{1,3}\b)|server[- ]sent|event[- ]?(?:stream|source)|streaming|streamable|流式",
    re.IGNORECASE,
)
# A comment that denies it, that points elsewhere, that means media or files, or that is a directive switched off.
_OTHER_MEANING = lazy_regex(
    r"\b(?:no|not|non|never|without)[- ](?:an? |for |use |need )?(?:sse|stream)|非流式|sselint:|[;{]\s*$"
    r"|\b(?:except|excluding|other than) (?:for |the )*(?:sse|stream)"
    r"|\b(?:handled|served|proxied|routed) (?:above|below|elsewhere)\b",
    re.IGNORECASE,
)
_OTHER_STREAMING = lazy_regex(
    r"video|audio|media|hls|rtmp|mp[34]|radio|webcam|camera|upload|download|\bfiles?\b|grpc|web ?socket", re.IGNORECASE
)
# The settings whose variables are filled in. Other values end up in the names of hops, which show no env file.
SETTING_WORDS = lazy_regex(r"(?i)timeout|duration|buffer|flush")
PATH_WORDS = lazy_regex(r"(?<![a-z])(?:sse|streaming|completions)(?![a-z])", re.IGNORECASE | re.ASCII)
# Where clients of MCP's older SSE transport post to. Its comment names SSE, but its answers are short.
_MCP_MESSAGES = lazy_regex(r"(?:/mcp)?/messages?/?")
# Each is right less than half of the time, or says only that someone tried. The likeliest come first.
_WEAK_PATH_WORDS = lazy_regex(r"(chat|mcp)|(stream|events?\b)|(llm|ollama|agent|generate|/v1\b)|(api)", re.IGNORECASE)
_HINT_WORDS = ("sse", "sent", "event", "stream", "流式")
_STREAM_NAME = lazy_regex(r"(?i)/(?:mcp|events|stream|event-stream)/?$")
_ONLY_STREAMS = lazy_regex(r"(?i)(?:^|[-_/])(?:sse|mcp|stream(?:s|ing)?|events)/?$")


def signs_in(comments: Iterable[Span], path: str, place: Span) -> tuple[Certainty, list[Evidence]]:
    """For a route with these comments, and this path as it is written at `place`."""
    found = []
    for comment in comments:
        if _DECLARATION.match(comment.text):
            return Certainty.DECLARED, [Evidence("# sselint: stream", comment)]
        if says_stream(comment.text) and not _MCP_MESSAGES.fullmatch(path):
            # Evidence names the sign alone: the rest of a comment may hold a secret.
            found.append(Evidence(f'the comment that says "{_STREAM_WORDS.findall(comment.text)[0]}"', comment))
    if sign := _sign_in_path(path):
        found.append(Evidence(sign, place))
    return Certainty.DETECTED, found


@lru_cache(maxsize=256)
def _sign_in_path(path: str) -> str:
    word = PATH_WORDS.search(path)
    is_media = word and word[0].lower() == "streaming" and _OTHER_STREAMING.search(path)
    return f'the word "{word[0]}" in the path' if word and not is_media else ""


@lru_cache(maxsize=8)
def has_telling_comment(source: Source) -> bool:
    """A quick look at a whole file, which clears most routes of a large config."""
    comments = "\n".join(_ANY_COMMENT.findall(source.text)).lower().replace("upstream", "")
    return any(map(comments.__contains__, _HINT_WORDS))


def comments_in(regions: Iterable[Span]) -> Iterator[Span]:
    for source, start, end in map(Span.with_comments, regions):
        if source.text.find("#", start, end) >= 0:
            yield from (Span(source, *comment.span()) for comment in _COMMENT.finditer(source.text, start, end))


def says_stream(comment: str) -> bool:
    words = {word.lower() for word in _STREAM_WORDS.findall(comment)}
    if not words or _OTHER_MEANING.search(comment):
        return False
    return bool(words - {"streaming", "流式"}) or not _OTHER_STREAMING.search(comment)


@lru_cache(maxsize=4096)
def weak_sign(text: str) -> int:
    """From 5 for the likeliest word in a path or an upstream's name, down to 2. 0 for none."""
    ranks = [word.lastindex or 0 for word in _WEAK_PATH_WORDS.finditer(text)]
    return 6 - min(ranks) if ranks else 0


def is_named_like_a_stream(path: str) -> bool:
    """Such a name is as often a calendar or a radio, so it counts only where nothing else is known."""
    return bool(_STREAM_NAME.search(path))


def names_a_stream(prefix: str) -> bool:
    """Whether a route for this prefix is there for streams, so that a change to it costs no other request."""
    return bool(_ONLY_STREAMS.search(prefix))


@lru_cache(maxsize=8)
def _declares(source: Source) -> bool:
    return "sselint" in source.text and bool(_DECLARATION.search(source.text))


def declared_by_comments(samples: Iterable[tuple[Proxy, Forward[Hop]]]) -> Iterator[Sign]:
    """A comment means the routes with the smallest region that it stands in, or directly above."""
    covering: dict[Span, list[tuple[int, Proxy, Forward[Hop]]]] = {}
    regions_of = cache(lambda hop: [region.with_comments() for region in hop.regions() if _declares(region.source)])
    for proxy, sample in samples:
        for source, start, end in regions_of(sample.hop):
            for comment in _DECLARATION.finditer(source.text, start, end):
                if sample.is_about(span := Span(source, *comment.span())):
                    covering.setdefault(span, []).append((end - start, proxy, sample))
    for span, candidates in covering.items():
        smallest, evidence = min(size for size, _, _ in candidates), (Evidence("# sselint: stream", span),)
        yield from (
            Sign(proxy, one, Certainty.DECLARED, evidence) for size, proxy, one in candidates if size == smallest
        )


def shown_by_routes(samples: Sequence[tuple[Proxy, Forward[Hop]]]) -> Iterator[Sign]:
    """By their comments and paths. A comment that is about no route of its hop in particular is about the first."""
    comments = {hop: list(comments_in(hop.regions())) for hop in {sample.hop for _, sample in samples}}
    taken: set[tuple[Hop, Span]] = set()
    for proxy, sample in samples:
        hop = sample.hop
        # Helm's heading only names a file.
        own = [one for one in comments[hop] if sample.is_about(one) and not one.text.startswith("# Source: ")]
        own = [one for one in own if (hop, one) not in taken]
        taken.update((hop, one) for one in own)
        certainty, evidence = signs_in(own, *sample.written or (" ".join(sample.prefixes), hop.span))
        yield from [Sign(proxy, sample, certainty, tuple(evidence))] if evidence else ()
