"""A quick look at files for a sign of nginx, before anything that reads it is imported."""

import os
import re

from stringzilla import contains

from sselint.model import InputError
from sselint.model.regexes import lazy_regex
from sselint.sources.project import Project
from sselint.sources.walk import INERT_SUFFIXES

# In a directory, files of these kinds are not searched for configs. Naming one still reads it.
_OTHER_KINDS = INERT_SUFFIXES | frozenset(
    ".py .pyi .js .jsx .mjs .cjs .ts .tsx .vue .svelte .go .rs .java .kt .scala .c .h .cc .cpp .hpp .cs .rb .php"  # noqa: SIM905
    " .pl .pm .t .lua .swift .dart .ex .exs .html .htm .xml .json .jsonl .ipynb .tfstate .rbi .rbs".split()
)
# A site's file is often named after its host, whose last label can look like one of those kinds.
_COMMON_DOMAINS = (".pl", ".rs", ".pm", ".cc")
_DOMAINS = (*_COMMON_DOMAINS, ".py", ".md", ".sh", ".so", ".java", ".map", ".zip")
_SITE_DIRECTORY = lazy_regex(r"nginx|sites|vhost|servers|\.d$")
# What may stand between a block's name and its brace. It is bounded, since a search tries it at every line.
BEFORE_BRACE = r"(?:\s++|#[^\n]{0,200}\n){0,20}+"
# Each with a word that it needs, since a search for a word is many times faster.
_SIGNS = {
    b"_pass": lazy_regex(rb"_pass(?:(?<=proxy_pass)|(?<=[cs]gi_pass)|(?<=grpc_pass))\s"),
    b"location ": lazy_regex(rb"location [^;\n]{0,500}(?:\n\s*+)?\{\s"),
    **{name.encode(): lazy_regex(rf"{name}{BEFORE_BRACE}\{{(?!\{{)".encode()) for name in ("http", "server", "events")},
}
# A file is searched this far for a first sign of nginx, unless its name or a long table suggests a config.
_SEARCH_BYTES = 2**20
CONFIG_PATH = lazy_regex(r"nginx|\.conf\b|/sites-")
_TABLE = rb"(?m)^[ \t]*+(?:(?:map|geo|split_clients)\s[^;{]{1,200}\{|(?:allow|deny|rewrite) [^;\n]{1,500};)"


def may_hold_config(project: Project, path: str) -> bool:
    """Also where the file cannot be looked into, which the search then has to report."""
    if is_of_other_kind(path) and not is_named_as_site(path):
        return False
    try:
        return project.is_link(path) or has_sign(project, path)
    except InputError:
        return True


def is_of_other_kind(path: str) -> bool:
    return path[path.rfind(".") :].lower() in _OTHER_KINDS


def has_sign(project: Project, path: str) -> bool:
    """Raises InputError."""
    known: dict[str, bool] = project.memo(has_sign)
    if path not in known:
        start = project.read_bytes(path, _SEARCH_BYTES)
        goes_on = len(start) == _SEARCH_BYTES and (path.endswith(".conf") or re.search(_TABLE, _as_ascii(start)))
        known[path] = _shows_nginx(start) or (bool(goes_on) and _shows_nginx(project.read_bytes(path)))
    return known[path]


def _as_ascii(data: bytes) -> bytes:
    """Without its zero bytes, UTF-16 reads as ASCII."""
    return data.replace(b"\0", b"")


def _shows_nginx(data: bytes) -> bool:
    data = _as_ascii(data)
    words = _SIGNS if b"{" in data else [b"_pass"]
    return any(contains(data, word) and _SIGNS[word].search(data) for word in words)


def is_named_as_site(path: str) -> bool:
    if not path.endswith(_DOMAINS):
        return False
    directory, name = os.path.split(path)
    among_sites = _SITE_DIRECTORY.search(os.path.basename(directory)) and not name.lower().startswith("readme.")
    return bool(among_sites) or name.endswith(_COMMON_DOMAINS)
