summary: Flask-Compress holds the stream
why: >
  It compresses each media type in COMPRESS_MIMETYPES, and does not flush a stream. The default list leaves out
  text/event-stream, but has text/html and text/plain, in which some apps send tokens.
sources:
  - https://github.com/colour-science/flask-compress#options
bad:
  requirements.txt: |
    flask-compress==1.26
  app.py: |
    import time

    from flask import Flask, Response
    from flask_compress import Compress

    app = Flask(__name__)
    app.config["COMPRESS_MIMETYPES"] = ["text/html", "text/event-stream"]
    Compress(app)


    def tokens():
        for word in "one word at a time".split():
            yield f"data: {word}\n\n"
            time.sleep(0.3)


    @app.get("/chat")
    def chat():
        return Response(tokens(), mimetype="text/event-stream")
good:
  requirements.txt: |
    flask-compress==1.26
  app.py: |
    import time

    from flask import Flask, Response
    from flask_compress import Compress

    app = Flask(__name__)
    app.config["COMPRESS_MIMETYPES"] = ["text/html"]
    Compress(app)


    def tokens():
        for word in "one word at a time".split():
            yield f"data: {word}\n\n"
            time.sleep(0.3)


    @app.get("/chat")
    def chat():
        return Response(tokens(), mimetype="text/event-stream")
