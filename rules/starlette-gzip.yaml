summary: An old Starlette's GZipMiddleware holds the stream
why: >
  Before Starlette 0.46, the middleware compresses an event stream and does not flush it. FastAPI before 0.115.10
  allows no newer Starlette. Streams of other media types are held up to Starlette 1.4.

  `minimum_size`, `no-transform` and pings do not help. From 0.22, a response that has a Content-Encoding is left
  alone.
sources:
  - https://github.com/encode/starlette/blob/0.45.3/starlette/middleware/gzip.py
bad:
  requirements.txt: |
    fastapi==0.115.6
  app.py: |
    import asyncio

    from fastapi import FastAPI
    from fastapi.middleware.gzip import GZipMiddleware
    from fastapi.responses import StreamingResponse

    app = FastAPI()
    app.add_middleware(GZipMiddleware)


    async def tokens():
        for word in "one word at a time".split():
            yield f"data: {word}\n\n"
            await asyncio.sleep(0.3)


    @app.get("/chat")
    async def chat():
        return StreamingResponse(tokens(), media_type="text/event-stream")
good:
  requirements.txt: |
    fastapi==0.115.6
  app.py: |
    import asyncio

    from fastapi import FastAPI
    from fastapi.middleware.gzip import GZipMiddleware
    from fastapi.responses import StreamingResponse

    app = FastAPI()
    app.add_middleware(GZipMiddleware)


    async def tokens():
        for word in "one word at a time".split():
            yield f"data: {word}\n\n"
            await asyncio.sleep(0.3)


    @app.get("/chat")
    async def chat():
        return StreamingResponse(tokens(), media_type="text/event-stream", headers={"Content-Encoding": "identity"})
