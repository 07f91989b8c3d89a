summary: Bun closes a stream after 10 s of silence
why: >
  Bun.serve closes a connection that has been silent for idleTimeout: 10 s by default, 30 s under Elysia, and 255 s at
  most. A heartbeat resets it. server.timeout(request, 0) lifts it for one request, and idleTimeout: 0 for all.
sources:
  - https://github.com/oven-sh/bun/blob/main/docs/runtime/http/server.mdx
config:
  streams: [/chat]
bad:
  server.js: |
    async function* events() {
      yield "data: one\n\n";
      await new Promise((done) => setTimeout(done, 20_000));
      yield "data: time\n\n";
    }

    Bun.serve({
      hostname: "127.0.0.1",
      port: 8000,
      fetch(request, server) {
        if (new URL(request.url).pathname !== "/chat") return new Response(null, { status: 404 });
        return new Response(events(), { headers: { "Content-Type": "text/event-stream" } });
      },
    });
good:
  server.js: |
    async function* events() {
      yield "data: one\n\n";
      await new Promise((done) => setTimeout(done, 20_000));
      yield "data: time\n\n";
    }

    Bun.serve({
      hostname: "127.0.0.1",
      port: 8000,
      fetch(request, server) {
        if (new URL(request.url).pathname !== "/chat") return new Response(null, { status: 404 });
        server.timeout(request, 0);
        return new Response(events(), { headers: { "Content-Type": "text/event-stream" } });
      },
    });
