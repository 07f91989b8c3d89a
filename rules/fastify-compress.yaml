summary: The compress plugin of Fastify holds the stream
why: >
  @fastify/compress leaves text/event-stream alone unless customTypes matches it. It does compress tokens that are sent
  as text/plain. It then sits on them until the stream ends, even under Cache-Control: no-transform. What a handler
  writes to reply.raw does not pass it.
sources:
  - https://github.com/fastify/fastify-compress
config:
  streams: [/chat]
bad:
  package.json: &package |
    { "type": "module", "dependencies": { "@fastify/compress": "^9.0.0", "fastify": "^5.6.0" } }
  server.js: |
    import { Readable } from "node:stream";
    import compress from "@fastify/compress";
    import Fastify from "fastify";

    async function* events() {
      yield "data: one\n\n";
      await new Promise((done) => setTimeout(done, 1000));
      yield "data: time\n\n";
    }

    const app = Fastify();
    await app.register(compress, { customTypes: /^text\// });
    app.get("/chat", (request, reply) =>
      reply.type("text/event-stream").send(Readable.from(events())),
    );
    await app.listen({ host: "127.0.0.1", port: 8000 });
good:
  package.json: *package
  server.js: |
    import { Readable } from "node:stream";
    import compress from "@fastify/compress";
    import Fastify from "fastify";

    async function* events() {
      yield "data: one\n\n";
      await new Promise((done) => setTimeout(done, 1000));
      yield "data: time\n\n";
    }

    const app = Fastify();
    await app.register(compress, { customTypes: /^text\// });
    app.get("/chat", { compress: false }, (request, reply) =>
      reply.type("text/event-stream").send(Readable.from(events())),
    );
    await app.listen({ host: "127.0.0.1", port: 8000 });
