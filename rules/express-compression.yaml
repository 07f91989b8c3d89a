summary: The compression middleware holds the stream
why: >
  The compression package counts text/event-stream as text, and sits on the events until the stream ends. It does so in
  Express, NestJS and any other server that runs it, and to a proxied stream too. flushHeaders(), threshold,
  X-Accel-Buffering and Content-Encoding: identity do not help.

  It leaves a response alone that says Cache-Control: no-transform, or that its filter rejects. Calling res.flush()
  after each write works too.
sources:
  - https://github.com/expressjs/compression#server-sent-events
config:
  streams: [/chat]
bad:
  package.json: &package |
    { "type": "module", "dependencies": { "compression": "^1.8.0", "express": "^5.1.0" } }
  server.js: |
    import compression from "compression";
    import express from "express";

    const app = express();
    app.use(compression());
    app.get("/chat", (req, res) => {
      res.writeHead(200, { "Content-Type": "text/event-stream", "Cache-Control": "no-cache" });
      res.write("data: one\n\n");
      setTimeout(() => res.end("data: time\n\n"), 1000);
    });
    app.listen(8000, "127.0.0.1");
good:
  package.json: *package
  server.js: |
    import compression from "compression";
    import express from "express";

    const app = express();
    app.use(compression());
    app.get("/chat", (req, res) => {
      res.writeHead(200, { "Content-Type": "text/event-stream", "Cache-Control": "no-cache, no-transform" });
      res.write("data: one\n\n");
      setTimeout(() => res.end("data: time\n\n"), 1000);
    });
    app.listen(8000, "127.0.0.1");
