summary: A relay drops the upstream's heartbeat
why: >
  A heartbeat is usually an SSE comment. An SDK or an event parser gives the relay only the events, so a relay that
  sends those anew is silent while the upstream pings. The hops in front are therefore judged without the heartbeat.
  This finding is a note that says why.
sources:
  - https://app.unpkg.com/eventsource-parser@3.0.3/files/src/parse.ts
config:
  streams: [{ url: /chat, heartbeat: 15s }]
bad:
  package.json: &package |
    { "type": "module", "dependencies": { "express": "^5.1.0", "openai": "^6.0.0" } }
  server.js: |
    import express from "express";
    import OpenAI from "openai";

    const client = new OpenAI({ baseURL: "http://127.0.0.1:9000", apiKey: "unused" });
    const app = express();
    app.get("/chat", async (req, res) => {
      const answer = await client.chat.completions.create({ model: "small", messages: [], stream: true });
      res.type("text/event-stream");
      for await (const piece of answer) res.write(`data: ${piece.text}\n\n`);
      res.end();
    });
    app.listen(8000, "127.0.0.1");
good:
  package.json: *package
  server.js: |
    import express from "express";
    import OpenAI from "openai";

    const client = new OpenAI({ baseURL: "http://127.0.0.1:9000", apiKey: "unused" });
    const app = express();
    app.get("/chat", async (req, res) => {
      const asked = client.chat.completions.create({ model: "small", messages: [], stream: true });
      const answer = await asked.asResponse();
      res.type("text/event-stream");
      for await (const bytes of answer.body) res.write(bytes);
      res.end();
    });
    app.listen(8000, "127.0.0.1");
