// Serves a silent stream from each library, at /NAME?options=JSON. Prints its port.
import { createServer } from "node:http";
import { mock } from "node:test";

import fastifySse from "@fastify/sse";
import { StreamableHTTPTransport } from "@hono/mcp";
import { getRequestListener } from "@hono/node-server";
import { NodeStreamableHTTPServerTransport } from "@modelcontextprotocol/node";
import { McpServer as FirstMcpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createMcpHandler, McpServer, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import { Controller, Module, Sse } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import { createUIMessageStreamResponse } from "ai";
import { createSession } from "better-sse";
import Fastify from "fastify";
import { FastifySSEPlugin } from "fastify-sse-v2";
import { createApp, createEventStream, eventHandler, toNodeListener } from "h3";
import { Hono } from "hono";
import { createMcpHandler as createRouteHandler } from "mcp-handler";
import { BehaviorSubject } from "rxjs";

const SECONDS = Number(process.argv[2]);
const INFO = { name: "test", version: "1" };
let isWaiting = false;
const forever = () => new Promise(() => (isWaiting = true));
const fetching = (handle) => getRequestListener(handle, { overrideGlobalObjects: false });

function withTools(server) {
  server.registerTool("wait", {}, forever);
  server.registerTool("report", {}, async ({ mcpReq }) => {
    await mcpReq.notify({ method: "notifications/progress", params: { progressToken: 1, progress: 0 } });
    await forever();
  });
  return server;
}

async function connected(Server, transport) {
  await withTools(new Server(INFO)).connect(transport);
  return transport;
}

async function fastify(plugin, options, route, handler) {
  const app = Fastify();
  await app.register(plugin, options);
  await app.get("/*", route, handler).ready();
  return app.routing;
}

async function nest() {
  class Feed {
    events() {
      return new BehaviorSubject({ data: "first" });
    }
  }
  class Root {}
  Sse(":name")(Feed.prototype, "events", Object.getOwnPropertyDescriptor(Feed.prototype, "events"));
  Controller()(Feed);
  Module({ controllers: [Feed] })(Root);
  const app = await NestFactory.create(Root, { logger: false });
  return (await app.init()).getHttpAdapter().getInstance();
}

// Each makes a request listener from the library's options.
const APPS = {
  MCP_SDK: (options) => async (req, res) =>
    (await connected(FirstMcpServer, new StreamableHTTPServerTransport(options))).handleRequest(req, res),
  SSE_TRANSPORT: () => (req, res) => new SSEServerTransport("/messages", res).start(),
  MCP_NODE: (options) => async (req, res) =>
    (await connected(McpServer, new NodeStreamableHTTPServerTransport(options))).handleRequest(req, res),
  MCP_SERVER: (options) =>
    fetching(async (request) =>
      (await connected(McpServer, new WebStandardStreamableHTTPServerTransport(options))).handleRequest(request),
    ),
  MCP_SERVER_HANDLER: (options) => fetching(createMcpHandler(() => withTools(new McpServer(INFO)), options).fetch),
  MCP_HANDLER: (options) => fetching(createRouteHandler(withTools, { ...options, telemetry: false })),
  async HONO_MCP(options) {
    const transport = await connected(FirstMcpServer, new StreamableHTTPTransport(options));
    return fetching(new Hono().all("*", (c) => transport.handleRequest(c)).fetch);
  },
  FASTIFY_SSE: (options) =>
    fastify(fastifySse, options, { sse: options }, (_, reply) => reply.sse.send({ data: "first" }).then(forever)),
  FASTIFY_SSE_V2: (options) => fastify(FastifySSEPlugin, options, {}, (_, reply) => reply.sse({ data: "first" })),
  H3: () =>
    toNodeListener(
      createApp().use(
        eventHandler((event) => {
          const stream = createEventStream(event);
          stream.push("first");
          return stream.send();
        }),
      ),
    ),
  AI_SDK(options) {
    const stream = new ReadableStream({ start: (out) => out.enqueue({ type: "start" }) });
    return fetching(() => createUIMessageStreamResponse({ stream, ...options }));
  },
  BETTER_SSE: (options) => (req, res) => createSession(req, res, options),
  NEST: nest,
};

// The clock moves a quarter of a second for each turn of the event loop, so load cannot change the count of pings.
async function cutLater(socket, res) {
  while (!isWaiting && !res.headersSent) {
    await new Promise(setImmediate);
    mock.timers.tick(0);
  }
  for (let turn = 0; turn < SECONDS * 4; turn++) {
    await new Promise(setImmediate);
    mock.timers.tick(250);
  }
  socket.end();
}

const server = createServer(async (req, res) => {
  const url = new URL(req.url, "http://127.0.0.1");
  isWaiting = false;
  mock.timers.reset();
  const listener = await APPS[url.pathname.slice(1)](JSON.parse(url.searchParams.get("options")));
  mock.timers.enable({ apis: ["setInterval", "setTimeout"] });
  // The mock never fires a timer that has no delay.
  const mocked = setTimeout;
  globalThis.setTimeout = (action, delay = 0, ...args) => mocked(action, delay, ...args);
  listener(req, res);
  cutLater(req.socket, res);
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
