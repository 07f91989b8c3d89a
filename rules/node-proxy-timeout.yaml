summary: http-proxy-middleware gives up on a silent stream
why: >
  timeout limits the silence on the client's connection, and proxyTimeout that on the upstream's. Neither is set by
  default, and a heartbeat resets both. After proxyTimeout the client's connection stays open, so the client does not
  even reconnect.
sources:
  - https://github.com/chimurai/http-proxy-middleware#httpxy-options
config:
  streams: [/chat]
bad:
  package.json: &package |
    { "type": "module", "dependencies": { "express": "^5.1.0", "http-proxy-middleware": "^3.0.0" } }
  server.js: |
    import express from "express";
    import { createProxyMiddleware } from "http-proxy-middleware";

    const app = express();
    app.use(createProxyMiddleware({ target: "http://127.0.0.1:9000", timeout: 30_000 }));
    app.listen(8000, "127.0.0.1");
good:
  package.json: *package
  server.js: |
    import express from "express";
    import { createProxyMiddleware } from "http-proxy-middleware";

    const app = express();
    app.use(createProxyMiddleware({ target: "http://127.0.0.1:9000" }));
    app.listen(8000, "127.0.0.1");
