summary: Hono's compress() holds the stream
why: >
  Up to 4.6.16, compress() counts text/event-stream as text, and sits on the events until the stream ends. Later
  releases leave it alone, and streamText() too, but still hold other responses that send tokens as text/plain. No
  release compresses a response that says Cache-Control: no-transform.
sources:
  - https://github.com/honojs/hono/blob/main/src/middleware/compress/index.ts
config:
  streams: [/chat]
bad:
  package.json: |
    { "type": "module", "dependencies": { "@hono/node-server": "^2.0.0", "hono": "4.6.16" } }
  server.js: &server |
    import { serve } from "@hono/node-server";
    import { Hono } from "hono";
    import { compress } from "hono/compress";
    import { streamSSE } from "hono/streaming";

    const app = new Hono();
    app.use(compress());
    app.get("/chat", (c) =>
      streamSSE(c, async (stream) => {
        await stream.writeSSE({ data: "one" });
        await stream.sleep(1000);
        await stream.writeSSE({ data: "time" });
      }),
    );
    serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 8000 });
good:
  package.json: |
    { "type": "module", "dependencies": { "@hono/node-server": "^2.0.0", "hono": "4.13.28" } }
  server.js: *server
