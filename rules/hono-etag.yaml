summary: Hono's etag() reads the whole stream
why: >
  etag() digests the body of a GET before it sends the headers, so the client gets nothing until the stream has ended.
  From 5.0.6 it leaves text/event-stream alone.
sources:
  - https://github.com/honojs/hono/blob/main/src/middleware/etag/index.ts
config:
  streams: [/chat]
bad:
  package.json: &package |
    { "type": "module", "dependencies": { "@hono/node-server": "^2.0.0", "hono": "^4.13.0" } }
  server.js: |
    import { serve } from "@hono/node-server";
    import { Hono } from "hono";
    import { etag } from "hono/etag";
    import { streamSSE } from "hono/streaming";

    const app = new Hono();
    app.use(etag());
    app.get("/chat", (c) =>
      streamSSE(c, async (stream) => {
        await stream.writeSSE({ data: "one" });
        await stream.sleep(1000);
        await stream.writeSSE({ data: "time" });
      }),
    );
    serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 8000 });
good:
  package.json: *package
  server.js: |
    import { serve } from "@hono/node-server";
    import { Hono } from "hono";
    import { etag } from "hono/etag";
    import { streamSSE } from "hono/streaming";

    const app = new Hono();
    app.use("/files/*", etag());
    app.get("/chat", (c) =>
      streamSSE(c, async (stream) => {
        await stream.writeSSE({ data: "one" });
        await stream.sleep(1000);
        await stream.writeSSE({ data: "time" });
      }),
    );
    serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 8000 });
