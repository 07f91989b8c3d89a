summary: A relay's HTTP client gives up on a silent upstream
why: >
  An HTTP client's read timeout limits each wait for the upstream's next byte, and many clients have one by default.
  When it runs out, the relay's stream ends. A heartbeat that the relay sends to its own client does not help: only
  bytes from the upstream reset the limit.

  Node's fetch waits 300 s, which a dispatcher's bodyTimeout changes. axios has no limit unless timeout sets one.
sources:
  - https://github.com/nodejs/undici/blob/main/docs/docs/api/Client.md
config:
  streams: [/chat]
bad:
  package.json: &package |
    { "type": "module", "dependencies": { "axios": "^1.7.0", "express": "^5.1.0" } }
  server.js: |
    import axios from "axios";
    import express from "express";

    const app = express();
    app.get("/chat", async (req, res) => {
      const upstream = await axios.get("http://127.0.0.1:9000/chat", { responseType: "stream", timeout: 30_000 });
      res.type("text/event-stream");
      upstream.data.on("error", () => res.end()).pipe(res);
    });
    app.listen(8000, "127.0.0.1");
good:
  package.json: *package
  server.js: |
    import axios from "axios";
    import express from "express";

    const app = express();
    app.get("/chat", async (req, res) => {
      const upstream = await axios.get("http://127.0.0.1:9000/chat", { responseType: "stream" });
      res.type("text/event-stream");
      upstream.data.on("error", () => res.end()).pipe(res);
    });
    app.listen(8000, "127.0.0.1");
