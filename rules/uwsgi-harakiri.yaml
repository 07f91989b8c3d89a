summary: uWSGI kills the worker before the stream ends
why: >
  A worker that has spent `harakiri` seconds on one request is killed. The limit is on the whole response, so neither
  a heartbeat nor threads help. There is none by default.
sources:
  - https://uwsgi-docs.readthedocs.io/en/latest/Options.html#harakiri
bad:
  Procfile: |
    web: uwsgi --ini uwsgi.ini
  uwsgi.ini: |
    [uwsgi]
    module = app:app
    master = true
    http-socket = 127.0.0.1:8000
    harakiri = 30
  app.py: |
    import time

    from flask import Flask, Response

    app = Flask(__name__)


    def tokens():
        for word in "one word at a time".split():
            yield f"data: {word}\n\n"
            time.sleep(0.7)


    @app.get("/chat")
    def chat():
        return Response(tokens(), mimetype="text/event-stream")
good:
  Procfile: |
    web: uwsgi --ini uwsgi.ini
  uwsgi.ini: |
    [uwsgi]
    module = app:app
    master = true
    http-socket = 127.0.0.1:8000
    harakiri = 3600
  app.py: |
    import time

    from flask import Flask, Response

    app = Flask(__name__)


    def tokens():
        for word in "one word at a time".split():
            yield f"data: {word}\n\n"
            time.sleep(0.7)


    @app.get("/chat")
    def chat():
        return Response(tokens(), mimetype="text/event-stream")
