summary: An async generator blocks the event loop until gunicorn kills its worker
why: >
  The uvicorn worker reports to gunicorn from its event loop. A blocking call in an `async def` generator stops that
  loop, and so does a loop that yields and never awaits. After --timeout seconds, 30 by default, the worker is killed
  with all its connections.
sources:
  - https://docs.gunicorn.org/en/stable/settings.html#timeout
bad:
  Procfile: |
    web: gunicorn -k uvicorn.workers.UvicornWorker app:app
  app.py: |
    import time

    from fastapi import FastAPI
    from fastapi.responses import StreamingResponse

    app = FastAPI()


    async def tokens():
        yield "data: one\n\n"
        time.sleep(45)
        yield "data: time\n\n"


    @app.get("/chat")
    async def chat():
        return StreamingResponse(tokens(), media_type="text/event-stream")
good:
  Procfile: |
    web: gunicorn -k uvicorn.workers.UvicornWorker app:app
  app.py: |
    import asyncio

    from fastapi import FastAPI
    from fastapi.responses import StreamingResponse

    app = FastAPI()


    async def tokens():
        yield "data: one\n\n"
        await asyncio.sleep(45)
        yield "data: time\n\n"


    @app.get("/chat")
    async def chat():
        return StreamingResponse(tokens(), media_type="text/event-stream")
