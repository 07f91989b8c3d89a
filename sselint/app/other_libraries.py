"""The rows of libraries outside Python and JavaScript. They were read in the source, and no test runs them."""

from sselint.app.libraries import Library

AXUM = Library("axum", "3d78036d axum/src/response/sse.rs", False, 15, "interval", switch="keep_alive")
ACTIX_LAB = Library("actix_web_lab", "73cf086 actix-web-lab/src/sse.rs", False, None, "with_keep_alive")
ROCKET = Library("rocket", "3a54d079 core/lib/src/response/stream/sse.rs", False, 30, "heartbeat")
MCP_RUST = Library("rmcp", "4a738b9d transport/streamable_http_server/tower.rs", True, 15, "sse_keep_alive")
KTOR = Library(
    "io.ktor", "ef92e553 ktor-server-sse: Routing.kt, ServerSSESession.kt", True, 30, "period", switch="heartbeat"
)
ASP_NET = Library("Microsoft.AspNetCore", "1b06c9aa Http.Results/src/ServerSentEventsResult.cs", encoding="identity")
MCP_CSHARP = Library("ModelContextProtocol.AspNetCore", "609499b2 StreamableHttpHandler.cs", True)
LARAVEL = Library("laravel/framework", "006a6276 Routing/ResponseFactory.php", True)
LARAVEL_GENERATOR = LARAVEL._replace(source="Routing/ResponseFactory.php", needs_yield=True)
SYMFONY = Library("symfony/http-foundation", "EventStreamResponse.php", True)
