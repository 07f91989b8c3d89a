"""File names as routes, and the paths that a route takes."""

from sselint.model.regexes import lazy_regex
from sselint.platforms.vercel import conventions
from sselint.platforms.vercel.conventions import Convention, Handler

SCRIPT = r"\.(?:m?[jt]s|[jt]sx|cjs)"
ADAPTER_CONFIG = lazy_regex(r"(?:svelte|astro|nuxt|nitro)\.config\.m?[jt]s")
CONFIG = "vercel.json"
_OTHER_LANGUAGES = (".py", ".go", ".rb", ".rs")
# A page in a slot, or one that intercepts a route, is shown under another page's address.
_NEXT_PAGE = lazy_regex(rf"(?:src/)?app((?:/(?![_@]|\(\.)[^/]+)*)/page{SCRIPT}")
_ROUTES = {
    _NEXT_PAGE: conventions.NEXT_APP,
    lazy_regex(rf"(?:src/)?app((?:/[^_/][^/]*)*)/route{SCRIPT}"): conventions.NEXT_APP,
    lazy_regex(rf"(?:src/)?pages(/api/.+?){SCRIPT}"): conventions.NEXT_PAGES,
    lazy_regex(rf"src/routes(.*)/\+server{SCRIPT}"): conventions.SVELTEKIT,
    lazy_regex(rf"(api(?:/[^_./][^/]*?)+?)(?<!\.d)(?:{SCRIPT}|\.py|\.go|\.rb|\.rs)"): None,
}
_SERVER = lazy_regex(rf"(?:src/|app/)?(?:app|index|main|server)(?:{SCRIPT}|\.py)")


def handler_named(file: str) -> Handler | None:
    """What a file's name alone makes of it."""
    for pattern, convention in _ROUTES.items():
        if match := pattern.fullmatch(file):
            segments = [part for part in match[1].split("/") if part and part[0] not in "(@"]
            route = "/" + "/".join(segments[:-1] if segments[-1:] == ["index"] else segments)
            return Handler(file, route, convention or runtime_convention(file), is_page=pattern is _NEXT_PAGE)
    return None


def runtime_convention(file: str) -> Convention:
    """For a file that no framework builds."""
    return conventions.OTHER_LANGUAGE if file.endswith(_OTHER_LANGUAGES) else conventions.NODE


def is_server(file: str) -> bool:
    """Whether Vercel would run a file as the one function of an Express, Hono, FastAPI or Flask app."""
    return bool(_SERVER.fullmatch(file))


def files_for(path: str) -> list[str]:
    """The names that the file behind a URL path could have."""
    path = path.rstrip("/")
    stems = [f"{src}{stem}" for src in ("", "src/") for stem in (f"app{path}/route", f"pages{path}")]
    return [stem + suffix for stem in (path[1:], f"{path[1:]}/index", *stems) for suffix in (".ts", ".js", ".py")]


def route_takes(route: str, path: str) -> bool:
    steps = list(filter(None, path.split("/")))
    # How many of the path's steps the route's segments so far can have taken.
    taken = {0}
    for segment in filter(None, route.split("/")):
        skipped = taken if segment.startswith("[[") else set()
        if "[..." in segment:
            taken = skipped | set(range(min(taken) + 1, len(steps) + 1))
        else:
            taken = skipped | {at + 1 for at in taken if at < len(steps) and ("[" in segment or steps[at] == segment)}
        if not taken:
            return False
    return len(steps) in taken


def route_rank(route: str) -> list[int]:
    """Of the routes that match, the lowest wins: a name, then a parameter, then a catch-all."""
    return [sum(mark in part for mark in ("[", "[...", "[[...")) for part in route.split("/") if part]
