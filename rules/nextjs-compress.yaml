summary: Next.js compresses the stream
why: >
  Under next start and in the standalone server, compress is on by default. It gzips what a rewrite passes on and what
  a Pages API route writes, and sits on the events until the stream ends. App Router route handlers are not compressed.

  The server leaves a response alone that says Cache-Control: no-transform, and a Pages API route can call res.flush()
  after each write. Content-Encoding: none works too, but identity does not. The config's own headers() do not reach
  a rewrite in the config, so there the back end has to send the header.
sources:
  - https://nextjs.org/docs/15/pages/api-reference/config/next-config-js/compress
config:
  streams: [{ url: /api/chat, heartbeat: 15s }]
bad:
  next.config.mjs: |
    export default {
      async rewrites() {
        return [{ source: "/api/:path*", destination: "http://127.0.0.1:9000/:path*" }];
      },
    };
good:
  next.config.mjs: |
    export default {
      compress: false,
      async rewrites() {
        return [{ source: "/api/:path*", destination: "http://127.0.0.1:9000/:path*" }];
      },
    };
