"""ASP.NET."""

import pytest

TYPE = 'Response.ContentType = "text/event-stream";'
PING = 'await Response.WriteAsync(": ping\\n\\n");'
HEADER = 'context.Response.Headers["X-Accel-Buffering"] = "no";'
FEED = "() => TypedResults.ServerSentEvents(items)"


def program(text, **others):
    files = {f"{name}.cs": source for name, source in others.items()}
    return {"Program.cs": f"var app = WebApplication.CreateBuilder(args).Build();\n{text}\n", **files}


def controller(outer, inner, body="", start=""):
    source = f"{outer}\npublic class JobsController : Shared {{\n{inner}\n"
    source += f"public async Task WatchAsync() {{ {TYPE} {body} }}\n}}"
    return program(start, JobsController=source, Shared='[Route("base/[controller]")] public class Shared { }')


@pytest.mark.parametrize(
    ("outer", "inner", "expected"),
    [
        ('[ApiController, Route("api/[controller]")]', '[HttpPost("{id:guid}/a")]', ["POST /api/jobs/{id}/a"]),
        ('[Route("[controller]/[action]")]', "", ["/jobs/watch"]),
        ('[Route("a")]', '[HttpGet, Route("b")]', ["GET /a/b"]),
        ('[Route("a")]', '[HttpGet("~/b", Name = "c")]', ["GET /b"]),
        (
            '[Route("v{version:apiVersion}")]',
            '[HttpGet("a")]\n[HttpPost("b")]',
            ["GET /v{version}/a", "POST /v{version}/b"],
        ),
        ("", "[HttpGet]", ["GET /base/jobs"]),
        ('[Route("a")]', "[NonAction]", ["..."]),
    ],
)
def test_controllers(routes, outer, inner, expected):
    assert routes(controller(outer, inner)) == expected


@pytest.mark.parametrize(
    ("text", "other", "expected"),
    [
        (f'app.MapPost("/a", {FEED}).RequireAuthorization();', "", ["POST /a"]),
        (
            f'var a = app.MapGroup("/a").WithTags("a");\na.MapGroup("b").MapGet($"/{{All.Path}}", {FEED});',
            "",
            ["GET /a/b/c"],
        ),
        ('app.MapGroup("/a").MapFeeds();', f'to.MapGet("/b", {FEED});', ["GET /a/b"]),
        ('All.MapFeeds(app.MapGroup("/a"));', f'to.MapGet("/b", {FEED});', ["GET /a/b"]),
        ("", f'to.MapGet("/b", {FEED});', ["GET .../b"]),
        (f'app.UseEndpoints(all => {{ all.MapGet("/a", {FEED}); }});', "", ["GET /a"]),
        (f'app.UsePathBase("/a");\napp.MapGet("/b", {FEED});', "", ["GET /a/b", "GET /b"]),
        ("app.MapMcp();", "", ["/"]),
        ('app.MapGroup("/a").MapMcp("/b");', "", ["/a/b"]),
        ('app.MapGet("/a", () => { request.Headers.Accept.Add(new("text/event-stream")); });', "", []),
    ],
)
def test_minimal_apis(routes, text, other, expected):
    source = 'public static class All {\npublic const string Path = "c";\n'
    source += f"public static void MapFeeds(this IEndpointRouteBuilder to) {{ {other} }}\n}}"
    assert routes(program(text, All=source)) == expected


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ({"nginx.conf": "location /api/Jobs/ { }"}, "GET /api/Jobs/a"),
        (
            {"Prefix.cs": "class Prefix { void Apply() { Model.CombineAttributeRouteModel(a, b); } }"},
            "GET .../api/jobs/a",
        ),
    ],
)
def test_what_else_decides_a_controllers_path(routes, other, expected):
    assert routes(controller('[Route("api/[controller]")]', '[HttpGet("a")]') | other) == [expected]


def test_a_service_behind_an_interface(routes):
    source = """
        [Route("a")]
        public class TalkController(IWriter events, IMailer mail) {
            [HttpGet("b")] public Task B() => events.Send(Response);
            [HttpGet("c")] public Task C() => mail.Send(Response);
        }
    """
    writer = f"public class Writer : IWriter {{\npublic Task Send(HttpResponse Response) {{ {TYPE} }}\n}}"
    mailer = "public class Mailer : IMailer {\npublic Task Send(HttpResponse r) { }\n}"
    assert routes(program("", TalkController=source, Writer=writer, Mailer=mailer)) == ["GET /a/b"]


@pytest.mark.parametrize(
    ("body", "seconds"),
    [
        (f"while (true) {{ {PING} await Task.Delay(TimeSpan.FromSeconds(20), stop); }}", 20),
        (f"_ = Task.Run(async () => {{ while (true) {{ await Task.Delay(5_000); {PING} }} }});", 5),
        (
            f"var t = new PeriodicTimer(TimeSpan.FromMinutes(2)); while (await t.WaitForNextTickAsync()) {{ {PING} }}",
            120,
        ),
        (f"while (true) {{ idle.CancelAfter(9000); try {{ await Read(idle); }} catch {{ {PING} }} }}", 9),
        (f"var t = new Timer(async _ => {{ {PING} }}, null, 0, 4000);", 4),
        (f"await Task.Delay(100); {PING}", None),
        (f"while (await reader.WaitToReadAsync()) {{ {PING} await Task.Delay(10); }}", None),
        (f"await foreach (var one in all) {{ {PING} await Task.Delay(10); }}", None),
        ('while (true) { _logger.LogDebug("event: ping"); await Task.Delay(10); }', None),
    ],
)
def test_heartbeat(endpoints, body, seconds):
    [found] = endpoints(controller("", "[HttpGet]", body))
    assert found.heartbeat == seconds


@pytest.mark.parametrize(
    ("text", "is_sent"),
    [
        ("", False),
        (f"app.Use(async (context, next) => {{ {HEADER} }});", True),
        (
            f'app.Use(async (context, next) => {{ if (path.StartsWithSegments("/c")) {{ {HEADER} }} }});',
            False,
        ),
        ("app.UseMiddleware<Bare>();", True),
        ('app.UseWhen(c => c.Request.Path.StartsWithSegments("/a"), b => b.UseMiddleware<Bare>());', True),
        ('app.UseWhen(c => c.Request.Path.StartsWithSegments("/c"), b => b.UseMiddleware<Bare>());', False),
        ("group.AddEndpointFilter<Bare>();", True),
        ('app.MapGroup("/a").AddEndpointFilter<Bare>();', False),
    ],
)
def test_header_from_middleware(endpoints, text, is_sent):
    source = f'var group = app.MapGroup("/a");\n{text}\ngroup.MapGet("/b", {FEED});'
    [found] = endpoints(program(source, Bare=f"public class Bare {{ public void Invoke() {{ {HEADER} }} }}"))
    assert ("X-Accel-Buffering" in found.headers) == is_sent
    assert found.headers["Content-Encoding"] == "identity"
