summary: Node's server closes a silent stream
why: >
  server.timeout, server.setTimeout() and Fastify's connectionTimeout close a socket that has been silent for that long.
  Node sets no such limit by default. A heartbeat resets it, and req.socket.setTimeout(0) lifts it for one request.
  keepAliveTimeout, requestTimeout and headersTimeout do not touch a response.
sources:
  - https://github.com/nodejs/node/blob/main/doc/api/http.md#servertimeout
config:
  streams: [/chat]
bad:
  package.json: &package |
    { "type": "module", "dependencies": { "express": "^5.1.0" } }
  server.js: |
    import express from "express";

    const app = express();
    app.get("/chat", (req, res) => {
      res.type("text/event-stream").write("data: one\n\n");
      setTimeout(() => res.end("data: time\n\n"), 1000);
    });
    const server = app.listen(8000, "127.0.0.1");
    server.timeout = 30_000;
good:
  package.json: *package
  server.js: |
    import express from "express";

    const app = express();
    app.get("/chat", (req, res) => {
      req.socket.setTimeout(0);
      res.type("text/event-stream").write("data: one\n\n");
      setTimeout(() => res.end("data: time\n\n"), 1000);
    });
    const server = app.listen(8000, "127.0.0.1");
    server.timeout = 30_000;
