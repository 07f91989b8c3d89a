summary: Middleware reads the whole response before it passes it on
why: >
  Middleware that logs, hashes or rewrites a body has to wait for its end. In Starlette that is a loop over
  `body_iterator`, in Flask `get_data()` in an `after_request` hook, and in Django a join of `streaming_content`. Let
  streams pass before that line.
sources:
  - https://github.com/encode/starlette/blob/0.45.3/starlette/middleware/base.py
bad:
  requirements.txt: |
    fastapi
  app.py: |
    import asyncio

    from fastapi import FastAPI, Response
    from fastapi.responses import StreamingResponse

    app = FastAPI()


    @app.middleware("http")
    async def log_size(request, call_next):
        response = await call_next(request)
        body = b"".join([chunk async for chunk in response.body_iterator])
        print(len(body))
        return Response(body, response.status_code, response.headers)


    async def tokens():
        for word in "one word at a time".split():
            yield f"data: {word}\n\n"
            await asyncio.sleep(0.3)


    @app.get("/chat")
    async def chat():
        return StreamingResponse(tokens(), media_type="text/event-stream")
good:
  requirements.txt: |
    fastapi
  app.py: |
    import asyncio

    from fastapi import FastAPI, Response
    from fastapi.responses import StreamingResponse

    app = FastAPI()


    @app.middleware("http")
    async def log_size(request, call_next):
        response = await call_next(request)
        if "text/event-stream" in response.headers.get("content-type", ""):
            return response
        body = b"".join([chunk async for chunk in response.body_iterator])
        print(len(body))
        return Response(body, response.status_code, response.headers)


    async def tokens():
        for word in "one word at a time".split():
            yield f"data: {word}\n\n"
            await asyncio.sleep(0.3)


    @app.get("/chat")
    async def chat():
        return StreamingResponse(tokens(), media_type="text/event-stream")
