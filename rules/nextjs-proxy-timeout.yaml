summary: A Next.js rewrite gives up on a silent stream
why: >
  Next.js's own server ends a request that it rewrites to another host after 30 s without a byte from that host.
  experimental.proxyTimeout sets the limit, in milliseconds, and a heartbeat resets it.
sources:
  - https://github.com/vercel/next.js/blob/canary/packages/next/src/server/lib/router-utils/proxy-request.ts
config:
  streams: [/api/chat]
bad:
  next.config.mjs: |
    export default {
      compress: false,
      experimental: { proxyTimeout: 30_000 },
      async rewrites() {
        return [{ source: "/api/:path*", destination: "http://127.0.0.1:9000/:path*" }];
      },
    };
good:
  next.config.mjs: |
    export default {
      compress: false,
      experimental: { proxyTimeout: 300_000 },
      async rewrites() {
        return [{ source: "/api/:path*", destination: "http://127.0.0.1:9000/:path*" }];
      },
    };
