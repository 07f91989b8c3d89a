summary: koa-compress holds the stream
why: >
  koa-compress compresses a stream in ctx.body, and sits on the events until it ends. It leaves a response alone that
  sets ctx.compress = false, that says Cache-Control: no-transform, or whose type its filter rejects.
sources:
  - https://github.com/koajs/compress
config:
  streams: [/chat]
bad:
  package.json: &package |
    { "type": "module", "dependencies": { "koa": "^3.0.0", "koa-compress": "^5.1.0" } }
  server.js: |
    import { Readable } from "node:stream";
    import Koa from "koa";
    import compress from "koa-compress";

    async function* events() {
      yield "data: one\n\n";
      await new Promise((done) => setTimeout(done, 1000));
      yield "data: time\n\n";
    }

    const app = new Koa();
    app.use(compress());
    app.use((ctx) => {
      if (ctx.path !== "/chat") return;
      ctx.type = "text/event-stream";
      ctx.body = Readable.from(events());
    });
    app.listen(8000, "127.0.0.1");
good:
  package.json: *package
  server.js: |
    import { Readable } from "node:stream";
    import Koa from "koa";
    import compress from "koa-compress";

    async function* events() {
      yield "data: one\n\n";
      await new Promise((done) => setTimeout(done, 1000));
      yield "data: time\n\n";
    }

    const app = new Koa();
    app.use(compress());
    app.use((ctx) => {
      if (ctx.path !== "/chat") return;
      ctx.type = "text/event-stream";
      ctx.compress = false;
      ctx.body = Readable.from(events());
    });
    app.listen(8000, "127.0.0.1");
