summary: uWSGI's HTTP router closes a silent stream
why: >
  `http =` puts a router in front of the workers. It closes a connection after `http-timeout` seconds of silence, 60
  by default. `http-socket` and `socket` start no router, and have no such limit.
sources:
  - https://uwsgi-docs.readthedocs.io/en/latest/Options.html#http-timeout
bad:
  Procfile: |
    web: uwsgi --ini uwsgi.ini
  uwsgi.ini: |
    [uwsgi]
    module = app:app
    master = true
    http = 127.0.0.1:8000
    http-timeout = 30
  app.py: |
    import time

    from flask import Flask, Response

    app = Flask(__name__)


    def tokens():
        for word in "one time".split():
            yield f"data: {word}\n\n"
            time.sleep(2.5)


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
    http = 127.0.0.1:8000
    http-timeout = 300
  app.py: |
    import time

    from flask import Flask, Response

    app = Flask(__name__)


    def tokens():
        for word in "one time".split():
            yield f"data: {word}\n\n"
            time.sleep(2.5)


    @app.get("/chat")
    def chat():
        return Response(tokens(), mimetype="text/event-stream")
